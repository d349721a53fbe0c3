#include "fusion/algorithms/row_views.hpp"

#include "fusion/algorithms/maps.hpp"

namespace fuselage::detail::fusion {
namespace {

val<bool> is_within(const position_value& column, const position_value& width) {
  return (column >= literal(0)) && (column < width);
}

/// A statement that only passes a value on.
statement copy_of(value_id given) {
  return {.code = op::select, .of = traced_type(given), .a = trace_constant(type::boolean, 1), .b = given, .c = given};
}

}  // namespace

value map_in_rows(const char* name, const layout* element, const function& body,
                  const std::map<std::uint32_t, row_table>& tables, const value& columns) {
  // The functor's own operands come first, so each keeps its slot.
  return map_of(name, element, [&] {
    const auto adapt = [&](statement& s) {
      if (s.code == op::index) s = copy_of(leaf_access::read(item_of(columns)));
      if ((s.code != op::load && s.code != op::table_size) || !tables.contains(s.slot)) return;

      const row_table& table = tables.at(s.slot);
      const position_value width = traced(table.width);
      if (s.code == op::table_size) {
        s = copy_of(leaf_access::read(width));
        return;
      }
      position_value column(from_id{s.a});
      if (std::exchange(s.bits, 0) != 0) {
        require(is_within(column, width), parts::problem::bad_index, width, column);
        column = select(is_within(column, width), column, literal(0));
      }
      const position_value start = item_of(table.starts);
      s.a = leaf_access::read(position_value(start + column * traced(table.stride)));
    };
    return replay(body, {}, {}, adapt);
  });
}

value stencil_in_rows(const layout* taps, const function_ptr& body, const stages::stencil& wanted, size width,
                      size stride, extent over) {
  stencil_form form = wanted.form;
  const size written = wanted.extents[0];
  const size rows = over.bound / (written * stride);
  std::array<size, 3> extents{written, rows};
  if (stride.is_constant()) {
    form.dimensions = 2;
    form.run = std::min(run_within(width), run_within(written));
  } else {
    form.dimensions = rows == 1 ? 2 : 3;
    form.run = run_within(stride);
    extents = {stride, written, rows};
    std::swap(form.lowest[1], form.lowest[2]);
    std::swap(form.highest[1], form.highest[2]);
    for (statement& s : body->statements) {
      if (is_tap(s.code)) set_offset(s, {0, offset_of(s)[2], 0});
    }
  }
  auto made = new_primitive(primitives::stencil{body, form, extents}, "stencil", taps);
  made->set_extent(std::move(over));
  return made;
}

}  // namespace fuselage::detail::fusion
