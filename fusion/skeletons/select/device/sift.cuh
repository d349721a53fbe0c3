// One thread's part of reading a line through some sieves, which lie in shared memory.
#pragma once

#include "fusion/skeletons/multipass/device/blocks.cuh"
#include "fusion/skeletons/select/device/narrowing.hpp"

namespace fuselage::parts {

FL_INLINE u32 bits_below(int count) { return (1U << count) - 1; }

// How many loads a thread has in flight as it sifts a line's source.
template <class Line>
constexpr int sifted_at_once = !Line::light                       ? 1
                               : sizeof(typename Line::item) <= 4 ? 16
                               : sizeof(typename Line::item) <= 8 ? 8
                                                                  : 2;

// Of the places from `begin` to `end`, a thread takes number `own` and then every `step`-th.
struct place_range {
  int begin, end, own, step;
};

// What is read. The items of a spill are in no order.
enum class sifted { row, column, spill };

template <int Count, class Test>
FL_INLINE u32 bits_where(const Test& test) {
  u32 bits = 0;
#pragma unroll
  for (int k = 0; k < Count; ++k) bits |= u32(test(k)) << k;
  return bits;
}

// A bit for each of a thread's candidates that goes before `end`. In a row or column, they nearly always lie on one
// side of its place, and then all ties go the same way.
template <sifted What, int Batch, class Before, class T>
FL_INLINE u32 bits_ahead(const Before& before, const items<candidate<T>, Batch>& own, const candidate<T>& end) {
  const u32 all = bits_below(Batch);
  u32 is_earlier = own[0].place < end.place ? all : 0;
  if (What == sifted::spill || (own[0].place < end.place && own[Batch - 1].place >= end.place))
    is_earlier = bits_where<Batch>([&](int k) { return own[k].place < end.place; });
  u32 is_ahead = 0;
  if (is_earlier != 0) is_ahead = is_earlier & ~bits_where<Batch>([&](int k) { return before(end.item, own[k].item); });
  if (is_earlier != all)
    is_ahead |= ~is_earlier & bits_where<Batch>([&](int k) { return before(own[k].item, end.item); });
  return is_ahead;
}

// All lanes of a warp call it. It adds the items before and within each bracket to the counts of its sieve, and calls
// `keep` on those within. There are `count` sieves, and at most `Most`. `read` is given an item's place, and that place
// or the last before the end. To shorten the code, a kept item is read again, unless it is a column's and so has left
// the L1 cache.
template <int Batch, int Most, sifted What, class Line, class T, class Read, class Keep>
FL_INLINE void sift_places(const Line& line, sieve<T>* sieves, int count, place_range places, const Read& read,
                           const Keep& keep) {
  const int step = places.step;
  items<census, Most> found{};
#pragma unroll 1
  for (int begin = places.begin; begin < places.end; begin += Batch * step) {
    const int first = begin + places.own;
    items<candidate<T>, Batch> own;
#pragma unroll
    for (int k = 0; k < Batch; ++k) own[k] = read(first + k * step, min(first + k * step, places.end - 1));
    const u32 exists = bits_below(min(max(places.end - first + step - 1, 0) / step, Batch));
#pragma unroll 1
    for (int number = 0; number < (Most == 1 ? 1 : count); ++number) {
      const bracket<T>& tried = sieves[number].tried;
      u32 is_before = 0;
      u32 is_within = exists;
#pragma unroll 1
      for (int is_high = !tried.has_low; is_high <= int(tried.has_high); ++is_high) {
        candidate<T> end = is_high != 0 ? tried.high : tried.low;
        end.place += is_high;  // The high end itself is within.
        const u32 is_ahead = exists & bits_ahead<What, Batch>(line.goes_before.before, own, end);
        is_before = is_high != 0 ? is_before : is_ahead;
        is_within &= is_high != 0 ? is_ahead : ~is_ahead;
      }
#pragma unroll
      for (int k = 0; k < Most; ++k) {  // A variable index would move `found` out of the registers.
        found[k].before += k == number ? __popc(is_before) : 0;
        found[k].within += k == number ? __popc(is_within) : 0;
      }
      if constexpr (What == sifted::column) {
#pragma unroll
        for (int k = 0; k < Batch; ++k) {
          if ((is_within >> k & 1) != 0) keep(number, first + k * step, own[k]);
        }
      } else {
#pragma unroll 1
        for (; is_within != 0; is_within &= is_within - 1) {
          const int place = first + (__ffs(is_within) - 1) * step;
          keep(number, place, read(place, place));
        }
      }
      __syncwarp();  // Without it, lanes that kept fewer items run ahead, and the warp never joins again.
    }
  }
#pragma unroll
  for (int k = 0; k < Most; ++k) {
    atomicAdd(&sieves[k].found.before, found[k].before);
    atomicAdd(&sieves[k].found.within, found[k].within);
  }
}

}  // namespace fuselage::parts
