#include "jit/ledger.hpp"

#include <utility>

#include "jit/counters.hpp"

namespace fuselage::detail::jit {
namespace {

constexpr std::size_t mark_interval = 256;

bool succeeded(const outcome_ptr& history) { return !history || (history->settled && history->error.cause == 0); }

}  // namespace

outcome_ptr ledger::enter(slot_pool::slot report) {
  if (passed_mark_ && passed_mark_()) {
    passed_mark_ = nullptr;
    settle(marked_);
  }
  outcome_ptr entered = append({.report = std::move(report), .parents = {}});
  if (!passed_mark_ && pending_.size() >= mark_interval) {
    passed_mark_ = engine_.mark();
    marked_ = entered_;
  }
  return entered;
}

outcome_ptr ledger::join(const outcome_ptr& a, const outcome_ptr& b) {
  if (succeeded(a)) return succeeded(b) ? nullptr : b;
  if (succeeded(b) || a == b || a->settled) return a;
  if (b->settled) return b;
  return append({.report = {}, .parents = {a, b}});
}

outcome_ptr ledger::append(outcome added) {
  pending_.push_back(std::make_shared<outcome>(std::move(added)));
  ++entered_;
  ++open_;
  return pending_.back();
}

void ledger::settle(std::uint64_t end) {
  while (entered_ - pending_.size() < end) {
    outcome& next = *pending_.front();
    if (next.report) next.error = *static_cast<const parts::fault*>(next.report.get());
    if (first_error_.cause == 0) first_error_ = next.error;
    for (const outcome_ptr& parent : next.parents) {
      if (next.error.cause == 0) next.error = parent->error;
    }
    if (next.error.cause == 0) --open_;
    next.settled = true;
    next.report.reset();
    next.parents.clear();
    pending_.pop_front();
  }
}

void ledger::wait() {
  const std::uint64_t end = entered_;
  tally(&counts::waits);
  engine_.wait();
  if (is_clear()) return;
  const auto held = lock();
  settle(end);
}

parts::fault ledger::error_of(const outcome_ptr& history) {
  if (is_clear()) return {};
  const auto held = lock();
  return history ? history->error : parts::fault{};
}

parts::fault ledger::take_first_error() {
  const auto held = lock();
  return std::exchange(first_error_, {});
}

}  // namespace fuselage::detail::jit
