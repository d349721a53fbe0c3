// Step 0 samples the keys, step 1 empties as large a table as they call for, step 2 or 3 folds the items into it, and
// step 4 hands its groups on. Steps 2 and 3 differ only in their shared memory, and step 1 chooses between them.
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
FL_INLINE void fold_keys(const Source& source, const hash_table<By>& all) {
  constexpr int batch = Source::light ? Batch : 1;
  constexpr int tile = batch * Threads;
  const hot_keys<Threads, By> hot(all);
  const i64 length = ((all.size + tile - 1) / tile + gridDim.x - 1) / gridDim.x * tile;
  const i64 last = min(length * (blockIdx.x + 1), all.size);
  probe_credit credit;
  int round = 0;
#pragma unroll 1
  for (i64 start = length * blockIdx.x; start < last; start += tile, ++round) {
    if (round % 32 == 0 && __any_sync(all_lanes, all.is_abandoned())) break;
    const int count = int(min(last - start, i64(tile)));
    items<keyed_item<typename By::key, typename By::total>, batch> own;
    items<u32, batch> hashes;
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const int at = threadIdx.x + k * Threads;
      own[k] = all.by.split(source.read(start + min(at, count - 1)));
      own[k].exists &= at < count;
      hashes[k] = own[k].key.hash();
    }

    // Probing leaves a warp's lanes apart, so they come together before each atomic.
    bool has_others = false;
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      const auto found = own[k].exists ? hot.find(own[k].key, hashes[k]) : typename decltype(hot)::entry{0};
      __syncwarp();
      if (found.bits != 0) hot.add(found, own[k].total);
      own[k].exists &= found.bits == 0;
      has_others |= own[k].exists;
    }
    if (!__any_sync(all_lanes, has_others)) continue;

    // The first probes of all the batch's other keys are in flight at once.
    items<u32, batch> homes;
    items<u64, batch> seen;
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      homes[k] = home_of(hashes[k], all.slots);
      seen[k] = own[k].exists ? all.table.key(homes[k]).words[0] : 0;
    }
    credit.earn(batch);
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      auto* total = own[k].exists ? all.table.claim(own[k].key, homes[k], seen[k], credit.left) : nullptr;
      __syncwarp();
      if (total != nullptr) all.by.merge(*total, own[k].total);
      if (total == nullptr && own[k].exists) all.abandon();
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
      used |= u32(at < slots && all.table.is_used(at)) << k;
    }
    const u32 through = add_lanes(__popc(used));
    const u64 taken = lane() == 31 && through > 0 ? atomicAdd(&all.header.given, u64(through)) : 0;
    i64 next = i64(value_from_lane(taken, 31)) + through - __popc(used);
#pragma unroll 1
    for (; used != 0; used &= used - 1) consume(next++, all.group_at(start + (__ffs(used) - 1) * 32 + lane()));
  }
}

// One thread gives `finish` the number of groups. `now.runs` is the block's shared memory, in bytes.
template <int Batch, int Threads, int CachedBytes, class Buffers, class By, class Finish>
FL_INLINE void hash_groups(const launch& now, const Buffers& buffers, const By& by, i64 most_slots,
                           const Finish& finish) {
  const hash_table<By> all(now, by, buffers.size, most_slots, CachedBytes);
  if (now.step == 0) return sample_keys<Threads>(buffers.source, all);
  if (now.step == 1) {
    for (i64 at = i64(blockIdx.x) * Threads + threadIdx.x; at < all.slots; at += i64(gridDim.x) * Threads)
      all.table.clear(at, by.empty);
    if (blockIdx.x == 0 && all.slots > 0) hot_keys<Threads, By>::choose(all, now.runs);
    return;
  }
  if (now.step < 4) {
    if (all.header.hot_bytes == now.runs) fold_keys<Batch, Threads>(buffers.source, all);
    return;
  }
  give_groups<Threads>(buffers.consume, all);
  if (is_last_block(&all.header.finished) && threadIdx.x == 0) finish(i64(atomicAdd(&all.header.given, 0ULL)));
}

}  // namespace fuselage::parts
