// The nodes of `along`, and of `concat` on an axis. Each moves its axes to where a stage on sequences can take them.
#include <fmt/core.h>

#include <algorithm>
#include <fuselage/detail/trace.hpp>
#include <fuselage/error.hpp>
#include <utility>

#include "fusion/graph/axes.hpp"

namespace fuselage::detail {
namespace {

using extent_list = std::vector<std::int64_t>;

extent_list permuted(per_axis extents, per_axis order) {
  extent_list moved;
  for (const std::int64_t axis : order) moved.push_back(extents[axis]);
  return moved;
}

extent_list with_axis_first(std::int64_t axis, std::size_t axes) {
  extent_list order = fusion::with_axes_last({&axis, 1}, axes);
  std::rotate(order.begin(), order.end() - 1, order.end());
  return order;
}

node_ptr repeated_value(node_ptr single, std::int64_t length) {
  const layout* element = single->element;
  const trace recording;
  const value_id first = trace_operand(std::move(single));
  for (value_id leaf = 0; leaf < element->fields.size(); ++leaf) trace_result(first + leaf);
  return make_source("full", element, recording.finish(), length);
}

/// A pipeline that only slices or reverses is a view of the whole tensor, and so needs no kernel for rows.
node_ptr sliced_along(const node_ptr& items, std::int64_t axis, const fusion::index_map& within) {
  fusion::strided_view made(items);
  made.where.slice(axis, within);
  return made.node("slice");
}

}  // namespace

node_ptr make_part_to_join(node_ptr operand, const node& first, std::int64_t axis) {
  const extent_list order = with_axis_first(axis, first.over.extents.size());
  const auto differs = [&](std::int64_t k) { return operand->over.extents[k] != first.over.extents[k]; };
  if (std::any_of(order.begin() + 1, order.end(), differs)) {
    throw size_mismatch(fmt::format("concat along axis {} is given shapes {} and {}. Make their other extents equal.",
                                    axis, fusion::text_of(first.over.axes()), fusion::text_of(operand->over.axes())));
  }
  return make_flat(make_permutation(std::move(operand), order));
}

node_ptr make_joined_parts(node_ptr parts, per_axis extents, std::int64_t axis) {
  const extent_list order = with_axis_first(axis, extents.size());
  return fusion::unpermuted(make_reshape(std::move(parts), permuted(extents, order)), order);
}

// Where there is only one line, or all are empty, a plain sequence stands for them.
node_ptr make_line(const node_ptr& items, per_axis axes) {
  const extent_list order = fusion::with_axes_last(axes, items->over.extents.size());
  if (order.size() == 1) return items;
  const std::int64_t width = items_in(per_axis(permuted(items->over.axes(), order)).last(axes.size()));
  node_ptr in_rows = make_flat(make_permutation(items, order));
  return axes.size() == order.size() || width == 0 ? in_rows : make_row(std::move(in_rows), width);
}

node_ptr make_all_lines(const node_ptr& items, per_axis axes, const node_ptr& line, node_ptr result) {
  const extent_list order = fusion::with_axes_last(axes, items->over.extents.size());
  extent_list extents = permuted(items->over.axes(), order);
  const std::size_t others = order.size() - axes.size();
  if (result->shape == rank::scalar) {
    extents.resize(others);
    const bool is_same_for_all = result->row == nullptr;
    return make_reshape(
        is_same_for_all ? repeated_value(std::move(result), items_in(extents)) : make_all_rows(line, std::move(result)),
        extents);
  }

  if (axes.size() == 1) {
    const auto* view = std::get_if<fusion::stages::slice>(&result->op);
    if (view != nullptr && result->row == line.get() && result->inputs[0].to == line)
      return sliced_along(items, order.back(), view->where);
    extents.back() = length_of(*with_known_length(result));
  } else if (length_of(*with_known_length(result)) != length_of(*line)) {
    throw size_mismatch(fmt::format("a pipeline along several axes gives {} items for {}. Slice one axis at a time.",
                                    length_of(*result), length_of(*line)));
  }
  node_ptr all = result->row != nullptr
                     ? make_reshape(make_all_rows(line, std::move(result)), extents)
                     : make_broadcast(make_reshape(std::move(result), per_axis(extents).subspan(others)), extents);
  return fusion::unpermuted(std::move(all), order);
}

}  // namespace fuselage::detail
