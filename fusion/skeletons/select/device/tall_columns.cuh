// Answers queries for ranks of tall columns, in one read of their rows.
//
// In step 0 a warp samples each query's column, and finds a bracket. In step 1 a block sifts a tile of a few
// neighbouring columns, whose items share sectors, and spills what lies within each bracket. The steps of ranks.cuh
// then take each spill as a line or, if a bracket has missed, the column itself.
#pragma once

#include "fusion/skeletons/select/device/ranks.cuh"

namespace fuselage::parts {

struct warp_team {
  template <class F>
  static FL_INLINE u32 from_one(const F& f) {
    return __shfl_sync(all_lanes, lane() == 0 ? f() : 0, 0);
  }
};

template <int Items, answers Kind, class Buffers, class Before, class Query>
struct column_steps {
  using T = typename Buffers::item;
  static constexpr int group = column_layout::group;
  static_assert(group == pass_warps);

  const launch& now;
  const Buffers& buffers;
  const Before& before;
  const Query& query_at;
  i64 queries;
  column_layout layout;

  FL_INLINE void find_bracket() const {
    const i64 number = i64(blockIdx.x) * group + threadIdx.x / 32;
    if (number >= queries) return;
    auto line = line_for(number);
    const int rank = int(query_at(number).rank);
    auto* const spills = reinterpret_cast<candidate<T>*>(static_cast<char*>(now.alternate) + layout.spilled);
    // A sample with a NaN gives no bracket. This one then stands, and keeps a single item.
    const candidate<T> any = line.at(0);
    if (lane() == 0)
      state(number) = {number, nullptr, line.length,           rank, spills + number * layout.room, 0,
                       0,      0,       {any, any, true, true}};
    __syncwarp();
    shared_pool<Items, 32, decltype(line)> pool{line, warp_cells<Items, T>()};
    narrow_to_rank<32 * Items>(line, pool, rank, &state(number).tried);
  }

  // Neighbouring threads read neighbouring columns, and then each warp spills one column's candidates.
  FL_INLINE void sift_tile() const {
    struct tally {
      int before, kept, has_nan;
    };
    __shared__ tally tallies[group];
    const i64 groups = (queries + group - 1) / group;
    const i64 first_query = blockIdx.x % groups * group;
    const int count = int(min(queries - first_query, i64(group)));
    const int first_row = int(blockIdx.x / groups) * layout.tile_rows;
    if (threadIdx.x < group) tallies[threadIdx.x] = {};
    __syncthreads();

    const int column_bits = 32 - __clz(count - 1);
    const int own = threadIdx.x & bits_below(column_bits);
    auto line = line_for(first_query + min(own, count - 1));
    if (own < count) {
      open_query<T>& open = state(first_query + own);
      const auto read = [&](int place, int within) { return candidate<T>{line.from_source(within), u32(place)}; };
      const auto keep = [&](int, const candidate<T>& met) {
        const int at = atomicAdd(&tallies[own].kept, 1);
        at < 32 * Items ? void(shared_cells<candidate<T>>()[own * 32 * Items + at].item = met)
                        : open.add_one(met, layout.room);
      };
      const bracket<T> tried = open.tried;
      const census found = sift_places<sifted_at_once<decltype(line)>>(
          line, tried, first_row + (threadIdx.x >> column_bits), min(first_row + layout.tile_rows, line.length),
          pass_threads >> column_bits, read, keep);
      atomicAdd(&tallies[own].before, found.before);
      if (line.has_nan) atomicAdd(&tallies[own].has_nan, 1);
    }
    __syncthreads();

    const int warp = threadIdx.x / 32;
    if (warp >= count) return;
    const tally found = tallies[warp];
    const shared_pool<Items, 32, decltype(line)> pool{line, warp_cells<Items, T>()};
    state(first_query + warp)
        .add_tile(warp_team(), pool, {found.before, 0, min(found.kept, 32 * Items)}, found.has_nan != 0, layout.room);
  }

  FL_INLINE narrowed_query<T> what_is_left(i64 number) const {
    const open_query<T>& open = state(number);
    narrowed_query<T> left{query_at(number), nullptr, open.has_nan != 0};
    if (left.has_nan) {
      left.length = 1, left.rank = 0;
    } else if (open.has_its_ranks(layout.room)) {
      left.spilled = open.spill, left.length = open.within, left.rank -= open.before;
    }
    return left;
  }

 private:
  FL_INLINE open_query<T>& state(i64 number) const { return static_cast<open_query<T>*>(now.alternate)[number]; }

  FL_INLINE auto line_for(i64 number) const {
    return line_of<Kind>(buffers.source, before, query_at(number), u32(now.runs), 0);
  }
};

template <int Items, int Reads, answers Kind, class Buffers, class Before, class Query>
FL_INLINE void select_in_tall_columns(const launch& now, const Buffers& buffers, const Before& before, i64 queries,
                                      const Query& query_at) {
  if (queries == 0) return;
  constexpr rank_sizes sizes(Items * pass_threads);
  const column_layout layout(sizes, queries, query_at(0).length, Kind == answers::front,
                             sizeof(candidate<typename Buffers::item>));
  const column_steps<Items, Kind, Buffers, Before, Query> columns{now, buffers, before, query_at, queries, layout};
  if (now.is_step(0)) return columns.find_bracket();
  if (now.is_step(1)) return columns.sift_tile();

  const launch later{now.workspace, static_cast<char*>(now.alternate) + layout.end, now.step - layout.steps, now.runs};
  const auto what_is_left = [&](i64 number) { return columns.what_is_left(number); };
  const rank_steps<sizes.room, Reads, Kind, Buffers, Before, decltype(what_is_left)> steps{later, buffers, before,
                                                                                           what_is_left, queries};
  if (now.is_step(2)) return answer_short_lines<Items>(steps);
  steps.take_later_step(block_team<Items>());
}

}  // namespace fuselage::parts
