// The sample's commonest keys, whose totals a block keeps in shared memory.
//
// Each has copies of its total in proportion to its share of the items, so that threads seldom meet. A key with a copy
// for each thread needs no atomics.
#pragma once

#include "fusion/skeletons/hash/device/table.hpp"
#include "fusion/skeletons/multipass/device/blocks.cuh"

namespace fuselage::parts {

template <int Threads, class By>
struct hot_keys {
  using key = typename By::key;
  using total = typename By::total;

  static constexpr int slots_per_key = 4;
  static constexpr int most_probes = 8;
  static constexpr int bytes_per_key = sizeof(key) + sizeof(u32) * (1 + slots_per_key);
  static constexpr int spare_bytes = 32;  // for one more slot, and to align the totals

  // Where a key's copies start, and one less than their number, which is a power of two.
  struct copies {
    u16 first, mask;
  };

  // One block calls it. It lists the keys that were sampled most often, as many as fit so many bytes.
  static FL_INLINE void choose(const hash_table<By>& all, int bytes) {
    constexpr u32 classes = 32;
    __shared__ u32 with_count[classes];
    __shared__ u32 listed;
    const u32 room = min(u32(most_hot_keys), u32((bytes - spare_bytes) / (bytes_per_key + sizeof(total))));
    if (threadIdx.x < classes) with_count[threadIdx.x] = 0;
    if (threadIdx.x == 0) listed = 0;
    __syncthreads();
#pragma unroll 8
    for (int at = threadIdx.x; at < sample_slots; at += Threads) {
      if (const u32 count = all.samples[at].total; count > 0) atomicAdd(&with_count[min(count, classes - 1)], 1U);
    }
    __syncthreads();
    u32 least = classes - 1;
    for (u32 keys = with_count[least]; least > 1 && keys + with_count[least - 1] <= room;) keys += with_count[--least];
#pragma unroll 8
    for (int at = threadIdx.x; at < sample_slots; at += Threads) {
      if (all.samples[at].total < least) continue;
      if (const u32 number = atomicAdd(&listed, 1U); number < room) all.header.hot[number] = at;
    }
    __syncthreads();
    if (threadIdx.x == 0) all.header.hot_count = min(listed, room);
  }

  // All threads call it.
  FL_INLINE hot_keys(const hash_table<By>& table, int bytes)
      : all(table),
        count(int(table.header.hot_count)),
        slots(slots_per_key * count + 1),
        keys(reinterpret_cast<key*>(shared_memory)),
        ranges(reinterpret_cast<copies*>(keys + count)),
        numbers(reinterpret_cast<u32*>(ranges + count)),
        totals(reinterpret_cast<total*>(shared_memory + (count * bytes_per_key + spare_bytes) / 16)) {
    __shared__ u32 taken;
    const int room = min(int((bytes - count * bytes_per_key - spare_bytes) / sizeof(total)), 1 << 16);
    for (int at = threadIdx.x; at < slots; at += Threads) numbers[at] = 0;
    for (int at = threadIdx.x; at < room; at += Threads) totals[at] = all.by.empty;
    if (threadIdx.x == 0) taken = 0;
    __syncthreads();
    for (int number = threadIdx.x; number < count; number += Threads) {
      const auto sample = all.samples[all.header.hot[number]];
      const u32 earned = 1 + sample.total * u32(room - count) / all.header.sampled;
      const u32 own = min(1U << (31 - __clz(earned)), u32(Threads));
      keys[number] = sample.key;
      ranges[number] = {u16(atomicAdd(&taken, own)), u16(own - 1)};
      int at = home_of(sample.key.hash(), slots);
      for (int probe = 0; probe < most_probes && atomicCAS(&numbers[at], 0U, u32(number + 1)) != 0; ++probe)
        at = next(at);
    }
    __syncthreads();
  }

  // The key's number, or -1.
  FL_INLINE int find(const key& wanted, u32 hash) const {
    int at = home_of(hash, slots);
#pragma unroll 1
    for (int probe = 0; probe < most_probes; ++probe, at = next(at)) {
      const int number = int(numbers[at]) - 1;
      if (number < 0 || keys[number].equals(wanted)) return number;
    }
    return -1;
  }

  FL_INLINE void add(int number, const total& added) const {
    const copies range = ranges[number];
    total& own = totals[range.first + (threadIdx.x & range.mask)];
    if (range.mask == Threads - 1) {
      own = all.by.join(own, added);
    } else {
      all.by.merge(own, added);
    }
  }

  // All threads call it. It adds the block's totals to the table.
  FL_INLINE void flush() const {
    __syncthreads();
    for (int number = find_warp(); number < count; number += Threads / 32) {
      const copies range = ranges[number];
      if (range.mask == 0) continue;
      total joined = all.by.empty;
      for (int k = lane(); k <= range.mask; k += 32) joined = all.by.join(joined, totals[range.first + k]);
#pragma unroll 1
      for (int distance = 16; distance > 0; distance /= 2)
        joined = all.by.join(joined, value_from_lane(joined, lane() ^ distance));
      if (lane() == 0) totals[range.first] = joined;
    }
    __syncthreads();
    probe_credit credit;
    for (int number = threadIdx.x; number < count; number += Threads)
      all.add(keys[number], totals[ranges[number].first], credit);
  }

 private:
  FL_INLINE int next(int at) const { return at + 1 == slots ? 0 : at + 1; }

  const hash_table<By>& all;
  int count;
  int slots;
  key* keys;
  copies* ranges;
  u32* numbers;  // a hash table of each key's number, plus 1
  total* totals;
};

}  // namespace fuselage::parts
