// Answers queries for ranks of columns. A task gathers some rows of neighbouring columns in its own memory, where each
// column's items lie side by side.
#pragma once

#include "fusion/kernels/cpu/atomic.hpp"
#include "fusion/skeletons/select/device/column_brackets.hpp"
#include "fusion/skeletons/select/device/ranks.hpp"

namespace fuselage::parts {

// The columns of up to `gathered_queries` successive queries. They lie after the task's pool.
template <int Room, answers Kind, class Buffers, class Before, class Query>
struct gathered_columns {
  using T = typename Buffers::item;

  const task& work;
  const Buffers& buffers;
  const Before& before;
  const Query& query_at;
  i64 first_query;
  i64 queries;
  int count = queries - first_query < gathered_queries ? int(queries - first_query) : gathered_queries;

  // Calls `body` for each query, with its number and a pool on a line of which only these rows can be read.
  template <class Body>
  FL_INLINE void each(int first_row, int rows, u32 seed, const Body& body) const {
    auto* const cells = reinterpret_cast<T*>(static_cast<cell<candidate<T>>*>(work.shared_memory) + Room);
    const int pitch = gathered_pitch(rows);
    const i64 stride = query_at(first_query).stride;
    i64 starts[gathered_queries];
    for (int k = 0; k < count; ++k) starts[k] = query_at(first_query + k).first + first_row * stride;
    for (int row = 0; row < rows; ++row) {
      for (int k = 0; k < count; ++k) cells[k * pitch + row] = buffers.source.read(starts[k] + row * stride);
    }

    const auto read = [cells](i64 i) { return cells[i]; };
    const auto no_arrays = [](const auto&) {};
    const auto source = reader_of<T, true>(read, no_arrays);
    for (int k = 0; k < count; ++k) {
      auto line = line_of<Kind>(source, before, rank_query{k * pitch - first_row, first_row + rows}, seed, k);
      body(first_query + k, task_team<Room>{work}.pool_for(line));
    }
  }
};

// For columns that fit a task's pool, and so need no bracket.
template <int Items, answers Kind, class Buffers, class Before, class Query>
FL_INLINE void select_in_short_columns(const task& work, const launch& now, const Buffers& buffers,
                                       const Before& before, i64 queries, const Query& query_at) {
  const auto [first, last] = share_of(work, queries);
  for (i64 next = first; next < last; next += gathered_queries) {
    gathered_columns<Items * pass_threads, Kind, Buffers, Before, Query>{work, buffers, before, query_at, next, last}
        .each(0, int(query_at(next).length), u32(now.runs),
              [&](i64 number, auto pool) { answer_whole(pool, query_at(number), buffers.consume); });
  }
}

template <int Items, int Reads, answers Kind, class Buffers, class Before, class Query>
FL_INLINE void select_in_tall_columns(const task& work, const launch& now, const Buffers& buffers, const Before& before,
                                      i64 queries, const Query& query_at) {
  constexpr int room = Items * pass_threads;
  if (queries == 0) return;
  const tall_columns<room, Reads, Kind, Buffers, Before, Query> all{now, buffers, before, query_at, queries};
  if (now.step >= column_layout::steps) return all.after_sifting([&](const auto& steps) { take_step(work, steps); });

  if (now.step == 0) {
    constexpr int sample = rank_sizes(room).warp_room();
    const auto [first, last] = share_of(work, queries);
    for (i64 number = first; number < last; ++number) {
      const column_query wanted = query_at(number);
      auto line = line_of<Kind>(buffers.source, before, wanted, u32(now.runs), 0);
      bracket_column<sample>(task_team<sample>{work}.pool_for(line), int(wanted.rank), sure_deviations,
                             all.spill(number), all.states()[number]);
    }
    return;
  }

  const int height = int(query_at(0).length);
  const i64 bands = (height + gathered_rows - 1) / gathered_rows;
  const auto [first, last] = share_of(work, (queries + gathered_queries - 1) / gathered_queries * bands);
  for (i64 tile = first; tile < last; ++tile) {
    const int first_row = int(tile % bands) * gathered_rows;
    const int rows = height - first_row < gathered_rows ? height - first_row : gathered_rows;
    const auto sift = [&](i64 number, const auto& pool) {
      auto& open = all.states()[number];
      const census found = pool.sift(open.tried, ~0U, first_row, first_row + rows, [](const auto&) {});
      open.add_tile(task_team<room>{work}, pool, found, pool.has_nan(), all.layout.room);
    };
    gathered_columns<room, Kind, Buffers, Before, Query>{
        work, buffers, before, query_at, tile / bands * gathered_queries, queries}
        .each(first_row, rows, 0, sift);
  }
}

}  // namespace fuselage::parts
