// A skeleton is a hand-written way to run over items, into which a kernel's statements are pasted. Each lies in a
// folder of its own, with its fusion rules, tuning, launches and device code. skeleton.cpp has the one list of them.
#pragma once

#include <memory>
#include <span>

#include "fusion/algorithms/dataflow.hpp"
#include "fusion/plan/kernel.hpp"

namespace fuselage::detail::fusion {

class cost_cutter;
class item_provider;
struct kernel_context;
struct kernel_outline;
struct partition;

/// What a skeleton adds to the cost model (plan/costs.hpp).
struct skeleton_costs {
  /// For each item of one of its primitives, beside the functors.
  std::int64_t instructions = 0;
  /// What it pays for each item of a sort's source, as a multiple of the cost in a plain map.
  std::int64_t source_repeats = 1;
  /// Stores what would run more slowly in this skeleton than in a map of its own. It may be null.
  void (*add_cuts)(cost_cutter& cutter) = nullptr;
  /// Claims the primitives that need no skeleton, but run faster in this one. It may be null.
  void (*add_claims)(cost_cutter& cutter) = nullptr;
};

/// What the planner asks of a skeleton.
struct skeleton {
  /// `none` if the primitive does not need this skeleton. Else a number that is the same for those that can share a
  /// kernel.
  node_id (*claim)(const dataflow& graph, node_id id);

  /// Marks what cannot be fused with its primitives. It may be null.
  void (*add_cuts)(const dataflow& graph, partition& parts) = nullptr;

  /// Adds its own arguments and helpers to a kernel, whose sections are finished. `claimed` is what `claim` gave.
  /// It gives nothing if dead code has taken all that needed this skeleton, and the default one then serves.
  tuner (*lower)(kernel_context& context, node_id claimed, kernel& made);

  /// Called before a kernel's sections are lowered. It may be null.
  std::unique_ptr<item_provider> (*provider_for)(kernel_context& context, const kernel_outline& outline) = nullptr;

  skeleton_costs costs = {};

  /// If set, it runs over no other sequence than its own, and this is the reason that `explain` gives.
  const char* why_alone = nullptr;
  bool has_epilogue = true;
  /// Whether it runs the body on tiles, whose loads and stores can be vectorised.
  bool has_tiles = true;
  /// Whether its tiles are ranges of positions. If not, it cannot run a reduction that needs its items in order.
  bool keeps_order = true;
  /// Whether its tiles can load a stencil's taps, and an item's neighbour, as packets.
  bool has_tap_loads = true;
  /// Whether one of its tiles ends up with the total of each scan, which can then stand for a reduction.
  bool has_scan_totals = false;
};

std::span<const skeleton* const> all_skeletons();

/// It serves the kernels that nothing claims.
const skeleton& default_skeleton();

/// How a kernel must run over its items.
struct tiling {
  const skeleton* needs = nullptr;  ///< Null for any way.
  node_id claimed = none;

  bool is_alone() const { return needs != nullptr && needs->why_alone != nullptr; }
  bool keeps_order() const { return needs == nullptr || needs->keeps_order; }
  bool agrees_with(const tiling& other) const { return needs == nullptr || other.needs == nullptr || *this == other; }
  friend bool operator==(const tiling&, const tiling&) = default;
};

/// What a primitive itself asks.
tiling tiling_of(const dataflow& graph, node_id id);

}  // namespace fuselage::detail::fusion
