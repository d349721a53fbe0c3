#include "fusion/algorithms/maps.hpp"

#include "fusion/algorithms/lengths.hpp"

namespace fuselage::detail::fusion {

leaves item_leaves(value operand) {
  const layout& element = *operand->element;
  return consecutive_leaves(record_item(std::move(operand), element), element);
}

table_id table_of(value sequence) {
  const layout& element = *sequence->element;
  return record_table(compacted(std::move(sequence)), element);
}

position_value length_of_table(table_id table) { return position_value(from_id{trace_table_size(table)}); }

leaves loaded_leaves(value table, value_id position) {
  leaves loaded(table->element->fields.size());
  const table_id from = table_of(std::move(table));
  for (std::uint32_t leaf = 0; leaf < loaded.size(); ++leaf) loaded[leaf] = trace_load(from, position, leaf, false);
  return loaded;
}

position_value number_at(value table, const position_value& position) {
  return position_value(from_id{loaded_leaves(std::move(table), leaf_access::read(position))[0]});
}

position_value current_position() { return position_value(from_id{trace_op(op::index, type::i64)}); }

void require(const val<bool>& holds, parts::problem what, const position_value& a, const position_value& b) {
  trace_requirement(static_cast<std::uint64_t>(what), leaf_access::read(holds), leaf_access::read(a),
                    leaf_access::read(b));
}

leaves either_leaves(const val<bool>& condition, const leaves& a, leaves b) {
  const value_id test = leaf_access::read(condition);
  for (std::size_t leaf = 0; leaf < b.size(); ++leaf)
    b[leaf] = trace_op(op::select, traced_type(b[leaf]), test, a[leaf], b[leaf]);
  return b;
}

leaves looped_leaves(leaves state, const std::function<val<bool>(const leaves&)>& goes_on,
                     const std::function<leaves(const leaves&)>& step) {
  for (value_id& leaf : state) leaf = trace_op(op::variable, traced_type(leaf), leaf);
  const auto read = [&] {
    leaves now = state;
    for (value_id& leaf : now) leaf = trace_op(op::read, traced_type(leaf), leaf);
    return now;
  };
  open_region(op::loop);
  const leaves now = read();
  trace_op(op::exit_unless, type::none, leaf_access::read(goes_on(now)));
  const leaves next = step(now);
  for (std::size_t k = 0; k < state.size(); ++k) trace_op(op::assign, type::none, state[k], next[k]);
  close_region();
  return read();
}

leaves nearest_leaves(const value& table, const position_value& position) {
  const position_value last = length_of_table(table_of(table)) - literal(1);
  const position_value within = minimum(maximum(position, literal(0)), last);
  return leaves_if(last >= literal(0), [&] { return loaded_leaves(table, leaf_access::read(within)); });
}

function_ptr integer_operator(op code) {
  return function_of([code] {
    const value_id a = trace_parameters(*layout_of<std::int64_t>());
    return leaves{trace_op(code, type::i64, a, trace_parameters(*layout_of<std::int64_t>()))};
  });
}

value new_map(const char* name, const layout* element, const function_ptr& body) {
  auto made = new_primitive(primitives::map{body}, name, element);
  infer_length(*made);
  if (made->is_masked() && body->has(op::index)) made->add(ranks_under(made->mask()), use::position);
  return made;
}

value new_map(const char* name, const layout* element, const function_ptr& body, extent over) {
  auto made = new_primitive(primitives::map{body}, name, element);
  made->set_extent(std::move(over));
  return made;
}

value zipped(const value& a, const value& b) {
  return map_of("zip", join_layouts({a->element, b->element}), [&] {
    const leaves front = item_leaves(a);
    return join_leaves(front, item_leaves(b));
  });
}

value single_number(size number) {
  return map_of("value", [&] { return traced(number); });
}

value part_of(const char* name, value items, std::size_t first, const layout* element) {
  return map_of(name, element, [&] { return some_leaves(item_leaves(items), first, element->fields.size()); });
}

value converted(const value& items, const layout* element) {
  if (!items) return nullptr;
  return map_of("cast", element, [&] { return converted_leaves(item_leaves(items), *element); });
}

value gather(const char* name, value table, value positions, bool some_missing, value otherwise) {
  const layout& element = *table->element;
  return map_of(name, &element, [&] {
    const position_value at = item_of(std::move(positions));
    const leaves fallback = otherwise ? item_leaves(std::move(otherwise)) : leaves{};
    const value_id present = leaf_access::read(at >= literal(0));
    if (some_missing) open_region(op::guard, present);
    leaves found = loaded_leaves(std::move(table), leaf_access::read(at));
    if (some_missing) close_region();
    for (std::size_t leaf = 0; leaf < fallback.size(); ++leaf)
      found[leaf] = trace_op(op::select, element.fields[leaf].of, present, found[leaf], fallback[leaf]);
    return found;
  });
}

value front_of(const char* name, value table, const extent& over) {
  return gather(name, std::move(table), over_positions("positions", over, [](const auto& i) { return i; }));
}

value stored(value operand) {
  auto made = new_primitive(primitives::alias{}, "keep", operand->element);
  made->add(std::move(operand), use::item);
  infer_length(*made);
  made->stored = true;
  made->scan_rounds = 0;
  return made;
}

}  // namespace fuselage::detail::fusion
