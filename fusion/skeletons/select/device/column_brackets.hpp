// Answers queries for ranks of columns in one read of their rows: what both devices share.
//
// A sample of each query's column gives a bracket. Neighbouring columns, whose items share cache lines, are then sifted
// together. What a bracket keeps is taken as a line or, if the bracket has missed, the column itself.
#pragma once

#include "fusion/skeletons/select/device/long_lines.hpp"

namespace fuselage::parts {

// Samples up to `Room` items of the pool's column, and sets `open` to a bracket around `rank` with its counts at zero.
template <int Room, class Pool, class T>
FL_INLINE void bracket_column(Pool pool, int rank, float deviations, candidate<T>* spill, open_query<T>& open) {
  // A sample with a NaN gives no bracket. This one then stands, and keeps a single item.
  const candidate<T> any = pool.line.at(0);
  pool.each(1, [&](int) { open = {0, nullptr, pool.line.length, rank, spill, 0, 0, 0, {any, any, true, true}}; });
  narrow_to_rank<Room>(pool.line, pool, rank, &open.tried, deviations);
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
template <int Room, int Reads, answers Kind, class Buffers, class Before, class Query>
struct tall_columns {
  using T = typename Buffers::item;

  const launch& now;
  const Buffers& buffers;
  const Before& before;
  const Query& query_at;
  i64 queries;
  column_layout layout{rank_steps<Room, Reads, Kind, Buffers, Before, Query>::sizes(), queries, query_at(0).length,
                       Kind == answers::front, sizeof(candidate<T>)};

  FL_INLINE open_query<T>* states() const { return static_cast<open_query<T>*>(now.alternate); }

  FL_INLINE candidate<T>* spill(i64 number) const {
    return reinterpret_cast<candidate<T>*>(static_cast<char*>(now.alternate) + layout.spilled) + number * layout.room;
  }

  // Calls `body` with the `rank_steps` for what is left.
  template <class Body>
  FL_INLINE void after_sifting(const Body& body) const {
    const launch later{now.workspace, static_cast<char*>(now.alternate) + layout.end, now.step - layout.steps,
                       now.runs};
    const auto left_of = [&](i64 number) { return what_is_left(query_at(number), states()[number], layout.room); };
    body(rank_steps<Room, Reads, Kind, Buffers, Before, decltype(left_of)>{later, buffers, before, left_of, queries});
  }
};

}  // namespace fuselage::parts
