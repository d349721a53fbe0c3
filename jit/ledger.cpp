#include "jit/ledger.hpp"

#include <algorithm>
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
    settle_up_to(marked_);
  }
  outcome_ptr entered = append({.report = std::move(report), .parents = {}, .stream = stream_scope::current_handle()});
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

void ledger::settle(outcome& finished) {
  if (finished.settled) return;
  if (finished.report) finished.error = *static_cast<const parts::fault*>(finished.report.get());
  const auto is_its_stream = [&](const auto& known) { return known.first == finished.stream; };
  if (finished.error.cause != 0 && std::none_of(first_errors_.begin(), first_errors_.end(), is_its_stream))
    first_errors_.emplace_back(finished.stream, finished.error);
  for (const outcome_ptr& parent : finished.parents) {
    if (finished.error.cause == 0) finished.error = parent->error;
  }
  if (finished.error.cause == 0) --open_;
  finished.settled = true;
  finished.report.reset();
  finished.parents.clear();
}

void ledger::settle_up_to(std::uint64_t end) {
  for (; entered_ - pending_.size() < end; pending_.pop_front()) settle(*pending_.front());
}

void ledger::wait() {
  const std::uint64_t end = entered_;
  tally(&counts::waits);
  engine_.wait();
  if (is_clear()) return;
  const auto held = lock();
  CUstream_st* const own = stream_scope::current_handle();
  if (own == nullptr) return settle_up_to(end);
  for (std::size_t k = 0; entered_ - pending_.size() + k < end; ++k) {
    outcome& next = *pending_[k];
    const auto is_settled = [](const outcome_ptr& parent) { return parent->settled; };
    if (next.report ? next.stream == own : std::all_of(next.parents.begin(), next.parents.end(), is_settled))
      settle(next);
  }
}

parts::fault ledger::error_of(const outcome_ptr& history) {
  if (is_clear()) return {};
  auto held = lock();
  if (history && !history->settled && stream_scope::current() != nullptr) {
    // It comes from another stream.
    held.unlock();
    const stream_scope all(nullptr);
    wait();
    held.lock();
  }
  return history ? history->error : parts::fault{};
}

parts::fault ledger::take_first_error(std::optional<CUstream_st*> on) {
  const auto held = lock();
  const auto is_wanted = [&](const auto& known) { return known.first == on.value_or(known.first); };
  if (const auto found = std::find_if(first_errors_.begin(), first_errors_.end(), is_wanted);
      found != first_errors_.end()) {
    const parts::fault first = found->second;
    std::erase_if(first_errors_, is_wanted);
    return first;
  }
  auto* replayed = static_cast<parts::fault*>(graph_report_.get());
  return replayed != nullptr && replayed->cause != 0 ? std::exchange(*replayed, {}) : parts::fault{};
}

void* ledger::graph_report() {
  const auto held = lock();
  if (!graph_report_) graph_report_ = slots_.take();
  return graph_report_.get();
}

}  // namespace fuselage::detail::jit
