// Merges, the stable sorts that are made of them, and set operations.
#pragma once

#include "fusion/skeletons/merge/device/merge_path.hpp"
#include "fusion/skeletons/multipass/device/tasks.hpp"

namespace fuselage::parts {

// The ranges that one of `parts` tasks merges. Each split is searched for within the one before, so that even unsorted
// items go to exactly one task.
template <class Cut>
FL_INLINE range_pair<i64> part_of(range_pair<i64> pair, u32 number, u32 parts, const Cut& cut) {
  while (parts > 1) {
    const u32 lower = parts / 2;
    const split<i64> middle = cut(pair, pair.size() / parts * lower);
    (number < lower ? pair.last : pair.first) = middle;
    parts = number < lower ? lower : parts - lower;
    if (number >= lower) number -= lower;
  }
  return pair;
}

template <class Read, class Before, class Write>
FL_INLINE void merge_in_turn(const range_pair<i64>& pair, i64 to, const Read& read, const Before& before,
                             const Write& write) {
  split<i64> at = pair.first;
  while (at.a < pair.last.a && at.b < pair.last.b) {
    const auto a = read(at.a);
    const auto b = read(at.b);
    const bool takes_b = before(b, a);
    write(to++, takes_b ? b : a);
    at.a += !takes_b;
    at.b += takes_b;
  }
  const bool has_a = at.a < pair.last.a;
  for (i64 i = has_a ? at.a : at.b; i < (has_a ? pair.last.a : pair.last.b); ++i) write(to++, read(i));
}

template <class Read, class Before, class Write>
FL_INLINE void merge_part(const range_pair<i64>& pair, u32 number, u32 parts, const Read& read, const Before& before,
                          const Write& write) {
  const range_pair<i64> own = part_of(
      pair, number, parts, [&](const auto& within, i64 length) { return within.split_at(length, read, before); });
  merge_in_turn(own, own.first.a + own.first.b - pair.first.b, read, before, write);
}

// Sorts no more items than a tile holds, in the task's working memory.
template <class T, class Read, class Before, class Write>
FL_INLINE void sort_tile(const task& work, i64 first, i64 count, const Read& read, const Before& before,
                         const Write& write) {
  auto* from = static_cast<cell<T>*>(work.shared_memory);
  cell<T>* to = from + count;
  for (i64 i = 0; i < count; ++i) from[i] = {read(first + i)};
  for (i64 length = 1; length < count; length *= 2) {
    for (i64 start = 0; start < count; start += 2 * length) {
      merge_in_turn(
          pair_around(start, length, count), start, [=](i64 i) { return from[i].item; }, before,
          [=](i64 i, const T& item) { to[i] = {item}; });
    }
    cell<T>* const merged = to;
    to = from;
    from = merged;
  }
  for (i64 i = 0; i < count; ++i) write(first + i, from[i].item);
}

template <int, class Buffers, class Before>
FL_INLINE void merge(const task& work, const launch&, const Buffers& buffers, const Before& before, i64 middle) {
  merge_part({{0, middle}, {middle, buffers.size}}, work.number, work.count, buffers.source.read, before,
             buffers.consume);
}

template <int, class Buffers, class Before>
FL_INLINE void sort_rows(const task& work, const launch&, const Buffers& buffers, const Before& before, i64 width) {
  const share own = share_of(work, buffers.size, width);
  for (i64 first = own.first; first < own.last; first += width)
    sort_tile<typename Buffers::item>(work, first, width, buffers.source.read, before, buffers.consume);
}

// A task for each tile of `runs` items, and a step for each pass.
template <int, class Buffers, class Before>
FL_INLINE void merge_sort(const task& work, const launch& now, const Buffers& buffers, const Before& before) {
  const int pass = now.step;
  const int passes = buffers.passes_for(1 + doublings(now.runs, buffers.size));
  const i64 first = i64(work.number) * now.runs;
  if (pass >= passes || first >= buffers.size) return;

  const auto write = writer_for(buffers, pass, passes);
  if (pass == 0) {
    const i64 count = buffers.size - first < now.runs ? buffers.size - first : now.runs;
    sort_tile<typename Buffers::item>(work, first, count, buffers.source.read, before, write);
    return;
  }
  const i64 lead = i64(work.number) >> pass << pass;
  const range_pair<i64> pair = pair_around(lead * now.runs, i64(now.runs) << (pass - 1), buffers.size);
  merge_part(
      pair, work.number - lead, (pair.size() + now.runs - 1) / now.runs,
      [&](i64 i) { return buffers.read(pass, passes, i); }, before, write);
}

// Step 0 counts what each task keeps, and step 1 hands it on.
template <int, set_rule Rule, class Buffers, class Before, class Finish>
FL_INLINE void combine_sets(const task& work, const launch& now, const Buffers& buffers, const Before& before,
                            i64 middle, const Finish& finish) {
  const auto& read = buffers.source.read;
  const bool is_last = work.number == work.count - 1;
  if (now.step == 0 && is_last) return;
  const range_pair<i64> own =
      part_of({{0, middle}, {middle, buffers.size}}, work.number, work.count,
              [&](const auto& within, i64 length) { return within.split_between_pairs(length, read, before); });

  i64* counts = static_cast<i64*>(now.workspace);
  i64 next = 0;
  for (u32 task = 0; now.step == 1 && task < work.number; ++task) next += counts[task];
  // Every item is written to a batch, where the next replaces it unless it is kept. That takes no branch.
  constexpr int batch = 64;
  typename Buffers::item met[batch];
  split<i64> at = own.first;
  while (at.a < own.last.a && at.b < own.last.b) {
    int kept = 0;
    for (int k = 0; k < batch && at.a < own.last.a && at.b < own.last.b; ++k) {
      const auto a = read(at.a);
      const auto b = read(at.b);
      const bool takes_a = !before(b, a);
      const bool takes_b = !(takes_a & before(a, b));
      met[kept] = takes_a ? a : b;
      kept += keeps<Rule>(takes_a, takes_b);
      at.a += takes_a;
      at.b += takes_b;
    }
    for (int k = 0; k < kept && now.step == 1; ++k) buffers.consume(next + k, met[k]);
    next += kept;
  }
  const bool has_a = at.a < own.last.a;
  const i64 rest = !keeps<Rule>(has_a, !has_a) ? 0 : has_a ? own.last.a - at.a : own.last.b - at.b;
  for (i64 k = 0; k < rest && now.step == 1; ++k) buffers.consume(next + k, read((has_a ? at.a : at.b) + k));
  next += rest;
  if (now.step == 0) counts[work.number] = next;
  if (is_last) finish(next);
}

}  // namespace fuselage::parts
