// A scan of floats that goes item by item. It sums each block of items from zero, and adds that to the total before the
// block, since a large total would round away most of each item.
#pragma once

#include "fusion/kernels/common/scan.hpp"

namespace fuselage::parts {

// `now` holds the present block alone.
template <class T, class Op, bool Restarts>
struct blocked_scan : scan<T, Op, Restarts, true> {
  using base = scan<T, Op, Restarts, true>;
  using base::before, base::join, base::now;

  static constexpr int block_items = 128;

  aggregate<T> blocks{};  // this task's finished blocks
  aggregate<T> start{};   // all that comes before the present block
  int count = 0;

  FL_INLINE T value(int) const { return join(start, now).value; }
  FL_INLINE bool any(int) const { return start.any || now.any; }
  FL_INLINE aggregate<T> own_total() const { return join(blocks, now); }

  FL_INLINE void add(int place, const T& item) {
    if (count == block_items) begin_block(own_total());
    base::add(place, item);
    ++count;
  }

  FL_INLINE void restart(int) { begin_block({.closed = true}); }
  FL_INLINE void rewind() { begin_block({}); }

 private:
  FL_INLINE void begin_block(const aggregate<T>& finished) {
    blocks = finished;
    start = join(before, blocks);
    now = {};
    count = 0;
  }
};

template <class T, bool Restarts, class Op>
FL_INLINE auto scan_in_blocks(const Op& op) {
  return blocked_scan<T, Op, Restarts>{{op}};
}

}  // namespace fuselage::parts
