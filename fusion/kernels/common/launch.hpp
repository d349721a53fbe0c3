// A routine is one kernel that is launched several times: a sort, a merge, or a fold into bins.
// This is what the host that plans those launches and the kernel agree on.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

struct launch {
  void* workspace;  // zero before the first step
  void* spare;      // room for the items between passes, once or twice over
  int step;
  int runs;  // the items that a thread takes, or the copies of each bin; 0 if one step does all
};

constexpr int routine_threads = 256;
constexpr int radix = 256;

// A radix sort's tiles look back only within a portion, so that a count fits 30 bits.
constexpr u32 portion_tiles = 1 << 15;

// Its workspace: this, then the count of each value of each digit, the portions' starts, and the tiles' counts.
struct radix_header {
  u32 tickets[31];  // for each pass
  u32 distrusts_ranks;
};

// A merge's workspace: this, then the splits. A set operation's slots follow those, on a line of their own.
struct merge_header {
  u32 ticket;
  bool is_unsorted[60];  // for each pass
};

enum class set_rule { in_either = 1, in_both, in_first_only, in_one };

}  // namespace fuselage::parts
