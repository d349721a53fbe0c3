// Answers queries for ranks of columns. A block sifts neighbouring columns together, into a pool for each of its warps.
#pragma once

#include "fusion/kernels/cuda/atomic.cuh"
#include "fusion/skeletons/select/device/column_brackets.hpp"
#include "fusion/skeletons/select/device/ranks.cuh"

namespace fuselage::parts {

struct warp_team {
  template <class F>
  static FL_INLINE u32 from_one(const F& f) {
    return __shfl_sync(all_lanes, lane() == 0 ? f() : 0, 0);
  }
};

// The neighbouring columns that a block takes, one for each warp.
template <int Items, int Ranks, answers Kind, class Buffers, class Before, class Query>
struct column_group {
  using T = typename Buffers::item;
  static_assert(column_layout::group == pass_warps);

  const launch& now;
  const Buffers& buffers;
  const Before& before;
  const Query& query_at;
  i64 first_column;
  i64 columns;
  open_query<T>* states;  // from the first column's on
  int count = int(min(columns - first_column, i64(pass_warps)));
  int warp = threadIdx.x / 32;

  FL_INLINE auto line_for(int member) const {
    return line_of<Kind>(buffers.source, before, query_at((first_column + member) * Ranks), u32(now.runs), 0);
  }

  // Neighbouring threads read neighbouring columns into the warps' pools. Each warp then spills as much of its pool as
  // finds `room`.
  FL_INLINE void sift(int first_row, int rows, i64 room) const {
    const int column_bits = 32 - __clz(count - 1);
    const int member = threadIdx.x & bits_below(column_bits);
    const int own = min(member, count - 1);
    auto line = line_for(own);
    auto warps_pool = warp_pool<Items, Ranks>(line);
    __shared__ int nans[pass_warps];
    if (lane() == 0) nans[warp] = 0;
    if (warp < count) set_sieves(warps_pool, states + warp * Ranks, Ranks);
    __syncthreads();

    const auto pool = warp_pool<Items, Ranks>(line, own);
    const auto read = [&](int place, int within) { return candidate<T>{line.from_source(within), u32(place)}; };
    const auto overflow = [&](int k, const candidate<T>& met) { states[own * Ranks + k].add_one(met, room); };
    const auto keep = [&](int k, int, const candidate<T>& met) { pool.keep(k, Ranks, met, overflow); };
    // A thread that has no column starts past the end.
    const place_range places{first_row, min(first_row + rows, line.length),
                             member < count ? int(threadIdx.x >> column_bits) : rows, pass_threads >> column_bits};
    sift_places<sifted_at_once<decltype(line)>, Ranks, sifted::column>(line, pool.sieves, Ranks, places, read, keep);
    if (line.has_nan) atomicAdd(&nans[own], 1);
    __syncthreads();

    if (warp < count) spill_tile(warp_team(), warps_pool, states + warp * Ranks, Ranks, nans[warp] != 0, room);
  }
};

// A warp's pool holds all that one bracket keeps of these, so one step does everything. The queries' states lie in
// shared memory, after the pools.
template <int Items, int Ranks, answers Kind, class Buffers, class Before, class Query>
FL_INLINE void select_in_short_columns(const launch& now, const Buffers& buffers, const Before& before, i64 queries,
                                       const Query& query_at) {
  static_assert(Ranks == 1);
  using T = typename Buffers::item;
  const i64 first = i64(blockIdx.x) * pass_warps;
  if (first >= queries) return;
  auto* const states = reinterpret_cast<open_query<T>*>(shared_cells<candidate<T>>() + Items * pass_threads);
  const column_group<Items, 1, Kind, Buffers, Before, Query> group{now,   buffers, before, query_at,
                                                                   first, queries, states};
  const bool has_column = group.warp < group.count;
  const auto query_of = [&](int) { return query_at(first + group.warp); };
  if (has_column) {
    auto line = group.line_for(group.warp);
    bracket_column(warp_pool<Items, 1>(line), query_of, likely_deviations, states + group.warp,
                   &warp_cells<Items, T>()->item, 0);
  }
  group.sift(0, int(query_at(0).length), /*room=*/0);
  if (!has_column) return;
  const auto left = what_is_left(query_of(0), states[group.warp], 32 * Items);
  auto line = line_of<Kind>(buffers.source, before, left, u32(now.runs) + 1, 0);
  auto pool = warp_pool<Items, 1>(line);
  answer(pool, left, narrow_to_rank(pool, int(left.rank)), buffers.consume);
}

template <int Items, int Ranks, answers Kind, class Buffers, class Before, class Query>
FL_INLINE void select_in_tall_columns(const launch& now, const Buffers& buffers, const Before& before, i64 queries,
                                      const Query& query_at) {
  if (queries == 0) return;
  const tall_columns<Items * pass_threads, Ranks, Kind, Buffers, Before, Query> all{now, buffers, before, query_at,
                                                                                    queries};
  const i64 columns = queries / Ranks;
  if (now.is_step(0)) {
    if (all.layout.has_large_samples)
      return all.find_brackets(blockIdx.x, [](auto& line) { return block_pool<Items, Ranks>(line); });
    const i64 column = i64(blockIdx.x) * pass_warps + threadIdx.x / 32;
    if (column < columns) all.find_brackets(column, [](auto& line) { return warp_pool<Items, Ranks>(line); });
    return;
  }
  if (now.is_step(1)) {
    const i64 groups = (columns + pass_warps - 1) / pass_warps;
    const i64 first = blockIdx.x % groups * pass_warps;
    const int rows = all.layout.tile_rows;
    const column_group<Items, Ranks, Kind, Buffers, Before, Query> group{
        now, buffers, before, query_at, first, columns, all.states() + first * Ranks};
    return group.sift(int(blockIdx.x / groups) * rows, rows, all.layout.room);
  }
  all.after_sifting([&](const auto& steps) {
    if (now.is_step(2)) return answer_short_lines<Items>(steps);
    steps.take_later_step(block_team<Items>());
  });
}

}  // namespace fuselage::parts
