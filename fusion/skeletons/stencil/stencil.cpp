// A chain of stencils in one pass. A warp, or a task of the CPU, slides through a box of the result and its halo.
// Each level runs some planes ahead of the next, and keeps its latest planes in windows: in registers, or in the cache.
#include <fmt/format.h>

#include <algorithm>

#include "fusion/scalar/types.hpp"
#include "fusion/skeletons/stencil/chains.hpp"
#include "fusion/skeletons/stencil/device/pitch.hpp"
#include "fusion/skeletons/stencil/windows.hpp"
#include "fusion/skeletons/tiled/tiled.hpp"

namespace fuselage::detail::fusion {
namespace stencil_rules {

using role = argument::role;

/// What one level reads of a window.
struct window_use {
  level_needs taps;
  std::int32_t history = 0;  ///< The planes that it keeps from earlier steps.
};

class sliding_kernel final : public tiled_kernel {
 public:
  sliding_kernel(std::shared_ptr<const kernel> lowered, const target& on, sliding_plan plan, sliding_shape shape)
      : tiled_kernel(std::move(lowered), on), plan_(std::move(plan)), shape_(shape), levels_(needs_of(code(), plan_)) {
    block_threads = 128;
    // Without a bound, the assembler saves registers by putting off some of a step's loads, which costs an eighth.
    if (shape.planes > 1) resident_blocks = 1;
    if (shape.most_registers > 0 && partial_bytes_ == 0 && on.is_gpu())
      resident_blocks = resident_at_most(65'536 / (shape.most_registers * block_threads), block_threads, on);
    for (std::uint32_t level = 1; level < levels_.size(); ++level) {
      for (const std::uint32_t number : slots_of(section_of(code(), level), op::load_shared)) {
        const sliding_array& tap = plan_.arrays[number];
        if (tap.window == none) continue;
        window_use& own = windows_[tap.window];
        const std::int32_t lag = halo(plan_.arrays[tap.window].level).highest[0] - halo(level).highest[0];
        own.taps.reach(tap.by);
        own.history = std::max(own.history, lag - std::min(tap.by[0], 0));
      }
    }
  }

  static const section& section_of(const kernel& lowered, std::size_t level) {
    return level < lowered.helpers.size() ? lowered.helpers[level].body : lowered.body;
  }

  static std::vector<level_needs> needs_of(const kernel& lowered, const sliding_plan& plan) {
    std::vector<level_needs> levels(plan.extents.size());
    for (std::size_t level = 0; level < levels.size(); ++level) {
      const section& part = section_of(lowered, level);
      levels[level].instructions = weight_of(part);
      for (const std::uint32_t number : slots_of(part, op::store_shared))
        levels[level].words += (size_of(plan.arrays[number].of) + 3) / 4;
      for (const std::uint32_t number : slots_of(part, op::load_shared)) {
        const sliding_array& tap = plan.arrays[number];
        if (tap.window == none) continue;
        const sliding_array& window = plan.arrays[tap.window];
        levels[window.level].reach(tap.by);
        levels[level].instructions += window.clamps ? 2 : 0;
      }
    }
    return levels;
  }

  void print(listing& out) const override {
    out.parts.insert(on().is_gpu() ? "stencil/device/slider.cuh" : "stencil/device/slider.hpp");
    const std::string box = fmt::format("{}, {}", extents_text(out, levels_.size() - 1), out.name_of(role::runs));
    out.line(
        on().is_gpu()
            ? fmt::format("fl::slider<{}, {}, {}, {}, {}, {}, {}, {}> grid{{{}}};", plan_.dimensions, block_threads,
                          shape_.run, shape_.rows, shape_.planes, shape_.left_lanes, shape_.right_lanes, lead(), box)
            : fmt::format("fl::slider<{}, {}, {}, {}, {}> grid{{{{task, {}}}, {}}};", has_independent_items(code()),
                          box_columns(), box_rows(), lead(), reach(), out.size(), box));
    print_domains(out);
    const std::vector<std::string> reductions = print_folds(out);
    // Only a reduction has fewer warps than boxes.
    out.open(on().is_gpu() && reductions.empty() ? "if (grid.next_box())" : "while (grid.next_box())");
    for (std::size_t level = 0; level < levels_.size(); ++level) print_level(out, level);
    out.open("while (grid.next())");
    for (std::size_t level = 0; level < levels_.size(); ++level) {
      if (!section_of(code(), level).empty())
        print_pass(out, section_of(code(), level), fmt::format("each_tile(level{}, ", level));
    }
    out.close();
    out.close();
    print_epilogue(out, reductions, "finish", "is_first");
  }

  launch_plan launches(const workload& work, const machine& device) const override {
    const auto extent = [&](std::size_t k) {
      const argument_id id = plan_.extents.back()[k];
      return id == none ? 1 : work[code().arguments[id].binding];
    };
    const std::int64_t across = divide_up(extent(2), box_columns()) * divide_up(extent(1), box_rows());

    // Long boxes repeat little of the lead. A GPU gets shorter ones where it would otherwise have few.
    std::int64_t planes = std::min<std::int64_t>(std::max(16 * lead(), 32), extent(0));
    const std::int64_t enough = on().is_gpu() ? 64 * device.processors : 64;
    while (planes > 2 * lead() + 1 && across * divide_up(extent(0), planes) < enough) planes /= 2;
    const std::int64_t step = on().is_gpu() ? shape_.planes : 1;
    planes = std::max<std::int64_t>(divide_up(planes + lead(), step) * step - lead(), 1);
    const std::int64_t boxes = across * divide_up(extent(0), planes);

    launch_plan made;
    if (on().is_gpu()) {
      const std::int64_t all = divide_up(boxes, block_threads / 32);
      const std::uint32_t blocks = checked_blocks(partial_bytes_ > 0 ? std::min(all, 256 * device.processors) : all);
      made.launches.push_back({.blocks = blocks, .threads = block_threads});
      if (blocks > 1) made.partial_bytes = scratch_bytes(blocks);
    } else {
      const std::int64_t box_items = std::max<std::int64_t>(work.items / std::max<std::int64_t>(boxes, 1), 1);
      made = tasks_for({boxes, work.values}, divide_up(even_task_items(work.items), box_items));
      made.launches[0].shared_bytes = window_bytes();
    }
    made.launches[0].runs = planes;
    return made;
  }

  std::vector<const section*> item_sections() const override { return {&code().body}; }
  std::int64_t most_shared_bytes(const machine&) const override { return 0; }

 private:
  fold_form form_of(const fold& reduction) const override { return plain_reduction(reduction); }

  level_needs halo(std::size_t level) const { return halo_of(std::span(levels_).subspan(level)); }

  /// The planes that a box takes in before it gives its first.
  std::int32_t lead() const { return halo(0).highest[0] - halo(0).lowest[0]; }

  /// Along a row, of any tap or test for the edge.
  std::int32_t reach() const {
    std::int32_t most = 0;
    for (const sliding_array& each : plan_.arrays) most = std::max(most, std::abs(each.by[2]));
    return most;
  }

  // The CPU's windows of floats take some tens of KiB in two dimensions, and some hundreds in three.
  std::int64_t box_rows() const { return plan_.dimensions < 3 ? 1 : on().is_gpu() ? shape_.rows : 32; }
  std::int64_t box_columns() const {
    if (!on().is_gpu()) return plan_.dimensions == 3 ? 512 : 2048;
    return std::int64_t{32 - shape_.left_lanes - shape_.right_lanes} * shape_.run *
           (plan_.dimensions == 1 ? shape_.rows : 1);
  }

  std::size_t window_bytes() const {
    std::size_t bytes = 0;
    for (const auto& [number, own] : windows_) {
      const level_needs beyond = halo(plan_.arrays[number].level);
      bytes += (own.history + 1) * (box_rows() + beyond.highest[1] - beyond.lowest[1]) *
               parts::window_pitch(box_columns(), beyond.lowest[2], beyond.highest[2]) *
               size_of(plan_.arrays[number].of);
    }
    return bytes;
  }

  std::string extents_text(const listing& out, std::size_t level) const {
    std::vector<std::string> names;
    for (const argument_id id : plan_.extents[level]) names.push_back(id == none ? "1" : out.names.arguments[id]);
    return fmt::format("{{{}}}", fmt::join(names, ", "));
  }

  void print_level(listing& out, std::size_t level) const {
    const section& part = section_of(code(), level);
    if (part.empty()) return;
    out.line(fmt::format("auto level{} = grid.{}({});", level,
                         &part == &code().body
                             ? "result"
                             : fmt::format("level</*from*/ {}, /*to*/ {}>", fmt::join(halo(level).lowest, ", "),
                                           fmt::join(halo(level).highest, ", ")),
                         &part == &code().body ? "" : extents_text(out, level)));
    for (const std::uint32_t number : slots_of(part, op::load_shared)) {
      const sliding_array& tap = plan_.arrays[number];
      out.line(tap.window == none ? fmt::format("const fl::is_inside<{}> saved{}{{}};", fmt::join(tap.by, ", "), number)
                                  : fmt::format("const auto saved{} = fl::tap<{}>(saved{});", number,
                                                fmt::join(tap.by, ", "), tap.window));
    }
    for (const std::uint32_t number : slots_of(part, op::store_shared)) {
      const sliding_array& window = plan_.arrays[number];
      const window_use& own = windows_.at(number);
      out.line(fmt::format("auto saved{} = fl::window_on<{}, /*Clamps=*/{}, /*History=*/{}, {}, {}>(grid, level{});",
                           number, spelling_of(window.of), window.clamps, own.history, -own.taps.lowest[2],
                           own.taps.highest[2], level));
    }
  }

  sliding_plan plan_;
  sliding_shape shape_;
  std::vector<level_needs> levels_;
  std::map<std::uint32_t, window_use> windows_;
};

node_id claim(const dataflow&, node_id) { return none; }

std::unique_ptr<item_provider> provider_for(kernel_context& context, const kernel_outline& outline) {
  return std::make_unique<window_table>(context, outline);
}

tuner lower(kernel_context& context, node_id, kernel& made) {
  if (!made.body.has(op::load_shared)) return {};
  add_tile_arguments(context, made);
  context.arguments.require(role::runs, type::i32);
  const sliding_plan plan = static_cast<window_table&>(*context.provider).finish(made);

  // The chain fitted a warp with its stencils alone. What follows them may make it too long to unroll.
  const std::vector<level_needs> levels = sliding_kernel::needs_of(made, plan);
  const std::optional<sliding_shape> shape = best_shape(plan.dimensions, levels, plan.most_run);
  return tuner_for<sliding_kernel>(plan, shape ? *shape : least_shape(levels, plan.most_run));
}

void add_claims(cost_cutter& cutter);

}  // namespace stencil_rules

extern const skeleton stencil_skeleton{.claim = stencil_rules::claim,
                                       .lower = stencil_rules::lower,
                                       .provider_for = stencil_rules::provider_for,
                                       .costs = {.add_claims = stencil_rules::add_claims},
                                       .keeps_order = false,
                                       .has_tap_loads = false};

void stencil_rules::add_claims(cost_cutter& cutter) { claim_chains(cutter, stencil_skeleton); }

}  // namespace fuselage::detail::fusion
