#include "jit/deferred_errors.hpp"

#include <algorithm>
#include <utility>

#include "jit/counters.hpp"

namespace fuselage::detail::jit {
namespace {

constexpr std::size_t mark_interval = 256;

bool succeeded(const status_ptr& last_status) {
  return !last_status || (last_status->resolved && last_status->error.cause == 0);
}

bool is_parent(const status_ptr& older, const status& of) {
  return std::find(of.parents.begin(), of.parents.end(), older) != of.parents.end();
}

}  // namespace

status_ptr deferred_errors::enter(slot_pool::slot report) {
  return append({.report = std::move(report), .parents = {}, .stream = engine_.stream_id()});
}

status_ptr deferred_errors::join(const status_ptr& a, const status_ptr& b) {
  if (succeeded(a)) return succeeded(b) ? nullptr : b;
  if (succeeded(b) || a == b || a->resolved || is_parent(b, *a)) return a;
  if (b->resolved || is_parent(a, *b)) return b;
  return append({.report = {}, .parents = {a, b}});
}

status_ptr deferred_errors::resolved_as(const parts::fault& error) {
  if (error.cause == 0) return nullptr;
  ++open_;
  return std::make_shared<status>(status{.resolved = true, .error = error, .report = {}, .parents = {}, .home = this});
}

status_ptr deferred_errors::append(status added) {
  if (mark_ && mark_->has_passed()) {
    mark_ = nullptr;
    resolve_up_to(marked_);
  }
  added.home = this;
  pending_.push_back(std::make_shared<status>(std::move(added)));
  ++entered_;
  ++open_;
  if (!mark_ && pending_.size() >= mark_interval) {
    const stream_scope all(nullptr);
    mark_ = engine_.mark();
    marked_ = entered_;
  }
  return pending_.back();
}

void deferred_errors::resolve(status& finished) {
  if (finished.resolved) return;
  if (finished.report) finished.error = *static_cast<const parts::fault*>(finished.report.get());
  if (finished.error.cause != 0) first_errors_.try_emplace(finished.stream, errors_found_++, finished.error);
  for (const status_ptr& parent : finished.parents) {
    if (finished.error.cause == 0) finished.error = parent->error;
  }
  if (finished.error.cause == 0) --open_;
  finished.resolved = true;
  finished.report.reset();
  finished.parents.clear();
}

void deferred_errors::resolve_up_to(std::uint64_t end) {
  for (; entered_ - pending_.size() < end; pending_.pop_front()) resolve(*pending_.front());
}

void deferred_errors::wait() {
  const std::uint64_t end = entered_;
  tally(&counts::waits);
  engine_.wait();
  if (is_clear()) return;
  const std::uint64_t own = engine_.stream_id();
  const auto held = lock();
  if (own == 0) return resolve_up_to(end);
  for (std::size_t k = 0; entered_ - pending_.size() + k < end; ++k) {
    status& next = *pending_[k];
    const auto is_resolved = [](const status_ptr& parent) { return parent->resolved; };
    if (next.report ? next.stream == own : std::all_of(next.parents.begin(), next.parents.end(), is_resolved))
      resolve(next);
  }
  while (!pending_.empty() && pending_.front()->resolved) pending_.pop_front();
}

parts::fault deferred_errors::error_of(const status_ptr& last_status) {
  if (is_clear()) return {};
  auto held = lock();
  if (last_status && !last_status->resolved && !engine_.is_reset()) {
    held.unlock();
    const stream_scope all(nullptr);
    wait();
    held.lock();
  }
  return last_status ? last_status->error : parts::fault{};
}

parts::fault deferred_errors::take_first_error(std::optional<std::uint64_t> stream) {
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

void* deferred_errors::graph_report() {
  const auto held = lock();
  if (!graph_report_) graph_report_ = slots_.take();
  return graph_report_.get();
}

}  // namespace fuselage::detail::jit
