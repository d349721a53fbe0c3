// Step 0 samples the keys, step 1 empties as large a table as they call for, step 2 folds the items into it, and step 3
// hands its groups on.
#pragma once

#include "fusion/kernels/cpu/atomic.hpp"
#include "fusion/skeletons/hash/device/table.hpp"
#include "fusion/skeletons/multipass/device/tasks.hpp"

namespace fuselage::parts {

// The keys that come first find room in a small table of the task's own, which needs no atomics. The others wait
// for the end of their batch, while their slots are fetched.
template <class Source, class By>
FL_INLINE void fold_keys(const task& work, const Source& source, const hash_table<By>& all) {
  const slot_array<typename By::key, typename By::total> near(work.shared_memory, task_slots);
  for (u32 at = 0; at < task_slots; ++at) near.clear(at, all.by.empty);
  const share own = share_of(work, all.size);
  probe_credit credit;
  constexpr int batch = 64;
  for (i64 first = own.first; first < own.last; first += batch) {
    if (all.is_abandoned()) return;
    typename By::slot far[batch];
    int count = 0;
    for (i64 i = first; i < first + batch && i < own.last; ++i) {
      const auto item = all.by.split(source.read(i));
      if (!item.exists) continue;
      int near_credit = 1;
      if (auto* total = near.claim(item.key, near_credit)) {
        *total = all.by.join(*total, item.total);
      } else {
        __builtin_prefetch(&all.table.key(home_of(item.key.hash(), all.slots)), 1);
        far[count++] = {item.key, item.total};
      }
    }
    for (int k = 0; k < count; ++k) {
      if (!all.add(far[k].key, far[k].total, credit)) return;
    }
  }
  for (u32 at = 0; at < task_slots; ++at) {
    if (near.is_used(at) && !all.add(near.key(at), near.total(at), credit)) return;
  }
}

// One task gives `finish` the number of groups.
template <int, class Buffers, class By, class Finish>
FL_INLINE void hash_groups(const task& work, const launch& now, const Buffers& buffers, const By& by, i64 most_slots,
                           const Finish& finish) {
  const hash_table<By> all(now, by, buffers.size, most_slots);
  if (now.step == 0) {
    typename hash_table<By>::tally found;
    for (u32 number = 0; number < hash_samples; ++number) all.take_sample(buffers.source, number, found);
    return all.add_tally(found);
  }
  const share own = share_of(work, all.is_abandoned() ? 0 : all.slots);
  if (now.step == 1) {
    for (i64 at = own.first; at < own.last; ++at) all.table.clear(at, by.empty);
    return;
  }
  if (now.step == 2) {
    if (!all.is_abandoned()) fold_keys(work, buffers.source, all);
    return;
  }
  u64 used = 0;
  for (i64 at = own.first; at < own.last; ++at) used += all.table.is_used(at);
  i64 next = i64(atomic_add(all.header.given, used));
  for (i64 at = own.first; at < own.last; ++at) {
    if (all.table.is_used(at)) buffers.consume(next++, all.group_at(at));
  }
  if (__atomic_add_fetch(&all.header.finished, 1, __ATOMIC_ACQ_REL) == work.count) finish(i64(all.header.given));
}

}  // namespace fuselage::parts
