// Answers queries for ranks of columns in one read of their rows: what both devices share.
//
// A sample of each column gives a bracket for each of its ranks. Neighbouring columns, whose items share cache lines,
// are then sifted together. What a bracket keeps is taken as a line or, if the bracket has missed, the column itself.
#pragma once

#include "fusion/skeletons/select/device/long_lines.hpp"

namespace fuselage::parts {

// Opens the queries on the pool's column, each with a bracket around its rank. Their spills are `room` apart.
template <class Pool, class Query, class T>
FL_INLINE void bracket_column(Pool pool, const Query& query_of, float deviations, open_query<T>* open,
                              candidate<T>* spills, i64 room) {
  const int samples = sample_line(pool, Pool::ranks, deviations, 0);
  const bool has_nan = pool.has_nan();
#pragma unroll 1
  for (int k = 0; k < Pool::ranks; ++k) {
    const int rank = int(query_of(k).rank);
    // The answer is NaN whatever the bracket keeps, so it keeps a single item.
    const bracket<T> tried =
        has_nan ? bracket<T>{pool.at(0), pool.at(0), true, true} : bracket_around(pool, samples, rank, deviations);
    pool.each(1, [&](int) { open[k] = {0, nullptr, pool.line.length, rank, spills + k * room, 0, 0, 0, tried}; });
  }
}

// The query on what its bracket has kept. If the bracket missed the rank, or kept over `room`, on the whole column.
template <class T>
FL_INLINE narrowed_query<T> what_is_left(const column_query& wanted, const open_query<T>& open, i64 room) {
  narrowed_query<T> left{wanted, nullptr, open.has_nan != 0};
  if (left.has_nan) {
    left.length = 1, left.rank = 0;
  } else if (open.has_its_ranks(room)) {
    left.spilled = open.spill, left.length = open.within, left.rank -= open.before;
  }
  return left;
}

// Step 0 finds the brackets, and step 1 sifts tiles of rows and spills what it keeps. The steps for any lines follow.
template <int Room, int Ranks, answers Kind, class Buffers, class Before, class Query>
struct tall_columns {
  using T = typename Buffers::item;

  const launch& now;
  const Buffers& buffers;
  const Before& before;
  const Query& query_at;
  i64 queries;
  column_layout layout = layout_for(queries, query_at(0).length);

  static FL_INLINE column_layout layout_for(i64 queries, i64 height) {
    constexpr rank_sizes of_block(Room);
    constexpr rank_sizes of_warp(of_block.warp_room());
    return {of_block, of_warp, Ranks, queries, height, Kind == answers::front, sizeof(candidate<T>)};
  }

  FL_INLINE open_query<T>* states() const { return static_cast<open_query<T>*>(now.alternate); }

  // `pool_for` gives the pool that takes the column's sample.
  template <class PoolFor>
  FL_INLINE void find_brackets(i64 column, const PoolFor& pool_for) const {
    const i64 number = column * Ranks;
    const column_query wanted = query_at(number);
    auto line = line_of<Kind>(buffers.source, before, wanted, u32(now.runs), 0);
    auto* const spills = reinterpret_cast<candidate<T>*>(static_cast<char*>(now.alternate) + layout.spilled);
    bracket_column(pool_for(line), queries_from(wanted, query_at, number), sure_deviations, states() + number,
                   spills + number * layout.room, layout.room);
  }

  // Calls `body` with the `rank_steps` for what is left.
  template <class Body>
  FL_INLINE void after_sifting(const Body& body) const {
    const launch later{now.workspace, static_cast<char*>(now.alternate) + layout.end, now.step - layout.steps,
                       now.runs};
    const auto left_of = [&](i64 number) { return what_is_left(query_at(number), states()[number], layout.room); };
    body(rank_steps<Room, Ranks, Kind, Buffers, Before, decltype(left_of)>{later, buffers, before, left_of, queries});
  }
};

}  // namespace fuselage::parts
