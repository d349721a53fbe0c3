// The steps that answer the queries on lines that are not short. Step 0 has listed those.
//
// In an odd step, each block or task draws lines, and narrows each down by itself. Of a line that is too long for that,
// it only brackets each rank, and leaves those queries open. In the even step that follows, all of them sift the open
// lines together, tile by tile, and spill what lies within each bracket to memory. That is the query's line in the next
// odd step. So each item is read once, whatever the lengths and however many ranks a line has. If a bracket misses, one
// block starts that query again by itself.
#pragma once

#include "fusion/skeletons/select/device/open_query.hpp"

namespace fuselage::parts {

struct sifted_tile {
  u32 query;  // the line's first, among the open ones
  int first;
};

// Each line has `Ranks` successive queries. `now.runs` is twice the seed, and 1 more in the last step.
template <int Room, int Ranks, answers Kind, class Buffers, class Before, class Query>
struct rank_steps {
  using T = typename Buffers::item;
  static_assert(sizeof(open_query<T>) <= open_query_bytes(sizeof(candidate<T>)));

  static constexpr bool of_columns = requires(Query query_at) { query_at(0).stride; };
  // How many successive queries are taken together. Each query on a column has a line of its own by now: what its
  // bracket has kept.
  static constexpr int together = of_columns ? 1 : Ranks;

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

  FL_INLINE void list(i64 number) const { part<i64>(0)[atomic_add(counters().listed, u64(1))] = number; }

  template <class Team>
  FL_INLINE void take_later_step(const Team& team) const {
    if (now.step % 2 == 0) {
      const u64 tiles = counters().in_step[now.step];
      for (u64 k = team.number(); k < tiles; k += team.count()) sift(team, part<sifted_tile>(layout().tiles)[k]);
      return;
    }
    const u64 all = now.step == 1 ? counters().listed : least(counters().opened, layout().most_opened);
    while (all > 0) {
      const u64 ticket = team.from_one([&] { return atomic_add(counters().in_step[now.step], u64(1)); });
      if (ticket >= all) return;
      open_query<T>* open = now.step == 1 ? nullptr : opened() + ticket;
      if (open == nullptr || open->spill != nullptr)
        narrow(team, open != nullptr ? open->number : part<i64>(0)[ticket], open);
    }
  }

 private:
  static FL_INLINE u64 least(u64 a, u64 b) { return a < b ? a : b; }

  FL_INLINE rank_counters& counters() const { return *static_cast<rank_counters*>(now.workspace); }
  FL_INLINE rank_layout layout() const {
    return {sizes(), together, queries, Ranks * buffers.size, sizeof(candidate<T>)};
  }
  FL_INLINE open_query<T>* opened() const { return part<open_query<T>>(layout().opened); }

  template <class Item>
  FL_INLINE Item* part(i64 offset) const {
    return reinterpret_cast<Item*>(static_cast<char*>(now.alternate) + offset);
  }

  // The queries that share a line in this step, and the items in a tile of that line.
  FL_INLINE int ranks() const { return now.step <= 2 ? together : 1; }
  FL_INLINE int tile() const { return now.step <= 2 ? sizes().tile(together) : sizes().tile(1); }

  // Opens a line's queries, or one again. Gives null if there is no room, which only segments that overlap can cause.
  template <class Line, class QueryOf>
  FL_INLINE open_query<T>* reopen(open_query<T>* open, i64 number, const Line& line, const QueryOf& query_of) const {
    const u64 room = sizes().most_kept_of(line.length);
    const u64 first = atomic_add(counters().spilled, room * ranks());
    if (first + room * ranks() > u64(layout().most_spilled)) return nullptr;
    const u64 own = open != nullptr ? open - opened() : atomic_add(counters().opened, u64(together));
    if (own >= u64(layout().most_opened)) return nullptr;
#pragma unroll 1
    for (int k = 0; k < ranks(); ++k) {
      opened()[own + k] = {number + k, line.spilled, line.length, int(query_of(k).rank),
                           part<candidate<T>>(layout().spilled) + first + k * room};
    }
    return opened() + own;
  }

  template <class Team>
  FL_INLINE void narrow(const Team& team, i64 number, open_query<T>* open) const {
    auto wanted = query_at(number);
    auto line = line_for(wanted, number);
    auto pool = team.template pool_for<together>(line);
    const bool has_missed = open != nullptr && !open->has_its_ranks(sizes().most_kept_of(open->length));
    if (open != nullptr) line.has_nan |= open->has_nan != 0;
    if (open != nullptr && !has_missed) {
      line.spilled = open->spill;
      line.length = open->within;
      wanted.rank = open->rank - open->before;
    }
    const auto query_of = queries_from(wanted, query_at, number);

    const bool is_too_long = line.length > sizes().block_line(ranks()) && !has_missed && now.runs % 2 == 0;
    if (open != nullptr || is_too_long) {
      open = reinterpret_cast<open_query<T>*>(team.from_one([&] {
        if (open != nullptr) open->spill = nullptr;
        return reinterpret_cast<u64>(is_too_long ? reopen(open, number, line, query_of) : nullptr);
      }));
    }
    if (open == nullptr || !leave_for_sifting(team, pool, open, query_of))
      answer_line(pool, now.step == 1, query_of, buffers.consume);
  }

  // Brackets the line's ranks and lists its tiles, unless it has a NaN. Then it closes the queries.
  template <class Team, class Pool, class QueryOf>
  FL_INLINE bool leave_for_sifting(const Team& team, Pool& pool, open_query<T>* open, const QueryOf& query_of) const {
    // A miss costs little if one block can narrow the line down to that rank.
    const bool may_miss = pool.line.length <= sizes().block_line();
    const float deviations = may_miss ? likely_deviations : sure_deviations;
    const int samples = sample_line(pool, ranks(), deviations, may_miss ? likely_neighbour_bits : 0);
    if (pool.has_nan()) return pool.each(ranks(), [&](int k) { open[k].spill = nullptr; }), false;
#pragma unroll 1
    for (int k = 0; k < ranks(); ++k) {
      const bracket<T> tried = bracket_around(pool, samples, int(query_of(k).rank), deviations);
      pool.each(1, [&](int) { open[k].tried = tried; });
    }
    const int tiles = (pool.line.length - 1) / tile() + 1;
    const u64 first = team.from_one([&] { return atomic_add(counters().in_step[now.step + 1], u64(tiles)); });
    pool.each(tiles, [&](int k) { part<sifted_tile>(layout().tiles)[first + k] = {u32(open - opened()), k * tile()}; });
    return true;
  }

  template <class Team>
  FL_INLINE void sift(const Team& team, sifted_tile own) const {
    open_query<T>* const open = opened() + own.query;
    auto line = line_for(query_at(open->number), open->number);
    line.spilled = open->items;
    auto pool = team.template pool_for<together>(line);
    sift_tile(team, pool, open, ranks(), own.first, int(least(own.first + tile(), open->length)),
              sizes().most_kept_of(open->length));
  }
};

}  // namespace fuselage::parts
