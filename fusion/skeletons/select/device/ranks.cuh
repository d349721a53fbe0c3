// A block answers one query. Thread t looks after the candidates t, t + 256 and so on, each by a bit in a word.
#pragma once

#include "fusion/skeletons/multipass/device/blocks.cuh"
#include "fusion/skeletons/select/device/narrowing.hpp"

namespace fuselage::parts {

template <int Items, class Line>
struct block_pool {
  using T = typename Line::item;
  static constexpr int room = Items * pass_threads;
  static constexpr int batch = !Line::light ? 1 : sizeof(T) <= 4 ? 16 : sizeof(T) <= 8 ? 8 : 2;

  Line& line;
  cell<candidate<T>>* cells = shared_cells<candidate<T>>();

  FL_INLINE bool has_nan() const { return __syncthreads_or(line.has_nan); }

  FL_INLINE void take_sample(int count) const {
    const auto read = [&](int place) { return line.at(place); };
    const auto no_arrays = [](const auto&) {};
    fill_cells<8>(cells, count, reader_of<candidate<T>, Line::light>(read, no_arrays),
                  [&](int number) { return line.sampled(number, count); });
  }

  FL_INLINE census sift(const bracket<T>& tried, u32 limit) const {
    __shared__ int kept;
    if (threadIdx.x == 0) kept = 0;
    __syncthreads();
    u32 before = 0;
    u32 within = 0;
#pragma unroll 1
    for (int first = threadIdx.x; first < line.length; first += batch * pass_threads) {
      items<T, batch> own;
#pragma unroll
      for (int k = 0; k < batch; ++k) own[k] = line.at(min(first + k * pass_threads, line.length - 1)).item;
      u32 is_before = 0;
      u32 is_after = 0;
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const candidate<T> met{own[k], u32(first + k * pass_threads)};
        is_before |= u32(line.is_before(met, tried)) << k;
        is_after |= u32(line.is_after(met, tried)) << k;
      }
      const u32 exists = bits_below(min((line.length - first - 1) / pass_threads + 1, batch));
      u32 is_within = exists & ~is_before & ~is_after;
      before += __popc(exists & is_before);
      within += __popc(is_within);
#pragma unroll 1
      for (; is_within != 0; is_within &= is_within - 1) {
        const int place = first + (__ffs(is_within) - 1) * pass_threads;
        if (line.random(place) > limit) continue;
        if (const int at = atomicAdd(&kept, 1); at < room) cells[at] = {line.at(place)};
      }
    }
    const u64 totals = add_threads(u64(before) << 32 | within).total;
    return {int(totals >> 32), int(u32(totals)), min(kept, room)};
  }

  // Each round draws up to 32 of the candidates that are left, and parts them all at the two on either side of the
  // rank.
  FL_INLINE rank_pair<T> select(int count, int rank) const {
    __shared__ u16 drawn[32];
    __shared__ u16 pivots[2];
    const int own_count = (count + pass_threads - 1 - int(threadIdx.x)) / pass_threads;
    u32 left = bits_below(own_count);
    int before = threadIdx.x * (count / pass_threads) + min(int(threadIdx.x), count % pass_threads);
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
      __syncthreads();
      if (threadIdx.x < 32) {
        const int middle = (2 * rank + 1) * samples / (2 * count);
        const int low = stride == 1 ? rank : min(max(middle - 3, 1), samples - 2);
        choose_pivots(drawn[min(lane(), samples - 1)], samples, low,
                      stride == 1 ? low + 1 : min(middle + 4, samples - 1), pivots);
      }
      __syncthreads();
      const int low_cell = pivots[0];
      const int high_cell = stride == 1 && rank + 1 == count ? successor : pivots[1];
      const rank_pair<T> ends{cells[low_cell].item, cells[high_cell].item};
      if (stride == 1) return __syncthreads(), ends;

      u32 lower = 0;
      u32 upper = 0;
#pragma unroll 1
      for (rest = left; rest != 0; rest &= rest - 1) {
        const candidate<T> met = cells[cell_of(rest)].item;
        lower |= line.goes_before(met, ends.own) ? rest & -rest : 0;
        upper |= line.goes_before(met, ends.next) ? 0 : rest & -rest;
      }
      upper &= ~lower;
      const block_sum<u32> counted = add_threads(u32(__popc(upper) << 16 | __popc(lower)));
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
      if (count == earlier_count) return __syncthreads(), ends;  // The comparator is no strict weak order.
    }
  }

 private:
  static FL_INLINE u32 bits_below(int count) { return (1U << count) - 1; }
  static FL_INLINE int cell_of(u32 bits) { return (__ffs(bits) - 1) * pass_threads + threadIdx.x; }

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

// Each query gives two items: that at its rank, and the next if there is one. `now.runs` is the seed.
template <int Items, bool FindsNan, class Buffers, class Before, class Query>
FL_INLINE void select_ranks(const launch& now, const Buffers& buffers, const Before& before, i64 queries,
                            const Query& query_at) {
  using T = typename Buffers::item;
  if (blockIdx.x >= queries) return;
  const rank_query wanted = query_at(blockIdx.x);
  auto line = line_of<FindsNan>(buffers.source, before, wanted, now.runs + blockIdx.x);
  block_pool<Items, decltype(line)> pool{line};
  const rank_pair<T> found =
      line.length > 0 ? narrow_to_rank<Items * pass_threads>(line, pool, int(wanted.rank)) : rank_pair<T>{};
  const bool has_nan = FindsNan && pool.has_nan();
  if (threadIdx.x < 2) {
    buffers.consume(2 * i64(blockIdx.x) + threadIdx.x,
                    answer<FindsNan>(threadIdx.x == 0 ? found.own.item : found.next.item, has_nan));
  }
}

}  // namespace fuselage::parts
