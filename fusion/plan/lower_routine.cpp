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

section reload_of(kernel_context& context, const section& consumer, const layout& item) {
  const code& all = consumer.statements;
  std::vector<const statement*> homes(item.fields.size());
  for (const statement& s : all) {
    if (s.code == op::nothing || is_atom(s.code)) continue;
    if (s.code != op::store || all[s.a].code != op::index || all[s.b].code != op::parameter) return {};
    homes[all[s.b].leaf] = &s;
  }
  if (std::count(homes.begin(), homes.end(), nullptr) > 0) return {};
  return section_giving(context, [&](inliner& part) {
    leaves loaded;
    for (const statement* home : homes) {
      loaded.push_back(part.code().add(
          {.code = op::load, .of = all[home->b].of, .leaf = home->leaf, .a = part.own_position(), .slot = home->slot}));
    }
    return loaded;
  });
}

bool overwrites(kernel_context& context, const section& consumer, const section& producer) {
  const auto overlap_of = [&](const statement& access) {
    const buffer& memory = context.planned.buffers[context.arguments[access.slot].number];
    return memory.from == buffer::origin::input ? context.graph.traits_of(memory.node).overlap : none;
  };
  std::set<node_id> written;
  for (const statement& s : consumer.statements) {
    if (writes_table(s.code) && overlap_of(s) != none) written.insert(overlap_of(s));
  }
  return std::any_of(producer.statements.begin(), producer.statements.end(),
                     [&](const statement& s) { return s.code == op::load && written.contains(overlap_of(s)); });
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
    made.reload = reload_of(context, consumer, *n.element);
    made.in_place = overwrites(context, consumer, made.produce);
  } else {
    made.figure =
        section_giving(context, [&](inliner& part) { return part.item(operands[n.source_slot + 1], no_value); });
  }
  if (n.routine.by == routine_form::method::fold_into_bins) made.atomics = atomic_forms(*n.body, *n.element);
  return made;
}

}  // namespace fuselage::detail::fusion
