// The layout of a look-back's slots, on which the host that allocates them and the kernel agree.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

constexpr int line_bytes = 128;

// Each four bytes of a value have a tag beside them, and no two slots share a cache line.
FL_INLINE constexpr u64 slot_bytes(u64 value_bytes) {
  return (2 * value_bytes + line_bytes - 1) / line_bytes * line_bytes;
}

// One for each tile, and one for each group of 32.
FL_INLINE constexpr u64 slots_for(u32 tiles) { return tiles + u64(tiles) / 32 + 1; }

}  // namespace fuselage::parts
