// A view, divided along its first axis.
#pragma once

#include <span>

#include "fusion/graph/node.hpp"
#include "fusion/split/placement.hpp"

namespace fuselage::detail::fusion::split {

/// Each step along the axis is a block. Block j has `items`, which lie within the `span` items from `first + j * step`.
struct view_blocks {
  /// Leading axes of extent 1 are passed over, if the blocks of the next are separate.
  explicit view_blocks(const node& view);

  /// Whether no two blocks' spans overlap.
  bool are_separate() const { return count <= 1 || span <= std::abs(step); }

  /// The view's own `blocks`, on a sequence that has its operand's items from `start` on. It keeps their axes.
  node_ptr on(const node_ptr& sequence, std::int64_t start, interval blocks) const;

  std::int64_t count = 0;
  std::int64_t items = 1;
  std::int64_t first = 0;
  std::int64_t step = 0;
  std::int64_t span = 1;

 private:
  view_blocks(const node& view, std::span<const axis> axes);

  const node* view_;
  std::span<const axis> axes_;
};

}  // namespace fuselage::detail::fusion::split
