#include "fusion/skeletons/map/patches.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <optional>

#include "fusion/skeletons/map/device/patch_sizes.hpp"
#include "fusion/skeletons/tiled/strips.hpp"

namespace fuselage::detail::fusion {
namespace {

/// A view's items as matrices, whose columns lie along the axis on which its source's items are closest.
struct transposition {
  std::uint32_t across;
  size height;
  size width;
};

std::optional<transposition> transposition_of(const primitive& view) {
  constexpr std::int64_t least_row_bytes = 64;
  constexpr std::int64_t least_width = 16;  // So few rows of the source stay in the cache together.
  if (!view.is<primitives::strided>() || view.is_counted()) return {};
  const index_map& where = view.as<primitives::strided>().where;
  if (view.length != where.length()) return {};  // Its last matrix is incomplete.
  const std::vector<axis>& axes = where.axes;
  const auto step = [&](std::size_t k) { return larger(axes[k].stride, 0 - axes[k].stride); };
  const std::size_t last = axes.size() - 1;
  const bool has_dense_rows = step(last) <= 1;
  if (has_dense_rows && (last < 2 || step(last) == 0 || axes[last].extent * view.element->size >= least_row_bytes))
    return {};

  std::optional<transposition> best;
  size width = axes[last].extent;
  for (std::size_t k = last; k-- > 0; width = width * axes[k].extent) {
    if (step(k) != 0 && (!best || step(k) < step(best->across)))
      best = {static_cast<std::uint32_t>(k), axes[k].extent, width};
  }
  if (!best || (has_dense_rows ? best->across + 1 == last : step(best->across) >= step(last))) return {};
  return best->width >= least_width && view.length > 0 ? best : std::nullopt;
}

class patch_kernel final : public strip_kernel {
 public:
  patch_kernel(std::shared_ptr<const kernel> lowered, const target& on, std::uint32_t most_run)
      : strip_kernel(std::move(lowered), on) {
    block_threads = tile_threads;
    const std::uint32_t packet = std::bit_floor(std::max(packet_bytes / widest_access(), 1U));
    run_ = std::min({packet, most_run, 8U});
    runs_ = run_ == 1 ? std::min(4 * packet, 16U) : std::clamp(2 * packet, 16 / run_, std::min(64 / run_, 16U));
    while (run_ * runs_ * item_weight(code().fast_math) > max_unrolled_weight && run_ * runs_ > 1)
      (runs_ >= run_ ? runs_ : run_) /= 2;
  }

  void print(listing& out) const override {
    out.parts.insert(on().is_gpu() ? "map/device/patches.cuh" : "map/device/patches.hpp");
    const std::string rows =
        fmt::format("{} / {}", block_threads * runs_, out.name_of(argument::role::threads_per_row));
    out.line(on().is_gpu() ? fmt::format("const fl::patches<{}, /*Loops=*/{}> grid{{{{{}}}}};", tile_text(),
                                         partial_bytes_ > 0, grid_arguments(out, rows))
                           : fmt::format("fl::patches<{}, {}> grid{{{{{}}}}};", has_independent_items(code()),
                                         widest_access(), grid_arguments(out, "fl::patch_side")));
    print_domains(out);
    const std::vector<std::string> reductions = print_folds(out);
    print_pass(out, code().body, "each_tile(");
    print_epilogue(out, reductions, "finish", "is_first");
  }

  launch_plan launches(const workload& work, const machine& device) const override {
    if (!on().is_gpu()) {
      launch_plan made = strip_tasks_for(work, parts::patch_side, parts::patch_side);
      made.launches[0].shared_bytes = code().accesses.size() * parts::patch_side * parts::patch_pitch * widest_access();
      return made;
    }
    std::int64_t lanes = run_ == 1 ? 32 : 8;
    while (lanes < block_threads && block_threads / lanes / 2 * runs_ >= height_in(work)) lanes *= 2;
    launch_plan made = blocks_for(work, block_threads / lanes * runs_, lanes,
                                  partial_bytes_ > 0 ? device.processors * reducing_blocks_per_processor
                                                     : std::numeric_limits<std::int64_t>::max());
    made.launches[0].shared_bytes = most_shared_bytes(device);
    return made;
  }

  std::int64_t most_shared_bytes(const machine&) const override {
    return on().is_gpu() && run_ == 1 ? block_threads * parts::most_column_bytes : 0;
  }

  std::vector<const section*> item_sections() const override { return {&code().body}; }

 private:
  fold_form form_of(const fold& reduction) const override { return plain_reduction(reduction); }
};

}  // namespace

tuner lower_in_patches(kernel_context& context, kernel& made) {
  std::set<std::uint32_t> views;
  for (const op what : {op::load_tile, op::store_tile}) {
    for (const std::uint32_t slot : slots_of(made.body, what)) {
      if (made.accesses[slot].stencil != none) return {};
      if (made.accesses[slot].view != none) views.insert(made.accesses[slot].view);
    }
  }
  std::optional<transposition> chosen;
  std::uint32_t most_run = packet_bytes;
  for (const std::uint32_t number : made.count == none ? views : std::set<std::uint32_t>()) {
    view_map& view = made.views[number];
    const primitive& n = context.graph[view.node];
    const std::optional<transposition> own = transposition_of(n);
    if (!own || n.length != context.graph[context.domain].length) continue;
    if (chosen && (own->height != chosen->height || own->width != chosen->width)) continue;
    chosen = own;
    view.across = own->across;
    most_run = std::min(most_run, view.run);
  }
  if (!chosen) return {};
  add_strip_arguments(context, chosen->height, chosen->width);
  return tuner_for<patch_kernel>(most_run);
}

// Without patches each item costs a sector of its own, if only from the cache.
void cut_transpositions(cost_cutter& cutter) {
  const dataflow& graph = cutter.graph;
  const time_estimate scattered = cutter.costs.time_of({.scattered_reads = 1});
  const auto cut_for = [&](node_id id, const primitive& view) {
    const time_estimate stored = cutter.costs.time_to_store(id);
    if (!cutter.is_candidate(id) || stored >= scattered || !transposition_of(view)) return;
    const time_estimate launch = cutter.costs.time_of({.bytes = cutter.on.bytes_per_launch});
    if (!choose_if_less(launch / (scattered - stored), view.length)) return;
    cutter.cut_if(id, fmt::format("{} is stored, at a cost of about {} instructions an item. Transposing item by item "
                                  "would cost {}",
                                  graph[id].name, stored, scattered));
  };

  std::vector<bool> lacks_patches(graph.node_count());
  for (node_id id = graph.node_count(); id-- > 0;) {
    const primitive& n = graph[id];
    const bool is_claimed = n.from_scan() || n.from_multipass;
    if (lacks_patches[id] && n.is<primitives::strided>() && cutter.costs.whole_work(id).bytes > 0) cut_for(id, n);
    // A store with strides takes its items, and then their places.
    if (is_claimed && n.writes && n.operands.size() > 2) cut_for(graph.operands(id)[0], *n.operands[2].to);
    const bool takes_all = n.is<primitives::stencil>() || n.is_multipass();
    if (!(is_claimed || takes_all || n.reduces_in_order() || (lacks_patches[id] && !cutter.is_cut(id)))) continue;
    for (std::size_t slot = 0; slot < n.operands.size(); ++slot) {
      if (takes_all || is_per_item(n.operands[slot].as)) lacks_patches[graph.operands(id)[slot]] = true;
    }
  }
}

}  // namespace fuselage::detail::fusion
