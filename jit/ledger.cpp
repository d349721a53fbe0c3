#include "jit/ledger.hpp"

#include <algorithm>
#include <utility>

#include "jit/counters.hpp"

namespace fuselage::detail::jit {
namespace {

constexpr std::size_t mark_interval = 256;

bool succeeded(const outcome_ptr& history) { return !history || (history->settled && history->error.cause == 0); }

bool is_parent(const outcome_ptr& older, const outcome& of) {
  return std::find(of.parents.begin(), of.parents.end(), older) != of.parents.end();
}

}  // namespace

outcome_ptr ledger::enter(slot_pool::slot report) {
  return append({.report = std::move(report), .parents = {}, .stream = engine_.stream_id()});
}

outcome_ptr ledger::join(const outcome_ptr& a, const outcome_ptr& b) {
  if (succeeded(a)) return succeeded(b) ? nullptr : b;
  if (succeeded(b) || a == b || a->settled || is_parent(b, *a)) return a;
  if (b->settled || is_parent(a, *b)) return b;
  return append({.report = {}, .parents = {a, b}});
}

outcome_ptr ledger::settled_as(const parts::fault& error) {
  if (error.cause == 0) return nullptr;
  ++open_;
  return std::make_shared<outcome>(outcome{.settled = true, .error = error, .report = {}, .parents = {}, .home = this});
}

outcome_ptr ledger::append(outcome added) {
  if (mark_ && mark_->has_passed()) {
    mark_ = nullptr;
    settle_up_to(marked_);
  }
  added.home = this;
  pending_.push_back(std::make_shared<outcome>(std::move(added)));
  ++entered_;
  ++open_;
  if (!mark_ && pending_.size() >= mark_interval) {
    const stream_scope all(nullptr);
    mark_ = engine_.mark();
    marked_ = entered_;
  }
  return pending_.back();
}

void ledger::settle(outcome& finished) {
  if (finished.settled) return;
  if (finished.report) finished.error = *static_cast<const parts::fault*>(finished.report.get());
  if (finished.error.cause != 0) first_errors_.try_emplace(finished.stream, errors_found_++, finished.error);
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
  const std::uint64_t own = engine_.stream_id();
  const auto held = lock();
  if (own == 0) return settle_up_to(end);
  for (std::size_t k = 0; entered_ - pending_.size() + k < end; ++k) {
    outcome& next = *pending_[k];
    const auto is_settled = [](const outcome_ptr& parent) { return parent->settled; };
    if (next.report ? next.stream == own : std::all_of(next.parents.begin(), next.parents.end(), is_settled))
      settle(next);
  }
  while (!pending_.empty() && pending_.front()->settled) pending_.pop_front();
}

parts::fault ledger::error_of(const outcome_ptr& history) {
  if (is_clear()) return {};
  auto held = lock();
  if (history && !history->settled && !engine_.is_reset()) {
    held.unlock();
    const stream_scope all(nullptr);
    wait();
    held.lock();
  }
  return history ? history->error : parts::fault{};
}

parts::fault ledger::take_first_error(std::optional<std::uint64_t> stream) {
  const auto held = lock();
  const auto [first, last] =
      stream ? first_errors_.equal_range(*stream) : std::pair(first_errors_.begin(), first_errors_.end());
  if (first != last) {
    const auto is_earlier = [](const auto& a, const auto& b) { return a.second.first < b.second.first; };
    const parts::fault earliest = std::min_element(first, last, is_earlier)->second.second;
    first_errors_.erase(first, last);
    return earliest;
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
