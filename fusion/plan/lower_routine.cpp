#include "fusion/plan/lower_routine.hpp"

#include <algorithm>

#include "fusion/graph/routines.hpp"

namespace fuselage::detail::fusion {
namespace {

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

void borrow_outputs(kernel_context& context, const section& consumer, routine_plan& made) {
  constexpr std::size_t most_pieces = 4;  // Each costs every item a comparison.
  const std::uint32_t bytes = made.item->size;
  for (const argument_id id : replaced_by(context, consumer)) {
    const argument& output = context.arguments[id];
    const bool is_aligned = output.element->alignment >= std::min(bytes & -bytes, packet_bytes) ||
                            context.planned.buffers[output.number].from != buffer::origin::input ||
                            context.graph.traits_of(output.node).aligned != 0;
    made.borrows_one = is_aligned && output.element->size >= bytes;
    if (made.borrows_one) made.borrowed.clear();
    made.borrowed.push_back(id);
    made.borrowed_bytes += output.element->size;
    if (made.borrowed_bytes >= bytes || made.borrowed.size() == most_pieces) return;
  }
}

}  // namespace

routine_plan lower_routine(kernel_context& context, node_id id, const section& consumer) {
  const node& n = context.graph[id];
  const std::span<const node_id> operands = context.graph.operands(id);
  const node_id source = operands[n.source_slot];
  context.fused.insert(id);

  routine_plan made;
  made.node = id;
  made.form = n.routine;
  made.item = context.graph[source].element;
  made.result = n.element;
  made.produce = section_giving(context, [&](inliner& part) { return part.item(source, part.own_position()); });
  made.work = section_giving(context, [&](inliner& part) {
    const leaves a = part.add_leaves(op::parameter, id, 0);
    return part.paste(id, *n.body, no_value, {a, part.add_leaves(op::parameter, id, 1)});
  });
  if (n.routine.has_passes()) {
    borrow_outputs(context, consumer, made);
    made.in_place = overwrites(context, consumer, made.produce);
  } else {
    made.figure =
        section_giving(context, [&](inliner& part) { return part.item(operands[n.source_slot + 1], no_value); });
  }
  if (n.routine.by == routine_form::method::fold_into_bins) made.atomics = atomic_forms(*n.body, *n.element);
  return made;
}

}  // namespace fuselage::detail::fusion
