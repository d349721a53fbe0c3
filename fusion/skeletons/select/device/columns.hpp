// Answers queries for ranks of columns. A task gathers some rows of neighbouring columns in its own memory, where each
// column's items lie side by side.
#pragma once

#include "fusion/kernels/cpu/atomic.hpp"
#include "fusion/skeletons/select/device/column_brackets.hpp"
#include "fusion/skeletons/select/device/ranks.hpp"

namespace fuselage::parts {

// Up to `gathered_width` neighbouring columns. They lie after the task's pool.
template <int Room, int Ranks, answers Kind, class Buffers, class Before, class Query>
struct gathered_columns {
  using T = typename Buffers::item;

  const task& work;
  const Buffers& buffers;
  const Before& before;
  const Query& query_at;
  i64 first_column;
  i64 columns;
  int count = columns - first_column < gathered_width ? int(columns - first_column) : gathered_width;

  // Calls `body` for each, with its first query's number and a pool on a line of which only these rows can be read.
  template <class Body>
  FL_INLINE void each(int first_row, int rows, u32 seed, const Body& body) const {
    auto* const cells = reinterpret_cast<T*>(static_cast<cell<candidate<T>>*>(work.shared_memory) + Room);
    const int pitch = gathered_pitch(rows);
    const i64 stride = query_at(0).stride;
    i64 starts[gathered_width];
    for (int k = 0; k < count; ++k) starts[k] = query_at((first_column + k) * Ranks).first + first_row * stride;
    for (int row = 0; row < rows; ++row) {
      for (int k = 0; k < count; ++k) cells[k * pitch + row] = buffers.source.read(starts[k] + row * stride);
    }

    const auto read = [cells](i64 i) { return cells[i]; };
    const auto no_arrays = [](const auto&) {};
    const auto source = reader_of<T, true>(read, no_arrays);
    for (int k = 0; k < count; ++k) {
      auto line = line_of<Kind>(source, before, rank_query{k * pitch - first_row, first_row + rows}, seed, k);
      body((first_column + k) * Ranks, task_team<Room>{work}.template pool_for<Ranks>(line));
    }
  }
};

// For columns that fit a task's pool, and so need no bracket.
template <int Items, int Ranks, answers Kind, class Buffers, class Before, class Query>
FL_INLINE void select_in_short_columns(const task& work, const launch& now, const Buffers& buffers,
                                       const Before& before, i64 queries, const Query& query_at) {
  const auto answer_column = [&](i64 number, auto pool) {
    answer_whole(
        pool, [&](int k) { return query_at(number + k); }, buffers.consume);
  };
  const auto [first, last] = share_of(work, queries / Ranks);
  for (i64 next = first; next < last; next += gathered_width) {
    gathered_columns<Items * pass_threads, Ranks, Kind, Buffers, Before, Query>{work,     buffers, before,
                                                                                query_at, next,    last}
        .each(0, int(query_at(0).length), u32(now.runs), answer_column);
  }
}

template <int Items, int Ranks, answers Kind, class Buffers, class Before, class Query>
FL_INLINE void select_in_tall_columns(const task& work, const launch& now, const Buffers& buffers, const Before& before,
                                      i64 queries, const Query& query_at) {
  constexpr int room = Items * pass_threads;
  if (queries == 0) return;
  const tall_columns<room, Ranks, Kind, Buffers, Before, Query> all{now, buffers, before, query_at, queries};
  if (now.step >= column_layout::steps) return all.after_sifting([&](const auto& steps) { take_step(work, steps); });

  const i64 columns = queries / Ranks;
  if (now.step == 0) {
    const auto large = [&](auto& line) { return task_team<room>{work}.template pool_for<Ranks>(line); };
    const auto small = [&](auto& line) {
      return task_team<rank_sizes(room).warp_room()>{work}.template pool_for<Ranks>(line);
    };
    const auto [first, last] = share_of(work, columns);
    for (i64 column = first; column < last; ++column)
      all.layout.has_large_samples ? all.find_brackets(column, large) : all.find_brackets(column, small);
    return;
  }

  const int height = int(query_at(0).length);
  const i64 bands = (height + gathered_rows - 1) / gathered_rows;
  const auto [first, last] = share_of(work, (columns + gathered_width - 1) / gathered_width * bands);
  for (i64 tile = first; tile < last; ++tile) {
    const int first_row = int(tile % bands) * gathered_rows;
    const int rows = height - first_row < gathered_rows ? height - first_row : gathered_rows;
    const auto sift = [&](i64 number, auto pool) {
      sift_tile(task_team<room>{work}, pool, all.states() + number, Ranks, first_row, first_row + rows,
                all.layout.room);
    };
    gathered_columns<room, Ranks, Kind, Buffers, Before, Query>{
        work, buffers, before, query_at, tile / bands * gathered_width, columns}
        .each(first_row, rows, 0, sift);
  }
}

}  // namespace fuselage::parts
