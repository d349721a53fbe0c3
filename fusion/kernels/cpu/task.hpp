// One call of a kernel: a range of the items.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

constexpr int tile_items = 64;

// A task of a chain has a lane of neighbouring items for each item of a tile.
constexpr int lane_items = 128;
constexpr int lane_task_items = tile_items * lane_items;

// Each scan's total goes round a ring, so that waiting tasks watch different places.
constexpr u32 carry_slots = 64;

struct task {
  i64 first;
  i64 last;
  u32 number;
  u32 count;
  void* shared_memory;  // the thread's own, with room for each item's saved values, or for a block's shared memory
  u32 threads;          // in each block of an explicit grid
  u32 blocks;
};

}  // namespace fuselage::parts
