#include "fusion/skeletons/stencil/windows.hpp"

#include <algorithm>
#include <set>

#include "fusion/skeletons/stencil/chains.hpp"
#include "fusion/skeletons/tiled/tiled.hpp"

namespace fuselage::detail::fusion {

window_table::window_table(kernel_context& context, const kernel_outline& outline) : context_(context) {
  const dataflow& graph = context.graph;
  const partition& parts = context.parts;
  std::set<node_id> seen;
  std::set<std::uint32_t> claimed_levels;
  std::vector<node_id> pending;
  for (const sink& each : outline.sinks) pending.push_back(each.node);
  while (!pending.empty()) {
    const node_id id = pending.back();
    pending.pop_back();
    if ((parts.is_cut(id) && context.planned.kernel_of[id] != context.number) || !seen.insert(id).second) continue;
    const bool is_claimed = parts.claims.contains(id);
    if (is_claimed) claimed_levels.insert(levels_[id] = parts.claims.at(id).level);
    for (std::size_t slot = 0; slot < graph.operands(id).size(); ++slot) {
      if (is_claimed || is_per_item(graph[id].operands[slot].as)) pending.push_back(graph.operands(id)[slot]);
    }
  }
  // Cuts may have left only some of a chain's levels in this kernel.
  for (auto& [id, level] : levels_) level = std::distance(claimed_levels.begin(), claimed_levels.find(level));
  present_ = claimed_levels.size();
}

// Valid edges shift the items, so no window from before them serves.
node_id window_table::reader_of(node_id source) const {
  std::uint32_t least = 0;
  for (const auto& [id, level] : levels_) {
    if (level < present_ && stencil(id).form.edge == edge_kind::valid) least = std::max(least, level + 1);
  }
  for (const auto& [id, level] : levels_) {
    if (level >= least && level < present_ && context_.graph.operands(id)[0] == source) return id;
  }
  return none;
}

bool window_table::provides(node_id id) const { return levels_.contains(id) || reader_of(id) != none; }

std::uint32_t window_table::number_of(const sliding_array& wanted) {
  auto found = std::find(arrays_.begin(), arrays_.end(), wanted);
  if (found == arrays_.end()) found = arrays_.insert(found, wanted);
  return found - arrays_.begin();
}

statement window_table::tap(node_id reader, std::uint16_t leaf, const tap_offset& by) {
  using kind = sliding_array::kind;
  const node_id source = context_.graph.operands(reader)[0];
  const type of = context_.graph[source].element->fields[leaf].of;
  const std::uint32_t window =
      number_of({kind::window, levels_.at(reader), source, leaf, of, stencil(reader).form.edge == edge_kind::clamp});
  return {.code = op::load_shared,
          .of = of,
          .slot = number_of({.is = kind::tap, .level = present_, .window = window, .by = by})};
}

leaves window_table::item(inliner& section, node_id id) {
  const primitive& n = context_.graph[id];
  if (const node_id reader = reader_of(id); reader != none) {
    leaves own;
    while (own.size() < n.element->fields.size()) own.push_back(section.code().add(tap(reader, own.size(), {})));
    return own;
  }

  function in_windows = *n.body();
  const auto offset_at = [&](const statement& traced) { return sliding_offset(stencil(id).form, offset_of(traced)); };
  for (statement& s : in_windows.statements) {
    if (s.code == op::load) s = tap(id, s.leaf, offset_at(n.body()->statements[s.a]));
    if (s.code == op::tap) s = {.code = op::index, .of = type::i64};
    if (s.code != op::is_inside) continue;
    const std::uint32_t flag = number_of({.is = sliding_array::kind::is_inside, .level = present_, .by = offset_at(s)});
    s = {.code = op::load_shared, .of = type::boolean, .slot = flag};
  }
  std::vector<leaves> operands(n.operands.size());
  for (std::size_t slot = 1; slot < operands.size(); ++slot)
    operands[slot] = section.item(context_.graph.operands(id)[slot], no_value);
  return section.paste(id, in_windows, section.own_position(), operands);
}

std::array<argument_id, 3> window_table::pass_extents(node_id id, bool of_source) {
  const std::array<size, 3> extents = sliding_extents(stencil(id), of_source);
  const std::array names{stencil(id).form.dimensions == 2 ? "height" : "depth", "height", "width"};
  std::array<argument_id, 3> passed{none, none, none};
  for (std::size_t k = 0; k < extents.size(); ++k) {
    if (extents[k].is_constant()) continue;
    passed[k] = context_.arguments.of_size(names[k], extents[k], k == 2 ? type::i64 : type::i32);
    context_.arguments[passed[k]].required = true;
  }
  return passed;
}

sliding_plan window_table::finish(kernel& made) {
  sliding_plan plan{stencil(levels_.begin()->first).form.dimensions, packet_bytes, {}, {}};
  for (std::uint32_t level = 0; level < present_; ++level) {
    const node_id id = std::ranges::find(levels_, level, [](const auto& each) { return each.second; })->first;
    plan.most_run = std::min(plan.most_run, run_of(stencil(id)));
    if (level == 0) plan.extents.push_back(pass_extents(id, true));
    plan.extents.push_back(stencil(id).form.edge == edge_kind::valid ? pass_extents(id, false) : plan.extents.back());
  }

  // From the last level to the first, so that only the windows that are read are filled.
  made.helpers.resize(present_);
  std::set<std::uint32_t> read;
  for (const section* later = &made.body; present_-- > 0; later = &made.helpers[present_].body) {
    for (const std::uint32_t number : slots_of(*later, op::load_shared)) read.insert(arrays_[number].window);
    inliner filling(context_, true);
    for (const std::uint32_t number : read) {
      if (number == none || arrays_[number].level != present_) continue;
      const sliding_array window = arrays_[number];
      const value_id item = filling.item(window.source, filling.own_position())[window.leaf];
      filling.code().add({.code = op::store_shared, .a = item, .slot = number});
    }
    made.helpers[present_] = {filling.finish(), true};
  }
  plan.arrays = arrays_;
  return plan;
}

}  // namespace fuselage::detail::fusion
