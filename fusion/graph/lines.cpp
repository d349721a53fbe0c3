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

/// The order of a tensor's axes in which a pipeline runs along some. Those lie side by side, as they were listed.
/// It follows the order in memory as far as that allows, so that most often nothing is transposed.
struct line_order {
  line_order(const node_ptr& items, per_axis chosen) : count(std::ssize(chosen)) {
    const std::vector<fusion::axis> axes = fusion::strided_view(items).where.axes;
    // A broadcast axis counts as outermost.
    const auto step = [&](std::int64_t k) { return static_cast<std::uint64_t>(std::abs(axes[k].stride.number())) - 1; };
    const auto is_outside = [&](std::int64_t a, std::int64_t b) {
      return step(a) != step(b) ? step(a) > step(b) : a < b;
    };
    order = fusion::with_axes_last(chosen, axes.size());
    const auto listed = order.end() - std::ssize(chosen);
    std::sort(order.begin(), listed, is_outside);
    const auto place =
        std::lower_bound(order.begin(), listed, *std::max_element(listed, order.end(), is_outside), is_outside);
    first = place - order.begin();
    std::rotate(place, listed, order.end());
    extents = permuted(items->over.axes(), order);
  }

  per_axis own_extents() const { return per_axis(extents).subspan(first, count); }
  per_axis inner_extents() const { return per_axis(extents).subspan(first + count); }

  /// Leaves only the other axes, numbered anew.
  void remove_lines() {
    for (extent_list* list : {&order, &extents}) list->erase(list->begin() + first, list->begin() + first + count);
    const extent_list before = order;
    for (std::int64_t& axis : order) axis = std::ranges::count_if(before, [&](auto other) { return other < axis; });
  }

  extent_list order;
  extent_list extents;   ///< In that order.
  std::ptrdiff_t first;  ///< The place of the first chosen axis.
  std::ptrdiff_t count;
};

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
  if (items->over.extents.size() == 1) {
    checked_axis(axes[0], 1);
    return items;
  }
  const line_order lines(items, axes);
  const std::int64_t length = items_in(lines.own_extents());
  node_ptr flat = make_flat(make_permutation(items, lines.order));
  if (axes.size() == lines.order.size() || length == 0) return flat;
  return fusion::make_column(std::move(flat), length, std::max<std::int64_t>(items_in(lines.inner_extents()), 1));
}

node_ptr make_all_lines(const node_ptr& items, per_axis axes, const node_ptr& line, node_ptr result) {
  line_order lines(items, axes);
  const bool is_same_for_all = result->row == nullptr;
  if (result->shape == rank::scalar) {
    lines.remove_lines();
    node_ptr all = is_same_for_all ? repeated_value(std::move(result), items_in(lines.extents))
                                   : make_all_rows(line, std::move(result));
    return fusion::unpermuted(make_reshape(std::move(all), lines.extents), lines.order);
  }

  if (axes.size() == 1) {
    const auto* view = std::get_if<fusion::stages::slice>(&result->op);
    if (view != nullptr && result->row == line.get() && result->inputs[0].to == line)
      return sliced_along(items, lines.order[lines.first], view->where);
    lines.extents[lines.first] = length_of(*with_known_length(result));
  } else if (length_of(*with_known_length(result)) != length_of(*line)) {
    throw size_mismatch(fmt::format("a pipeline along several axes gives {} items for {}. Slice one axis at a time.",
                                    length_of(*result), length_of(*line)));
  }
  if (!is_same_for_all)
    return fusion::unpermuted(make_reshape(make_all_rows(line, std::move(result)), lines.extents), lines.order);
  extent_list one_line(lines.extents.size(), 1);
  std::ranges::copy(lines.own_extents(), one_line.begin() + lines.first);
  return fusion::unpermuted(make_broadcast(make_reshape(std::move(result), one_line), lines.extents), lines.order);
}

}  // namespace fuselage::detail
