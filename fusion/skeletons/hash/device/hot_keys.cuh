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

  static constexpr int least_slots_per_key = 4;
  static constexpr int most_slots_per_key = 16;
  static constexpr int most_probes = 8;
  static constexpr int spare_bytes = 32;  // for one more slot, and to align the totals

  // A slot of the block's hash table, which is 0 if it is empty.
  struct entry {
    u32 bits;

    FL_INLINE int number() const { return bits & (most_hot_keys - 1); }
    FL_INLINE int first_copy() const { return bits >> 16; }
    FL_INLINE int copies() const { return 1 << (bits >> 12 & 15) >> 1; }

    // `copies` is a power of two.
    static FL_INLINE entry of(int number, u32 first_copy, u32 copies) {
      return {number | u32(32 - __clz(copies)) << 12 | first_copy << 16};
    }
  };
  static_assert(most_hot_keys == 1 << 12);

  // One block calls it. It lists the keys that were sampled most often, as many as fit so many bytes. If those would
  // take only a small share of the items, it lists fewer, and leaves the memory to the L1 cache.
  static FL_INLINE void choose(const hash_table<By>& all, int most_bytes) {
    constexpr u32 classes = 32;
    __shared__ u32 with_count[classes];
    __shared__ u32 listed;
    if (threadIdx.x < classes) with_count[threadIdx.x] = 0;
    if (threadIdx.x == 0) listed = 0;
    __syncthreads();
#pragma unroll 8
    for (int at = threadIdx.x; at < sample_slots; at += Threads) {
      if (const u32 count = all.samples.total(at); count > 0) atomicAdd(&with_count[min(count, classes - 1)], 1U);
    }
    __syncthreads();
    const auto room_in = [](int bytes) {
      constexpr int bytes_per_key = sizeof(key) + sizeof(entry) * (1 + least_slots_per_key) + sizeof(total);
      return min(u32(most_hot_keys), u32((bytes - spare_bytes) / bytes_per_key));
    };
    const auto least_for = [&](u32 room) {
      u32 least = classes - 1;
      for (u32 keys = with_count[least]; least > 1 && keys + with_count[least - 1] <= room;)
        keys += with_count[--least];
      return least;
    };
    // A key's first sample says nothing of the other items.
    u32 covered = all.header.sampled - all.header.distinct;
    for (u32 count = 2, least = least_for(room_in(most_bytes)); count < least; ++count)
      covered -= with_count[count] * (count - 1);
    const int bytes = covered >= max(all.header.sampled / 4, u32(hash_samples / 64)) ? most_bytes : few_hot_bytes;
    const u32 room = room_in(bytes);
    const u32 least = least_for(room);
#pragma unroll 8
    for (int at = threadIdx.x; at < sample_slots; at += Threads) {
      if (all.samples.total(at) < least) continue;
      if (const u32 number = atomicAdd(&listed, 1U); number < room) all.header.hot[number] = at;
    }
    __syncthreads();
    if (threadIdx.x == 0) all.header.hot_count = min(listed, room), all.header.hot_bytes = bytes;
  }

  // All threads call it. The slots take up to half of what the keys leave, so that few keys need a second probe.
  FL_INLINE explicit hot_keys(const hash_table<By>& table)
      : all(table),
        count(int(table.header.hot_count)),
        keys(reinterpret_cast<key*>(shared_memory)),
        entries(reinterpret_cast<entry*>(keys + count)),
        index(entries + count) {
    __shared__ u32 taken;
    const int key_bytes = count * (sizeof(key) + sizeof(entry)) + spare_bytes;
    const int free_bytes = table.header.hot_bytes - key_bytes;
    const int half = (free_bytes - count * sizeof(total)) / (2 * sizeof(entry));
    slots = min(max(half, least_slots_per_key * count), most_slots_per_key * count) + 1;
    const int index_bytes = (slots - 1) * sizeof(entry);
    totals = reinterpret_cast<total*>(shared_memory + (key_bytes + index_bytes) / 16);
    const int room = min(int((free_bytes - index_bytes) / sizeof(total)), 1 << 16);
    for (int at = threadIdx.x; at < slots; at += Threads) index[at] = {0};
    for (int at = threadIdx.x; at < room; at += Threads) totals[at] = all.by.empty;
    if (threadIdx.x == 0) taken = 0;
    __syncthreads();
    for (int number = threadIdx.x; number < count; number += Threads) {
      const u32 sample = all.header.hot[number];
      const u32 earned = 1 + all.samples.total(sample) * u32(room - count) / all.header.sampled;
      const u32 copies = min(1U << (31 - __clz(earned)), u32(Threads));
      const entry own = entry::of(number, atomicAdd(&taken, copies), copies);
      keys[number] = all.samples.key(sample);
      entries[number] = own;
      int at = home_of(keys[number].hash(), slots);
      for (int probe = 0; probe < most_probes && atomicCAS(&index[at].bits, 0U, own.bits) != 0; ++probe) at = next(at);
    }
    __syncthreads();
  }

  FL_INLINE entry find(const key& wanted, u32 hash) const {
    int at = home_of(hash, slots);
    entry found = index[at];
#pragma unroll 1
    for (int probe = 1; found.bits != 0 && !keys[found.number()].equals(wanted); ++probe)
      found = probe < most_probes ? index[at = next(at)] : entry{0};
    return found;
  }

  // Neighbouring threads take copies on different banks, whatever their keys.
  FL_INLINE void add(entry found, const total& added) const {
    total& own = totals[found.first_copy() + ((threadIdx.x - found.first_copy()) & (found.copies() - 1))];
    if (found.copies() == Threads) {
      own = all.by.join(own, added);
    } else {
      all.by.merge(own, added);
    }
  }

  // All threads call it. It adds the block's totals to the table.
  FL_INLINE void flush() const {
    __syncthreads();
    for (int number = find_warp(); number < count; number += Threads / 32) {
      const entry own = entries[number];
      if (own.copies() == 1) continue;
      total joined = all.by.empty;
      for (int k = lane(); k < own.copies(); k += 32) joined = all.by.join(joined, totals[own.first_copy() + k]);
#pragma unroll 1
      for (int distance = 16; distance > 0; distance /= 2)
        joined = all.by.join(joined, value_from_lane(joined, lane() ^ distance));
      if (lane() == 0) totals[own.first_copy()] = joined;
    }
    __syncthreads();
    probe_credit credit;
    for (int number = threadIdx.x; number < count; number += Threads)
      all.add(keys[number], totals[entries[number].first_copy()], credit);
  }

 private:
  FL_INLINE int next(int at) const { return at + 1 == slots ? 0 : at + 1; }

  const hash_table<By>& all;
  int count;
  key* keys;
  entry* entries;  // by number
  entry* index;    // by hash
  int slots;
  total* totals;
};

}  // namespace fuselage::parts
