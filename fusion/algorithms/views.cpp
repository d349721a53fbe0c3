#include "fusion/algorithms/views.hpp"

#include "fusion/algorithms/lengths.hpp"

namespace fuselage::detail::fusion {
namespace {

/// A sequence with a count, checked on the device to have exactly `length` items.
value with_length(value operand, size length) {
  const auto both = new_primitive(primitives::alias{}, "shape", operand->element);
  both->add(std::move(operand), use::item);
  both->add(over_positions("iota", length, [](const auto& i) { return i; }), use::item);
  infer_length(*both);
  return checked_prefix(both, length);
}

value mirrored(value operand) {
  auto made = new_primitive(primitives::mirror{operand->length - 1}, "reverse", operand->element);
  made->length = operand->length;
  made->add(std::move(operand), use::item);
  made->stored = true;
  made->scan_rounds = 0;
  return made;
}

/// The same map with the fewest axes, and with constants for strides of 0 and 1. The guards that this adds are the few
/// classes into which a tensor's extents and strides fall.
index_map collapsed(const index_map& given) {
  index_map made{given.offset, {}};
  for (const axis& each : given.axes) {
    // The first extent follows from a length, and `precompile` covers every length.
    if (&each == &given.axes[0] ? !choose_if_less(0, bit_width(each.extent - 1)) : each.extent == 1) continue;
    axis next = each;
    if (!made.axes.empty() && made.axes.back().stride == next.extent * next.stride) {
      next.extent = next.extent * made.axes.back().extent;
      made.axes.pop_back();
    }
    made.axes.push_back({next.extent, next.stride == 0 ? 0 : next.stride == 1 ? 1 : next.stride});
  }
  if (made.axes.empty()) made.axes.push_back({1, 1});
  return made;
}

bool is_sequence_of_items(const operand& given) {
  return is_per_item(given.as) && !std::static_pointer_cast<const primitive>(given.source)->single;
}

}  // namespace

value sliced(const char* name, value operand, const stages::slice& wanted) {
  if (operand->has_dynamic_length()) operand = checked_prefix(compacted(std::move(operand)), wanted.needed);
  return viewed(name, std::move(operand), wanted.where, wanted.where.length());
}

value reshaped(value operand, size items) {
  return operand->has_dynamic_length() ? with_length(compacted(std::move(operand)), items) : operand;
}

value viewed(const char* name, value operand, const index_map& given, const extent& over) {
  const bool has_axes = given.axes.size() > 1;
  // A skeleton loads packets or patches only through a view that lies directly on memory.
  if (const auto* inner = std::get_if<primitives::slice>(&operand->op);
      inner != nullptr && has_axes && !operand->stored) {
    index_map both{inner->first + given.offset * inner->step, given.axes};
    for (axis& each : both.axes) each.stride = each.stride * inner->step;
    return viewed(name, operand->operands[0].to, both, over);
  }
  const index_map where = has_axes ? collapsed(given) : given;
  if (where.axes.size() > 1 || over.count) {
    auto made = new_primitive(primitives::strided{where}, name, operand->element);
    made->add(std::move(operand), use::table);
    made->set_extent(over);
    return made;
  }
  if (has_axes && where.axes[0].stride == 1 && over.bound == operand->length && !operand->is_counted()) return operand;
  const size step = where.axes[0].stride;
  if (operand->from_scan() && step == -1 && over.bound == operand->length) return mirrored(std::move(operand));
  auto made = new_primitive(primitives::slice{where.offset, step}, name, operand->element);
  made->add(std::move(operand), use::table);
  made->length = over.bound;
  return made;
}

value map_before_mirrors(const char* name, const layout* element, const function& body) {
  bool has_mirror = false;
  for (const operand& each : body.operands) {
    const auto& given = *std::static_pointer_cast<const primitive>(each.source);
    if (is_written(each.as) || (is_sequence_of_items(each) && given.has_dynamic_length())) return nullptr;
    has_mirror |= is_sequence_of_items(each) && given.is<primitives::mirror>();
  }
  if (!has_mirror || element == nullptr || body.has(op::index) || body.has_kept_call()) return nullptr;

  const auto backwards = std::make_shared<function>(body);
  for (operand& each : backwards->operands) {
    if (!is_sequence_of_items(each)) continue;
    const value given = std::static_pointer_cast<const primitive>(each.source);
    const size length = given->length;
    each.source = given->is<primitives::mirror>() ? given->operands[0].to
                                                  : viewed("reverse", given, strided(length - 1, -1, length), length);
  }
  return mirrored(new_map(name, element, backwards));
}

value reversed(value operand) {
  operand = compacted(std::move(operand));
  const auto opposite = [&](const auto& position) { return item_of(operand->count()) - literal(1) - position; };
  return gather("reverse", operand, over_positions("positions", operand->positions(), opposite));
}

value neighbours_of(const value& operand, int step) {
  auto made = new_primitive(primitives::neighbour{step}, step < 0 ? "previous" : "next", operand->element);
  made->add(operand, use::table);
  made->set_extent(operand->positions());
  return made;
}

value stencil_of(const layout* taps, const function_ptr& body, const stages::stencil& wanted) {
  value table = std::static_pointer_cast<const primitive>(body->operands[0].source);
  if (wanted.has_shape && table->is_counted())
    body->operands[0].source = table = with_length(table, wanted.shape_items);

  extent over = table->positions();
  if (wanted.has_shape) {
    over.bound = wanted.extents[0];
    for (std::size_t k = 1; k < wanted.form.dimensions; ++k) over.bound = over.bound * wanted.extents[k];
  } else if (wanted.form.edge == edge_kind::valid) {
    const std::int64_t lost = wanted.form.highest[2];
    over = derived(over, larger(over.bound - lost, 0),
                   [&](const auto& count) { return maximum(count - lost, literal(0)); });
  }
  auto made = new_primitive(primitives::stencil{body, wanted.form, wanted.extents}, "stencil", taps);
  made->set_extent(std::move(over));
  return made;
}

}  // namespace fuselage::detail::fusion
