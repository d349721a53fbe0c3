#include "fusion/plan/costs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "fusion/plan/cuts.hpp"

namespace fuselage::detail::fusion {
namespace {

/// The least that a scattered read moves.
constexpr std::int64_t sector_bytes = 32;
/// A loop's length is unknown, so it is taken to run this often.
constexpr std::int64_t loop_rounds = 8;
/// Of a load that is not vectorised, with its address.
constexpr time_estimate load_instructions = 5;
/// Of a tap that finds its row by a division.
constexpr time_estimate tap_instructions = 20;
/// Looking at no more nodes than this for each choice keeps planning linear.
constexpr int most_nodes_seen = 64;

}  // namespace

cost_model::cost_model(const dataflow& graph, const partition& parts, const target& on)
    : graph_(graph), parts_(parts), on_(on), comes_from_data_(graph.node_count()) {
  for (node_id id = 0; id < graph.node_count(); ++id) {
    const primitive& n = graph[id];
    const auto operands = graph.operands(id);
    comes_from_data_[id] =
        !n.single && (n.is<primitives::input>() || (n.body() != nullptr && n.body()->has(op::loop)) ||
                      std::ranges::any_of(operands, [&](node_id each) { return comes_from_data_[each]; }));
  }
}

bool cost_model::is_in_memory(node_id id) const {
  return parts_.is_cut(id) || graph_[id].is<primitives::input, primitives::shared_array>();
}

bool cost_model::is_scattered(node_id user, value_id position) const {
  const code& statements = graph_[user].body()->statements;
  std::set<value_id> seen;
  for (std::vector<value_id> pending{position}; !pending.empty() && std::ssize(seen) < most_nodes_seen;) {
    const value_id id = pending.back();
    pending.pop_back();
    if (id == no_value || !seen.insert(id).second) continue;
    const statement& s = statements[id];
    if (s.code == op::load || s.code == op::read) return true;
    if (s.code == op::operand && comes_from_data_[graph_.operands(user)[s.slot]]) return true;
    pending.insert(pending.end(), {s.a, s.b, s.c});
  }
  return false;
}

cost_model::work cost_model::own_work(node_id id) const {
  const primitive& n = graph_[id];
  work made;
  if (n.is<primitives::scan>()) made.instructions = tiling_of(graph_, id).needs->costs.instructions;
  if (n.is<primitives::strided>())
    made.instructions = load_instructions * std::ssize(n.as<primitives::strided>().where.axes);
  if (!n.maps()) return made;
  const code& statements = n.body()->statements;
  std::vector<std::int64_t> rounds(statements.size(), 1);
  for (value_id at = 0; at < statements.size(); ++at) {
    const statement& s = statements[at];
    const std::int64_t outer = s.region == no_value ? 1 : rounds[s.region];
    rounds[at] = s.code == op::loop && s.bits != takes_few_steps ? loop_rounds : outer;
    if (s.code == op::operand || s.code == op::result) continue;
    made.instructions += outer * instructions_for(s.code);
    if (s.code == op::load && s.leaf == 0 && is_scattered(id, s.a)) made.scattered_reads += outer;
    made.is_total &= !may_fail(s);
  }
  return made;
}

cost_model::work cost_model::whole_work(node_id id) const {
  work all;
  std::set<node_id> seen;
  for (std::vector<node_id> pending{id}; !pending.empty();) {
    const node_id at = pending.back();
    pending.pop_back();
    const node_id same = graph_.traits_of(at).buffer;
    if (graph_[at].single || !seen.insert(same != none ? same : at).second) continue;
    if (std::ssize(seen) > most_nodes_seen) {
      all.is_total = false;
      break;
    }
    if (is_in_memory(at)) {
      all.bytes += graph_[at].element->size;
      ++all.buffers;
      continue;
    }
    const work own = own_work(at);
    all.instructions += own.instructions;
    all.scattered_reads += own.scattered_reads;
    all.is_total &= own.is_total;
    pending.insert(pending.end(), graph_.operands(at).begin(), graph_.operands(at).end());
  }
  return all;
}

cost_model::tap_counts cost_model::taps_under(node_id id) const {
  tap_counts all;
  std::set<node_id> seen;
  for (std::vector<node_id> pending{id}; !pending.empty() && std::ssize(seen) < most_nodes_seen;) {
    const node_id at = pending.back();
    pending.pop_back();
    const primitive& n = graph_[at];
    if (n.single || is_in_memory(at) || !seen.insert(at).second) continue;
    if (n.is<primitives::stencil>()) {
      const std::int64_t taps = std::ssize(n.taps(0));
      const bool has_rows = n.as<primitives::stencil>().form.dimensions > 1;
      all.instructions += taps * (has_rows ? tap_instructions : load_instructions);
      all.other_rows += has_rows ? taps / 2 : 1;
    }
    for (std::size_t slot = 0; slot < n.operands.size(); ++slot) {
      if (is_per_item(n.operands[slot].as)) pending.push_back(graph_.operands(at)[slot]);
    }
  }
  return all;
}

time_estimate cost_model::time_of(const work& each) const {
  return each.instructions + (each.bytes + each.scattered_reads * sector_bytes) * on_.instructions_per_byte;
}

// It is written once, and read once.
time_estimate cost_model::time_to_store(node_id id) const { return time_of({.bytes = 2 * graph_[id].element->size}); }

// Neighbouring positions find what they read in the cache, so only instructions and scattered reads are repeated.
// What lies under a view is not stored in the view's place, as the view may need only a few of its items.
time_estimate cost_model::time_to_repeat(node_id id, std::int64_t positions, bool may_store, int& budget) const {
  time_estimate time = (positions - 1) * time_of(own_work(id));
  // Only a slice that lies under no other view has its loads vectorised.
  if (graph_[id].is<primitives::slice>() && !may_store) time += (positions - 1) * load_instructions;
  for (std::size_t slot = 0; slot < graph_.operands(id).size(); ++slot) {
    const node_id operand = graph_.operands(id)[slot];
    if (graph_[operand].single || is_in_memory(operand)) continue;
    // A stencil's taps are vectorised only at the kernel's own position, so one that is repeated is always stored.
    if (graph_[operand].is<primitives::stencil>() || --budget < 0) {
      time += time_to_store(operand);
      continue;
    }
    const bool may_store_operand = may_store && is_per_item(graph_[id].operands[slot].as);
    const time_estimate repeated = time_to_repeat(operand, positions, may_store_operand, budget);
    // If it has other users, they share the cost of storing it.
    const time_estimate stored = time_to_store(operand) / (graph_.traits_of(operand).is_shared ? 2 : 1);
    time += may_store_operand ? std::min(stored, repeated) : repeated;
  }
  return time;
}

std::optional<std::string> cost_model::against_repeating(node_id id, std::int64_t positions) const {
  int budget = most_nodes_seen;
  const time_estimate fused = time_to_repeat(id, positions, true, budget);
  const time_estimate stored = time_to_store(id);
  if (fused <= stored) return {};
  return fmt::format("{} is stored, at a cost of about {} instructions an item. Computing it {} times would cost {}",
                     graph_[id].name, stored, positions, fused);
}

std::int64_t cost_model::scattered_reads_of(node_id user, std::uint32_t slot) const {
  if (!graph_[user].maps() || graph_[user].single) return 0;
  std::int64_t reads = 0;
  const code& statements = graph_[user].body()->statements;
  for (const statement& s : statements) {
    if (s.code != op::load || s.slot != slot || s.leaf != 0 || !is_scattered(user, s.a)) continue;
    reads += is_in_long_loop(statements, s.region) ? loop_rounds : 1;
  }
  return reads;
}

std::optional<std::string> cost_model::against_scattering(node_id user, std::uint32_t slot) const {
  const primitive& reader = graph_[user];
  const node_id table = graph_.operands(user)[slot];
  const std::int64_t reads = scattered_reads_of(user, slot);
  if (reads == 0 || is_in_memory(table)) return {};
  // Only the items that are asked for are computed, so one that might fail must not be computed to be stored.
  const work item = whole_work(table);
  if (!item.is_total) return {};

  const std::int64_t bytes = graph_[table].element->size;
  // Arithmetic goes on while scattered reads are awaited.
  const std::int64_t sectors = item.buffers + item.scattered_reads + taps_under(table).other_rows;
  const time_estimate fused = reads * std::max(item.instructions, time_of({.scattered_reads = sectors}));
  const time_estimate loaded = reads * time_of({.scattered_reads = (bytes + sector_bytes - 1) / sector_bytes});
  const time_estimate storing = time_of(item) + time_of({.bytes = bytes});
  // A bound says little of a length, so the choice is made only where both lengths are known or have close bounds.
  if (fused <= loaded || (reader.is_counted() && reader.count()->is_loose_count) || is_unbounded(reader.length) ||
      is_unbounded(graph_[table].length))
    return {};
  const time_estimate launch = time_of({.bytes = on_.bytes_per_launch});
  if (!choose_if_less(graph_[table].length * std::min<time_estimate>(storing, 1 << 20) + launch,
                      reader.length * std::min<time_estimate>(fused - loaded, 1 << 20)))
    return {};
  return fmt::format(
      "{} is stored, at a cost of about {} instructions an item. Reading it at scattered positions then costs {} for "
      "each item of {}, where computing it there would cost {}",
      graph_[table].name, storing, loaded, reader.name, fused);
}

// Of the reads of a table that is larger than the cache, the share that hit is the cache's share of the table.
// A miss fetches two sectors.
std::optional<std::string> cost_model::against_spreading(node_id user, std::uint32_t slot) const {
  const node_id table = graph_.operands(user)[slot];
  const primitive& view = graph_[table];
  const std::int64_t reads = scattered_reads_of(user, slot);
  if (!on_.is_gpu() || reads == 0 || !view.is<primitives::slice>() || !is_in_memory(graph_.operands(table)[0]) ||
      is_unbounded(graph_[user].length) || view.element->size >= sector_bytes)
    return {};
  const std::int64_t bytes = view.element->size;
  const size step = view.as<primitives::slice>().step;
  const size spread = smaller(larger(step, 0 - step), sector_bytes / bytes);
  const auto missed_bytes = [&](size table_bytes) {
    return 2 * sector_bytes * larger(table_bytes - on_.l2_bytes, 0) / larger(table_bytes, 1);
  };
  const size saved = missed_bytes(view.length * bytes * spread) - missed_bytes(view.length * bytes);
  if (!choose_if_less(view.length * bytes * (spread + 1) + on_.bytes_per_launch, graph_[user].length * reads * saved))
    return {};
  return fmt::format(
      "{} is stored, at a cost of about {} instructions an item. With no gaps, more of it stays in the cache, where "
      "each miss by {} would cost {}",
      view.name, time_to_store(table), graph_[user].name, time_of({.scattered_reads = 2}));
}

std::optional<std::string> cost_model::against_moving(node_id user, std::uint32_t slot) const {
  const primitive& reader = graph_[user];
  const node_id table = graph_.operands(user)[slot];
  if (!reader.is<primitives::slice, primitives::strided, primitives::map>() || reader.single) return {};
  const time_estimate moved = taps_under(table).instructions;
  const time_estimate stored = time_to_store(table);
  if (moved <= stored || !whole_work(table).is_total || is_unbounded(reader.length) ||
      is_unbounded(graph_[table].length))
    return {};
  if (!choose_if_less(graph_[table].length * stored + time_of({.bytes = on_.bytes_per_launch}),
                      reader.length * std::min<time_estimate>(moved, 1 << 20)))
    return {};
  return fmt::format(
      "{} is stored, at a cost of about {} instructions an item. Finding a stencil's taps for {} would cost {}",
      graph_[table].name, stored, reader.name, moved);
}

bool cost_model::is_nearly_whole(node_id id) const {
  if (!graph_[id].is<primitives::slice>()) return false;
  const node_id table = graph_.operands(id)[0];
  return !is_in_memory(table) && taps_under(table).instructions > 0 && whole_work(table).is_total &&
         !choose_if_less(graph_[id].length, graph_[table].length - graph_[table].length / 8);
}

// A temporary is made only if it is no larger than what it is computed from, and if it gains a quarter.
std::optional<std::string> cost_model::against_recomputing(node_id id, std::int64_t kernels) const {
  work item = whole_work(id);
  const std::int64_t bytes = graph_[id].element->size;
  if (item.bytes < bytes) return {};
  // A narrow value, such as a mask, is used beside what it is computed from. That is read anyway.
  if (bytes * item.buffers < item.bytes) item.bytes = 0;
  const time_estimate fused = (kernels - 1) * time_of(item);
  const time_estimate stored = time_of({.bytes = (kernels + 1) * bytes});
  if (4 * fused <= 5 * stored) return {};
  return fmt::format(
      "{} is stored, at a cost of about {} instructions an item. Computing it in {} kernels would cost {}",
      graph_[id].name, stored, kernels, fused);
}

}  // namespace fuselage::detail::fusion
