// The layout of a hash table's workspace, on which the host that allocates it and the kernel agree.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

constexpr int hash_samples = 16384;
constexpr int sample_slots = 2 * hash_samples;
constexpr int most_hot_keys = 4096;

// A block's shared memory when the commonest keys cover few of the items, so that the L1 cache is of more use.
constexpr int few_hot_bytes = 14 << 10;

// The slots that a CPU's task has to itself.
constexpr u32 task_slots = 16384;

// The sample's own table follows this.
struct hash_header {
  u32 sampled;   // the samples that exist
  u32 distinct;  // the keys among them
  u32 once;      // those that occur once
  u32 twice;
  u32 commonest;  // the most that one occurs
  u32 is_abandoned;
  u32 finished;  // the blocks or tasks that have given their groups
  u32 hot_count;
  int hot_bytes;
  u64 given;
  u32 hot[most_hot_keys];  // slots of the sample's table
};

// `most` follows from a bound on the items.
FL_INLINE i64 most_slots_for(i64 items, i64 most) { return items / 2 < most ? items / 2 : most; }

}  // namespace fuselage::parts
