// Maps and reductions: one pass over the items, with no order among the tiles.
//
// A reduction is one launch. Each block leaves a partial result, and the last to finish folds them in order.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "fusion/skeletons/map/patches.hpp"
#include "fusion/skeletons/skeleton.hpp"
#include "fusion/skeletons/tiled/tiled.hpp"

namespace fuselage::detail::fusion {
namespace map_rules {

/// More gathered items than this at once only take registers.
constexpr std::uint32_t max_loads_in_flight = 32;

/// Such a loop waits on memory in each round, and a thread's items would take their turns. Threads wait side by side.
bool loads_in_loop(const section& part) {
  return std::any_of(part.statements.begin(), part.statements.end(), [&](const statement& s) {
    return s.code == op::load && is_in_long_loop(part.statements, s.region);
  });
}

bool has_ordered_reduction(const kernel& made) {
  return std::ranges::any_of(made.folds, [](const fold& each) { return each.used && each.in_order(); });
}

/// A kernel may exit early if a search is all that it does, and nothing in it can fail. Gives that reduction.
std::uint32_t find_early_exit(const kernel& made) {
  for (const statement& s : made.body.statements) {
    if (s.code == op::check_index || (is_observable(s.code) && s.code != op::accumulate)) return none;
  }
  const std::set<std::uint32_t> folds = slots_of(made.body, op::accumulate);
  return folds.size() == 1 && made.folds[*folds.begin()].identity ? *folds.begin() : none;
}

class map_kernel final : public tiled_kernel {
 public:
  map_kernel(std::shared_ptr<const kernel> lowered, const target& on) : tiled_kernel(std::move(lowered), on) {
    is_uneven_ |= early_exit_ != none;
    if (on.is_gpu() && code().size != none) choose_tile();
  }

  void print(listing& out) const override {
    if (code().size != none) {
      out.parts.insert(on().is_gpu() ? "map/device/grid.cuh" : "cpu/grid.hpp");
      out.line(on().is_gpu()
                   ? fmt::format("const fl::grid<{}{}> grid{{{}}};", tile_text(), in_order_ ? ", true" : "", out.size())
                   : fmt::format("const fl::grid<{}> grid{{task, {}}};", has_independent_items(code()) && !in_order_,
                                 out.size()));
    }
    print_domains(out);
    const std::vector<std::string> reductions = print_folds(out);
    if (code().size != none) print_pass(out, code().body, pass_call(out));
    print_epilogue(out, reductions, "finish", "is_first");
  }

  launch_plan launches(const workload& work, const machine& device) const override {
    if (!on().is_gpu()) return tasks_for(work, even_task_items(work.items));
    const std::int64_t most = blocks_per_processor_ > 0 ? device.processors * blocks_per_processor_ : most_blocks;
    const auto blocks = static_cast<std::uint32_t>(
        std::clamp<std::int64_t>(divide_up(work.items, std::int64_t{block_threads} * run_ * runs_), 1, most));
    launch_plan made;
    made.launches.push_back({.blocks = blocks, .threads = block_threads});
    if (blocks > 1) made.partial_bytes = scratch_bytes(blocks);
    return made;
  }

  std::vector<const section*> item_sections() const override { return {&code().body}; }
  std::int64_t most_shared_bytes(const machine&) const override { return 0; }
  bool takes_any_bound() const override { return on().is_gpu(); }

 private:
  fold_form form_of(const fold& reduction) const override {
    fold_form form = plain_reduction(reduction);
    form.ends_tiles |= reduction.in_order();
    return form;
  }

  std::string pass_call(const listing& out) const {
    if (early_exit_ == none) return "each_tile(";
    const fold& search = code().folds[early_exit_];
    return fmt::format("each_tile_until({}, {}, {}, ", out.names.folds[early_exit_],
                       constant_text(search.element->fields[0].of, search.identity.value_or(0)),
                       out.name_of(argument::role::scratch));
  }

  /// A reducing kernel's tile ignores alignment, so that its order of operations never depends on an address.
  void choose_tile() {
    const kernel& lowered = code();
    std::uint32_t widest = widest_access();
    std::uint32_t bytes_read = 0;
    std::uint32_t loads = std::count_if(lowered.body.statements.begin(), lowered.body.statements.end(),
                                        [](const statement& s) { return s.code == op::load; });
    bool stores_off_packets = false;
    for (const tile_access& each : lowered.accesses) {
      if (!each.used) continue;
      const std::uint32_t bytes = lowered.arguments[each.buffer].element->size;
      bytes_read += each.written ? 0 : bytes;
      loads += each.stencil != none ? 1 : 0;
      stores_off_packets |= each.written && !each.aligned;
    }
    const std::uint32_t weight = item_weight(lowered.fast_math);

    // Four neighbouring items share one block of random bits.
    if (widest == 0 && lowered.body.has(op::philox_low)) widest = packet_bytes / 4;

    block_threads = tile_threads;
    run_ = widest == 0 ? 1 : longest_run(widest);
    if (partial_bytes_ > 0) {
      blocks_per_processor_ = resident_at_most(reducing_blocks_per_processor, block_threads, on());
      runs_ = bytes_read == 0 ? packets_in_flight
                              : std::bit_floor(std::clamp(packets_in_flight * packet_bytes / (bytes_read * run_), 1U,
                                                          packets_in_flight));
    } else if (widest == 0 || (stores_off_packets && lowered.stencils.empty())) {
      // Without packets, neighbouring threads must take neighbouring items for their stores to coalesce.
      runs_ = std::max(run_, 4U);
      run_ = 1;
    } else if (run_ * widest <= packet_bytes / 4) {
      runs_ = 4;
    }
    while (runs_ > 1 && runs_ * loads > max_loads_in_flight) runs_ /= 2;
    while (run_ > 1 && lowered.stencils.empty() && run_ * loads > max_loads_in_flight) run_ /= 2;
    while (run_ * runs_ * weight > max_unrolled_weight && run_ * runs_ > 1) (runs_ > 1 ? runs_ : run_) /= 2;
    if (loads_in_loop(lowered.body)) run_ = runs_ = 1;

    // Summing in blocks takes a few more registers, which a light kernel can spare without spilling.
    const bool sums_in_blocks = std::any_of(lowered.folds.begin(), lowered.folds.end(),
                                            [](const fold& each) { return each.used && each.is_inexact(); });
    const bool is_light = loads == 0 && weight < 24 && partial_bytes_ <= 32 && run_ * runs_ <= 16;
    if (sums_in_blocks && is_light && !in_order_) resident_blocks = blocks_per_processor_;
    // An ordered fold crosses the warp once a run, so it wants one long run.
    if (in_order_) run_ = within_stencil_rows(run_ * std::exchange(runs_, 1));
    // Most blocks of a grid for the bound might find nothing to do.
    if (lowered.count != none && blocks_per_processor_ == 0) blocks_per_processor_ = 64;
  }

  std::uint32_t early_exit_ = find_early_exit(code());
  bool in_order_ = has_ordered_reduction(code());
  std::uint32_t blocks_per_processor_ = 0;  ///< Caps the grid. 0 gives each tile its own block.
};

node_id claim(const dataflow&, node_id) { return none; }

tuner lower(kernel_context& context, node_id, kernel& made) {
  if (!made.body.empty()) add_tile_arguments(context, made);
  if (!has_ordered_reduction(made) && find_early_exit(made) == none) {
    if (tuner in_patches = lower_in_patches(context, made)) return in_patches;
  }
  return tuner_for<map_kernel>();
}

}  // namespace map_rules

extern const skeleton map_skeleton{
    .claim = map_rules::claim, .lower = map_rules::lower, .costs = {.add_cuts = cut_transpositions}};

}  // namespace fuselage::detail::fusion
