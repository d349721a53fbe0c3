#include "fusion/algorithms/multipass.hpp"

#include <algorithm>

namespace fuselage::detail::fusion {

value new_multipass(primitive_kind method, const char* name, const layout* element, value source, const extent& over,
                    value parameter, value offsets) {
  auto made = new_primitive(std::move(method), name, element);
  made->add_source(std::move(source), use::table);
  if (parameter) made->add(std::move(parameter), use::item);
  if (offsets) made->add(std::move(offsets), use::table);
  made->set_extent(over);
  return made;
}

value with_merged_count(const value& combined, size bound) {
  const auto count = new_primitive(primitives::merged_count{}, "count", layout_of<std::int64_t>());
  count->add_source(combined, use::item);
  count->make_single();
  count->stored = true;
  const auto made = new_primitive(primitives::alias{}, "kept", combined->element);
  made->add(combined, use::item);
  made->set_extent({bound, count});
  return made;
}

value searchable(value table) {
  const auto is_at_hand = [](const primitive& n) { return n.single || n.stored || n.is_trivial(); };
  const auto has_at_hand = [&](const primitive::edge& operand) { return is_at_hand(*operand.to); };
  const bool is_cheap = is_at_hand(*table) || (table->is_light() && std::ranges::all_of(table->operands, has_at_hand));
  return is_cheap ? table : stored(std::move(table));
}

}  // namespace fuselage::detail::fusion
