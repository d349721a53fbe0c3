// Lowers a multi-pass primitive, and says where the fusion of its consumer must stop.
#include <algorithm>

#include "fusion/skeletons/multipass/multipass.hpp"

namespace fuselage::detail::fusion {
namespace {

/// Whether a node can be part of the consumer, if its operand `slot` is.
bool can_consume(const dataflow& graph, node_id id, std::size_t slot) {
  const primitive& user = graph[id];
  const node_id operand = graph.operands(id)[slot];
  if (user.operands[slot].as != use::item || user.is_masked() || graph[operand].is_masked()) return false;
  if (user.is<primitives::compact>()) return true;
  const node_id count = graph.operand(id, use::count);
  const bool is_as_long =
      count == graph.operand(operand, use::count) ||
      (count != none && graph[count].is<primitives::merged_count>() && graph.domain(count) == operand);
  return is_as_long && !user.single && (user.maps() || user.is<primitives::alias>() || user.is<primitives::store>());
}

/// `compute` is given the section's inliner.
template <class Compute>
section section_giving(kernel_context& context, const Compute& compute) {
  inliner part(context);
  for (const value_id leaf : compute(part)) part.code().add(op::result, type::none, leaf);
  return part.finish();
}

/// What the buffer of a load or a store shares with any other that it may reach.
std::pair<node_id, buffer_id> memory_of(kernel_context& context, const statement& access) {
  const buffer_id id = context.arguments[access.slot].number;
  const buffer& memory = context.planned.buffers[id];
  return memory.from == buffer::origin::input ? std::pair(context.graph.traits_of(memory.node).overlap, none)
                                              : std::pair(none, id);
}

bool overwrites(kernel_context& context, const section& consumer, const section& producer) {
  std::set<std::pair<node_id, buffer_id>> written;
  for (const statement& s : consumer.statements) {
    if (writes_table(s.code)) written.insert(memory_of(context, s));
  }
  return std::any_of(producer.statements.begin(), producer.statements.end(),
                     [&](const statement& s) { return s.code == op::load && written.contains(memory_of(context, s)); });
}

/// The buffers of which the consumer replaces each item whole, and with which it does nothing else.
std::vector<argument_id> replaced_by(kernel_context& context, const section& consumer) {
  std::map<argument_id, std::set<std::uint16_t>> stored;
  std::map<std::pair<node_id, buffer_id>, std::size_t> accesses;
  for (const statement& s : consumer.statements) {
    if (s.code == op::load || writes_table(s.code)) ++accesses[memory_of(context, s)];
    if (s.code == op::store && s.region == no_value && consumer.statements[s.a].code == op::index)
      stored[s.slot].insert(s.leaf);
  }
  std::vector<argument_id> replaced;
  for (const auto& [id, leaves] : stored) {
    const std::size_t all = context.arguments[id].element->fields.size();
    if (leaves.size() == all && accesses[memory_of(context, {.slot = id})] == all) replaced.push_back(id);
  }
  return replaced;
}

void borrow_outputs(kernel_context& context, const section& consumer, multipass_plan& made) {
  constexpr std::size_t most_outputs = 4;  // Each costs every item a comparison.
  const std::uint32_t bytes = made.item->size;
  for (const argument_id id : replaced_by(context, consumer)) {
    const argument& output = context.arguments[id];
    const bool is_aligned = output.element->alignment >= std::min(bytes & -bytes, packet_bytes) ||
                            context.planned.buffers[output.number].from != buffer::origin::input ||
                            context.graph.traits_of(output.node).aligned;
    made.borrows_one = is_aligned && output.element->size >= bytes;
    if (made.borrows_one) made.borrowed.clear();
    made.borrowed.push_back(id);
    made.borrowed_bytes += output.element->size;
    if (made.borrowed_bytes >= bytes || made.borrowed.size() == most_outputs) return;
  }
}

}  // namespace

void cut_after_multipass(const dataflow& graph, partition& parts) {
  std::vector<node_id> exits(graph.node_count(), none);
  for (const node_id root : graph.roots()) exits[root] = root;
  for (node_id id = graph.node_count(); id-- > 0;) {
    const primitive& n = graph[id];
    if (n.stored) exits[id] = id;
    if (n.is_multipass() && exits[id] != none && graph[exits[id]].shape != rank::effect)
      parts.mark(exits[id], cut::multipass);
    for (std::size_t slot = 0; slot < n.operands.size() && !n.is<primitives::merged_count>(); ++slot) {
      const node_id operand = graph.operands(id)[slot];
      if (!graph[operand].from_multipass) continue;
      const bool agrees = exits[operand] == none || exits[operand] == exits[id];
      exits[operand] = agrees && can_consume(graph, id, slot) ? exits[id] : operand;
    }
  }
}

multipass_plan lower_multipass(kernel_context& context, node_id id, kernel& made) {
  const primitive& n = context.graph[id];
  const node_id source = context.graph.source(id);
  context.fused.insert(id);

  section producer = section_giving(context, [&](inliner& part) { return part.item(source, part.own_position()); });
  section work = section_giving(context, [&](inliner& part) {
    const leaves a = part.add_leaves(op::parameter, id, 0);
    return part.paste(id, *n.body(), no_value, {a, part.add_leaves(op::parameter, id, 1)});
  });
  section parameter;
  multipass_plan planned{context.graph[source].element, n.element};
  if (n.reads_all_first()) {
    borrow_outputs(context, made.body, planned);
    planned.in_place = overwrites(context, made.body, producer);
  } else {
    const node_id given = context.graph.operands(id)[n.source_slot + 1];
    parameter = section_giving(context, [&](inliner& part) { return part.item(given, no_value); });
  }
  made.helpers = {{std::move(producer), true}, {std::move(work), false}, {std::move(parameter), true}};
  if (const std::size_t slot = n.source_slot + 2; slot < n.operands.size() && n.operands[slot].as == use::table) {
    const node_id offsets = context.graph.operands(id)[slot];
    made.helpers.push_back(
        {section_giving(context, [&](inliner& part) { return part.item(offsets, part.own_position()); }), false});
  }
  made.helper_elements = {planned.item, planned.result};

  run_over(context, source, made);
  context.arguments.require(argument::role::scratch);
  context.arguments.require(argument::role::runs, type::i32);
  context.arguments.require(argument::role::alternate);
  context.arguments.require(argument::role::pass, type::i32);
  return planned;
}

}  // namespace fuselage::detail::fusion
