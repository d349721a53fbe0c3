// Answers queries for ranks of columns. A warp finds each query's bracket, and a block sifts the columns of its warps.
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

// The successive queries that a block takes, one for each warp.
template <int Items, answers Kind, class Buffers, class Before, class Query>
struct column_group {
  using T = typename Buffers::item;
  static_assert(column_layout::group == pass_warps);

  const launch& now;
  const Buffers& buffers;
  const Before& before;
  const Query& query_at;
  i64 first_query;
  i64 queries;
  open_query<T>* states;  // from `first_query` on
  int count = int(min(queries - first_query, i64(pass_warps)));
  int warp = threadIdx.x / 32;

  FL_INLINE void find_bracket(candidate<T>* spill, float deviations) const {
    if (warp >= count) return;
    auto line = line_for(warp);
    bracket_column<32 * Items>(warp_pool<Items>(line), int(query_at(first_query + warp).rank), deviations, spill,
                               states[warp]);
  }

  // Neighbouring threads read neighbouring columns into the warps' pools. Each warp then spills as much of its pool as
  // finds `room`.
  FL_INLINE void sift(int first_row, int rows, i64 room) const {
    struct tally {
      int before, kept, has_nan;
    };
    __shared__ tally tallies[pass_warps];
    if (threadIdx.x < pass_warps) tallies[threadIdx.x] = {};
    __syncthreads();

    const int column_bits = 32 - __clz(count - 1);
    const int own = threadIdx.x & bits_below(column_bits);
    auto line = line_for(min(own, count - 1));
    if (own < count) {
      const auto read = [&](int place, int within) { return candidate<T>{line.from_source(within), u32(place)}; };
      const auto keep = [&](int, const candidate<T>& met) {
        const int at = atomicAdd(&tallies[own].kept, 1);
        at < 32 * Items ? void(shared_cells<candidate<T>>()[own * 32 * Items + at].item = met)
                        : states[own].add_one(met, room);
      };
      const bracket<T> tried = states[own].tried;
      const census found = sift_places<sifted_at_once<decltype(line)>, /*IsStrided=*/true>(
          line, tried, first_row + (threadIdx.x >> column_bits), min(first_row + rows, line.length),
          pass_threads >> column_bits, read, keep);
      atomicAdd(&tallies[own].before, found.before);
      if (line.has_nan) atomicAdd(&tallies[own].has_nan, 1);
    }
    __syncthreads();

    if (warp >= count) return;
    const tally found = tallies[warp];
    states[warp].add_tile(warp_team(), warp_pool<Items>(line), {found.before, 0, min(found.kept, 32 * Items)},
                          found.has_nan != 0, room);
  }

 private:
  FL_INLINE auto line_for(int member) const {
    return line_of<Kind>(buffers.source, before, query_at(first_query + member), u32(now.runs), 0);
  }
};

// A warp's pool holds all that a bracket keeps of these, so one step does everything. The queries' states lie in shared
// memory, after the pools.
template <int Items, answers Kind, class Buffers, class Before, class Query>
FL_INLINE void select_in_short_columns(const launch& now, const Buffers& buffers, const Before& before, i64 queries,
                                       const Query& query_at) {
  using T = typename Buffers::item;
  const i64 first_query = i64(blockIdx.x) * pass_warps;
  if (first_query >= queries) return;
  auto* const states = reinterpret_cast<open_query<T>*>(shared_cells<candidate<T>>() + Items * pass_threads);
  const column_group<Items, Kind, Buffers, Before, Query> group{now,         buffers, before, query_at,
                                                                first_query, queries, states};
  group.find_bracket(&warp_cells<Items, T>()->item, likely_deviations);
  group.sift(0, int(query_at(0).length), /*room=*/0);
  if (group.warp >= group.count) return;
  __syncwarp();
  const auto left = what_is_left(query_at(first_query + group.warp), states[group.warp], 32 * Items);
  answer_in_warp<Items>(line_of<Kind>(buffers.source, before, left, u32(now.runs) + 1, 0), left, buffers.consume);
}

template <int Items, int Reads, answers Kind, class Buffers, class Before, class Query>
FL_INLINE void select_in_tall_columns(const launch& now, const Buffers& buffers, const Before& before, i64 queries,
                                      const Query& query_at) {
  if (queries == 0) return;
  const tall_columns<Items * pass_threads, Reads, Kind, Buffers, Before, Query> all{now, buffers, before, query_at,
                                                                                    queries};
  const auto group_at = [&](i64 first) {
    return column_group<Items, Kind, Buffers, Before, Query>{
        now, buffers, before, query_at, first, queries, all.states() + first};
  };
  if (now.is_step(0)) {
    const auto group = group_at(i64(blockIdx.x) * pass_warps);
    return group.find_bracket(all.spill(group.first_query + group.warp), sure_deviations);
  }
  if (now.is_step(1)) {
    const i64 groups = (queries + pass_warps - 1) / pass_warps;
    const int rows = all.layout.tile_rows;
    return group_at(blockIdx.x % groups * pass_warps).sift(int(blockIdx.x / groups) * rows, rows, all.layout.room);
  }
  all.after_sifting([&](const auto& steps) {
    if (now.is_step(2)) return answer_short_lines<Items>(steps);
    steps.take_later_step(block_team<Items>());
  });
}

}  // namespace fuselage::parts
