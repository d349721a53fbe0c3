// What the host that plans a radix sort's launches and its kernel agree on.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

constexpr int radix = 256;

// Tiles look back only within a portion, so that a count fits 30 bits.
constexpr u32 portion_tiles = 1 << 15;

// The workspace: this, then the count of each value of each digit, the portions' starts, and the tiles' counts.
struct radix_header {
  u32 tickets[32];  // for each pass
};

}  // namespace fuselage::parts
