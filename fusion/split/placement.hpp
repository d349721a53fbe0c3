// Where the items of a sequence lie, when it is evaluated in parts: the shards of all ranks, or one chunk at a time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <vector>

#include "fusion/graph/node.hpp"

namespace fuselage::detail::fusion::split {

/// The positions from `first` up to `last`.
struct interval {
  std::int64_t first = 0;
  std::int64_t last = 0;

  std::int64_t length() const { return last - first; }
  interval shifted(std::int64_t by) const { return {first + by, last + by}; }
  interval within(interval outer) const {
    return {std::clamp(first, outer.first, outer.last), std::clamp(last, outer.first, outer.last)};
  }
  friend bool operator==(interval, interval) = default;
};

/// Names something that the rewrite makes, alike in every part: the stage that it is for, and two numbers.
struct name {
  const node* stage = nullptr;
  std::int64_t a = 0;
  std::int64_t b = 0;

  friend bool operator<(const name& x, const name& y) {
    return std::tie(x.stage, x.a, x.b) < std::tie(y.stage, y.a, y.b);
  }
};

/// The length of a filtered sequence, before its last chunk.
constexpr std::int64_t unknown_length = max_length;

/// The items that each part has or wants. What the parts have lies end to end; what they want may overlap.
struct placement {
  name id;
  /// One for each rank, or one for the current chunk. Empty while the items have yet to be counted.
  std::vector<interval> parts = {};
  std::int64_t length = unknown_length;  ///< Of the whole sequence.
  node_ptr counted_by = nullptr;         ///< The stage whose items fill in `parts`.
};

/// How an evaluation is divided.
struct division {
  std::int64_t parts = 1;
  std::int64_t chunk_items = 0;  ///< 0 for shards.

  bool is_in_chunks() const { return chunk_items > 0; }
};

}  // namespace fuselage::detail::fusion::split
