// Views with several axes. A view of a view is one view, so only a reshape of one nests them.
#pragma once

#include <string>

#include "fusion/graph/node.hpp"

namespace fuselage::detail::fusion {

/// Any tensor as a view of something else, with an axis for each of its own.
struct strided_view {
  explicit strided_view(const node_ptr& items);

  node_ptr node(const char* name) const;

  node_ptr base;
  index_map where;
  std::int64_t needed = 0;  ///< The items that `base` must have, if only the device knows its length.
};

/// Such as "2 x 3".
std::string text_of(per_axis extents);

/// Replaces the inputs that a node reads item by item with views of their common shape.
void broadcast_inputs(node& user);

/// The permutation that moves the `chosen` axes to the end, and keeps the others in their order.
/// Throws if one does not exist, or occurs twice.
std::vector<std::int64_t> with_axes_last(per_axis chosen, std::size_t axes);

/// Stands for each column of the matrices of `height` x `stride` items that lie one after another in `items`.
node_ptr make_column(node_ptr items, std::int64_t height, std::int64_t stride);

/// The sequence whose items are their positions.
node_ptr own_positions(std::int64_t length);

/// Undoes a `make_permutation`.
node_ptr unpermuted(node_ptr items, per_axis order);

}  // namespace fuselage::detail::fusion
