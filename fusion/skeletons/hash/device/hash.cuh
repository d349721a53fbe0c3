// Step 0 samples the keys, step 1 empties as large a table as they call for, step 2 folds the items into it, and step 3
// hands its groups on.
#pragma once

#include "fusion/kernels/cuda/atomic.cuh"
#include "fusion/skeletons/hash/device/hot_keys.cuh"

namespace fuselage::parts {

template <int Threads, class Source, class By>
FL_INLINE void sample_keys(const Source& source, const hash_table<By>& all) {
  typename hash_table<By>::tally found;
  all.take_sample(source, blockIdx.x * Threads + threadIdx.x, found);
  found = {add_lanes(found.sampled), add_lanes(found.distinct), add_lanes(found.once), add_lanes(found.twice),
           found.commonest};
#pragma unroll
  for (int distance = 16; distance > 0; distance /= 2)
    found.commonest = max(found.commonest, value_from_lane(found.commonest, lane() ^ distance));
  if (lane() == 31) all.add_tally(found);
}

// Each block takes one range of the items, so that blocks do not all meet at one key where the keys are sorted.
template <int Batch, int Threads, class Source, class By>
FL_INLINE void fold_keys(const Source& source, const hash_table<By>& all, int shared_bytes) {
  constexpr int batch = Source::light ? Batch : 1;
  constexpr int tile = batch * Threads;
  const hot_keys<Threads, By> hot(all, shared_bytes);
  const i64 length = ((all.size + tile - 1) / tile + gridDim.x - 1) / gridDim.x * tile;
  const i64 last = min(length * (blockIdx.x + 1), all.size);
  probe_credit credit;
  int round = 0;
#pragma unroll 1
  for (i64 start = length * blockIdx.x; start < last; start += tile, ++round) {
    if (round % 8 == 0 && __any_sync(all_lanes, all.is_abandoned())) break;
    items<keyed_item<typename By::key, typename By::total>, batch> own;
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const i64 i = start + threadIdx.x + k * Threads;
      own[k] = all.by.split(source.read(min(i, last - 1)));
      own[k].exists &= i < last;
    }

    // The first probes of all the batch's other keys are in flight at once. Probing leaves a warp's lanes apart, so
    // they come together before each atomic.
    items<u32, batch> homes;
    items<u64, batch> seen;
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const u32 hash = own[k].key.hash();
      const int number = own[k].exists ? hot.find(own[k].key, hash) : -1;
      __syncwarp();
      if (number >= 0) hot.add(number, own[k].total);
      own[k].exists &= number < 0;
      homes[k] = home_of(hash, all.slots);
      seen[k] = own[k].exists ? all.table[homes[k]].key.words[0] : 0;
    }
    credit.earn(batch);
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      auto* slot =
          own[k].exists ? claim_slot(all.table, all.slots, own[k].key, homes[k], seen[k], credit.left) : nullptr;
      __syncwarp();
      if (slot != nullptr) all.by.merge(slot->total, own[k].total);
      if (slot == nullptr && own[k].exists) all.abandon();
    }
  }
  hot.flush();
}

// A warp counts the groups in some slots, and takes room for them with one atomic.
template <int Threads, class Consume, class By>
FL_INLINE void give_groups(const Consume& consume, const hash_table<By>& all) {
  constexpr int per_lane = 16;
  const i64 slots = all.is_abandoned() ? 0 : all.slots;
  const i64 warp = (i64(blockIdx.x) * Threads + threadIdx.x) / 32;
#pragma unroll 1
  for (i64 start = warp * 32 * per_lane; start < slots; start += i64(gridDim.x) * Threads * per_lane) {
    u32 used = 0;
#pragma unroll
    for (int k = 0; k < per_lane; ++k) {
      const i64 at = start + k * 32 + lane();
      used |= u32(at < slots && all.is_used(at)) << k;
    }
    const u32 through = add_lanes(__popc(used));
    const u64 taken = lane() == 31 && through > 0 ? atomicAdd(&all.header.given, u64(through)) : 0;
    i64 next = i64(value_from_lane(taken, 31)) + through - __popc(used);
#pragma unroll 1
    for (; used != 0; used &= used - 1) consume(next++, all.group_at(start + (__ffs(used) - 1) * 32 + lane()));
  }
}

// One thread gives `finish` the number of groups. `now.runs` is the block's shared memory, in bytes.
template <int Batch, int Threads, class Buffers, class By, class Finish>
FL_INLINE void hash_groups(const launch& now, const Buffers& buffers, const By& by, i64 most_slots,
                           const Finish& finish) {
  const hash_table<By> all(now, by, buffers.size, most_slots);
  if (now.step == 0) return sample_keys<Threads>(buffers.source, all);
  if (now.step == 1) {
    for (i64 at = i64(blockIdx.x) * Threads + threadIdx.x; at < all.slots; at += i64(gridDim.x) * Threads)
      all.table[at] = {{}, by.empty};
    if (blockIdx.x == 0 && all.slots > 0) hot_keys<Threads, By>::choose(all, now.runs);
    return;
  }
  if (now.step == 2) {
    if (all.slots > 0) fold_keys<Batch, Threads>(buffers.source, all, now.runs);
    return;
  }
  give_groups<Threads>(buffers.consume, all);
  if (is_last_block(&all.header.finished) && threadIdx.x == 0) finish(i64(atomicAdd(&all.header.given, 0ULL)));
}

}  // namespace fuselage::parts
