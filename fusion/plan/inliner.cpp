#include "fusion/plan/inliner.hpp"

#include "fusion/graph/types.hpp"
#include "fusion/plan/footprint.hpp"

namespace fuselage::detail::fusion {
namespace {

using role = argument::role;

/// A larger element would fill a thread's registers, so its leaves are accessed one by one.
constexpr std::uint32_t max_streamed_bytes = 64;

}  // namespace

value_id inliner::argument_value(argument_id id) {
  return code_.add({.code = op::argument, .of = kernel_.arguments[id].of, .slot = id});
}

const leaves* inliner::recall(node_id id, value_id position) const {
  const auto found = known_.find({id, graph_[id].single ? no_value : position});
  return found != known_.end() && code_.is_within(found->second.region) ? &found->second.value : nullptr;
}

void inliner::define(node_id id, leaves value) { known_[{id, no_value}] = {std::move(value), no_value}; }

buffer_id inliner::stored_in(node_id id) const {
  const bool elsewhere = kernel_.parts.is_cut(id) && kernel_.planned.kernel_of[id] != kernel_.number;
  return elsewhere ? kernel_.planned.homes[id] : kernel_.planned.input_buffers[id];
}

// Recursion happens only through tables, whose nesting find_cuts bounds. Chains of maps use the explicit stack.
leaves inliner::item(node_id id, value_id position) {
  std::vector<node_id> pending{id};
  while (!pending.empty()) {
    const node_id top = pending.back();
    const std::size_t before = pending.size();
    if (recall(top, position) == nullptr) {
      for (std::size_t slot = stored_in(top) == none ? graph_.operands(top).size() : 0; slot-- > 0;) {
        const node_id operand = graph_.operands(top)[slot];
        if (graph_[top].operands[slot].as == use::item && recall(operand, position) == nullptr)
          pending.push_back(operand);
      }
      if (pending.size() > before) continue;
      leaves value = compute(top, position);
      known_[{top, graph_[top].single ? no_value : position}] = {std::move(value), code_.region()};
    }
    pending.pop_back();
  }
  return *recall(id, position);
}

leaves inliner::compute(node_id id, value_id position) {
  const node& n = graph_[id];
  kernel_.fused.insert(id);
  if (const buffer_id from = stored_in(id); from != none)
    return read(from, n.single ? code_.constant(type::i64, 0) : position);
  if (n.what == kind::slice) return item(graph_.operands(id)[0], slice_position(id, position));

  std::vector<leaves> operands(n.operands.size());
  for (std::size_t slot = 0; slot < operands.size(); ++slot) {
    if (n.operands[slot].as == use::item) operands[slot] = *recall(graph_.operands(id)[slot], position);
  }
  if (n.what == kind::map) return paste(id, *n.body, position, operands);
  if (n.what == kind::label) label(id, operands[0]);
  return operands[0];
}

void inliner::label(node_id id, const leaves& value) {
  const buffer_id from = stored_in(graph_.operands(id)[0]);
  if (from != none) kernel_.arguments[kernel_.arguments.of_buffer(from)].label = graph_[id].text;
  for (const value_id leaf : value) labels_[leaf] = graph_[id].text;
}

value_id inliner::slice_position(node_id id, value_id position) {
  const value_id first = argument_value(kernel_.arguments.of(role::first, type::i64, id));
  if (graph_[id].step == -1) return code_.add(op::subtract, type::i64, first, position);
  if (graph_[id].step != 1) {
    position =
        code_.add(op::multiply, type::i64, argument_value(kernel_.arguments.of(role::step, type::i64, id)), position);
  }
  return code_.add(op::add, type::i64, first, position);
}

/// A stream that serves `position` for every item, or `none`.
std::uint32_t inliner::stream_at(argument_id memory, value_id position) {
  if (code_.region() != no_value || kernel_.arguments[memory].element->size > max_streamed_bytes) return none;
  const statement at = code_[position];
  if (at.code == op::index) return kernel_.arguments.stream_of({.buffer = memory});
  const bool shifts = (at.code == op::add || at.code == op::subtract) && code_[at.b].code == op::index &&
                      code_[at.a].code == op::argument && kernel_.arguments[code_[at.a].slot].is == role::first;
  return shifts ? kernel_.arguments.stream_of(
                      {.buffer = memory, .start = code_[at.a].slot, .reversed = at.code == op::subtract})
                : none;
}

leaves inliner::read(buffer_id from, value_id position) {
  const argument_id memory = kernel_.arguments.of_buffer(from);
  const std::uint32_t through = stream_at(memory, position);
  statement load = through == none ? statement{.code = op::load, .a = position, .slot = memory}
                                   : statement{.code = op::load_stream, .slot = through};
  leaves value;
  for (const field& part : kernel_.arguments[memory].element->fields) {
    load.of = part.of;
    value.push_back(code_.add(load));
    ++load.leaf;
  }
  return value;
}

void inliner::write(buffer_id to, const value_id* value) {
  const argument_id memory = kernel_.arguments.of_buffer(to);
  const node& holds = graph_[kernel_.planned.buffers[to].node];
  const bool streams = !holds.single && holds.element->size <= max_streamed_bytes;
  const std::uint32_t slot = streams ? kernel_.arguments.stream_of({.buffer = memory, .written = true}) : memory;
  for (std::size_t i = 0; i < holds.element->fields.size(); ++i) {
    const auto leaf = static_cast<std::uint16_t>(i);
    if (streams) {
      code_.add({.code = op::store_stream, .leaf = leaf, .a = value[i], .slot = slot});
    } else {
      const value_id position = holds.single ? code_.constant(type::i64, 0) : own_position();
      code_.add({.code = op::store, .leaf = leaf, .a = position, .b = value[i], .slot = slot});
    }
  }
}

value_id inliner::table_size(node_id table) {
  return argument_value(kernel_.arguments.of(role::length, type::i64, kernel_.parts.extents[table]));
}

value_id inliner::access_table(node_id user, statement access) {
  const node_id table = graph_.operands(user)[access.slot];
  const value_id outer = code_.region();
  value_id in_range = no_value;
  if ((access.code != op::load || access.bits != 0) && !graph_.how().unchecked) {
    in_range = code_.add(op::check_index, type::boolean, access.a, table_size(table),
                         argument_value(kernel_.arguments.of(role::fault)));
    code_.enter(code_.add(op::guard, type::none, in_range));
  }

  value_id value = no_value;
  if (is_reference(graph_, user, access.slot)) {
    kernel_.fused.insert(table);
    access.slot = kernel_.arguments.of_buffer(kernel_.planned.input_buffers[table]);
    access.bits = 1;
    value = code_.add(access);
  } else {
    value = item(table, access.a)[access.leaf];
  }

  const value_id guard = code_.region();
  code_.enter(outer);
  if (in_range == no_value || code_[value].region == guard) return value;
  // The value does not depend on the guard, but the check must live as long as the value does.
  return code_.add(op::select, access.of, in_range, value, code_.constant(access.of, 0));
}

value_id inliner::divide(statement division) {
  const statement divisor = code_[division.b];
  if (!is_float(division.of) && divisor.code == op::argument && kernel_.arguments[divisor.slot].is == role::number) {
    const argument by = kernel_.arguments[divisor.slot];
    division.code = division.code == op::divide ? op::divide_by : op::remainder_by;
    division.c = argument_value(kernel_.arguments.of(role::multiplier, by.of, by.node, by.number));
  }
  return code_.add(division);
}

leaves inliner::paste(node_id id, const function& body, value_id position, const std::vector<leaves>& operands) {
  const value_id outer = code_.region();
  leaves results;
  leaves renamed;
  const auto rename = [&](value_id old) { return old == no_value ? no_value : renamed[old]; };
  const auto translate = [&](statement s) {
    switch (s.code) {
      case op::operand:
      case op::parameter:
        return operands[s.slot][s.leaf];
      case op::argument:
        return argument_value(kernel_.arguments.of(role::number, s.of, id, s.slot));
      case op::index:
        return position;
      case op::table_size:
        return table_size(graph_.operands(id)[s.slot]);
      case op::result:
        return results.emplace_back(s.a);
      case op::load:
      case op::store:
      case op::atomic_add:
        return access_table(id, s);
      case op::divide:
      case op::remainder:
        return divide(s);
      default:
        return code_.add(s);
    }
  };
  for (statement s : body.statements) {
    code_.enter(s.region == no_value ? outer : renamed[s.region]);
    s.a = rename(s.a);
    s.b = rename(s.b);
    s.c = rename(s.c);
    renamed.push_back(translate(s));
  }
  code_.enter(outer);
  return results;
}

section inliner::finish() const {
  section done{code_.statements(), labels_};
  drop_dead_code(done.statements);
  return done;
}

}  // namespace fuselage::detail::fusion
