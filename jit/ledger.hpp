// Errors that kernels find. `eval` does not wait for them, so each output carries an `outcome` that is settled later.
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
class ledger;
}

/// Null stands for success.
using outcome_ptr = std::shared_ptr<outcome>;

/// Whether an evaluation, and all that it was computed from, succeeded. Guarded by the lock of its ledger.
struct outcome {
  bool settled = false;
  parts::fault error{};
  jit::slot_pool::slot report;       ///< Until it is settled, if it has kernels of its own.
  std::vector<outcome_ptr> parents;  ///< Until it is settled.
  std::uint64_t stream = 0;          ///< The id of the stream that its kernels are on.
  jit::ledger* home = nullptr;
};

namespace jit {

/// The unsettled outcomes of one device, oldest first.
class ledger {
 public:
  ledger(backend& engine, slot_pool& slots) : engine_(engine), slots_(slots) {}

  /// Whether every outcome so far is a success, so that none need be followed.
  bool is_clear() const { return open_ == 0; }

  /// Hold it to call `enter` or `join`, and to touch a storage's history.
  std::unique_lock<std::mutex> lock() { return std::unique_lock(lock_); }

  /// Call it after launching the kernels that were given `report`.
  outcome_ptr enter(slot_pool::slot report);

  /// An outcome that fails if either does.
  outcome_ptr join(const outcome_ptr& a, const outcome_ptr& b);

  /// An outcome for an error that was found on another device, or null for none. It needs no lock.
  outcome_ptr settled_as(const parts::fault& error);

  /// Waits for the calling thread's stream, and settles what was entered before it finished.
  void wait();

  /// The error in a history, which may be another thread's to change. Unless that has settled, it waits for all
  /// streams.
  parts::fault error_of(const outcome_ptr& history);

  /// The first error found since the last call, on a stream or on any.
  parts::fault take_first_error(std::optional<std::uint64_t> stream);

  /// Where the kernels of CUDA graphs report. They run unseen, so their errors go to the next wait.
  void* graph_report();

 private:
  outcome_ptr append(outcome added);
  void settle(outcome& finished);
  void settle_up_to(std::uint64_t end);

  backend& engine_;
  slot_pool& slots_;
  std::mutex lock_;
  std::deque<outcome_ptr> pending_;
  std::atomic<std::uint64_t> entered_ = 0;
  std::atomic<std::uint64_t> open_ = 0;  ///< Those pending, and those that ever failed.
  std::map<std::uint64_t, std::pair<std::uint64_t, parts::fault>> first_errors_;  ///< By stream, each with its rank.
  std::uint64_t errors_found_ = 0;
  slot_pool::slot graph_report_;

  // A program that never waits has its outcomes settled as the device passes a mark.
  std::shared_ptr<marker> mark_;
  std::uint64_t marked_ = 0;
};

}  // namespace jit

}  // namespace fuselage::detail
