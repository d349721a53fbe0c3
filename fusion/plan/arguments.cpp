#include "fusion/plan/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <fuselage/error.hpp>
#include <set>

#include "fusion/graph/types.hpp"

namespace fuselage::detail::fusion {
namespace {

constexpr std::uint32_t max_argument_bytes = 32'764;

/// The multiplier of Granlund and Montgomery's "Division by invariant integers using multiplication", figure 4.1,
/// for the divisor's magnitude. kernels/common/divider.hpp is the other half.
std::uint64_t multiplier_for(type of, std::uint64_t bits) {
  __extension__ using wide = unsigned __int128;
  std::uint64_t divisor = widened(of, bits);
  if (is_signed(of) && static_cast<std::int64_t>(divisor) < 0) divisor = 0 - divisor;
  if (divisor == 0) return 0;
  const wide excess = (wide{1} << std::bit_width(divisor - 1)) - divisor;
  return static_cast<std::uint64_t>((excess << 8 * size_of(of)) / divisor + 1);
}

}  // namespace

argument_id argument_table::of(argument::role is, type of, node_id node, std::uint32_t number) {
  const auto [entry, is_new] =
      known_.try_emplace({is, node, number}, static_cast<argument_id>(kernel_.arguments.size()));
  if (is_new) kernel_.arguments.push_back({is, of, node, number});
  return entry->second;
}

argument_id argument_table::of_buffer(buffer_id id) {
  const node_id holds = planned_.buffers[id].node;
  const argument_id found = of(argument::role::buffer, type::none, holds, id);
  kernel_.arguments[found].element = graph_[holds].element;
  return found;
}

argument_id argument_table::of_shared(node_id array) {
  const argument_id found = of(argument::role::shared, type::none, array);
  kernel_.arguments[found].element = graph_[array].element;
  return found;
}

std::uint16_t argument_table::lattice_of(node_id stencil, argument_id length) {
  std::vector<lattice>& all = kernel_.lattices;
  const auto known = std::find_if(all.begin(), all.end(), [&](const lattice& each) { return each.node == stencil; });
  if (known != all.end()) return known - all.begin();

  lattice made{stencil, graph_[stencil].body->stencil, {}};
  constexpr std::array names{"width", "height", "depth"};
  for (std::uint32_t k = 0; k < made.form.dimensions && made.form.dimensions > 1; ++k) {
    for (const argument::role is : {argument::role::number, argument::role::multiplier}) {
      made.extents.push_back(of(is, type::u64, stencil, k));
      kernel_.arguments[made.extents.back()].label = names[k];
    }
  }
  made.extents.empty() ? made.extents.push_back(length) : made.extents.pop_back();
  all.push_back(std::move(made));
  return all.size() - 1;
}

argument_id argument_table::adopt_call(node_id node, statement& call) {
  const callee& called = graph_[node].body->callees[call.slot];
  std::vector<kernel_callee>& all = kernel_.callees;
  auto known = std::find_if(all.begin(), all.end(),
                            [&](const kernel_callee& each) { return each.node == node && each.number == call.slot; });
  if (known == all.end()) known = all.insert(known, {called, node, call.slot});
  call.slot = known - all.begin();
  if (called.signature->size == 0) return none;
  const argument_id found = of(argument::role::functor, type::none, node, call.slot);
  kernel_.arguments[found].functor = called.signature;
  kernel_.arguments[found].label = called.text->name;
  return found;
}

std::uint32_t argument_table::stream_of(stream wanted) {
  const buffer& memory = planned_.buffers[kernel_.arguments[wanted.buffer].number];
  wanted.aligned =
      wanted.start == none && (memory.from != buffer::origin::input || graph_.traits_of(memory.node).aligned != 0);
  auto found = std::find_if(kernel_.streams.begin(), kernel_.streams.end(), [&](const stream& known) {
    return known.buffer == wanted.buffer && known.start == wanted.start && known.beside == wanted.beside &&
           known.written == wanted.written && known.lattice == wanted.lattice && known.tap == wanted.tap;
  });
  if (found == kernel_.streams.end()) found = kernel_.streams.insert(found, wanted);
  return static_cast<std::uint32_t>(found - kernel_.streams.begin());
}

void argument_table::mark_lattice(std::uint32_t number, std::vector<bool>& used) {
  kernel_.lattices[number].used = true;
  for (const argument_id id : kernel_.lattices[number].extents) {
    used[id] = true;
    kernel_.arguments[id].read |= kernel_.arguments[id].is == argument::role::buffer;
  }
}

void argument_table::mark_uses(const section& part, bool per_item, std::vector<bool>& used) {
  std::set<std::tuple<op, std::uint32_t, value_id>> places;
  for (const statement& s : part.statements) {
    if (s.code == op::argument || s.code == op::require) used[s.slot] = true;
    if (is_tap(s.code)) mark_lattice(s.leaf, used);
    const bool streams = s.code == op::load_stream || s.code == op::store_stream;
    if (!streams && s.code != op::load && !writes_table(s.code)) continue;

    argument_id id = s.slot;
    if (streams) {
      stream& through = kernel_.streams[s.slot];
      through.used = true;
      if (through.start != none) used[through.start] = true;
      if (through.lattice != none) mark_lattice(through.lattice, used);
      id = through.buffer;
    }
    used[id] = true;
    argument& memory = kernel_.arguments[id];
    if (memory.is == argument::role::shared) continue;
    memory.read |= s.code != op::store && s.code != op::store_stream;
    memory.written |= s.code != op::load && s.code != op::load_stream;
    if (per_item && places.emplace(s.code, s.slot, streams ? no_value : s.a).second) ++memory.passes;
  }
}

void argument_table::mark_exclusive() {
  const auto overlap_of = [&](const argument& memory) {
    const bool is_input =
        memory.is == argument::role::buffer && planned_.buffers[memory.number].from == buffer::origin::input;
    return is_input ? graph_.traits_of(memory.node).overlap : none;
  };
  // A source functor's pointers may reach any buffer, and in a grid its accesses have an order.
  if (kernel_.form == skeleton::blocks && !kernel_.callees.empty()) return;
  std::map<node_id, int> sharers;
  for (const argument_id id : kernel_.passed) ++sharers[overlap_of(kernel_.arguments[id])];
  for (const argument_id id : kernel_.passed) {
    const node_id overlap = overlap_of(kernel_.arguments[id]);
    kernel_.arguments[id].exclusive = overlap == none || sharers[overlap] == 1;
  }
}

void argument_table::place_shared(argument_id id) {
  const node& array = graph_[kernel_.arguments[id].node];
  kernel_.shared_arrays.push_back(id);
  kernel_.arguments[id].offset = kernel_.shared_bytes;
  kernel_.shared_bytes += (array.length * array.element->size + packet_bytes - 1) / packet_bytes * packet_bytes;
}

void argument_table::pack() {
  std::vector<bool> used(kernel_.arguments.size());
  for (const section* part : kernel_.sections())
    mark_uses(*part, part != &kernel_.epilogue && part != &kernel_.routine.work, used);
  const argument_id size = kernel_.form == skeleton::blocks ? none : kernel_.size;
  for (const argument_id id :
       {kernel_.count != none ? kernel_.count : size, kernel_.scratch, kernel_.carries, kernel_.runs, kernel_.team,
        kernel_.width, kernel_.piece, kernel_.routine.spare, kernel_.routine.turn}) {
    if (id != none) used[id] = true;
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
    kernel_.argument_bytes += kernel_.arguments[id].size();
  }
  if (kernel_.argument_bytes > max_argument_bytes) {
    throw error(
        fmt::format("one functor needs {} bytes of kernel arguments, and the limit is {}. Put its numbers in a vector, "
                    "and capture a span of it.",
                    kernel_.argument_bytes, max_argument_bytes));
  }
  mark_exclusive();
}

std::uint64_t value_of(const argument& wanted, const request& graph) {
  if (wanted.node == none) return 0;
  const node& source = graph[wanted.node];
  switch (wanted.is) {
    case argument::role::width:
      return bits_of(source.width);
    case argument::role::piece:
      return bits_of(source.piece);
    case argument::role::length:
      return bits_of(source.length);
    case argument::role::first:
      return bits_of(source.first);
    case argument::role::step:
      return bits_of(source.step);
    case argument::role::multiplier:
      return multiplier_for(wanted.of, source.body->numbers[wanted.number]);
    default:
      return source.body->numbers[wanted.number];
  }
}

}  // namespace fuselage::detail::fusion
