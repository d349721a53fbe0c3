#include "fusion/plan/cuts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "fusion/plan/cost_cuts.hpp"
#include "fusion/plan/scan_cuts.hpp"
#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {
namespace {

/// Enough for a 27-tap stencil to fuse with its producer.
constexpr std::size_t max_copies = 64;
/// Bounds the recursion of the inliner.
constexpr std::uint32_t max_nesting = 24;
/// An iteration such as x = x / sum(x) would otherwise replay all its steps in each kernel.
constexpr std::uint32_t max_passes = 4;

struct cost {
  std::size_t statements = 0;
  std::size_t argument_bytes = 0;
  std::size_t buffers = 0;

  cost operator+(const cost& more) const {
    return {statements + more.statements, argument_bytes + more.argument_bytes, buffers + more.buffers};
  }
  // NVRTC takes about 0.15 ms a statement. The bytes leave 512 of the 4,096 that every driver allows to the outputs.
  bool fits() const { return statements <= 4096 && argument_bytes <= 3584 && buffers <= 64; }
};

void cut_around_reductions(const dataflow& graph, partition& parts) {
  std::vector<std::uint32_t> pass(graph.node_count());      // reductions on the longest path below
  std::vector<std::uint32_t> earliest(graph.node_count());  // the lowest pass among the nodes fused into it
  for (node_id id = 0; id < graph.node_count(); ++id) {
    const primitive& n = graph[id];
    for (const node_id operand : graph.operands(id)) pass[id] = std::max(pass[id], pass[operand]);
    earliest[id] = pass[id];
    for (const node_id operand : graph.operands(id)) {
      if (parts.is_cut(operand) || graph[operand].is_trivial()) continue;
      if (graph[operand].single) {
        if (pass[operand] > 0 && !n.single) parts.mark(operand, cut::broadcast);
      } else if (pass[id] - earliest[operand] >= max_passes) {
        parts.mark(operand, cut::passes);
      } else {
        earliest[id] = std::min(earliest[id], earliest[operand]);
      }
    }
    if (n.is<primitives::reduce>()) {
      ++pass[id];
      parts.mark(id, cut::reduction);
    }
    if (n.writes && n.shape != rank::effect) parts.mark(id, cut::effects);
  }
}

/// A view may skip an item or take it twice, and a broadcast repeats it. Neither will do where it may have effects.
void cut_around_kept_calls(const dataflow& graph, partition& parts) {
  std::vector<bool> has_call(graph.node_count());
  for (node_id id = 0; id < graph.node_count(); ++id) {
    const primitive& n = graph[id];
    has_call[id] = n.maps() && n.body()->has_kept_call();
    for (std::size_t slot = 0; slot < n.operands.size(); ++slot) {
      const node_id operand = graph.operands(id)[slot];
      if (!has_call[operand] || parts.is_cut(operand)) continue;
      if (is_table(n.operands[slot].as) || (graph[operand].single && !n.single)) {
        parts.mark(operand, cut::source);
      } else {
        has_call[id] = true;
      }
    }
  }
}

/// Counts the distinct positions at which a kernel would compute each node, and cuts where they multiply.
std::vector<std::size_t> cut_repeats(const dataflow& graph, partition& parts) {
  using position = std::uint32_t;  // 0 is the kernel's own; the others are taps from an earlier position
  std::map<std::tuple<position, node_id, value_id>, position> derived;
  std::vector<std::uint32_t> nesting{0};
  std::vector<std::set<position>> wanted(graph.node_count());
  std::vector<std::size_t> copies(graph.node_count(), 1);
  for (const node_id root : graph.roots()) wanted[root] = {0};

  for (node_id id = graph.node_count(); id-- > 0;) {
    std::set<position> at = std::move(wanted[id]);
    if (at.size() > 1 && graph[id].is<primitives::stencil>()) parts.mark(id, cut::stencils);
    if (at.size() > max_copies) parts.mark(id, cut::repeated);
    if (std::any_of(at.begin(), at.end(), [&](position p) { return nesting[p] > max_nesting; }))
      parts.mark(id, cut::nested);
    if (parts.is_cut(id) || at.empty()) at = {0};
    copies[id] = at.size();

    for (std::uint32_t slot = 0; slot < graph.operands(id).size(); ++slot) {
      const node_id operand = graph.operands(id)[slot];
      if (graph[operand].single || graph[operand].is_trivial()) continue;
      if (is_per_item(graph[id].operands[slot].as) || parts.claims.contains(id)) {
        wanted[operand].insert(at.begin(), at.end());
        continue;
      }
      for (const value_id tap : graph[id].taps(slot)) {
        for (const position from : at) {
          const auto [to, is_new] = derived.try_emplace({from, id, tap}, static_cast<position>(nesting.size()));
          if (is_new) nesting.push_back(nesting[from] + 1);
          wanted[operand].insert(to->second);
        }
      }
    }
  }
  return copies;
}

cost own_cost(const primitive& n, std::size_t copies) {
  cost own{copies, n.is<primitives::slice>() ? 2 * sizeof(std::int64_t) : 0, 0};
  if (n.is<primitives::strided>())
    own.argument_bytes += 3 * sizeof(std::int64_t) * n.as<primitives::strided>().where.axes.size();
  if (n.body() == nullptr) return own;
  own.statements *= n.body()->statements.size();
  if (n.is<primitives::scan>()) own.statements += 256 + n.element->size;  // Its look-back.
  for (const statement& s : n.body()->statements) {
    if (s.code == op::argument) own.argument_bytes += size_of(s.of);
    if ((s.code == op::divide || s.code == op::remainder) && !is_float(s.of)) own.argument_bytes += size_of(s.of);
  }
  for (const callee& called : n.body()->callees) own.argument_bytes += called.signature->size;
  return own;
}

void cut_into_windows(const dataflow& graph, const std::vector<std::size_t>& copies, partition& parts) {
  std::vector<std::uint32_t> charged_in(graph.node_count(), none);
  std::uint32_t window = 0;
  const auto charge = [&](node_id id) {
    cost total = own_cost(graph[id], copies[id]);
    for (const node_id operand : graph.operands(id)) {
      const bool is_input = graph[operand].is<primitives::input>();
      if (!is_input && !graph[operand].is_trivial() && !parts.is_cut(operand) && parts.windows[operand] == window)
        continue;
      if (std::exchange(charged_in[is_input ? graph.traits_of(operand).buffer : operand], window) == window) continue;
      const bool repeated = !is_input && graph[operand].is_trivial();
      total = total + (repeated ? own_cost(graph[operand], 1) : cost{0, sizeof(void*) + sizeof(std::int64_t), 1});
    }
    return total;
  };

  cost spent;
  for (node_id id = 0; id < graph.node_count(); ++id) {
    if (!graph[id].is_trivial()) {
      const bool started = spent.statements > 0;
      spent = spent + charge(id);
      if (started && !spent.fits()) {
        ++window;
        spent = charge(id);
      }
    }
    parts.windows[id] = window;
    for (const node_id operand : graph.operands(id)) {
      if (parts.windows[operand] != window && !graph[operand].is_trivial()) parts.mark(operand, cut::size);
    }
  }
}

/// Whatever reads a stored sequence needs its mask too, and may be a kernel in which that cannot be computed.
void cut_masks_of_stored(const dataflow& graph, partition& parts) {
  for (node_id id = 0; id < graph.node_count(); ++id) {
    if (!parts.is_cut(id) || !graph[id].is_masked()) continue;
    if (const node_id mask = graph.operand(id, use::mask); !graph[mask].is_trivial()) parts.mark(mask, parts.cuts[id]);
  }
}

std::vector<node_id> find_extents(const dataflow& graph) {
  boost::disjoint_sets_with_storage<> equal(graph.node_count());
  for (node_id id = 0; id < graph.node_count(); ++id) {
    if (graph[id].single || graph[id].is_counted()) continue;
    const traits& is = graph.traits_of(id);
    if (is.buffer != none && !graph[is.buffer].is_counted()) equal.union_set(id, is.buffer);
    if (is.same_length != none) equal.union_set(id, is.same_length);
    for (std::size_t slot = 0; slot < graph.operands(id).size(); ++slot) {
      const auto& [operand, as] = graph[id].operands[slot];
      if (!operand->single && !graph[id].reduces_or_compacts() && (is_per_item(as) || as == use::destination))
        equal.union_set(id, graph.operands(id)[slot]);
    }
  }
  std::vector<node_id> extents(graph.node_count());
  for (node_id id = 0; id < graph.node_count(); ++id) {
    extents[id] = graph[id].single         ? none
                  : graph[id].is_counted() ? graph.operand(id, use::count)
                                           : static_cast<node_id>(equal.find_set(id));
  }
  return extents;
}

}  // namespace

std::string reason_for(const dataflow& graph, const partition& parts, node_id id) {
  const char* name = graph[id].name;
  if (!graph[id].estimate.empty()) return graph[id].estimate;
  switch (parts.cuts[id]) {
    case cut::cost:
      return parts.estimates.at(id);
    case cut::reduction:
      return fmt::format("it needs the finished {}", name);
    case cut::broadcast:
      return fmt::format("it needs a single value ({}) that comes from a finished reduction", name);
    case cut::effects:
      return fmt::format("{} writes to memory, so it runs once and its result is stored", name);
    case cut::passes:
      return fmt::format("{} is stored, or {} more passes would each compute it again", name, max_passes);
    case cut::repeated:
      return fmt::format("{} is stored, or each item would compute it more than {} times", name, max_copies);
    case cut::nested:
      return fmt::format("{} is stored, as it lies under more than {} views", name, max_nesting);
    case cut::stored:
      return fmt::format("it reads the stored result of {}", name);
    case cut::length:
      return fmt::format("its length comes from {}", name);
    case cut::scanned:
      return fmt::format("it reads {} at other positions, and a scan gives its items only in order", name);
    case cut::tiling:
      return fmt::format("{} is stored, as it needs tiles of another shape: whole rows, columns, windows, or none",
                         name);
    case cut::order:
      return fmt::format("{} is stored, as a reduction needs its items in order, and its tiles give them in another",
                         name);
    case cut::rounds:
      return fmt::format("{} is stored, or more than {} scans would each replay those before", name, max_rounds);
    case cut::source:
      return fmt::format("{} is stored, or its source functor would not run exactly once for each item", name);
    case cut::stencils:
      return "a stencil is stored, which is faster than computing it at several positions for each item";
    case cut::chain:
      return fmt::format(
          "{} is stored, as a chain of stencils takes only what cannot fail and fits a warp's registers, and gives its "
          "items only to maps and reductions",
          name);
    case cut::multipass:
      return fmt::format(
          "{} is stored, as a kernel that sorts, groups or folds windows feeds only maps, and one output", name);
    case cut::overlap:
      return fmt::format("an output overlaps what {} reads at other positions, so that goes to a temporary first",
                         name);
    default:
      return "one kernel would have too many operations or arguments";
  }
}

partition find_cuts(const dataflow& graph, const target& on, const std::vector<node_id>& run_once) {
  partition parts{std::vector<cut>(graph.node_count()), std::vector<std::uint32_t>(graph.node_count()),
                  find_extents(graph)};
  parts.targets = find_broadcast_targets(graph, parts.extents);
  for (const node_id id : run_once) parts.mark(id, cut::source);
  for (const skeleton* each : all_skeletons()) {
    if (each->add_cuts != nullptr) each->add_cuts(graph, parts);
  }
  cut_around_reductions(graph, parts);
  cut_around_kept_calls(graph, parts);
  claim_by_cost(graph, on, parts);
  cut_around_scans(graph, parts);
  cut_by_cost(graph, on, parts);
  cut_into_windows(graph, cut_repeats(graph, parts), parts);
  cut_masks_of_stored(graph, parts);
  return parts;
}

}  // namespace fuselage::detail::fusion
