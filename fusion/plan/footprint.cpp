#include "fusion/plan/footprint.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "fusion/verify.hpp"

namespace fuselage::detail::fusion {
namespace {

template <class Test>
bool any_pair(const std::vector<touch>& left, const std::vector<touch>& right, const Test& test) {
  return std::any_of(left.begin(), left.end(), [&](const touch& a) {
    return std::any_of(right.begin(), right.end(),
                       [&](const touch& b) { return a.overlap == b.overlap && test(a, b); });
  });
}

reach reach_through(const primitive& user, std::size_t slot, reach user_reach) {
  const primitive::edge& operand = user.operands[slot];
  if (user_reach == reach::first_pass || (user.reads_all_first() && slot == user.source_slot)) return reach::first_pass;
  if (is_table(operand.as)) return reach::anywhere;
  if (user.reduces_or_compacts()) return operand.to->single ? reach::anywhere : reach::own_item;
  return operand.to->single == user.single ? user_reach : reach::anywhere;
}

}  // namespace

void footprint::include(const footprint& more) {
  needs.insert(needs.end(), more.needs.begin(), more.needs.end());
  reads.insert(reads.end(), more.reads.begin(), more.reads.end());
  writes.insert(writes.end(), more.writes.begin(), more.writes.end());
  if (tiles.needs == nullptr) tiles = more.tiles;
  needs_order |= more.needs_order;
}

bool footprint::sees_writes_of(const footprint& other) const {
  return any_pair(reads, other.writes, [&](const touch& read, const touch& write) {
    if (read.where == reach::first_pass) return this != &other;
    if (write.where == reach::behind) return read.where != reach::own_item;
    return read.buffer != write.buffer || read.where != write.where || read.where == reach::anywhere;
  });
}

bool footprint::conflicts_with(const footprint& other) const {
  return sees_writes_of(other) || other.sees_writes_of(*this) ||
         any_pair(writes, other.writes, [](const touch&, const touch&) { return true; });
}

bool is_reference(const dataflow& graph, node_id id, std::size_t slot) {
  const primitive& user = graph[id];
  if (!user.writes || !is_table(user.operands[slot].as) || !user.operands[slot].to->is<primitives::input>())
    return false;
  const node_id overlap = graph.traits_of(graph.operands(id)[slot]).overlap;
  for (std::size_t other = 0; other < user.operands.size(); ++other) {
    if (user.operands[other].as == use::written_table && graph.traits_of(graph.operands(id)[other]).overlap == overlap)
      return true;
  }
  return false;
}

bool writes_to(const dataflow& graph, node_id id, std::size_t slot) {
  return graph[id].operands[slot].as == use::destination || is_reference(graph, id, slot);
}

footprint footprint_of(const dataflow& graph, const partition& parts, node_id id, bool copied) {
  footprint found;
  std::vector<std::pair<node_id, reach>> pending{{id, graph[id].single ? reach::single : reach::own_item}};
  std::set<std::pair<node_id, reach>> seen;
  std::set<node_id> own_counts;
  // What a set operation keeps is counted only by running it.
  const node_id computed = graph[id].is<primitives::merged_count>() ? graph.domain(id) : id;
  while (!pending.empty()) {
    const auto [at, where] = pending.back();
    pending.pop_back();
    const primitive& n = graph[at];
    const bool is_stored = ((at != id && at != computed) || copied) && parts.is_cut(at);
    if (is_stored) {
      found.needs.push_back(at);
    } else {
      if (const traits& is = graph.traits_of(at); is.written) found.reads.push_back({is.buffer, is.overlap, where});
      const tiling own = parts.tiling_for(graph, at);
      found.needs_order |= n.reduces_in_order();
      ensure(own.agrees_with(found.tiles), "the cuts left one kernel needing two skeletons");
      if (own.needs != nullptr) found.tiles = own;
    }

    for (std::size_t slot = 0; slot < n.operands.size(); ++slot) {
      // The reader of a stored node still needs its mask and its count. What reduces or compacts a sequence does not
      // need its own.
      const use as = n.operands[slot].as;
      if (is_stored ? as != use::mask && as != use::count : n.reduces_or_compacts() && as == use::count) continue;
      const node_id operand = graph.operands(at)[slot];
      if (as == use::count && !is_stored && where == reach::own_item && graph[operand].is<primitives::merged_count>() &&
          !n.is_multipass()) {
        own_counts.insert(operand);
        continue;
      }
      const reach there = reach_through(n, slot, where);
      if (writes_to(graph, at, slot)) {
        const traits& is = graph.traits_of(operand);
        found.writes.push_back({is.buffer, is.overlap, parts.in_place.contains(is.overlap) ? reach::behind : there});
      } else if (seen.emplace(operand, there).second) {
        pending.emplace_back(operand, there);
      }
    }
  }
  // The consumer of a set operation is handed its items, and need not wait for their count.
  std::copy_if(own_counts.begin(), own_counts.end(), std::back_inserter(found.needs),
               [&](node_id count) { return graph.domain(count) != found.tiles.claimed || !found.tiles.is_alone(); });
  return found;
}

}  // namespace fuselage::detail::fusion
