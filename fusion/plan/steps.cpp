#include "fusion/plan/steps.hpp"

#include <algorithm>
#include <set>

namespace fuselage::detail::fusion {
namespace {

std::vector<buffer_id> buffers_of(const kernel& user) {
  std::vector<buffer_id> used;
  for (const argument_id id : user.passed) {
    if (user.arguments[id].is == argument::role::buffer) used.push_back(user.arguments[id].number);
  }
  return used;
}

/// A count that bounds the items of a buffer, and is known before the kernel that first writes it. Or `none`.
buffer_id count_before(const dataflow& graph, const schedule& planned, const buffer& memory, const tuned_kernel& writer,
                       const std::vector<bool>& is_ready) {
  if (!memory.is_bound) return none;
  const kernel& code = writer.code();
  if (code.count != none && !writer.may_give_more_items()) return code.arguments[code.count].number;
  const node_id own = graph.operand(memory.node, use::count);
  const buffer_id home = planned.homes[own];
  return home != none && is_ready[home] ? home : none;
}

}  // namespace

void add_steps(const dataflow& graph, const schedule& planned, program& made) {
  std::vector<std::uint32_t> last_use(made.buffers.size(), none);
  for (std::uint32_t number = 0; number < made.kernels.size(); ++number) {
    const kernel& code = made.kernels[number]->code();
    for (const buffer_id id : buffers_of(code)) last_use[id] = number;
    made.may_fault |= code.argument_for(argument::role::fault) != none;
  }

  // Results come first where they can, so that a lack of memory is found before anything has been changed.
  std::vector<bool> is_allocated(made.buffers.size());
  for (buffer_id id = 0; id < made.buffers.size(); ++id) {
    const buffer& memory = made.buffers[id];
    const bool goes_first = memory.from == buffer::origin::result && (!memory.is_bound || last_use[id] == none);
    if (goes_first) made.steps.emplace_back(steps::allocate{id});
    is_allocated[id] = goes_first || memory.from == buffer::origin::input;
  }

  std::vector<bool> is_ready(made.buffers.size());
  for (std::uint32_t number = 0; number < made.kernels.size(); ++number) {
    const std::vector<buffer_id> used = buffers_of(made.kernels[number]->code());
    for (const buffer_id id : used) {
      if (is_allocated[id]) continue;
      is_allocated[id] = true;
      made.steps.emplace_back(
          steps::allocate{id, count_before(graph, planned, made.buffers[id], *made.kernels[number], is_ready)});
    }
    made.steps.emplace_back(steps::launch{number});
    for (const buffer_id id : used) {
      is_ready[id] = last_use[id] != number || made.buffers[id].from != buffer::origin::temporary;
      if (!is_ready[id]) made.steps.emplace_back(steps::release{id});
    }
  }
}

void add_results(const dataflow& graph, program& made) {
  const auto gives_value = [&](node_id root) { return graph[root].shape != rank::effect; };
  const auto stated = std::span(graph.roots()).first(graph.stated_roots());
  auto next_count = static_cast<buffer_id>(std::count_if(stated.begin(), stated.end(), gives_value));
  for (const node_id root : stated) {
    if (!gives_value(root)) continue;
    made.results.push_back(
        {static_cast<buffer_id>(made.results.size()), graph[root].is_counted() ? next_count++ : none});
  }

  std::set<binding_id> exact;
  for (node_id id = 0; id < graph.node_count(); ++id) {
    if (!graph[id].is_counted() && !graph[id].single) exact.insert(graph.binding_of(graph[id].length));
  }
  made.exact_lengths = {exact.begin(), exact.end()};
}

provenance find_provenance(const dataflow& graph, std::uint32_t inputs) {
  provenance made;
  const auto join = [&](std::uint32_t a, std::uint32_t b) {
    if (a == none || a == b) return b;
    if (b == none || (a >= inputs && (made.joins[a - inputs].first == b || made.joins[a - inputs].second == b)))
      return a;
    made.joins.emplace_back(a, b);
    return static_cast<std::uint32_t>(inputs + made.joins.size() - 1);
  };

  std::vector<std::uint32_t> sources(graph.node_count(), none);
  for (node_id id = 0; id < graph.node_count(); ++id) {
    const primitive& n = graph[id];
    if (n.is<primitives::input>()) sources[id] = n.as<primitives::input>().number;
    for (std::size_t slot = 0; slot < n.operands.size(); ++slot) {
      if (!n.overwrites(n.operands[slot].as)) sources[id] = join(sources[id], sources[graph.operands(id)[slot]]);
    }
    for (const auto& [operand, as] : n.operands) {
      if (operand->is<primitives::input>() && is_written(as))
        made.writes.push_back({operand->as<primitives::input>().number, sources[id], n.overwrites(as)});
    }
  }
  for (const node_id root : graph.roots()) {
    if (graph[root].shape != rank::effect) made.results.push_back(sources[root]);
    made.all_roots = join(made.all_roots, sources[root]);
  }
  return made;
}

}  // namespace fuselage::detail::fusion
