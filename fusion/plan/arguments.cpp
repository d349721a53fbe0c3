#include "fusion/plan/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fuselage/error.hpp>
#include <set>

#include "fusion/scalar/linked.hpp"
#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {
namespace {

constexpr std::uint32_t max_argument_bytes = 32'764;

}  // namespace

argument_id argument_table::find(argument::role is, type of, node_id node, std::uint32_t number, binding_id binding) {
  const auto [entry, is_new] =
      known_.try_emplace({is, of, node, number}, static_cast<argument_id>(kernel_.arguments.size()));
  if (is_new) kernel_.arguments.push_back({is, of, node, number, binding});
  return entry->second;
}

argument_id argument_table::of(argument::role is, type of, node_id node, size given) {
  return find(is, of, node, none, graph_.binding_of(given));
}

argument_id argument_table::of_number(node_id node, const function& body, const statement& captured) {
  const auto binding = static_cast<binding_id>(body.numbers[captured.slot]);
  return find(argument::role::number, captured.of, node, binding, binding);
}

argument_id argument_table::multiplier_for(argument_id divisor) {
  const argument by = kernel_.arguments[divisor];
  return find(argument::role::multiplier, by.of, by.node, by.number, by.binding);
}

argument_id argument_table::require(argument::role is, type of, std::optional<size> given) {
  const argument_id found = find(is, of, none, none, given ? graph_.binding_of(*given) : none);
  kernel_.arguments[found].required = true;
  return found;
}

argument_id argument_table::of_buffer(buffer_id id) {
  const node_id holds = planned_.buffers[id].node;
  const argument_id found = find(argument::role::buffer, type::none, holds, id);
  kernel_.arguments[found].element = graph_[holds].element;
  return found;
}

argument_id argument_table::of_shared(node_id array) {
  const argument_id found = find(argument::role::shared, type::none, array);
  kernel_.arguments[found].element = graph_[array].element;
  return found;
}

std::uint16_t argument_table::stencil_of(node_id stencil, argument_id length) {
  std::vector<stencil_domain>& all = kernel_.stencils;
  const auto known =
      std::find_if(all.begin(), all.end(), [&](const stencil_domain& each) { return each.node == stencil; });
  if (known != all.end()) return known - all.begin();

  const auto& given = graph_[stencil].as<primitives::stencil>();
  stencil_domain made{stencil, given.form, {}};
  constexpr std::array names{"width", "height", "depth"};
  for (std::uint32_t k = 0; k < made.form.dimensions && made.form.dimensions > 1; ++k) {
    for (const argument::role is : {argument::role::number, argument::role::multiplier}) {
      const binding_id extent = graph_.binding_of(given.extents[k]);
      made.extents.push_back(find(is, type::u64, stencil, extent, extent));
      kernel_.arguments[made.extents.back()].label = names[k];
    }
  }
  made.extents.empty() ? made.extents.push_back(length) : made.extents.pop_back();
  all.push_back(std::move(made));
  return all.size() - 1;
}

argument_id argument_table::of_size(const char* label, size given, type of) {
  const binding_id binding = graph_.binding_of(given);
  const argument_id found = find(argument::role::number, of, none, binding, binding);
  if (kernel_.arguments[found].label.empty()) kernel_.arguments[found].label = label;
  return found;
}

std::uint32_t argument_table::view_of(node_id view) {
  std::vector<view_map>& all = kernel_.views;
  const auto known = std::find_if(all.begin(), all.end(), [&](const view_map& each) { return each.node == view; });
  if (known != all.end()) return known - all.begin();

  const index_map& where = graph_[view].as<primitives::strided>().where;
  view_map made{
      view, of_size("offset", where.offset), {}, where.axes.size() > 1 ? run_within(where.axes.back().extent) : 16};
  for (const auto& [extent, stride] : where.axes) {
    view_map::axis& next = made.axes.emplace_back();
    if (made.axes.size() > 1) {
      next.extent = of_size("extent", extent, type::u64);
      next.multiplier = multiplier_for(next.extent);
    }
    if (stride.is_constant()) {
      next.constant = stride.number();
    } else {
      next.stride = of_size("stride", stride);
    }
  }
  all.push_back(std::move(made));
  return all.size() - 1;
}

argument_id argument_table::adopt_call(node_id node, statement& call) {
  const callee& called = graph_[node].body()->callees[call.slot];
  std::vector<kernel_callee>& all = kernel_.callees;
  auto known = std::find_if(all.begin(), all.end(),
                            [&](const kernel_callee& each) { return each.node == node && each.number == call.slot; });
  if (known == all.end()) known = all.insert(known, {called, node, call.slot});
  call.slot = known - all.begin();
  if (const linked_signature* linked = linked_of(called)) kernel_.may_alias |= linked->function->use.has_effects;
  if (called.signature->size == 0) return none;
  const argument_id found = find(argument::role::functor, type::none, node, call.slot,
                                 static_cast<binding_id>(graph_[node].body()->numbers[called.first_number]));
  kernel_.arguments[found].functor = called.signature;
  kernel_.arguments[found].label = called.text->name;
  return found;
}

bool argument_table::has_aligned_rows(const view_map& view) const {
  const index_map& where = graph_[view.node].as<primitives::strided>().where;
  size misses = where.offset % 4;
  for (std::size_t k = 0; k + 1 < where.axes.size(); ++k)
    misses = misses + larger(where.axes[k].stride, 0 - where.axes[k].stride) % 4;
  return view.has_dense_rows() && view.run > 1 && misses == 0;
}

std::uint32_t argument_table::access_of(tile_access wanted) {
  const buffer& memory = planned_.buffers[kernel_.arguments[wanted.buffer].number];
  wanted.aligned =
      wanted.start == none && (memory.from != buffer::origin::input || graph_.traits_of(memory.node).aligned);
  if (wanted.view != none) wanted.aligned &= wanted.written && has_aligned_rows(kernel_.views[wanted.view]);
  auto found = std::find_if(kernel_.accesses.begin(), kernel_.accesses.end(), [&](const tile_access& known) {
    return known.buffer == wanted.buffer && known.start == wanted.start && known.beside == wanted.beside &&
           known.written == wanted.written && known.stencil == wanted.stencil && known.tap == wanted.tap &&
           known.view == wanted.view;
  });
  if (found == kernel_.accesses.end()) found = kernel_.accesses.insert(found, wanted);
  return static_cast<std::uint32_t>(found - kernel_.accesses.begin());
}

void argument_table::mark_stencil(std::uint32_t number, std::vector<bool>& used) {
  kernel_.stencils[number].used = true;
  for (const argument_id id : kernel_.stencils[number].extents) {
    used[id] = true;
    kernel_.arguments[id].read |= kernel_.arguments[id].is == argument::role::buffer;
  }
}

void argument_table::mark_view(std::uint32_t number, std::vector<bool>& used) {
  view_map& view = kernel_.views[number];
  view.used = used[view.offset] = true;
  for (const view_map::axis& each : view.axes) {
    for (const argument_id id : {each.extent, each.multiplier, each.stride}) {
      if (id != none) used[id] = true;
    }
  }
}

void argument_table::mark_uses(const section& part, bool per_item, std::vector<bool>& used) {
  std::set<std::tuple<op, std::uint32_t, value_id>> places;
  for (const statement& s : part.statements) {
    if (s.code == op::argument || s.code == op::require) used[s.slot] = true;
    if (is_tap(s.code)) mark_stencil(s.leaf, used);
    if (s.code == op::mapped) mark_view(s.slot, used);
    const bool is_tiled = s.code == op::load_tile || s.code == op::store_tile;
    if (!is_tiled && s.code != op::load && !writes_table(s.code)) continue;

    argument_id id = s.slot;
    if (is_tiled) {
      tile_access& through = kernel_.accesses[s.slot];
      through.used = true;
      if (through.start != none) used[through.start] = true;
      if (through.stencil != none) mark_stencil(through.stencil, used);
      if (through.view != none) mark_view(through.view, used);
      id = through.buffer;
    }
    used[id] = true;
    argument& memory = kernel_.arguments[id];
    if (memory.is == argument::role::shared) continue;
    memory.read |= s.code != op::store && s.code != op::store_tile;
    memory.written |= s.code != op::load && s.code != op::load_tile;
    if (per_item && places.emplace(s.code, s.slot, is_tiled ? no_value : s.a).second) ++memory.accesses_per_item;
  }
}

void argument_table::mark_exclusive() {
  const auto overlap_of = [&](const argument& memory) {
    const bool is_input =
        memory.is == argument::role::buffer && planned_.buffers[memory.number].from == buffer::origin::input;
    return is_input ? graph_.traits_of(memory.node).overlap : none;
  };
  if (kernel_.may_alias) return;
  std::map<node_id, int> sharers;
  for (const argument_id id : kernel_.passed) ++sharers[overlap_of(kernel_.arguments[id])];
  for (const argument_id id : kernel_.passed) {
    const node_id overlap = overlap_of(kernel_.arguments[id]);
    kernel_.arguments[id].exclusive = overlap == none || sharers[overlap] == 1;
  }
}

void argument_table::place_shared(argument_id id) {
  const primitive& array = graph_[kernel_.arguments[id].node];
  kernel_.shared_arrays.push_back(id);
  kernel_.arguments[id].offset = kernel_.shared_bytes;
  kernel_.shared_bytes += (array.as<primitives::shared_array>().length * array.element->size + packet_bytes - 1) /
                          packet_bytes * packet_bytes;
}

void argument_table::pack() {
  std::vector<bool> used(kernel_.arguments.size());
  for (argument_id id = 0; id < used.size(); ++id) used[id] = kernel_.arguments[id].required;
  mark_uses(kernel_.body, true, used);
  mark_uses(kernel_.per_chunk, true, used);
  mark_uses(kernel_.epilogue, false, used);
  for (const helper& each : kernel_.helpers) mark_uses(each.body, each.is_per_item, used);
  for (const fold& each : kernel_.folds) {
    if (each.used) mark_uses(each.combine, true, used);
  }
  for (argument_id id = 0; id < used.size(); ++id) {
    if (used[id]) kernel_.arguments[id].is == argument::role::shared ? place_shared(id) : kernel_.passed.push_back(id);
  }
  std::stable_sort(kernel_.passed.begin(), kernel_.passed.end(), [&](argument_id a, argument_id b) {
    const argument& x = kernel_.arguments[a];
    const argument& y = kernel_.arguments[b];
    return std::tuple(y.alignment(), x.is, x.written) < std::tuple(x.alignment(), y.is, y.written);
  });
  for (const argument_id id : kernel_.passed) {
    kernel_.arguments[id].offset = kernel_.argument_bytes;
    kernel_.argument_bytes += kernel_.arguments[id].bytes();
  }
  if (kernel_.argument_bytes > max_argument_bytes) {
    throw error(
        fmt::format("one functor needs {} bytes of kernel arguments, and the limit is {}. Put its numbers in a vector, "
                    "and capture a span of it.",
                    kernel_.argument_bytes, max_argument_bytes));
  }
  mark_exclusive();
}

}  // namespace fuselage::detail::fusion
