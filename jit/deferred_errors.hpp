// Errors that kernels find. `eval` does not wait for them, so each output carries a `status` that is resolved later.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "jit/backend.hpp"
#include "jit/faults.hpp"
#include "jit/slots.hpp"

namespace fuselage::detail {

namespace jit {
class deferred_errors;
}

/// Null stands for success.
using status_ptr = std::shared_ptr<status>;

/// Whether an evaluation, and all that it was computed from, succeeded. Guarded by the lock of its `home`.
struct status {
  bool resolved = false;
  parts::fault error{};
  jit::slot_pool::slot report;      ///< Until it is resolved, if it has kernels of its own.
  std::vector<status_ptr> parents;  ///< Until it is resolved.
  std::uint64_t stream = 0;         ///< The id of the stream that its kernels are on.
  jit::deferred_errors* home = nullptr;
};

namespace jit {

/// The unresolved statuses of one device, oldest first.
class deferred_errors {
 public:
  deferred_errors(backend& engine, slot_pool& slots) : engine_(engine), slots_(slots) {}

  /// Whether every status so far is a success, so that none need be followed.
  bool is_clear() const { return open_ == 0; }

  /// Hold it to call `enter` or `join`, and to touch a storage's status.
  std::unique_lock<std::mutex> lock() { return std::unique_lock(lock_); }

  /// Call it after launching the kernels that were given `report`.
  status_ptr enter(slot_pool::slot report);

  /// A status that fails if either does.
  status_ptr join(const status_ptr& a, const status_ptr& b);

  /// A status for an error that was found on another device, or null for none. It needs no lock.
  status_ptr resolved_as(const parts::fault& error);

  /// Waits for the calling thread's stream, and settles what was entered before it finished.
  void wait();

  /// The error in a status, which may be another thread's to change. Unless that has resolved, it waits for all
  /// streams.
  parts::fault error_of(const status_ptr& last_status);

  /// Waits, and throws the error in a status.
  void await(const status_ptr& last_status) {
    wait();
    throw_if_set(error_of(last_status));
  }

  /// The first error found since the last call, on a stream or on any.
  parts::fault take_first_error(std::optional<std::uint64_t> stream);

  /// Where the kernels of CUDA graphs report. They run unseen, so their errors go to the next wait.
  void* graph_report();

 private:
  status_ptr append(status added);
  void resolve(status& finished);
  void resolve_up_to(std::uint64_t end);

  backend& engine_;
  slot_pool& slots_;
  std::mutex lock_;
  std::deque<status_ptr> pending_;
  std::atomic<std::uint64_t> entered_ = 0;
  std::atomic<std::uint64_t> open_ = 0;  ///< Those pending, and those that ever failed.
  std::map<std::uint64_t, std::pair<std::uint64_t, parts::fault>> first_errors_;  ///< By stream, each with its rank.
  std::uint64_t errors_found_ = 0;
  slot_pool::slot graph_report_;

  // A program that never waits has its statuses resolved as the device passes a mark.
  std::shared_ptr<marker> mark_;
  std::uint64_t marked_ = 0;
};

}  // namespace jit

}  // namespace fuselage::detail
