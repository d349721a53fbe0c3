// The candidates of a line that a warp or a block shares. Thread t looks after the candidates t, t + `Threads` and so
// on, each by a bit in a word.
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

// One thread's part of a sift: the places from `first` to `end`, `step` apart. It calls `keep` on those within the
// bracket, and counts them. `read` is given an item's place, and that place or the last before `end`. To shorten the
// code, a kept item is read again, unless the line `IsStrided` and so has left the L1 cache.
template <int Batch, bool IsStrided = false, class Line, class T, class Read, class Keep>
FL_INLINE census sift_places(const Line& line, const bracket<T>& tried, int first, int end, int step, const Read& read,
                             const Keep& keep) {
  census found{};
#pragma unroll 1
  for (; first < end; first += Batch * step) {
    items<candidate<T>, Batch> own;
#pragma unroll
    for (int k = 0; k < Batch; ++k) own[k] = read(first + k * step, min(first + k * step, end - 1));
    u32 is_before = 0;
    u32 is_after = 0;
#pragma unroll
    for (int k = 0; k < Batch; ++k) {
      is_before |= u32(line.is_before(own[k], tried)) << k;
      is_after |= u32(line.is_after(own[k], tried)) << k;
    }
    const u32 exists = bits_below(min((end - first - 1) / step + 1, Batch));
    u32 is_within = exists & ~is_before & ~is_after;
    found.before += __popc(exists & is_before);
    found.within += __popc(is_within);
    if constexpr (IsStrided) {
#pragma unroll
      for (int k = 0; k < Batch; ++k) {
        if ((is_within >> k & 1) != 0) keep(first + k * step, own[k]);
      }
    } else {
#pragma unroll 1
      for (; is_within != 0; is_within &= is_within - 1) {
        const int place = first + (__ffs(is_within) - 1) * step;
        keep(place, read(place, place));
      }
    }
  }
  return found;
}

template <int Items, int Threads, class Line>
struct shared_pool {
  using T = typename Line::item;
  static constexpr answers kind = Line::kind;
  static constexpr int room = Items * Threads;

  Line& line;
  cell<candidate<T>>* cells;
  int held = 0;  // by the last `select`

  FL_INLINE candidate<T>& at(int number) const { return cells[number].item; }

  // It is a barrier too.
  FL_INLINE bool has_nan() const {
    if constexpr (Threads > 32) return __syncthreads_or(line.has_nan);
    meet();
    return __ballot_sync(all_lanes, line.has_nan) != 0;
  }

  template <class Body>
  static FL_INLINE void each(int count, const Body& body) {
#pragma unroll 1
    for (int k = own_thread(); k < count; k += Threads) body(k);
  }

  template <class Place>
  FL_INLINE void take_sample(int count, const Place& place_of) const {
    if (line.spilled == &cells->item) return meet();  // The whole line lies here already.
    const auto read = [&](int place) { return line.at(place); };
    const auto no_arrays = [](const auto&) {};
    fill_cells<8, Threads>(cells, count, reader_of<candidate<T>, Line::light>(read, no_arrays), place_of);
  }

  // `overflow` takes the items for which there is no room.
  template <class Overflow>
  FL_INLINE census sift(const bracket<T>& tried, u32 limit, int begin, int end, const Overflow& overflow) const {
    constexpr int batch = sifted_at_once<Line>;
    __shared__ int all_kept[pass_threads / Threads];
    int& kept = all_kept[threadIdx.x / Threads];
    if (own_thread() == 0) kept = 0;
    meet();
    const auto keep = [&](int place, const candidate<T>& met) {
      if (limit != ~0U && line.random(place) > limit) return;
      const int number = atomicAdd(&kept, 1);
      number < room ? void(at(number) = met) : overflow(met);
    };
    const auto from_spill = [&](int, int within) { return line.spilled[within]; };
    const auto from_source = [&](int place, int within) { return candidate<T>{line.from_source(within), u32(place)}; };
    const int first = begin + own_thread();
    const census own = line.spilled != nullptr
                           ? sift_places<(batch + 1) / 2>(line, tried, first, end, Threads, from_spill, keep)
                           : sift_places<batch>(line, tried, first, end, Threads, from_source, keep);
    const int before = add_up(own.before).total;
    meet();
    const int filled = min(kept, room);
    return {before, int(add_up(own.within).total), filled};
  }

  // Each round draws up to 32 of the candidates that are left, and parts them all at the two on either side of the
  // rank.
  FL_INLINE rank_pair<T> select(int count, int rank) {
    __shared__ u16 all_drawn[pass_threads / Threads][32];
    __shared__ u16 all_pivots[pass_threads / Threads][2];
    u16* const drawn = all_drawn[threadIdx.x / Threads];
    u16* const pivots = all_pivots[threadIdx.x / Threads];
    held = count;
    const int own_count = (count + Threads - 1 - own_thread()) / Threads;
    u32 left = bits_below(own_count);
    int before = own_thread() * (count / Threads) + min(own_thread(), count % Threads);
    int successor = 0;  // of the last that is left
    while (true) {
      const int stride = (count + 31) / 32;
      const int offset = int(u64(line.random(count)) * stride >> 32);
      const int samples = (count - offset + stride - 1) / stride;
      int number = (before - offset + stride - 1) / stride;
      u32 rest = left;
      for (int skipped = number * stride + offset - before; skipped < __popc(rest); skipped = stride) {
        for (; skipped > 0; --skipped) rest &= rest - 1;
        drawn[number++] = cell_of(rest);
      }
      meet();
      if (own_thread() < 32) {
        const int middle = (2 * rank + 1) * samples / (2 * count);
        const int low = stride == 1 ? rank : min(max(middle - 3, 1), samples - 2);
        choose_pivots(drawn[min(lane(), samples - 1)], samples, low,
                      stride == 1 ? low + 1 : min(middle + 4, samples - 1), pivots);
      }
      meet();
      const int low_cell = pivots[0];
      const int high_cell = stride == 1 && rank + 1 == count ? successor : pivots[1];
      const rank_pair<T> ends{cells[low_cell].item, cells[high_cell].item};
      if (stride == 1) return meet(), ends;

      u32 lower = 0;
      u32 upper = 0;
#pragma unroll 1
      for (rest = left; rest != 0; rest &= rest - 1) {
        const candidate<T> met = cells[cell_of(rest)].item;
        lower |= line.goes_before(met, ends.own) ? rest & -rest : 0;
        upper |= line.goes_before(met, ends.next) ? 0 : rest & -rest;
      }
      upper &= ~lower;
      const block_sum<u32> counted = add_up(u32(__popc(upper) << 16 | __popc(lower)));
      const int lowers = counted.total & 0xffff;
      const int uppers = counted.total >> 16;
      const int earlier_count = count;
      if (rank < lowers) {
        left = lower, before = counted.before & 0xffff, count = lowers, successor = low_cell;
      } else if (rank >= count - uppers) {
        left = upper, before = counted.before >> 16, rank -= count - uppers, count = uppers;
      } else {
        left &= ~(lower | upper), before -= (counted.before & 0xffff) + (counted.before >> 16);
        rank -= lowers, count -= lowers + uppers, successor = high_cell;
      }
      if (count == earlier_count) return meet(), ends;  // The comparator is no strict weak order.
    }
  }

  // Moves the candidates up to `last` to the front, and sorts those `count` by exchanging neighbours. Whatever the
  // comparator does, each cell still holds an item of the line.
  FL_INLINE void sort_front(const candidate<T>& last, int count) const {
    u32 moved = 0;
#pragma unroll 1
    for (int first = 0; first < held; first += Threads) {
      const candidate<T> met = at(min(first + own_thread(), held - 1));
      const bool wins = first + own_thread() < held && !line.goes_before(last, met);
      meet();
      const block_sum<u32> winners = add_up(wins);
      if (wins) at(moved + winners.before) = met;
      moved += winners.total;
      meet();
    }
#pragma unroll 1
    for (int round = 0; round < count && own_thread() < 32; ++round) {
      for (int k = 2 * lane() + round % 2; k + 1 < count; k += 64) {
        const candidate<T> a = at(k);
        const candidate<T> b = at(k + 1);
        if (line.goes_before(b, a)) at(k) = b, at(k + 1) = a;
      }
      __syncwarp();
    }
    meet();
  }

 private:
  static FL_INLINE int own_thread() { return threadIdx.x % Threads; }
  static FL_INLINE void meet() { Threads == 32 ? __syncwarp() : __syncthreads(); }

  static FL_INLINE block_sum<u32> add_up(u32 own) {
    if constexpr (Threads > 32) return add_threads(own);
    const u32 so_far = add_lanes(own);
    return {so_far - own, __shfl_sync(all_lanes, so_far, 31)};
  }

  static FL_INLINE int cell_of(u32 bits) { return (__ffs(bits) - 1) * Threads + own_thread(); }

  // One warp calls it, with a drawn cell in each of the first lanes. It finds those at two ranks among them.
  FL_INLINE void choose_pivots(int own_cell, int samples, int low, int high, u16* pivots) const {
    const candidate<T> own = cells[own_cell].item;
    int own_rank = 0;
#pragma unroll 4
    for (int other = 0; other < samples; ++other)
      own_rank += line.goes_before(cells[__shfl_sync(all_lanes, own_cell, other)].item, own);
    const u32 is_low = __ballot_sync(all_lanes, own_rank == low);
    const u32 is_high = __ballot_sync(all_lanes, own_rank == high);
    if (lane() == max(__ffs(is_low) - 1, 0)) pivots[0] = own_cell;
    if (lane() == max(__ffs(is_high) - 1, 0)) pivots[1] = own_cell;
  }
};

}  // namespace fuselage::parts
