// The candidates of a line that a warp or a block shares. Thread t looks after the candidates t, t + `Threads` and so
// on, each by a bit in a word.
#pragma once

#include "fusion/skeletons/select/device/sift.cuh"

namespace fuselage::parts {

template <int Items, int Threads, int Ranks, class Line>
struct shared_pool {
  using T = typename Line::item;
  static constexpr answers kind = Line::kind;
  static constexpr int room = Items * Threads;
  static constexpr int ranks = Ranks;

  Line& line;
  cell<candidate<T>>* cells;
  sieve<T>* sieves;
  int held = 0;  // by the last `select`

  FL_INLINE candidate<T>& at(int number) const { return cells[number].item; }

  FL_INLINE shared_pool part(int number, int parts) const { return {line, cells + room / parts * number, sieves}; }

  // It is a barrier too.
  FL_INLINE bool has_nan() const {
    if constexpr (Threads > 32) return __syncthreads_or(line.has_nan);
    meet();
    return __ballot_sync(all_lanes, line.has_nan) != 0;
  }

  // It ends in a barrier for each warp.
  template <class Body>
  static FL_INLINE void each(int count, const Body& body) {
#pragma unroll 1
    for (int k = own_thread(); k < count; k += Threads) body(k);
    __syncwarp();
  }

  template <class Place>
  FL_INLINE void take_sample(int count, const Place& place_of) const {
    if (line.spilled == &cells->item) return meet();  // The whole line lies here already.
    const auto read = [&](int place) { return line.at(place); };
    const auto no_arrays = [](const auto&) {};
    fill_cells<8, Threads>(cells, count, reader_of<candidate<T>, Line::light>(read, no_arrays), place_of);
  }

  // Puts an item in the part of one of `count` sieves. `overflow` takes it if that is full.
  template <class Overflow>
  FL_INLINE void keep(int number, int count, const candidate<T>& met, const Overflow& overflow) const {
    int& kept = sieves[number].found.kept;
    if (const int place = atomicAdd(&kept, 1); place < room / count) {
      part(number, count).at(place) = met;
    } else {
      atomicAdd(&kept, -1);
      overflow(number, met);
    }
  }

  // `count` is 1 or `Ranks`.
  template <class Overflow>
  FL_INLINE void sift(int count, u32 limit, int begin, int end, const Overflow& overflow) const {
    constexpr int batch = sifted_at_once<Line>;
    meet();
    const auto offer = [&](int number, int place, const candidate<T>& met) {
      if (limit == ~0U || line.random(place) <= limit) keep(number, count, met, overflow);
    };
    const auto from_spill = [&](int, int within) { return line.spilled[within]; };
    const auto from_source = [&](int place, int within) { return candidate<T>{line.from_source(within), u32(place)}; };
    const place_range places{begin, end, own_thread(), Threads};
    line.spilled != nullptr ? sift_places<(batch + 1) / 2, 1, sifted::spill>(line, sieves, 1, places, from_spill, offer)
                            : sift_places<batch, Ranks, sifted::row>(line, sieves, count, places, from_source, offer);
    meet();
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

  // One warp calls it, with a drawn cell in each of the first lanes. It finds those at two ranks among them, by
  // quickselect.
  FL_INLINE void choose_pivots(int own_cell, int samples, int low, int high, u16* pivots) const {
    const candidate<T> own = cells[own_cell].item;
    const u32 all = all_lanes >> (32 - samples);
    u32 left = all;
#pragma unroll 1
    for (int side = 0, turn = 0; side < 2; turn += 13) {
      // The lane to try comes from a moving start, so that sorted samples take no more rounds than others.
      const u32 later = left & all_lanes << turn % 32;
      const int tried = __ffs(later != 0 ? later : left) - 1;
      const u32 lower = __ballot_sync(all_lanes, line.goes_before(own, value_from_lane(own, tried))) & all;
      const int excess = __popc(lower) - (side == 0 ? low : high);
      left &= (excess < 0 ? ~lower : lower) & ~(1U << tried);
      if (excess != 0 && left != 0) continue;
      if (lane() == tried) pivots[side] = own_cell;
      left = (all & ~lower) | 1U << tried;
      ++side;
    }
  }
};

// The sieves of one of the block's warps. The whole block uses those of the first.
template <class T, int Ranks>
FL_INLINE sieve<T>* shared_sieves(int warp) {
  __shared__ sieve<T> all[pass_warps][Ranks];
  return all[warp];
}

// A warp's share of the block's shared memory.
template <int Items, class T>
FL_INLINE cell<candidate<T>>* warp_cells(int warp = threadIdx.x / 32) {
  return shared_cells<candidate<T>>() + warp * 32 * Items;
}

template <int Items, int Ranks, class Line, class T = typename Line::item>
FL_INLINE auto warp_pool(Line& line, int warp = threadIdx.x / 32) {
  return shared_pool<Items, 32, Ranks, Line>{line, warp_cells<Items, T>(warp), shared_sieves<T, Ranks>(warp)};
}

template <int Items, int Ranks, class Line, class T = typename Line::item>
FL_INLINE auto block_pool(Line& line) {
  return shared_pool<Items, pass_threads, Ranks, Line>{line, shared_cells<candidate<T>>(), shared_sieves<T, Ranks>(0)};
}

}  // namespace fuselage::parts
