// A query whose rank has a bracket, while many teams sift its line and spill what they keep to memory.
//
// A `Team` is a warp, a block or a task. Its `from_one` runs a function once, and gives all its threads the result.
#pragma once

#include "fusion/skeletons/select/device/line_answers.hpp"

namespace fuselage::parts {

template <class T>
struct open_query {
  i64 number;
  const candidate<T>* items;  // what is left of the line, or null for all of it
  int length;
  int rank;             // among those
  candidate<T>* spill;  // null once the query is answered
  int before, within;   // as sifting finds them
  u32 has_nan;
  bracket<T> tried;

  // Whether the bracket holds the rank and the next, and all its items found `room` in the spill.
  FL_INLINE bool has_its_ranks(i64 room) const { return census{before, within}.spans(rank, length) && within <= room; }

  FL_INLINE void add_one(const candidate<T>& met, i64 room) {
    if (const int at = atomic_add(within, 1); at < room) spill[at] = met;
  }
};

// Gives the pool's sieves the brackets of `count` queries on its line.
template <class Pool, class T>
FL_INLINE void set_sieves(Pool& pool, const open_query<T>* open, int count) {
  pool.each(count, [&](int k) { pool.sieves[k] = {open[k].tried, {}}; });
}

// Adds what these sieves have found in one tile to their queries, and spills the candidates in the pool.
template <class Team, class Pool, class T>
FL_INLINE void spill_tile(const Team& team, const Pool& pool, open_query<T>* open, int count, bool met_nan, i64 room) {
#pragma unroll 1
  for (int number = 0; number < count; ++number) {
    const census found = pool.sieves[number].found;
    const i64 first = i64(team.from_one([&] {
      if (met_nan) atomic_or(open[number].has_nan, 1U);
      atomic_add(open[number].before, found.before);
      return u32(atomic_add(open[number].within, found.kept));
    }));
    pool.each(found.kept, [&, from = pool.part(number, count), to = open[number].spill](int k) {
      if (first + k < room) to[first + k] = from.at(k);
    });
  }
}

// Sifts the places from `begin` to `end` of the pool's line, for `count` queries on it.
template <class Team, class Pool, class T>
FL_INLINE void sift_tile(const Team& team, Pool& pool, open_query<T>* open, int count, int begin, int end, i64 room) {
  set_sieves(pool, open, count);
  pool.sift(count, ~0U, begin, end, [&](int number, const candidate<T>& met) { open[number].add_one(met, room); });
  spill_tile(team, pool, open, count, Pool::kind == answers::pair_or_nan && pool.has_nan(), room);
}

}  // namespace fuselage::parts
