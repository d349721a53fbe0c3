// The node of `stencil`.
#include <fmt/format.h>

#include <algorithm>
#include <fuselage/error.hpp>
#include <utility>

#include "fusion/graph/node.hpp"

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

/// The number of items in a shape. Throws if a sequence cannot have that many.
std::int64_t items_in_stencil(std::span<const std::int64_t> extents, const domain& given) {
  std::int64_t items = 1;
  bool is_possible = true;
  for (const std::int64_t extent : extents)
    is_possible &= extent >= 0 && !__builtin_mul_overflow(items, extent, &items);
  if (!is_possible || (given.dynamic != nullptr ? items > given.length() : items != given.length())) {
    throw size_mismatch(
        fmt::format("a stencil's shape is {}, and it is given {} items. Make the extents multiply to the length.",
                    fmt::join(extents, " x "), given.length()));
  }
  return items;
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

node_ptr make_stencil(const node_ptr& operand, const layout* taps, std::size_t dimensions, const std::int64_t* extents,
                      edge_kind edge, const node_ptr& fill, std::span<const std::int64_t> steps) {
  using namespace fusion;
  if (extents != nullptr) refuse_row("a stencil with a shape", *operand);
  draft<stages::stencil> made("stencil", taps);
  stages::stencil& stage = made.stage();
  stage.form = {.dimensions = static_cast<std::uint16_t>(dimensions), .edge = edge};
  std::vector<tap_offset> offsets = offsets_from(steps, dimensions);
  find_reach(stage.form, offsets);
  stage.has_shape = extents != nullptr;
  if (stage.has_shape) stage.shape_items = items_in_stencil({extents, dimensions}, operand->over);
  stage.body = made->adopt(trace_stencil(operand, fill, offsets));

  std::int64_t length = 1;
  for (std::size_t k = 0; k < dimensions; ++k) {
    const std::int64_t read = stage.has_shape ? extents[dimensions - 1 - k] : operand->over.length();
    const std::int64_t lost = edge == edge_kind::valid ? stage.form.highest[2 - k] : 0;
    const std::int64_t written = std::max<std::int64_t>(read - lost, 0);
    if (k == 0 && dimensions > 1) stage.form.run = (read | written) % 16 == 0 ? 16 : (read | written) % 4 == 0 ? 4 : 1;
    stage.extents[k] = written;
    length *= written;
  }
  made->over = {length, stage.has_shape ? nullptr : operand->over.dynamic};
  if (edge == edge_kind::valid) made->resize(made->over, length);
  if (made->row != nullptr && length == 0) return no_items_like(*made);
  if (operand->over.extents.size() > 1) {
    made->over.extents.clear();
    for (std::size_t k = dimensions; k-- > 0;) made->over.extents.push_back(stage.extents[k].number());
  }
  return made;
}

}  // namespace fuselage::detail
