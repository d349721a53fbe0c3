// A task answers one query.
#pragma once

#include "fusion/skeletons/multipass/device/tasks.hpp"
#include "fusion/skeletons/select/device/narrowing.hpp"

namespace fuselage::parts {

template <int Room, class Line>
struct task_pool {
  using T = typename Line::item;

  Line& line;
  candidate<T>* kept;

  FL_INLINE bool has_nan() const { return line.has_nan; }

  FL_INLINE void take_sample(int count) const {
    for (int number = 0; number < count; ++number) kept[number] = line.at(line.sampled(number, count));
  }

  // The tests have a loop of their own, which has no branch and so is vectorised.
  FL_INLINE census sift(const bracket<T> tried, u32 limit) const {
    constexpr int batch = 256;
    census found{};
    Line own = line;
    for (int first = 0; first < own.length; first += batch) {
      const int count = own.length - first < batch ? own.length - first : batch;
      int is_within[batch];
      for (int k = 0; k < count; ++k) {
        const candidate<T> met = own.at(first + k);
        const int is_before = own.is_before(met, tried);
        found.before += is_before;
        is_within[k] = 1 ^ (is_before | own.is_after(met, tried));
      }
      for (int k = 0; k < count; ++k) {
        if (is_within[k] == 0) continue;
        ++found.within;
        if (own.random(first + k) <= limit && found.kept < Room) kept[found.kept++] = own.at(first + k);
      }
    }
    line.has_nan = own.has_nan;
    return found;
  }

  // Quickselect. The next in order is the least of the part just above the rank, which ends at an earlier pivot.
  FL_INLINE rank_pair<T> select(int count, int rank) const {
    int first = 0;
    int last = count;
    int middle = 0;
    do {
      exchange(last - 1, first + int(u64(line.random(last - first)) * (last - first) >> 32));
      const candidate<T> pivot = kept[last - 1];
      middle = first;
      for (int at = first; at < last - 1; ++at) {
        const bool is_lower = line.goes_before(kept[at], pivot);
        exchange(at, middle);
        middle += is_lower;
      }
      exchange(last - 1, middle);
      if (middle < rank) first = middle + 1;
      if (middle > rank) last = middle;
    } while (middle != rank);
    int next = rank + 1 < count ? rank + 1 : rank;
    for (int at = next + 1; at < last; ++at) next = line.goes_before(kept[at], kept[next]) ? at : next;
    return {kept[rank], kept[next]};
  }

 private:
  FL_INLINE void exchange(int a, int b) const {
    const candidate<T> held = kept[a];
    kept[a] = kept[b];
    kept[b] = held;
  }
};

// Each query gives two items: that at its rank, and the next if there is one. `now.runs` is the seed.
template <int Items, bool FindsNan, class Buffers, class Before, class Query>
FL_INLINE void select_ranks(const task& work, const launch& now, const Buffers& buffers, const Before& before,
                            i64 queries, const Query& query_at) {
  using T = typename Buffers::item;
  constexpr int room = Items * pass_threads;
  if (work.number >= queries) return;
  const rank_query wanted = query_at(work.number);
  auto line = line_of<FindsNan>(buffers.source, before, wanted, now.runs + work.number);
  task_pool<room, decltype(line)> pool{line, static_cast<candidate<T>*>(work.shared_memory)};
  const rank_pair<T> found = line.length > 0 ? narrow_to_rank<room>(line, pool, int(wanted.rank)) : rank_pair<T>{};
  buffers.consume(2 * i64(work.number), answer<FindsNan>(found.own.item, line.has_nan));
  buffers.consume(2 * i64(work.number) + 1, answer<FindsNan>(found.next.item, line.has_nan));
}

}  // namespace fuselage::parts
