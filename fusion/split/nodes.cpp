#include "fusion/split/nodes.hpp"

#include <fuselage/reductions.hpp>
#include <utility>

#include "fusion/graph/axes.hpp"
#include "fusion/scalar/tracer.hpp"

namespace fuselage::detail::fusion::split {

operands inputs_of(const node& stage) {
  operands all;
  for (const edge& input : stage.inputs) all.push_back(input.to);
  return all;
}

bool has_own_effects(const node& stage) {
  if (!stage.effects || is_one_of<stages::store_prefix>(stage)) return false;
  bool writes = std::ranges::count(stage.inputs, use::written_table, &edge::as) > 0;
  each_field(stage.op, cases{[&](const functor& each) { writes |= each.code && each.code->has_kept_call(); },
                             [](const auto&) {}});
  return writes;
}

function_ptr bound(const node& stage, const functor& given, const operands& on) {
  if (!given.code) return nullptr;
  auto made = std::make_shared<function>(*given.code);
  for (std::uint32_t slot = given.first_input; slot < given.first_input + given.inputs; ++slot)
    made->operands.push_back({on[slot], on[slot]->element, stage.inputs[slot].as});
  return made;
}

ordering bound(const node& stage, const stages::order& given, const operands& on) {
  return {given.key_element, bound(stage, given.key, on), bound(stage, given.before, on), given.descends};
}

function_ptr counting_from(std::int64_t base, function_ptr body, std::int64_t period) {
  if (!body->has(op::index)) return body;
  return traced([&] {
    const value_id own = trace_op(op::index, type::i64);
    statement position{.code = op::add, .of = type::i64, .a = own, .b = trace_number(type::i64, base + period)};
    if (period > 0) {
      position.a = trace_op(op::add, type::i64, own, position.b);
      position.b = trace_number(type::i64, period);
      position.code = op::remainder;
    }
    return replay(*body, {}, {}, [&](statement& s) {
      if (s.code == op::index) s = position;
    });
  });
}

leaves item_of(const node_ptr& items) { return consecutive_leaves(trace_operand(items), *items->element); }

leaves item_at(const node_ptr& table, value_id position) {
  return trace_item(trace_table(table), position, *table->element);
}

value_id trace_is_within(interval positions) {
  const val<std::int64_t> own(from_id{trace_op(op::index, type::i64)});
  return leaf_access::read(own >= positions.first && own < positions.last);
}

leaves replay_if(value_id condition, const layout& element, leaves usual, const function& body, const leaves& a,
                 const leaves& b) {
  if (!is_harmless(body)) open_region(op::guard, condition);
  const leaves computed = replay(body, a, b);
  if (!is_harmless(body)) close_region();
  for (std::size_t k = 0; k < computed.size(); ++k)
    usual[k] = trace_op(op::select, element.fields[k].of, condition, computed[k], usual[k]);
  return usual;
}

node_ptr side_by_side(const node_ptr& a, const node_ptr& b) {
  return make_map("zip", join_layouts({a->element, b->element}), traced([&] {
                    const leaves first = item_of(a);
                    return join_leaves(first, item_of(b));
                  }));
}

node_ptr member_after(const layout& front, node_ptr pairs, const layout& element) {
  return member_of(std::move(pairs), element, front.fields.size());
}

node_ptr items_within(node_ptr items, interval wanted) {
  if (wanted.length() == 0) return no_items_like(*items);
  items = make_flat(std::move(items));
  if (const view* memory = memory_of(*items); memory != nullptr && !has_dynamic_length(*items))
    return make_input(items->element, memory->part(wanted.first, wanted.length()), rank::sequence);
  if (items->over == domain{wanted.length()}) return items;
  return make_slice(std::move(items), wanted.first, wanted.last, 1);
}

node_ptr stencil_on(const node& stage, const operands& in, std::int64_t plane_items, std::int64_t block_items) {
  const std::shared_ptr<node> made = copy_on(stage, in);
  auto& stencil = std::get<stages::stencil>(made->op);
  const std::size_t outermost = stencil.form.dimensions - 1;
  const std::int64_t lost = stencil.form.edge == edge_kind::valid ? stencil.form.highest[2 - outermost] : 0;
  const std::int64_t planes = length_of(*in[0]) / plane_items - lost;
  stencil.extents[outermost] = planes;
  if (stencil.has_shape) stencil.shape_items = length_of(*in[0]);
  made->over = {planes * block_items};
  return made;
}

node_ptr with_dynamic_length(const node& input) {
  return input_on(input, *memory_of(input), count_of(own_positions(length_of(input))));
}

node_ptr sum_of(node_ptr numbers) {
  return access::node(access::wrap<expr<std::int64_t>>(std::move(numbers)) | fuselage::sum());
}

node_ptr fold_columns(node_ptr items, std::int64_t width, const std::function<node_ptr(node_ptr)>& fold) {
  const std::int64_t height = length_of(*items) / width;
  const node_ptr column = make_column(std::move(items), height, width);
  return make_all_rows(column, fold(column));
}

}  // namespace fuselage::detail::fusion::split
