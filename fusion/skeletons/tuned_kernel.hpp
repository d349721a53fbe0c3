// A kernel in its skeleton, tuned for one target. This is all that the emitter and the runtime know of skeletons.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "fusion/plan/kernel.hpp"

namespace fuselage::detail::fusion {

struct listing;

/// What one call gives a kernel to do.
struct workload {
  std::int64_t items;  ///< Only a bound, if the kernel has a count that the host has not read.
  std::span<const std::uint64_t> values;

  std::int64_t operator[](binding_id id) const { return static_cast<std::int64_t>(values[id]); }
};

/// One launch. On the CPU, a block is a task.
struct launch_shape {
  std::uint32_t blocks = 1;
  std::uint32_t threads = 0;     ///< On the CPU, only for the user's own grid.
  std::size_t shared_bytes = 0;  ///< Dynamic. On the CPU, memory that each thread keeps for its tasks.
  std::uint32_t runs = 0;
  std::uint32_t threads_per_row = 0;
  std::uint32_t specialisation = 0;  ///< Which of the kernel's it runs.
  bool has_users_shared = false;     ///< Whether the user chose `shared_bytes`, so that the device may lack them.

  // The CPU only.
  std::int64_t items = 0;
  std::int64_t items_per_task = 0;
  bool is_uneven = false;  ///< Whether tasks must be handed out one by one, in order.
};

/// A kernel's launches for one call, and the memory that they need beside its buffers. None of this is compiled in.
struct launch_plan {
  boost::container::small_vector<launch_shape, 4> launches;

  // These two are zero at first, and each kernel leaves them fit for the next, so kernels that take turns share them.
  std::size_t carry_bytes = 0;
  std::size_t partial_bytes = 0;
  std::size_t partials_in_carries = 0;  ///< Where the partials lie, if they have no memory of their own.

  // These two are the kernel's own. The workspace is cleared first, and its size is a multiple of any alignment.
  std::size_t workspace_bytes = 0;
  std::size_t alternate_bytes = 0;
};

class tuned_kernel {
 public:
  tuned_kernel(std::shared_ptr<const kernel> code, const target& on)
      : runs_if_empty(!code->epilogue.empty()), code_(std::move(code)), on_(on) {}
  tuned_kernel(const tuned_kernel&) = delete;
  tuned_kernel& operator=(const tuned_kernel&) = delete;
  virtual ~tuned_kernel() = default;

  const kernel& code() const { return *code_; }
  const target& on() const { return on_; }

  /// The same kernel for another target.
  std::unique_ptr<const tuned_kernel> retuned(const target& other) const { return code_->tune(code_, other); }

  /// Prints the kernel's body.
  virtual void print(listing& out) const = 0;

  virtual launch_plan launches(const workload& work, const machine& device) const = 0;

  /// The sections that it runs for each item, each as often as an item may pass through it.
  virtual std::vector<const section*> item_sections() const = 0;

  /// The most dynamic shared memory that any launch of it may ask for. The device's own limit also applies.
  virtual std::int64_t most_shared_bytes(const machine& device) const = 0;

  /// Whether a launch for a loose bound costs no more than one for the real length.
  virtual bool takes_any_bound() const { return false; }

  /// Whether a tile's compacted stores wait until it and all earlier tiles have loaded their own items.
  virtual bool reads_tiles_first() const { return false; }

  virtual bool may_give_more_items() const { return false; }

  /// Whether the CPU keeps a fold's state in an array for each member.
  virtual bool is_in_lanes(const fold&) const { return false; }

  bool runs_if_empty;  ///< Whether it has work to do even with no items.

  /// If there are several, a GPU's source is compiled once for each, side by side, with FL_SPECIALISATION set to its
  /// number. Each then has the code of only some launches. Without the macro, the source serves all launches.
  std::uint32_t specialisations = 1;

  // For __launch_bounds__.
  std::uint32_t block_threads = 1;
  std::uint32_t resident_blocks = 0;  ///< If set, that many must fit a processor's registers.

  std::uint32_t cluster_blocks = 1;

 private:
  std::shared_ptr<const kernel> code_;
  target on_;
};

/// A tuner that makes a `Tuned` from a kernel, a target, and these.
template <class Tuned, class... Settled>
tuner tuner_for(Settled... settled) {
  return [=](std::shared_ptr<const kernel> code, const target& on) {
    return std::make_unique<const Tuned>(std::move(code), on, settled...);
  };
}

inline std::unique_ptr<const tuned_kernel> tune(const std::shared_ptr<const kernel>& code, const target& on) {
  return code->tune(code, on);
}

}  // namespace fuselage::detail::fusion
