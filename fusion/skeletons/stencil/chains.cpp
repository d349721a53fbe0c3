#include "fusion/skeletons/stencil/chains.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "fusion/scalar/types.hpp"
#include "fusion/skeletons/stencil/shape.hpp"

namespace fuselage::detail::fusion {
namespace {

/// In one chain. This keeps planning linear.
constexpr std::size_t most_stencils = 32;

/// Stencils that can share a kernel.
struct stencil_chain {
  int dimensions;
  std::uint32_t most_run;
  std::vector<std::array<size, 3>> extents;  ///< Of each level.
  std::vector<level_needs> levels;
  std::vector<std::pair<node_id, std::uint32_t>> stencils = {};  ///< With the levels that they read.
  std::uint32_t first_valid = none;                              ///< The first level that is read with valid edges.
  std::uint32_t last_wrapped = 0;

  std::optional<sliding_shape> shape() const { return best_shape(dimensions, levels, most_run); }
};

/// How a value depends on stencils, item by item.
struct chain_place {
  std::uint32_t chain = none;
  std::uint32_t level = 0;  ///< 0 if it depends on none.
  bool ends = false;        ///< Whether no stencil can go on from it in the same kernel.
  bool is_strided = false;  ///< Whether it reads a view with several axes.
};

class chain_finder {
 public:
  explicit chain_finder(cost_cutter& cutter) : cutter_(cutter), graph_(cutter.graph), places_(graph_.node_count()) {}

  void run(const skeleton& sliding) {
    for (node_id id = 0; id < graph_.node_count(); ++id) {
      if (graph_[id].is<primitives::stencil>()) {
        place_stencil(id);
      } else if (!graph_[id].single) {
        place_other(id);
      }
    }
    for (const stencil_chain& each : chains_) {
      if (each.levels.size() == 2 && !gains_alone(each)) continue;
      for (const auto& [id, level] : each.stencils) cutter_.claim(id, {{&sliding, each.stencils[0].first}, level});
    }
    cut_around_claims();
  }

 private:
  chain_place place_of(node_id id) const { return cutter_.is_cut(id) ? chain_place{} : places_[id]; }

  void place_other(node_id id) {
    const primitive& n = graph_[id];
    chain_place& own = places_[id];
    own.is_strided = n.is<primitives::strided>();
    for (std::size_t slot = 0; slot < n.operands.size(); ++slot) {
      const chain_place from = place_of(graph_.operands(id)[slot]);
      if (!is_per_item(n.operands[slot].as)) continue;
      own.is_strided |= from.is_strided;
      if (from.level == 0) continue;
      own.ends |= from.ends || (own.level > 0 && own.chain != from.chain);
      own.chain = from.chain;
      own.level = std::max(own.level, from.level);
    }
    if (own.level == 0 || own.ends) return;

    // At the rim of a halo, a level is computed from values that mean nothing. That must do no harm.
    const cost_model::work work = cutter_.costs.own_work(id);
    own.ends = !n.is<primitives::alias>() && !(n.is<primitives::map>() && work.is_total && !n.body()->has(op::load));
    const auto is_harmless = [&](node_id operand) { return place_of(operand).level > 0 || is_total(operand); };
    own.ends |= n.effects || !std::ranges::all_of(graph_.operands(id), is_harmless);
    if (!own.ends) chains_[own.chain].levels[own.level].instructions += work.instructions;
  }

  bool is_total(node_id id) const { return cutter_.costs.whole_work(id).is_total; }

  void place_stencil(node_id id) {
    const node_id source = graph_.operands(id)[0];
    const chain_place from = place_of(source);
    places_[id] = {.level = 1, .ends = true};
    if (!can_slide(graph_[id])) return;
    if (from.level > 0 && !from.ends && join(id, from.chain, from.level)) return;

    const auto last = static_cast<std::uint32_t>(chains_.size() - 1);
    if (last != none && last != from.chain && join(id, last, 0)) return;
    const auto& stencil = graph_[id].as<primitives::stencil>();
    chains_.push_back({stencil.form.dimensions, packet_bytes, {sliding_extents(stencil, true)}, {{}}});
    if (!join(id, last + 1, 0)) chains_.pop_back();
  }

  /// Narrow rows would leave most of a warp idle, which only a short launch can afford.
  bool can_slide(const primitive& n) const {
    constexpr std::int64_t most_reach = 16;
    constexpr std::int64_t least_width = 48;
    const auto& stencil = n.as<primitives::stencil>();
    const auto is_far = [](std::int64_t step) { return std::abs(step) > most_reach; };
    if (n.is_counted() || std::ranges::any_of(stencil.form.lowest, is_far) ||
        std::ranges::any_of(stencil.form.highest, is_far))
      return false;
    const auto [depth, height, width] = sliding_extents(stencil, true);
    return larger(depth, stencil.form.dimensions == 3 ? height * width : 1) < 1 << 30 &&
           !choose_if_less(0, smaller(least_width - width, n.length - cutter_.on.bytes_per_launch / 32));
  }

  /// Adds a stencil that reads `level` of a chain, unless it does not fit there or is faster in a kernel of its own.
  bool join(node_id id, std::uint32_t number, std::uint32_t level) {
    const auto& stencil = graph_[id].as<primitives::stencil>();
    const stencil_form& form = stencil.form;
    if (chains_[number].stencils.size() == most_stencils) return false;
    stencil_chain longer = chains_[number];
    const bool deepens = level + 1 == longer.levels.size();
    // Past its edges a level repeats itself, which does not fit one of another size below it.
    if (form.edge == edge_kind::valid) longer.first_valid = std::min(longer.first_valid, level);
    if (form.edge == edge_kind::wrap) longer.last_wrapped = std::max(longer.last_wrapped, level);
    if (longer.first_valid < longer.last_wrapped) return false;
    if (form.dimensions != longer.dimensions || sliding_extents(stencil, true) != longer.extents[level]) return false;
    if (deepens) {
      longer.extents.push_back(sliding_extents(stencil, false));
      longer.levels.emplace_back();
    }
    if (sliding_extents(stencil, false) != longer.extents[level + 1]) return false;

    const node_id source = graph_.operands(id)[0];
    const auto reads_same = [&](const auto& other) { return graph_.operands(other.first)[0] == source; };
    level_needs& read = longer.levels[level];
    if (std::ranges::none_of(longer.stencils, reads_same)) {
      for (const field& leaf : graph_[source].element->fields) read.words += (size_of(leaf.of) + 3) / 4;
      if (level == 0 && place_of(source).level == 0) read.instructions += cutter_.costs.whole_work(source).instructions;
    }
    read.reach(sliding_offset(form, form.lowest));
    read.reach(sliding_offset(form, form.highest));
    const auto taps = std::ssize(graph_[id].taps(0));
    longer.levels[level + 1].instructions += taps / 2;
    longer.most_run = std::min(longer.most_run, run_of(stencil));
    longer.stencils.emplace_back(id, level);
    if (!longer.shape() || (deepens && level > 0 && !is_worth_deepening(id, chains_[number], longer))) return false;
    chains_[number] = std::move(longer);
    places_[id] = {number, level + 1};
    return true;
  }

  /// A deeper chain saves a store, a load and a launch, and repeats more of each earlier level in its halos.
  /// The CPU's boxes are so large that it repeats next to nothing.
  bool is_worth_deepening(node_id id, const stencil_chain& before, const stencil_chain& after) {
    const node_id source = graph_.operands(id)[0];
    const time_estimate moving = cutter_.costs.time_to_store(source);
    const auto time_of = [&](int dimensions, std::span<const level_needs> levels) {
      const std::optional<sliding_shape> shape = best_shape(dimensions, levels, after.most_run);
      return shape ? std::max(shape->instructions, moving) : std::numeric_limits<std::int32_t>::max();
    };
    std::vector<level_needs> alone(after.levels.end() - 2, after.levels.end());
    alone[0].instructions = 0;
    const time_estimate fused = time_of(after.dimensions, after.levels);
    const time_estimate apart = time_of(after.dimensions, before.levels) + time_of(after.dimensions, alone);
    if (!cutter_.on.is_gpu() || fused <= apart) return true;
    if (choose_if_less(graph_[id].length,
                       cutter_.costs.time_of({.bytes = cutter_.on.bytes_per_launch}) / (fused - apart)))
      return true;
    cutter_.cut_if(source, fmt::format("{} is stored, and the stencils then cost about {} instructions an item. With "
                                       "the wider halos of one chain they would cost {}",
                                       graph_[source].name, apart, fused));
    return false;
  }

  /// A map's own taps are as fast, unless they lie in many rows of several planes, or go through an index map.
  bool gains_alone(const stencil_chain& one) const {
    const node_id id = one.stencils[0].first;
    const node_id source = graph_.operands(id)[0];
    return ((one.dimensions == 3 && graph_[id].taps(0).size() > 9) || place_of(source).is_strided) &&
           is_total(source) && choose_if_less(cutter_.on.bytes_per_launch / 32, graph_[id].length);
  }

  /// A chain gives its items only at the kernel's own position, and computes its input more than once.
  void cut_around_claims() {
    std::vector<bool> from_chain(graph_.node_count());
    for (node_id id = 0; id < graph_.node_count(); ++id) {
      from_chain[id] = cutter_.is_claimed(id);
      for (std::size_t slot = 0; slot < graph_.operands(id).size(); ++slot) {
        const node_id operand = graph_.operands(id)[slot];
        if (cutter_.is_cut(operand) || graph_[operand].single) continue;
        if (is_per_item(graph_[id].operands[slot].as)) {
          from_chain[id] = from_chain[id] || from_chain[operand];
        } else if (!cutter_.is_claimed(id)) {
          if (from_chain[operand]) cutter_.cut_for(operand, cut::chain);
        } else if (places_[id].level == 1 && (places_[operand].level > 0 || !is_total(operand))) {
          cutter_.cut_for(operand, cut::chain);
        }
      }
    }
  }

  cost_cutter& cutter_;
  const dataflow& graph_;
  std::vector<chain_place> places_;
  std::vector<stencil_chain> chains_;
};

}  // namespace

void claim_chains(cost_cutter& cutter, const skeleton& sliding) { chain_finder(cutter).run(sliding); }

std::uint32_t run_of(const primitives::stencil& stencil) {
  if (stencil.form.dimensions > 1) return stencil.form.run;
  return choose_if_less(0, sliding_extents(stencil, true)[2] % 4 + stencil.extents[0] % 4) ? 1 : 4;
}

}  // namespace fuselage::detail::fusion
