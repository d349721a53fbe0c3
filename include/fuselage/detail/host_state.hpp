// A functor is traced once for all the items. So a host number that changes from call to call, such as a counter or a
// random draw, would be the same for each of them. Such a functor is found by tracing it again.
#pragma once

#include <atomic>
#include <cstdint>
#include <fuselage/detail/lazy.hpp>

namespace fuselage::detail {

[[noreturn]] void refuse_host_state();

/// Throws unless the functors of two maps did the same operations on the same host numbers.
void check_same_trace(const node& first, const node& again);

/// `first` is what `record()` gave: a map of a functor over `size` items. Throws if another trace differs. Only the
/// first uses of each functor type pay for this, and none calls the functor more often than there are items.
template <class Map, class Record>
void check_repeats(std::int64_t size, const Map& first, const Record& record) {
  static std::atomic<int> checks_left = 32;  // A coin toss passes them all once in 2^32 runs.
  for (std::int64_t calls = 1; calls < size && checks_left.load(std::memory_order_relaxed) > 0; ++calls) {
    check_same_trace(*access::node(first), *access::node(record()));
    checks_left.fetch_sub(1, std::memory_order_relaxed);
  }
}

template <class Record>
auto record_checked(std::int64_t size, const Record& record) {
  auto first = record();
  detail::check_repeats(size, first, record);
  return first;
}

/// Calls `action`, and says whether it used a traced value or a span's items.
template <class Action>
bool needs_trace(const Action& action) {
  const trace recording;
  action();
  return trace_constant(type::boolean, 0) != 0;
}

}  // namespace fuselage::detail
