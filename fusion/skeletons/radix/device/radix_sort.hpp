// A stable radix sort. Each task has one range of the items, and a row of counts for each digit.
// Step 0 counts every digit. Each pass then takes two steps: it counts its digit afresh, and it moves the items.
#pragma once

#include "fusion/skeletons/multipass/device/tasks.hpp"
#include "fusion/skeletons/radix/device/digits.hpp"

namespace fuselage::parts {

template <int Digits>
struct digit_counts {
  i64 of[Digits][radix];
  i64 fresh[radix];
};

template <int Digits>
FL_INLINE varying_digits<Digits> find_varying(const digit_counts<Digits>* of_tasks, u32 tasks, i64 size) {
  varying_digits<Digits> found;
  for (int place = 0; place < Digits; ++place) {
    // If one value has all the items, it has those of the first task.
    int value = 0;
    while (value < radix - 1 && of_tasks[0].of[place][value] == 0) ++value;
    i64 total = 0;
    for (u32 task = 0; task < tasks; ++task) total += of_tasks[task].of[place][value];
    found.note(place, total != size);
  }
  return found;
}

// Items wait in two cache lines for each value, as 256 streams of single stores would evict one another.
template <class T, class Write>
struct staggered_writes {
  static constexpr int waiting = 128 / sizeof(T);

  const Write& write;
  i64* next;
  cell<T> lines[radix][waiting];
  u8 filled[radix];

  FL_INLINE staggered_writes(const Write& to, i64* starts) : write(to), next(starts), filled{} {}

  FL_INLINE void add(u32 value, const T& item) {
    const int at = filled[value]++;
    lines[value][at] = {item};
    if (at == waiting - 1) flush(value, waiting);
  }

  FL_INLINE void flush(u32 value, int count) {
    const i64 first = next[value];
    for (int at = 0; at < count; ++at) write(first + at, lines[value][at].item);
    next[value] = first + count;
    filled[value] = 0;
  }
};

// False if no pass is left.
template <int Digits, class Buffers, class Key>
FL_INLINE bool radix_step(const task& work, int step, digit_counts<Digits>* of_tasks, const Buffers& buffers,
                          const Key& key_of) {
  using T = typename Buffers::item;
  digit_counts<Digits>& own = of_tasks[work.number];
  const auto [first, last] = share_of(work, buffers.size);
  if (step == 0) {
    own = {};
    for (i64 i = first; i < last; ++i) {
      const auto key = key_of(buffers.source.read(i));
#pragma GCC unroll 8
      for (int place = 0; place < Digits; ++place) ++own.of[place][key.digit(place)];
    }
    return true;
  }

  const varying_digits<Digits> varying = find_varying(of_tasks, work.count, buffers.size);
  const int pass = (step - 1) / 2;
  const int passes = buffers.passes_for(varying.passes());
  if (pass >= passes) return false;
  const int place = varying.place_of(pass);
  const bool is_counted = pass == 0 || work.count == 1;
  if (step % 2 == 1) {
    for (int value = 0; value < radix; ++value) own.fresh[value] = is_counted ? own.of[place][value] : 0;
    if (is_counted) return true;
    buffers.from(pass, passes, [&, first = first, last = last](const auto& from) {
      for (i64 i = first; i < last; ++i) ++own.fresh[key_of(from.read(i)).digit(place)];
    });
    return true;
  }

  i64 starts[radix];
  i64 next = 0;
  for (int value = 0; value < radix; ++value) {
    for (u32 task = 0; task < work.count; ++task) {
      if (task == work.number) starts[value] = next;
      next += of_tasks[task].fresh[value];
    }
  }
  const auto write = writer_for(buffers, pass, passes);
  staggered_writes<T, decltype(write)> out(write, starts);
  buffers.from(pass, passes, [&, first = first, last = last](const auto& from) {
    for (i64 i = first; i < last; ++i) {
      const T item = from.read(i);
      out.add(key_of(item).digit(place), item);
    }
  });
  for (u32 value = 0; value < radix; ++value) out.flush(value, out.filled[value]);
  return true;
}

template <int, bool, class Buffers, class Key>
FL_INLINE void radix_sort(const task& work, const launch& now, const Buffers& buffers, const Key& key_of) {
  using counts = digit_counts<decltype(key_of(buffers.source.read(0)))::digits>;
  const bool is_alone = now.runs == 0;
  auto* of_tasks = static_cast<counts*>(is_alone ? work.shared_memory : now.workspace);
  int step = now.step;
  while (radix_step(work, step++, of_tasks, buffers, key_of) && is_alone) continue;
}

}  // namespace fuselage::parts
