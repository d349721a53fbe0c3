// Answers any number of queries on rows or columns that fit a block. It sorts them in shared memory, and passes on only
// the items that are asked for.
#pragma once

#include "fusion/skeletons/merge/device/row_tile.cuh"
#include "fusion/skeletons/select/device/line_reader.hpp"

namespace fuselage::parts {

// All lines have one length and equally many queries. `now.runs` is the threads for each line.
template <int Items, answers Kind, class Buffers, class Before, class Query>
FL_INLINE void select_in_sorted_lines(const launch& now, const Buffers& buffers, const Before& before, i64 queries,
                                      const Query& query_at) {
  using T = typename Buffers::item;
  if (queries == 0) return;
  const auto any = query_at(0);
  if (any.length == 0) return;
  const row_tile<Items, T, Before> tile{before, int(any.length), now.runs};
  const i64 all_lines = buffers.size / tile.width;
  const i64 first_line = i64(blockIdx.x) * tile.rows;
  if (first_line >= all_lines) return;
  const int lines = int(min(all_lines - first_line, i64(tile.rows)));
  const int per_line = int(queries / all_lines);
  const i64 first_query = first_line * per_line;

  if constexpr (requires { any.stride; }) {
    const auto start_of = [&](int line) { return query_at(first_query + min(line, lines - 1) * per_line).first; };
    tile.sort_columns(buffers.source, start_of, any.stride);
  } else {
    tile.sort_rows(buffers.source, first_line * tile.width, lines * tile.width);
  }

  if constexpr (Kind == answers::front) {
    const int each = int(any.rank) + 1;
    for (int k = threadIdx.x; k < lines * each; k += pass_threads)
      buffers.consume(first_line * each + k, tile.at(k / each, k % each).item);
  } else {
    for (int k = threadIdx.x; k < lines * per_line; k += pass_threads) {
      const auto wanted = query_at(first_query + k);
      const int line = k / per_line;
      int rank = int(wanted.rank);
      if constexpr (Kind == answers::pair_or_nan) {
        const T last = tile.at(line, tile.width - 1).item;  // NaNs sort last.
        if (last != last) rank = tile.width - 1;
      }
      buffers.consume(wanted.output, tile.at(line, rank).item);
      buffers.consume(wanted.output + 1, tile.at(line, min(rank + 1, tile.width - 1)).item);
    }
  }
}

}  // namespace fuselage::parts
