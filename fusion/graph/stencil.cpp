#include "fusion/graph/stencil.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fuselage/error.hpp>
#include <fuselage/math.hpp>
#include <fuselage/sources.hpp>

#include "fusion/graph/lengths.hpp"

namespace fuselage::detail {
namespace fusion {
namespace {

std::vector<tap_offset> offsets_from(std::span<const std::int64_t> steps, std::size_t dimensions) {
  constexpr std::int64_t limit = 1 << 30;
  std::vector<tap_offset> offsets(steps.size() / dimensions);
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i] <= -limit || steps[i] >= limit)
      throw error(
          fmt::format("a stencil's offset is {}. Keep it below 2^30 either way, or use fl::multi_gather.", steps[i]));
    offsets[i / dimensions][3 - dimensions + i % dimensions] = static_cast<std::int32_t>(steps[i]);
  }
  return offsets;
}

/// With valid edges, the offsets come to count from the corner of their box, where the result's item then lies.
void find_reach(stencil_form& form, std::vector<tap_offset>& offsets) {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    for (const tap_offset& each : offsets) {
      form.lowest[axis] = std::min(form.lowest[axis], each[axis]);
      form.highest[axis] = std::max(form.highest[axis], each[axis]);
    }
    if (form.edge != edge_kind::valid) continue;
    for (tap_offset& each : offsets) each[axis] -= form.lowest[axis];
    form.highest[axis] -= std::exchange(form.lowest[axis], 0);
  }
}

/// The operand, checked to have as many items as the shape: here, or on the device if only that knows its length.
node_ptr in_shape(node_ptr operand, std::span<const std::int64_t> extents) {
  std::int64_t items = 1;
  bool is_possible = true;
  for (const std::int64_t extent : extents)
    is_possible &= extent >= 0 && !__builtin_mul_overflow(items, extent, &items);
  if (!is_possible || (is_late(*operand) ? items > operand->length : items != operand->length)) {
    throw size_mismatch(
        fmt::format("a stencil's shape is {}, and it is given {} items. Make the extents multiply to the length.",
                    fmt::join(extents, " x "), operand->length));
  }
  if (!is_late(*operand)) return operand;
  const layout* element = operand->element;
  const auto both = new_node(kind::label, "shape", element,
                             {{std::move(operand), use::item}, {access::node(iota(items)), use::item}});
  settle_length(*both);
  return checked_prefix(both, items);
}

function_ptr trace_stencil(const node_ptr& table, const node_ptr& fill, std::span<const tap_offset> offsets) {
  const trace recording;
  const table_id from = trace_table(table);
  const value_id filling = fill ? trace_operand(fill) : no_value;
  const value_id own = trace_op(op::index, type::i64);
  for (const tap_offset& each : offsets) {
    const value_id position = trace_tap(op::tap, type::i64, own, each);
    const value_id is_inside = fill ? trace_tap(op::is_inside, type::boolean, own, each) : no_value;
    for (std::uint32_t leaf = 0; leaf < table->element->fields.size(); ++leaf) {
      const value_id item = trace_load(from, position, leaf, false);
      trace_result(fill ? trace_op(op::select, table->element->fields[leaf].of, is_inside, item, filling + leaf)
                        : item);
    }
  }
  return recording.finish();
}

}  // namespace
}  // namespace fusion

node_ptr make_stencil(node_ptr operand, const layout* taps, std::size_t dimensions, const std::int64_t* extents,
                      edge_kind edge, const node_ptr& fill, std::span<const std::int64_t> steps) {
  using namespace fusion;
  if (operand->in_row) throw error("stencil cannot be used on a row or segment. Apply it before, with an fl::shape.");
  stencil_form form{.dimensions = static_cast<std::uint16_t>(dimensions), .edge = edge};
  std::vector<tap_offset> offsets = offsets_from(steps, dimensions);
  find_reach(form, offsets);
  operand = packed(std::move(operand));
  if (extents != nullptr) operand = in_shape(std::move(operand), {extents, dimensions});

  const function_ptr body = trace_stencil(operand, fill, offsets);
  extent size{1, operand->count()};
  for (std::size_t k = 0; k < dimensions; ++k) {
    const std::int64_t read = extents != nullptr ? extents[dimensions - 1 - k] : operand->length;
    const std::int64_t written = std::max<std::int64_t>(read - (edge == edge_kind::valid ? form.highest[2 - k] : 0), 0);
    if (k == 0 && dimensions > 1) form.run = (read | written) % 16 == 0 ? 16 : (read | written) % 4 == 0 ? 4 : 1;
    body->numbers.push_back(written);
    size.bound *= written;
  }
  if (size.count && edge == edge_kind::valid)
    size.count =
        access::node(maximum(as_number(size.count) - literal(std::int64_t{form.highest[2]}), literal(std::int64_t{0})));
  body->stencil = form;
  return make_source("stencil", taps, body, std::move(size));
}

}  // namespace fuselage::detail
