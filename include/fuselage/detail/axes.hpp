// The untyped graph's nodes with several axes. An axis below 0 counts back from the last.
#pragma once

#include <fuselage/detail/graph.hpp>
#include <span>

namespace fuselage::detail {

inline constexpr std::size_t max_axes = 8;

/// A number for each axis, from the outermost on.
using per_axis = std::span<const std::int64_t>;

/// The product of the extents. Throws if one is negative, or if that is too large.
std::int64_t items_in(per_axis extents);

/// Throws unless a shape has so many items.
void check_items_in(per_axis extents, std::int64_t items);

per_axis extents_of(const node& items);

/// The axis counted from the first. Throws if there is none.
std::size_t checked_axis(std::int64_t axis, std::size_t axes);

/// The items from the lowest to the highest that some strides reach.
struct strided_range {
  std::int64_t first;  ///< Where the item with all coordinates 0 lies among them.
  std::int64_t length;
};
strided_range range_of(per_axis extents, per_axis strides);

/// The strides of a row-major array with no gaps.
void fill_dense_strides(per_axis extents, std::span<std::int64_t> strides);

/// How many of `first`, `first + step` and so on lie before `last`. Throws unless they lie within `length`.
std::int64_t slice_length(std::int64_t first, std::int64_t last, std::int64_t step, std::int64_t length);

/// A tensor over the input `range`, which must have exactly the items that `range_of` gives for these strides.
node_ptr make_strided(const node_ptr& range, per_axis extents, per_axis strides);

/// Throws if only the device knows how many items there are.
node_ptr with_known_length(node_ptr items);

node_ptr make_reshape(node_ptr operand, per_axis extents);
node_ptr make_flat(node_ptr operand);
node_ptr make_permutation(node_ptr operand, per_axis axes);
node_ptr make_new_axis(const node_ptr& operand, std::int64_t axis);
node_ptr make_broadcast(node_ptr operand, per_axis extents);

/// Each item's coordinate on one axis.
node_ptr make_coordinates(per_axis extents, std::size_t axis);

/// The items of an operand of `concat` in a row, with `axis` outermost. Its other extents must be those of `first`.
node_ptr make_part_to_join(node_ptr operand, const node& first, std::int64_t axis);
/// Undoes that for all the parts end to end. `extents` are the result's.
node_ptr make_joined_parts(node_ptr parts, per_axis extents, std::int64_t axis);

/// Stands for the items along these axes, at any one position of the others.
node_ptr make_line(const node_ptr& items, per_axis axes);
/// `result` was computed from that `line`. This is the same for all of them, in their places.
node_ptr make_all_lines(const node_ptr& items, per_axis axes, const node_ptr& line, node_ptr result);

/// `make_store`, for a value that is broadcast to destinations with any strides.
node_ptr make_tensor_store(node_ptr operand, std::initializer_list<node_ptr> destinations);

}  // namespace fuselage::detail
