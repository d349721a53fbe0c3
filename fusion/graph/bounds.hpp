// When the bound on a length that only the device knows is too loose to allocate, so that the length is worth a wait.
//
// Bounds add up where sequences are joined. In `v = concat(v | filter(f), v | filter(g))` the bound doubles each time,
// though the length may stay the same. So a bound is compared with the lengths that were last known exactly.
#pragma once

#include <algorithm>
#include <cstdint>

#include "fusion/graph/request.hpp"

namespace fuselage::detail::fusion {

/// The longest length that a request knows exactly, or that the bound of one of its inputs grew from.
inline std::int64_t longest_known_length(const request& graph) {
  std::int64_t longest = 0;
  for (node_id id = 0; id < graph.size(); ++id) {
    const node& n = graph[id];
    longest = std::max(longest, !n.is_counted() ? n.length : n.memory.late ? n.memory.late->grown_from : 0);
  }
  return longest;
}

/// Whether room for a sequence's bound would pass 8 GiB.
inline bool is_huge(const node& sequence) { return sequence.length > (std::int64_t{8} << 30) / sequence.element->size; }

/// Whether a bound has grown far past those lengths. A short one never has.
inline bool has_outgrown(std::int64_t bound, std::int64_t longest_known) {
  return bound / 8 > std::max<std::int64_t>(longest_known, 1024);
}

}  // namespace fuselage::detail::fusion
