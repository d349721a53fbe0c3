// Answers the queries on one line, within one pool. `query_of(k)` is the k-th of them, and the pool has a sieve for
// each.
#pragma once

#include "fusion/skeletons/select/device/narrowing.hpp"

namespace fuselage::parts {

// The `query_of` for the queries from `number` on. The first is known already.
template <class Query>
FL_INLINE auto queries_from(const rank_query& first, const Query& query_at, i64 number) {
  return [first, &query_at, number](int k) { return k == 0 ? first : rank_query(query_at(number + k)); };
}

// Passes on what a query gives, once the pool has found its rank.
template <class Pool, class T, class Consume>
FL_INLINE void answer(Pool& pool, const rank_query& wanted, const rank_pair<T>& found, const Consume& consume) {
  if constexpr (Pool::kind == answers::front) {
    if (wanted.length == 0) return;
    pool.sort_front(found.own, int(wanted.rank) + 1);
    pool.each(int(wanted.rank) + 1, [&](int k) { consume(wanted.output + k, pool.at(k).item); });
  } else {
    T own = found.own.item;
    T next = found.next.item;
    if constexpr (Pool::kind == answers::pair_or_nan) {
      if (pool.has_nan()) own = next = T(bit_cast<float>(0x7fc00000U));
    }
    pool.each(2, [&](int k) { consume(wanted.output + k, k == 0 ? own : next); });
  }
}

// For a line that fits the pool.
template <class Pool, class Query, class Consume>
FL_INLINE void answer_whole(Pool& pool, const Query& query_of, const Consume& consume) {
  const int length = pool.line.length;
  pool.take_sample(length, [](int number) { return number; });
#pragma unroll 1
  for (int k = 0; k < Pool::ranks; ++k) {
    const rank_query wanted = query_of(k);
    answer(pool, wanted, length > 0 ? pool.select(length, int(wanted.rank)) : rank_pair<typename Pool::T>{}, consume);
  }
}

// Brackets all ranks from one sample, and sifts for all in one read. Gives a bit for each query that is left, as its
// bracket has missed or has not fitted its part of the pool.
template <class Pool, class Query, class Consume>
FL_INLINE u32 answer_together(Pool& pool, const Query& query_of, const Consume& consume) {
  auto& line = pool.line;
  if (line.length <= Pool::room) return answer_whole(pool, query_of, consume), 0;

  const int samples = sample_line(pool, Pool::ranks, likely_deviations, likely_neighbour_bits);
  if (!pool.has_nan()) {
#pragma unroll 1
    for (int k = 0; k < Pool::ranks; ++k) {
      const auto tried = bracket_around(pool, samples, int(query_of(k).rank), likely_deviations);
      pool.each(1, [&](int) { pool.sieves[k] = {tried, {}}; });
    }
    pool.sift(Pool::ranks, ~0U, 0, line.length, [](int, const auto&) {});
  }
  line.seed = line.random(0);  // The same sample would miss again.

  const bool has_nan = pool.has_nan();
  u32 left = 0;
#pragma unroll 1
  for (int k = 0; k < Pool::ranks; ++k) {
    const rank_query wanted = query_of(k);
    const census found = pool.sieves[k].found;
    const int rank = int(wanted.rank);
    if (has_nan || (found.spans(rank, line.length) && found.kept == found.within)) {
      auto part = pool.part(k, Pool::ranks);
      answer(pool, wanted, has_nan ? rank_pair<typename Pool::T>{} : part.select(found.kept, rank - found.before),
             consume);
    } else {
      left |= 1U << k;
    }
  }
  return left;
}

// For a line of any length but 0. It answers all the queries, or only the first.
template <class Pool, class Query, class Consume>
FL_INLINE void answer_line(Pool& pool, bool answers_all, const Query& query_of, const Consume& consume) {
  u32 left = 1;
  if constexpr (Pool::ranks > 1) {
    if (answers_all) left = answer_together(pool, query_of, consume);
  }
#pragma unroll 1
  for (int k = 0; k < Pool::ranks; ++k) {
    if ((left >> k & 1) == 0) continue;
    const rank_query wanted = query_of(k);
    answer(pool, wanted, narrow_to_rank(pool, int(wanted.rank)), consume);
  }
}

}  // namespace fuselage::parts
