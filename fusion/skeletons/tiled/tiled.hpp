// What the skeletons that run a body over tiles have in common: folds, and passes over the tiles.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "fusion/emit/statements.hpp"
#include "fusion/plan/inliner.hpp"
#include "fusion/skeletons/tuned_kernel.hpp"
#include "fusion/skeletons/tuning.hpp"

namespace fuselage::detail::fusion {

constexpr std::uint32_t tile_threads = 256;

/// All are resident at once, up to 40 registers. A second, thin wave costs an H200 a tenth of its speed.
constexpr std::uint32_t reducing_blocks_per_processor = 6;

/// A reducing thread keeps this many packets in flight.
constexpr std::uint32_t packets_in_flight = 4;

/// Such a fold's values are copied by loops, and its operator is compiled out of line.
bool is_too_large_for_registers(const fold& folded, const target& on);

/// Whether items may share a vector instruction on the CPU: there is no store at a computed position.
bool has_independent_items(const kernel& lowered);

/// Each block's partial results, for all the reductions that are in use.
std::uint32_t partial_bytes_of(const kernel& lowered);

/// Makes the kernel run over its domain, and gives it scratch if it has reductions.
void add_tile_arguments(kernel_context& context, kernel& made);

/// The slots that a section's statements of one kind refer to.
std::set<std::uint32_t> slots_of(const section& part, op what);

class tiled_kernel : public tuned_kernel {
 public:
  using tuned_kernel::tuned_kernel;

  bool is_in_lanes(const fold& folded) const override { return !on().is_gpu() && !folded.scans && !folded.in_order(); }

 protected:
  /// How a fold is spelt in the device code.
  struct fold_form {
    const char* maker;
    std::string flags = {};    ///< Template arguments after the element.
    bool takes_merge = false;  ///< Whether the maker is also given the operator that joins threads.
    bool is_blocked = false;   ///< Whether it starts again every few tiles, to keep float totals small.
    bool ends_tiles = false;   ///< Whether it must be told where each tile ends.
    bool takes_grid = false;
    const char* part = nullptr;
  };

  virtual fold_form form_of(const fold& folded) const = 0;

  /// A reduction that takes a thread's items as they come.
  fold_form plain_reduction(const fold& reduction) const;

  /// The call, on a `tile`, that loads the items of an access that is no stencil's.
  virtual std::string load_of(const listing& out, const tile_access& access) const;

  /// The bytes of the largest element that tiles load or store, or 0.
  std::uint32_t widest_access() const;

  /// The most neighbouring items that a thread can move at once.
  std::uint32_t longest_run(std::uint32_t widest_bytes) const;

  /// Shortens a run until it lies within one row of each stencil whose taps are vectorised.
  std::uint32_t within_stencil_rows(std::uint32_t run) const;

  /// Of the body and the folds' operators.
  std::uint32_t item_weight(bool fast_math) const;

  /// Where so many blocks or tasks leave their partial results.
  std::size_t scratch_bytes(std::uint32_t blocks) const;

  /// The CPU's launch, with tasks of so many items.
  launch_plan tasks_for(const workload& work, std::int64_t items_per_task) const;
  /// It depends on the length alone, so that a reduction gives the same bits on any number of threads.
  static std::int64_t even_task_items(std::int64_t items);

  static std::string address_of(const listing& out, const tile_access& access);
  /// The threads, `run` and `runs`, as template arguments.
  std::string tile_text() const;

  /// Gives the names of the reductions.
  std::vector<std::string> print_folds(listing& out) const;
  /// `call` is the member of `grid` that goes over the tiles, up to its last argument.
  void print_pass(listing& out, const section& body, const std::string& call) const;
  /// `finish` joins the blocks' reductions. With none, `is_chosen` picks the thread that runs the epilogue.
  void print_epilogue(listing& out, const std::vector<std::string>& reductions, const char* finish,
                      const char* is_chosen) const;

  // On a GPU, each thread takes `runs_` runs of `run_` neighbouring items at once.
  std::uint32_t run_ = 1;
  std::uint32_t runs_ = 1;
  std::uint32_t partial_bytes_ = partial_bytes_of(code());
  bool is_uneven_ = code().body.has(op::loop) || !code().callees.empty();
};

}  // namespace fuselage::detail::fusion
