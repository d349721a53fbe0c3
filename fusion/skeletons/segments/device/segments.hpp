// Reduces or sorts segments. Each task takes `now.runs` steps or items, whatever the number of threads.
#pragma once

#include "fusion/kernels/common/scan.hpp"
#include "fusion/kernels/cpu/cascade.hpp"
#include "fusion/skeletons/multipass/device/tasks.hpp"
#include "fusion/skeletons/segments/device/segment_list.hpp"

namespace fuselage::parts {

struct plain_search {
  template <class Holds>
  FL_INLINE i64 operator()(i64 low, i64 high, const Holds& holds) const {
    return first_failing(low, high, holds);
  }
};

// A long range is folded in blocks, which join in a cascade.
template <class Scan, class Read>
FL_INLINE typename Scan::state fold_range(const Scan& scan, i64 first, i64 last, const Read& read) {
  using state = typename Scan::state;
  constexpr i64 block = 64;
  const auto fold = [&](i64 from, i64 to) {
    auto total = read(from);
    for (i64 i = from + 1; i < to; ++i) total = scan.op(total, read(i));
    return state{total, true, false};
  };
  if (last - first <= block) return first < last ? fold(first, last) : state{};
  cascade<state> blocks{};
  u64 added = 0;
  for (i64 at = first; at < last; at += block)
    blocks.add(scan, fold(at, at + block < last ? at + block : last), ++added);
  return blocks.total(scan);
}

// The parts of segments at a task's two edges.
template <class T>
struct segment_parts {
  aggregate<T> head;
  aggregate<T> tail;
  i64 first_ending;  // the segment that `head` ends, or -1 if none ends in the task
};

// Step 0 gives the segments that lie within a task, and step 1 the first that ends in each.
template <int, bool, class Buffers, class Op, class Offset>
FL_INLINE void reduce_segments(const task& work, const launch& now, const Buffers& buffers, const Op& op, i64 segments,
                               const Offset& offset) {
  using T = typename Buffers::item;
  const segment_list<Offset> list(offset, segments, buffers.size);
  const auto scan = scan_with<T>(op);
  auto* edges = static_cast<segment_parts<T>*>(now.alternate);
  segment_parts<T>& own = edges[work.number];
  const i64 start = i64(work.number) * now.runs;
  if (start >= list.steps()) return;

  if (now.step == 1) {
    if (own.first_ending < 0) return;
    u32 first = work.number;
    while (first > 0 && edges[--first].first_ending < 0) {
    }
    cascade<aggregate<T>> parts{};
    for (u32 k = first; k < work.number; ++k) parts.add(scan, edges[k].tail, k - first + 1);
    const aggregate<T> total = scan.join(parts.total(scan), own.head);
    return buffers.consume(own.first_ending, total.any ? total.value : T{});
  }

  const i64 stop = start + now.runs < list.steps() ? start + now.runs : list.steps();
  const i64 first = list.ends_within(start, plain_search{});
  const i64 last = list.ends_within(stop, plain_search{});
  const i64 last_item = list.first + stop - last;
  i64 at = list.first + start - first;
  own.first_ending = first < last ? first : -1;
  for (i64 k = first; k <= last; ++k) {
    const i64 end = k < last && list.offset(k + 1) < last_item ? list.offset(k + 1) : last_item;
    const aggregate<T> total = fold_range(scan, at, end, buffers.source.read);
    at = end > at ? end : at;
    if (k == last) {
      own.tail = total;
    } else if (k == first) {
      own.head = total;
    } else {
      buffers.consume(k, total.value);
    }
  }
  if (last < first) own.tail = {};
}

template <int, class Buffers, class Before, class Offset>
FL_INLINE void sort_short_segments(const task& work, const launch& now, const Buffers& buffers, const Before& before,
                                   i64 segments, const Offset& offset) {
  using T = typename Buffers::item;
  const i64 start = i64(work.number) * now.runs;
  if (start >= buffers.size) return;
  const segment_list<Offset> list(offset, segments, buffers.size);
  const auto first = list.boundary_at(start, plain_search{});
  const auto last = list.boundary_at(start + now.runs < buffers.size ? start + now.runs : buffers.size, plain_search{});
  const int count = int(last.position - first.position);
  const auto item = [cells = static_cast<T*>(work.shared_memory)](int at) -> T& { return cells[at]; };
  for (int at = 0; at < count; ++at) item(at) = buffers.source.read(first.position + at);
  for (i64 k = first.segment; k < last.segment; ++k) {
    const i64 low = list.offset(k) - first.position;
    const i64 high = list.offset(k + 1) - first.position;
    if (low >= 0 && low < high && high <= count && high - low <= short_segment)
      insertion_sort(item, int(low), int(high), before);
  }
  for (int at = 0; at < count; ++at) buffers.consume(first.position + at, item(at));
}

}  // namespace fuselage::parts
