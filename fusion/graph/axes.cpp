#include "fusion/graph/axes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fuselage/detail/trace.hpp>
#include <fuselage/error.hpp>
#include <utility>

namespace fuselage::detail {
namespace fusion {
namespace {

bool is_reshape_of_known_length(const node& items) {
  return std::holds_alternative<stages::reshape>(items.op) && !has_dynamic_length(*items.inputs[0].to);
}

/// NumPy's rule: shapes are matched from the last axis, and an extent of 1 or a missing axis takes on the other's.
domain broadcast_together(const char* stage, const domain& a, const domain& b) {
  const bool a_is_longer = a.extents.size() >= b.extents.size();
  domain both = a_is_longer ? a : b;
  auto own = both.extents.end();
  for (per_axis rest = (a_is_longer ? b : a).axes(); !rest.empty(); rest = rest.first(rest.size() - 1)) {
    if (*--own == 1) *own = rest.back();
    if (rest.back() != 1 && rest.back() != *own) {
      throw size_mismatch(fmt::format(
          "{} is given shapes {} and {}, which do not broadcast. From the last axis on, extents must be equal or 1; "
          "fl::new_axis adds an axis.",
          stage, text_of(a.axes()), text_of(b.axes())));
    }
  }
  items_in(both.axes());
  return both;
}

}  // namespace

strided_view::strided_view(const node_ptr& items) : base(with_known_length(items)) {
  refuse_row("a stage for tensors", *items);
  if (const auto* view = std::get_if<stages::slice>(&items->op)) {
    base = items->inputs[0].to;
    where = view->where;
    needed = view->needed.number();
    return;
  }
  if (is_reshape_of_known_length(*items)) base = items->inputs[0].to;
  std::array<std::int64_t, max_axes> strides{};
  fill_dense_strides(items->over.axes(), strides);
  for (const std::int64_t extent : items->over.extents) where.axes.push_back({extent, strides[where.axes.size()]});
}

node_ptr strided_view::node(const char* name) const {
  draft<stages::slice> made(name, base->element, {where, needed});
  made->add(base, use::table);
  made->over.extents.clear();
  for (const axis& each : where.axes) made->over.extents.push_back(each.extent.number());
  return made;
}

void broadcast_inputs(node& user) {
  const auto has_items = [](const edge& input) { return is_per_item(input.as) && input.to->shape == rank::sequence; };
  std::optional<domain> common;
  for (const edge& input : user.inputs) {
    if (!has_items(input) || has_dynamic_length(*input.to)) continue;
    common = common ? broadcast_together(user.name, *common, input.to->over) : input.to->over;
  }
  if (!common || common->extents.size() == 1) return;
  for (edge& input : user.inputs) {
    if (!has_items(input)) continue;
    input.to = make_broadcast(std::move(input.to), common->axes());
    user.depth = std::max(user.depth, input.to->depth + 1);
  }
}

node_ptr own_positions(std::int64_t length) {
  const trace recording;
  trace_result(trace_op(op::index, type::i64));
  return make_source("iota", layout_of<std::int64_t>(), recording.finish(), length);
}

node_ptr unpermuted(node_ptr items, per_axis order) {
  std::vector<std::int64_t> inverse(order.size());
  for (std::size_t k = 0; k < order.size(); ++k) inverse[order[k]] = static_cast<std::int64_t>(k);
  return make_permutation(std::move(items), inverse);
}

}  // namespace fusion

node_ptr with_known_length(node_ptr items) {
  if (!has_dynamic_length(*items)) return items;
  throw error(
      "a tensor's extents are known on the host, but only the device knows this sequence's length. Give it a shape "
      "with fl::reshape, which is checked there, or call size() on a vector that holds it.");
}

node_ptr make_strided(const node_ptr& range, per_axis extents, per_axis strides) {
  fusion::strided_view made(range);
  made.where = {range_of(extents, strides).first, {}};
  for (std::size_t k = 0; k < extents.size(); ++k) {
    // A stride that is never taken may be anything.
    made.where.axes.push_back({extents[k], extents[k] > 1 && length_of(*range) > 0 ? strides[k] : 0});
  }
  return made.node("strided");
}

node_ptr make_reshape(node_ptr operand, per_axis extents) {
  refuse_row("reshape", *operand);
  const std::int64_t items = items_in(extents);
  if (!has_dynamic_length(*operand) || items > length_of(*operand)) check_items_in(extents, length_of(*operand));
  if (fusion::is_reshape_of_known_length(*operand)) operand = node_ptr(operand->inputs[0].to);
  if (operand->over == fusion::domain(extents)) return operand;
  fusion::draft<fusion::stages::reshape> made("reshape", operand->element, {items});
  made->add(std::move(operand), fusion::use::item);
  made->over = fusion::domain(extents);
  return made;
}

node_ptr make_flat(node_ptr operand) {
  if (operand->over.extents.size() == 1) return operand;
  const std::array length{length_of(*operand)};
  return make_reshape(std::move(operand), length);
}

node_ptr make_permutation(node_ptr operand, per_axis axes) {
  const std::vector<std::int64_t> order = fusion::with_axes_last(axes, axes.size());
  fusion::strided_view made(operand);
  if (std::ranges::is_sorted(order)) return operand;
  const std::vector<fusion::axis> before = made.where.axes;
  for (std::size_t k = 0; k < order.size(); ++k) made.where.axes[k] = before[order[k]];
  return made.node("permute");
}

node_ptr make_new_axis(const node_ptr& operand, std::int64_t axis) {
  fusion::strided_view made(operand);
  const auto place = static_cast<std::ptrdiff_t>(checked_axis(axis, made.where.axes.size() + 1));
  made.where.axes.insert(made.where.axes.begin() + place, {1, 0});
  return made.node("new_axis");
}

node_ptr make_broadcast(node_ptr operand, per_axis extents) {
  const fusion::domain wanted(extents);
  if (operand->over == wanted) return operand;
  if (has_dynamic_length(*operand)) operand = make_reshape(std::move(operand), extents.last(1));
  if (fusion::broadcast_together("store", operand->over, wanted) != wanted) {
    throw size_mismatch(fmt::format("a shape of {} is stored in one of {}. Give an output of the first shape.",
                                    fusion::text_of(operand->over.axes()), fusion::text_of(extents)));
  }
  fusion::strided_view made(operand);
  std::vector<fusion::axis>& axes = made.where.axes;
  axes.insert(axes.begin(), extents.size() - axes.size(), {1, 0});
  for (std::size_t k = 0; k < axes.size(); ++k) {
    if (axes[k].extent == 1) axes[k] = {extents[k], 0};
  }
  return made.node("broadcast");
}

node_ptr make_coordinates(per_axis extents, std::size_t axis) {
  items_in(extents);
  fusion::strided_view made(fusion::own_positions(extents[axis]));
  made.where.axes.clear();
  for (std::size_t k = 0; k < extents.size(); ++k) made.where.axes.push_back({extents[k], k == axis ? 1 : 0});
  return made.node("indices");
}

}  // namespace fuselage::detail
