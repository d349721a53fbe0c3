#include "fusion/plan/schedule.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "fusion/plan/footprint.hpp"

namespace fuselage::detail::fusion {
namespace {

/// Their addresses fit the argument bytes that a window leaves free.
constexpr std::size_t max_sinks = 48;
/// Accumulators live in registers, of which a thread has 1,020 bytes.
constexpr std::size_t max_accumulator_bytes = 512;
/// Looking no further back than this keeps scheduling linear.
constexpr std::size_t kernels_considered = 16;

/// Sinks that go into one kernel together; or all that a kernel holds so far.
struct job {
  std::vector<sink> sinks;
  node_id domain = none;
  node_id extent = none;
  std::uint32_t window = 0;
  std::size_t accumulator_bytes = 0;
  footprint touches = {};
};

/// A skeleton that runs alone may still take single values into its epilogue. The count of a set operation is such a
/// value, and needs the same skeleton as the operation's consumer.
bool keeps_out(const job& one, const job& other) {
  if (!one.touches.tiles.is_alone()) return false;
  return !one.touches.tiles.needs->has_epilogue ||
         (other.extent != none && (one.extent != none || !other.touches.tiles.is_alone()));
}

/// Why `next` cannot join `kernel`, or null if it can.
const char* refusal(const job& kernel, const job& next) {
  for (const auto& [one, other] : {std::pair(&kernel, &next), std::pair(&next, &kernel)}) {
    if (keeps_out(*one, *other)) return one->touches.tiles.needs->why_alone;
    if (one->touches.needs_order && !other->touches.tiles.keeps_order()) return "it needs its items in another order";
  }
  if (kernel.extent != none && next.extent != none && kernel.extent != next.extent)
    return "it runs over another length";
  if (kernel.touches.conflicts_with(next.touches))
    return "it writes memory that an earlier kernel uses at other positions";
  if (!kernel.touches.tiles.agrees_with(next.touches.tiles)) return "it needs tiles of another shape";
  if (kernel.window != next.window) return "one kernel would have too many operations or arguments";
  if (kernel.sinks.size() + next.sinks.size() > max_sinks) return "one kernel would have too many outputs";
  if (kernel.accumulator_bytes > 0 && next.accumulator_bytes > 0 &&
      kernel.accumulator_bytes + next.accumulator_bytes > max_accumulator_bytes) {
    return "one kernel's reductions would need too many registers";
  }
  return nullptr;
}

class scheduler {
 public:
  scheduler(const dataflow& graph, const partition& parts) : graph_(graph), parts_(parts) {}

  schedule run(const effect_order& effects) && {
    const std::vector<sink> results = assign_buffers();
    // Copies of inputs come first: they are made because something else will overwrite them.
    for (const bool inputs : {true, false}) {
      for (node_id id = 0; id < graph_.node_count(); ++id) {
        if (!inputs && effects.early.contains(id) && !spared_.contains(id)) place(job_for({id}));
        if (!parts_.is_cut(id) || (graph_[id].is<primitives::input>()) != inputs) continue;
        made_.kernel_of[id] = place(job_for({id, made_.homes[id]}));
      }
    }
    for (const sink& result : results) place(job_for(result));
    for (std::vector<node_id> group : effects.groups) {
      std::erase_if(group, [&](node_id effect) { return spared_.contains(effect); });
      if (group.empty()) continue;
      job together = job_for({group[0]});
      for (std::size_t i = 1; i < group.size(); ++i) absorb(together, job_for({group[i]}));
      place(std::move(together));
    }
    for (std::size_t i = 0; i < open_.size(); ++i) {
      made_.kernels[i].sinks = std::move(open_[i].sinks);
      made_.kernels[i].domain = open_[i].domain;
      made_.kernels[i].tiles = open_[i].touches.tiles;
    }
    return std::move(made_);
  }

 private:
  /// Gives the results that are not the home of a cut node.
  std::vector<sink> assign_buffers() {
    made_.input_buffers = made_.homes = made_.kernel_of = std::vector<std::uint32_t>(graph_.node_count(), none);
    const auto add = [&](buffer::origin from, node_id id) {
      const primitive& held = graph_[id];
      made_.buffers.push_back({from, id, held.element, graph_.binding_of(held.length), held.is_counted(),
                               from == buffer::origin::input ? held.as<primitives::input>().number : none,
                               held.is_loose_count});
      return static_cast<buffer_id>(made_.buffers.size() - 1);
    };
    std::vector<sink> results;
    for (const node_id root : graph_.roots()) {
      if (graph_[root].shape == rank::effect) continue;
      const buffer_id result = add(buffer::origin::result, root);
      if (parts_.is_cut(root) && made_.homes[root] == none) {
        made_.homes[root] = result;
      } else {
        results.push_back({root, result});
      }
    }
    for (const node_id id : graph_.inputs()) {
      const node_id first = graph_.traits_of(id).buffer;
      made_.input_buffers[id] = first == id ? add(buffer::origin::input, id) : made_.input_buffers[first];
    }
    spare_copies();
    for (node_id id = 0; id < graph_.node_count(); ++id) {
      if (parts_.is_cut(id) && made_.homes[id] == none) made_.homes[id] = add(buffer::origin::temporary, id);
    }
    return results;
  }

  /// What must go to memory anyway goes straight into a store's destination, if nothing else uses that memory.
  void spare_copies() {
    std::vector<std::uint32_t> uses(graph_.node_count());
    const auto uses_of = [&](node_id id) -> std::uint32_t& {
      return uses[graph_[id].is<primitives::input>() ? graph_.traits_of(id).overlap : id];
    };
    for (const node_id root : graph_.roots()) ++uses_of(root);
    for (node_id id = 0; id < graph_.node_count(); ++id) {
      for (const node_id operand : graph_.operands(id)) ++uses_of(operand);
    }
    for (const node_id root : graph_.roots()) {
      if (!graph_[root].is<primitives::store>() || graph_.operands(root).size() != 2) continue;
      const node_id source = graph_.operands(root)[0];
      const node_id destination = graph_.operands(root)[1];
      if (graph_[source].element != graph_[destination].element || uses_of(destination) != 1) continue;
      const bool is_scattered =
          graph_[source].is<primitives::chunk_heads, primitives::mirror>() && uses_of(source) == 1;
      if (!is_scattered && !can_be_home(source, destination)) continue;
      made_.homes[source] = made_.input_buffers[destination];
      spared_.insert(root);
    }
  }

  /// Whether other kernels can read a cut sequence from a destination, as they would from a temporary.
  bool can_be_home(node_id source, node_id destination) const {
    const primitive& held = graph_[source];
    const auto is_open = [&](node_id input) { return graph_.traits_of(input).open; };
    return parts_.is_cut(source) && made_.homes[source] == none && !held.is<primitives::input>() && !held.single &&
           !held.is_counted() && !graph_[destination].is_counted() && graph_.traits_of(destination).aligned &&
           std::ranges::none_of(graph_.inputs(), is_open);
  }

  job job_for(sink wanted) const {
    const node_id id = wanted.node;
    const bool copied = parts_.is_cut(id) && wanted.to != made_.homes[id];
    job made{{wanted}, copied ? id : graph_.domain(id), none, parts_.windows[id]};
    made.extent = graph_[id].is<primitives::merged_count>() ? none : parts_.extents[made.domain];
    made.touches = footprint_of(graph_, parts_, id, copied);
    if (!copied && graph_[id].is<primitives::reduce>()) made.accumulator_bytes = graph_[id].element->size;
    return made;
  }

  static void absorb(job& into, const job& more) {
    into.sinks.insert(into.sinks.end(), more.sinks.begin(), more.sinks.end());
    if (into.extent == none) std::tie(into.domain, into.extent) = std::pair(more.domain, more.extent);
    into.accumulator_bytes += more.accumulator_bytes;
    into.touches.include(more.touches);
  }

  std::uint32_t place(job next) {
    std::size_t at = open_.size() - std::min(open_.size(), kernels_considered);
    std::string reason;
    bool has_estimate = false;  // A reason that has one says the most.
    for (const node_id needed : next.touches.needs) {
      const bool in_epilogue = next.extent == none && !next.touches.tiles.is_alone() && graph_[needed].single;
      const std::size_t earliest = made_.kernel_of[needed] + (in_epilogue ? 0 : 1);
      if (earliest == open_.size() && !std::exchange(has_estimate, has_estimate || !graph_[needed].estimate.empty()))
        reason = reason_for(graph_, parts_, needed);
      at = std::max(at, earliest);
    }
    for (const touch& write : next.touches.writes) at = std::max(at, last_use_[write.overlap]);

    for (; at < open_.size(); ++at) {
      const char* why_not = refusal(open_[at], next);
      if (why_not == nullptr) break;
      reason = why_not;
    }
    for (const auto* accesses : {&next.touches.reads, &next.touches.writes}) {
      for (const touch& access : *accesses) last_use_[access.overlap] = std::max(last_use_[access.overlap], at);
    }
    if (at < open_.size()) {
      absorb(open_[at], next);
    } else {
      open_.push_back(std::move(next));
      made_.kernels.push_back({.sinks = {}, .cut_reason = std::move(reason)});
    }
    return static_cast<std::uint32_t>(at);
  }

  const dataflow& graph_;
  const partition& parts_;
  schedule made_;
  std::vector<job> open_;
  std::set<node_id> spared_;                 ///< Stores that need no kernel.
  std::map<node_id, std::size_t> last_use_;  ///< By overlap: the last kernel that touches it.
};

}  // namespace

schedule make_schedule(const dataflow& graph, const partition& parts, const effect_order& effects) {
  return scheduler(graph, parts).run(effects);
}

}  // namespace fuselage::detail::fusion
