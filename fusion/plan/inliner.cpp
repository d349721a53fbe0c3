#include "fusion/plan/inliner.hpp"

#include <fuselage/error.hpp>

#include "fusion/plan/footprint.hpp"
#include "fusion/scalar/types.hpp"
#include "fusion/verify.hpp"

namespace fuselage::detail::fusion {
namespace {

using role = argument::role;

/// Each doubles a kernel's code, with a form for the interior and one for the edges.
constexpr std::uint16_t max_vectorised_stencils = 2;

}  // namespace

void run_over(kernel_context& context, node_id domain, kernel& made) {
  argument_table& arguments = context.arguments;
  const node_id count = context.graph.operand(domain, use::count);
  made.size = arguments.of_length(count == none ? context.parts.extents[domain] : domain);
  if (count != none) {
    made.count = arguments.of_buffer(context.body->stored_in(count));
    arguments[made.count].read = true;
    arguments[made.count].label = "count";
  }
  arguments[count != none ? made.count : made.size].required = true;
}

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

bool inliner::is_provided(node_id id, value_id position) const {
  return kernel_.provider && position != no_value && code_[position].code == op::index &&
         kernel_.provider->provides(id);
}

// Recursion happens only through tables, whose nesting find_cuts bounds. Chains of maps use the explicit stack.
leaves inliner::item(node_id id, value_id position) {
  std::vector<node_id> pending{id};
  while (!pending.empty()) {
    const node_id top = pending.back();
    const std::size_t before = pending.size();
    if (recall(top, position) == nullptr) {
      // Only the body feeds a scan. Other sections read its total.
      const bool has_operands = stored_in(top) == none && !is_provided(top, position) && !graph_[top].is_multipass() &&
                                (!graph_[top].is<primitives::scan>() || this == kernel_.body);
      for (std::size_t slot = has_operands ? graph_.operands(top).size() : 0; slot-- > 0;) {
        const node_id operand = graph_.operands(top)[slot];
        if (is_per_item(graph_[top].operands[slot].as) && recall(operand, position) == nullptr)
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
  const primitive& n = graph_[id];
  kernel_.fused.insert(id);
  if (is_provided(id, position)) return kernel_.provider->item(*this, id);
  if (const buffer_id from = stored_in(id); from != none)
    return read(from, n.single ? code_.constant(type::i64, 0) : position);

  const auto not_here = [](const auto&) -> leaves {
    report_bug("a value that must be stored is computed where it is used");
  };
  const auto of_multipass = [&](const auto&) { return add_leaves(op::parameter, id, 0); };
  const auto of_map = [&](const auto&) { return map(id, position); };
  const auto of_first_operand = [&](const auto&) {
    const leaves& value = *recall(graph_.operands(id)[0], position);
    if (!n.label().empty()) label(id, value);
    return value;
  };
  const auto of_slice = [&](const auto&) { return item(graph_.operands(id)[0], slice_position(id, position)); };
  const auto of_strided = [&](const auto&) {
    const std::uint32_t view = kernel_.arguments.view_of(id);
    return item(graph_.operands(id)[0], code_.add({.code = op::mapped, .of = type::i64, .a = position, .slot = view}));
  };
  const auto of_neighbour = [&](const primitives::neighbour& view) {
    const node_id table = graph_.operands(id)[0];
    const value_id length = table_size(table);
    return item(
        table,
        code_.add(
            {.code = op::neighbour, .of = type::i64, .a = position, .b = length, .bits = view.step > 0 ? 1U : 0U}));
  };
  using namespace primitives;
  return std::visit(
      cases{for_kinds<primitives::map, stencil, grid>(of_map), for_kinds<alias, mirror, store>(of_first_operand),
            for_kinds<slice>(of_slice), for_kinds<primitives::strided>(of_strided), for_kinds<neighbour>(of_neighbour),
            for_kinds<primitives::scan>([&](const auto&) { return scan(id, position); }),
            for_kinds<radix_sort, merge_sort, row_sort, row_top, rank_select, segment_sort, merge, bins, hash_groups,
                      segment_reduce, sliding>(of_multipass),
            for_kinds<input, shared_array, reduce, compact, chunk_heads, merged_count>(not_here)},
      n.op);
}

leaves inliner::map(node_id id, value_id position) {
  const primitive& n = graph_[id];
  std::vector<leaves> operands(n.operands.size());
  for (std::size_t slot = 0; slot < operands.size(); ++slot) {
    if (is_per_item(n.operands[slot].as)) operands[slot] = *recall(graph_.operands(id)[slot], position);
  }
  const guarded_by present(code_, n.is_masked() ? operands[n.mask_slot][0] : no_value);
  const std::uint32_t given = n.slot_of(use::position);
  return paste(id, *n.body(), given == none ? position : operands[given][0], operands);
}

leaves inliner::scan(node_id id, value_id position) {
  const scan_form form = graph_[id].as<primitives::scan>().form;
  const scan_reads held = kernel_.folds.scan_of(id);
  const guarded_by present(code_, flag(graph_.operand(id, use::mask)));
  if (form == scan_form::exclusive) return after_start(id, position, held.before, held.has_before);
  return after_start(id, position, form == scan_form::total ? add_leaves(op::total, id, held.slot) : held.after,
                     no_value);
}

leaves inliner::add_leaves(op what, node_id id, std::uint32_t slot) {
  leaves value;
  for (const field& part : graph_[id].element->fields) {
    value.push_back(
        code_.add({.code = what, .of = part.of, .leaf = static_cast<std::uint16_t>(value.size()), .slot = slot}));
  }
  return value;
}

leaves inliner::after_start(node_id id, value_id position, leaves rest, value_id has_rest) {
  const primitive& n = graph_[id];
  const leaves start = n.has_start() ? item(graph_.operands(id)[n.source_slot + 1], position) : leaves{};
  if (n.has_start()) {
    const guarded_by both(code_, has_rest);
    rest = paste(id, *n.body(), no_value, {start, rest});
  }
  for (std::size_t i = 0; has_rest != no_value && i < rest.size(); ++i) {
    const type of = n.element->fields[i].of;
    rest[i] = code_.add(op::select, of, has_rest, rest[i], n.has_start() ? start[i] : code_.constant(of, 0));
  }
  return rest;
}

void inliner::require(value_id holds, parts::problem what) {
  const value_id zero = code_.constant(type::i64, 0);
  code_.add({.code = op::require,
             .a = holds,
             .b = zero,
             .c = zero,
             .slot = kernel_.arguments.of_fault(),
             .bits = static_cast<std::uint64_t>(what)});
}

void inliner::label(node_id id, const leaves& value) {
  const buffer_id from = stored_in(graph_.operands(id)[0]);
  if (from != none) kernel_.arguments[kernel_.arguments.of_buffer(from)].label = graph_[id].label();
  for (const value_id leaf : value) labels_[leaf] = graph_[id].label();
}

value_id inliner::slice_position(node_id id, value_id position) {
  const auto& view = graph_[id].as<primitives::slice>();
  const value_id first = argument_value(kernel_.arguments.of(role::first, type::i64, id, view.first));
  if (view.step == -1) return code_.add(op::subtract, type::i64, first, position);
  if (view.step != 1) {
    position = code_.add(op::multiply, type::i64,
                         argument_value(kernel_.arguments.of(role::step, type::i64, id, view.step)), position);
  }
  return code_.add(op::add, type::i64, first, position);
}

/// A vectorised access that serves `position` for every item, or `none`.
std::uint32_t inliner::access_at(argument_id memory, value_id position, bool written) {
  if (!is_tiled_ || code_.region() != no_value || kernel_.arguments[memory].element->size > max_vectorised_bytes)
    return none;
  const statement at = code_[position];
  if (at.code == op::mapped && code_[at.a].code == op::index)
    return kernel_.arguments.access_of({.buffer = memory, .view = at.slot, .written = written});
  if (written) return none;
  if (at.code == op::neighbour && code_[at.a].code == op::index && kernel_.runs_in.has_tap_loads)
    return kernel_.arguments.access_of({.buffer = memory, .beside = at.bits != 0 ? 1 : -1});
  const bool shifts = (at.code == op::add || at.code == op::subtract) && code_[at.a].code == op::argument &&
                      kernel_.arguments[code_[at.a].slot].is == role::first;
  tile_access wanted{.buffer = memory, .start = shifts ? code_[at.a].slot : none, .reversed = at.code == op::subtract};
  const statement within = shifts ? code_[at.b] : at;
  if (within.code == op::index) return kernel_.arguments.access_of(wanted);
  if (within.code != op::tap || code_[within.a].code != op::index || within.leaf >= max_vectorised_stencils ||
      wanted.reversed || !kernel_.runs_in.has_tap_loads)
    return none;
  wanted.stencil = within.leaf;
  wanted.tap = offset_of(within);
  return kernel_.arguments.access_of(wanted);
}

leaves inliner::read(buffer_id from, value_id position) {
  const argument_id memory = kernel_.arguments.of_buffer(from);
  const std::uint32_t through = access_at(memory, position);
  statement load = through == none ? statement{.code = op::load, .a = position, .slot = memory}
                                   : statement{.code = op::load_tile, .slot = through};
  leaves value;
  for (const field& part : kernel_.arguments[memory].element->fields) {
    load.of = part.of;
    value.push_back(code_.add(load));
    ++load.leaf;
  }
  return value;
}

void inliner::write(buffer_id to, const value_id* value, argument_id last) {
  const argument_id memory = kernel_.arguments.of_buffer(to);
  const primitive& holds = graph_[kernel_.planned.buffers[to].node];
  const bool is_tiled = kernel_.runs_in.has_tiles && !holds.single && holds.element->size <= max_vectorised_bytes;
  const tile_access through{.buffer = memory, .start = last, .reversed = last != none, .written = true};
  const std::uint32_t slot = is_tiled ? kernel_.arguments.access_of(through) : memory;
  for (std::size_t i = 0; i < holds.element->fields.size(); ++i) {
    const auto leaf = static_cast<std::uint16_t>(i);
    if (is_tiled) {
      code_.add({.code = op::store_tile, .leaf = leaf, .a = value[i], .slot = slot});
    } else {
      value_id position = holds.single ? code_.constant(type::i64, 0) : own_position();
      if (last != none) position = code_.add(op::subtract, type::i64, argument_value(last), position);
      code_.add({.code = op::store, .leaf = leaf, .a = position, .b = value[i], .slot = slot});
    }
  }
}

value_id inliner::table_size(node_id table) {
  if (graph_[table].is<primitives::shared_array>())
    return code_.constant(type::i64, graph_[table].as<primitives::shared_array>().length);
  if (graph_[table].is_counted()) return item(graph_.operand(table, use::count), no_value)[0];
  return argument_value(kernel_.arguments.of_length(kernel_.parts.extents[table]));
}

value_id inliner::access_table(node_id user, statement access) {
  const node_id table = graph_.operands(user)[access.slot];
  const bool is_whole_item = access.code == op::store && access.bits == stores_whole_item;
  if (is_whole_item) {
    const argument_id memory = kernel_.arguments.of_buffer(kernel_.planned.input_buffers[table]);
    if (const std::uint32_t through = access_at(memory, access.a, true); through != none) {
      kernel_.fused.insert(table);
      return code_.add({.code = op::store_tile, .leaf = access.leaf, .a = access.b, .slot = through});
    }
  }

  const value_id outer = code_.region();
  value_id in_range = no_value;
  if (access.bits != 0 && !is_whole_item && !graph_.unchecked && !graph_.traits_of(table).open) {
    in_range = code_[access.a].code == op::checked_position
                   ? code_[access.a].a
                   : code_.add(op::check_index, type::boolean, access.a, table_size(table),
                               argument_value(kernel_.arguments.of_fault()));
    code_.enter(code_.add(op::guard, type::none, in_range));
  }

  value_id value = no_value;
  access.bits = 1;
  if (graph_[table].is<primitives::shared_array>()) {
    if (!graph_[user].is<primitives::grid>())
      throw error(
          "an fl::shared array is used outside fl::kernel and fl::kernel_chain, which alone have blocks. Use a span.");
    access.slot = kernel_.arguments.of_shared(table);
    value = memory_.add(access, table);
  } else if (is_reference(graph_, user, access.slot) ||
             (graph_[user].is<primitives::grid>() && stored_in(table) == kernel_.planned.input_buffers[table] &&
              graph_[user].body()->has_kept_call())) {
    // Beside a source functor, any span may be written to.
    kernel_.fused.insert(table);
    access.slot = kernel_.arguments.of_buffer(kernel_.planned.input_buffers[table]);
    value = memory_.add(access, graph_.traits_of(table).overlap);
  } else {
    value = item(table, access.a)[access.leaf];
  }

  const value_id guard = code_.region();
  code_.enter(outer);
  if (in_range == no_value || code_[value].region == guard) return value;
  // The value does not depend on the guard, but the check must live as long as the value does.
  return code_.add(op::select, access.of, in_range, value, code_.constant(access.of, 0));
}

value_id inliner::tap(node_id stencil, statement traced) {
  argument_table& arguments = kernel_.arguments;
  const node_id count = graph_.operand(stencil, use::count);
  traced.leaf = arguments.stencil_of(stencil, count != none ? arguments.of_buffer(stored_in(count))
                                                            : arguments.of_length(kernel_.parts.extents[stencil]));
  return code_.add(traced);
}

value_id inliner::call(node_id user, statement traced) {
  if (traced.code == op::kept_call) memory_.forget();
  if (!graph_[user].maps()) traced.code = op::call;  // How often an operator is called is not fixed.
  const argument_id functor = kernel_.arguments.adopt_call(user, traced);
  if (functor != none) traced.b = argument_value(functor);
  return code_.add(traced);
}

value_id inliner::divide(statement division) {
  const statement divisor = code_[division.b];
  if (!is_float(division.of) && divisor.code == op::argument && kernel_.arguments[divisor.slot].is == role::number) {
    division.code = division.code == op::divide ? op::divide_by : op::remainder_by;
    division.c = argument_value(kernel_.arguments.multiplier_for(divisor.slot));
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
        return argument_value(kernel_.arguments.of_number(id, body, s));
      case op::index:
        return position;
      case op::table_size:
        return table_size(graph_.operands(id)[s.slot]);
      case op::result:
        return results.emplace_back(s.a);
      case op::tap:
      case op::is_inside:
        return tap(id, s);
      case op::call:
      case op::kept_call:
        return call(id, s);
      case op::loop:
      case op::exit_unless:
      case op::barrier:
        memory_.forget();
        return code_.add(s);
      case op::require:
        s.slot = kernel_.arguments.of_fault();
        return code_.add(s);
      case op::divide:
      case op::remainder:
        return divide(s);
      default:
        return s.code == op::load || writes_table(s.code) ? access_table(id, s) : code_.add(s);
    }
  };
  memory_.forget();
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

section inliner::finish(const std::vector<fold>& folds) const {
  section done{code_.statements(), labels_};
  std::vector<value_id> roots;
  for (value_id id = 0; id < done.statements.size(); ++id) {
    const statement& s = done.statements[id];
    if (is_observable(s.code) || s.code == op::barrier ||
        ((s.code == op::feed || s.code == op::restart) && folds[s.slot].used))
      roots.push_back(id);
  }
  keep_only(done.statements, std::move(roots), true);
  return done;
}

}  // namespace fuselage::detail::fusion
