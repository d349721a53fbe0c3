#include "fusion/algorithms/row_views.hpp"

#include "fusion/algorithms/maps.hpp"

namespace fuselage::detail::fusion {
namespace {

position_value tapped_column(const position_value& moved, const position_value& width, edge_kind edge) {
  if (edge == edge_kind::wrap) return (moved % width + width) % width;
  return edge == edge_kind::valid ? moved : minimum(maximum(moved, literal(0)), width - literal(1));
}

val<bool> is_within(const position_value& column, const position_value& width) {
  return (column >= literal(0)) && (column < width);
}

/// A statement that only passes a value on.
statement copy_of(value_id given) {
  return {.code = op::select, .of = traced_type(given), .a = trace_constant(type::boolean, 1), .b = given, .c = given};
}

}  // namespace

value map_in_rows(const char* name, const layout* element, const function& body,
                  const std::map<std::uint32_t, row_table>& tables, const value& columns, edge_kind edge) {
  // The functor's own operands come first, so each keeps its slot.
  return map_of(name, element, [&] {
    const auto adapt = [&](statement& s) {
      if (s.code == op::index) s = copy_of(leaf_access::read(item_of(columns)));
      if (is_tap(s.code)) {
        const position_value moved = position_value(from_id{s.a}) + literal(offset_of(s)[2]);
        const position_value width = traced(tables.at(0).width);
        s = copy_of(s.code == op::tap ? leaf_access::read(tapped_column(moved, width, edge))
                                      : leaf_access::read(is_within(moved, width)));
      }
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

}  // namespace fuselage::detail::fusion
