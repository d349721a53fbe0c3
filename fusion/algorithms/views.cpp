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

}  // namespace

value sliced(const char* name, value operand, const stages::slice& wanted) {
  if (operand->has_dynamic_length()) operand = checked_prefix(compacted(std::move(operand)), wanted.needed);
  auto made = new_primitive(primitives::slice{wanted.first, wanted.step}, name, operand->element);
  made->add(std::move(operand), use::table);
  made->length = wanted.length;
  return made;
}

value reversed(value operand) {
  operand = compacted(std::move(operand));
  const auto mirrored = [&](const auto& position) { return item_of(operand->count()) - literal(1) - position; };
  return gather("reverse", operand, over_positions("positions", operand->positions(), mirrored));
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
