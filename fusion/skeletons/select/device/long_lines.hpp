// The steps that answer the queries on lines that are not short. Step 0 has listed those.
//
// In an odd step, each block or task draws queries, and narrows each down by itself. Of a line that is too long for
// that, it only finds a bracket, and leaves the query open. In the even step that follows, all of them sift the open
// lines together, tile by tile, and spill what lies within each bracket to memory. That is the next odd step's line.
// So each item is read once, whatever the lengths. If a bracket misses, one block starts that query again by itself.
// The queries on one line run side by side, so that all but the first find its items in the cache.
#pragma once

#include "fusion/skeletons/select/device/narrowing.hpp"

namespace fuselage::parts {

template <class T>
struct open_query {
  i64 number;
  const candidate<T>* items;  // what is left of the line, or null for all of it
  int length;
  int rank;                     // among those
  candidate<T>* spill;          // null once the query is answered
  u32 before, within, has_nan;  // as sifting finds them
  bracket<T> tried;

  // Whether the bracket holds the rank and the next, and all its items found `room` in the spill.
  FL_INLINE bool has_its_ranks(i64 room) const {
    const u32 next_rank = rank + (rank + 1 < length);
    return before <= u32(rank) && next_rank - before < within && within <= room;
  }

  FL_INLINE void add_one(const candidate<T>& met, i64 room) {
    if (const u32 at = atomic_add(within, 1U); at < room) spill[at] = met;
  }

  // Adds what a team has found in one tile, and spills the candidates in its pool.
  template <class Team, class Pool>
  FL_INLINE void add_tile(const Team& team, const Pool& pool, const census& found, bool met_nan, i64 room) {
    const u32 first = u32(team.from_one([&] {
      if (met_nan) atomic_or(has_nan, 1U);
      atomic_add(before, u32(found.before));
      return atomic_add(within, u32(found.kept));
    }));
    pool.each(found.kept, [&, to = spill](int k) {
      if (first + k < room) to[first + k] = pool.at(k);
    });
  }
};

struct sifted_tile {
  u32 query;  // among the open ones
  int first;
};

// Each line has `Reads` successive queries. `now.runs` is twice the seed, and 1 more in the last step.
template <int Room, int Reads, answers Kind, class Buffers, class Before, class Query>
struct rank_steps {
  using T = typename Buffers::item;
  static_assert(sizeof(open_query<T>) <= open_query_bytes(sizeof(candidate<T>)));

  static constexpr bool of_columns = requires(Query query_at) { query_at(0).stride; };
  // How many successive queries read the same items. Each query on a column reads only what its own bracket has kept.
  static constexpr int sharing = of_columns ? 1 : Reads;

  const launch& now;
  const Buffers& buffers;
  const Before& before;
  const Query& query_at;
  i64 queries;

  static FL_INLINE constexpr rank_sizes sizes() {
    constexpr rank_sizes made(Room);
    return made;
  }

  FL_INLINE auto line_for(const auto& wanted, i64 number) const {
    return line_of<Kind>(buffers.source, before, wanted, u32(now.runs) + now.step, u32(number) * most_rank_steps);
  }

  FL_INLINE void list(i64 number) const {
    if (number % sharing == 0) part<i64>(0)[atomic_add(counters().listed, u64(1))] = number;
  }

  // `Team` is the block or the task. Its `from_one` runs a function once, and gives all threads the result.
  template <class Team>
  FL_INLINE void take_later_step(const Team& team) const {
    if (now.step % 2 == 0) {
      // The list has one query's tiles after another's. Queries that share their lines take turns instead.
      const u64 tiles = counters().in_step[now.step];
      const u64 ways = sharing > 1 && now.step == 2 && tiles > 0 ? least(counters().opened, tiles) : 1;
      const u64 each = (tiles + ways - 1) / ways;
      for (u64 turn = team.number(); turn < each * ways; turn += team.count()) {
        if (const u64 k = turn % ways * each + turn / ways; k < tiles) sift(team, part<sifted_tile>(layout().tiles)[k]);
      }
      return;
    }
    const u64 all = now.step == 1 ? counters().listed * sharing : least(counters().opened, layout().most_opened);
    while (all > 0) {
      const u64 ticket = team.from_one([&] { return atomic_add(counters().in_step[now.step], u64(1)); });
      if (ticket >= all) return;
      open_query<T>* open = now.step == 1 ? nullptr : opened() + ticket;
      if (open == nullptr || open->spill != nullptr)
        narrow(team, open != nullptr ? open->number : part<i64>(0)[ticket / sharing] + i64(ticket % sharing), open);
    }
  }

 private:
  static FL_INLINE u64 least(u64 a, u64 b) { return a < b ? a : b; }

  FL_INLINE rank_counters& counters() const { return *static_cast<rank_counters*>(now.workspace); }
  FL_INLINE rank_layout layout() const { return {sizes(), queries, Reads * buffers.size, sizeof(candidate<T>)}; }
  FL_INLINE open_query<T>* opened() const { return part<open_query<T>>(layout().opened); }

  template <class Item>
  FL_INLINE Item* part(i64 offset) const {
    return reinterpret_cast<Item*>(static_cast<char*>(now.alternate) + offset);
  }

  // Gives null if there is no room, which only segments that overlap can cause.
  FL_INLINE open_query<T>* reopen(open_query<T>* open, const open_query<T>& as) const {
    const u64 room = sizes().most_kept_of(as.length);
    const u64 first = atomic_add(counters().spilled, room);
    if (first + room > u64(layout().most_spilled)) return nullptr;
    const u64 number = open != nullptr ? open - opened() : atomic_add(counters().opened, u64(1));
    if (number >= u64(layout().most_opened)) return nullptr;
    opened()[number] = as;
    opened()[number].spill = part<candidate<T>>(layout().spilled) + first;
    return opened() + number;
  }

  template <class Team>
  FL_INLINE void narrow(const Team& team, i64 number, open_query<T>* open) const {
    const auto wanted = query_at(number);
    auto line = line_for(wanted, number);
    auto pool = team.pool_for(line);
    int rank = int(wanted.rank);
    const bool has_missed = open != nullptr && !open->has_its_ranks(sizes().most_kept_of(open->length));
    if (open != nullptr) line.has_nan |= open->has_nan != 0;
    if (open != nullptr && !has_missed) {
      line.spilled = open->spill;
      line.length = int(open->within);
      rank = open->rank - int(open->before);
    }

    const bool is_too_long = line.length > sizes().block_line() && !has_missed && now.runs % 2 == 0;
    if (open != nullptr || is_too_long) {
      open = reinterpret_cast<open_query<T>*>(team.from_one([&] {
        if (open != nullptr) open->spill = nullptr;
        return reinterpret_cast<u64>(is_too_long ? reopen(open, {number, line.spilled, line.length, rank}) : nullptr);
      }));
    }
    const rank_pair<T> found = narrow_to_rank<Room>(line, pool, rank, open != nullptr ? &open->tried : nullptr,
                                                    open != nullptr ? sure_deviations : likely_deviations);
    if (open != nullptr && !pool.has_nan()) {
      const int tiles = (line.length - 1) / sizes().tile() + 1;
      const u64 first = team.from_one([&] { return atomic_add(counters().in_step[now.step + 1], u64(tiles)); });
      pool.each(tiles, [&](int k) {
        part<sifted_tile>(layout().tiles)[first + k] = {u32(open - opened()), k * sizes().tile()};
      });
    } else {
      if (open != nullptr) pool.each(1, [&](int) { open->spill = nullptr; });
      answer(pool, wanted, found, buffers.consume);
    }
  }

  template <class Team>
  FL_INLINE void sift(const Team& team, sifted_tile own) const {
    open_query<T>& open = opened()[own.query];
    auto line = line_for(query_at(open.number), open.number);
    line.spilled = open.items;
    auto pool = team.pool_for(line);
    const i64 room = sizes().most_kept_of(open.length);
    const bracket<T> tried = open.tried;
    const census found = pool.sift(tried, ~0U, own.first, int(least(own.first + sizes().tile(), open.length)),
                                   [&](const candidate<T>& met) { open.add_one(met, room); });
    open.add_tile(team, pool, found, Kind == answers::pair_or_nan && pool.has_nan(), room);
  }
};

}  // namespace fuselage::parts
