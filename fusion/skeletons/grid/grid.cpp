// The user's own grid: `kernel` and `kernel_chain`. The CPU runs a block's threads in a loop between each two barriers.
#include <fmt/core.h>

#include <algorithm>

#include "fusion/emit/user_code.hpp"
#include "fusion/plan/inliner.hpp"
#include "fusion/scalar/types.hpp"
#include "fusion/skeletons/grid/barriers.hpp"
#include "fusion/skeletons/skeleton.hpp"
#include "fusion/skeletons/tuned_kernel.hpp"
#include "fusion/skeletons/tuning.hpp"

namespace fuselage::detail::fusion {
namespace grid_rules {

struct block_shape {
  std::uint32_t most_threads;
  binding_id threads;
  binding_id shared_bytes;
};

class grid_kernel final : public tuned_kernel {
 public:
  grid_kernel(std::shared_ptr<const kernel> lowered, const target& on, block_shape block)
      : tuned_kernel(std::move(lowered), on), block_(block) {
    block_threads = block.most_threads;
  }

  void print(listing& out) const override {
    const kernel& printed = code();
    const bool on_gpu = on().is_gpu();
    out.parts.insert(on_gpu ? "grid/device/block.cuh" : "grid/device/block.hpp");
    out.line(on_gpu ? "fl::block block;" : "fl::block block(task);");
    for (const argument_id id : printed.shared_arrays) {
      const argument& array = printed.arguments[id];
      out.line(fmt::format("auto* const {} = block.shared<{}>({});", out.names.arguments[id],
                           out.names.type_of(array.element), array.offset));
    }
    for (std::size_t i = 0; i < phases_.kept.size(); ++i) {
      out.line(fmt::format("fl::kept<{1}> saved{0}_results, &saved{0}_items = saved{0}_results;", i,
                           spelling_of(phases_.kept[i])));
    }

    // The CPU has no threadIdx of its own, and cannot wait inside a functor without a stack for each thread.
    const bool sets_names = !on_gpu && has_source_functors(printed);
    const bool needs_fibers = !on_gpu && mentions(printed, "__syncthreads");
    if (needs_fibers) {
      out.parts.insert("grid/device/fibers.hpp");
      out.line("fl::fibers fibers(block, user::threadIdx.x, user::meet_block);");
    }

    out.open("while (block.next())");
    if (printed.shared_bytes > 0) out.line(fmt::format("block.clear({});", printed.shared_bytes));
    if (sets_names) out.line("block.describe(user::blockIdx.x, user::blockDim.x, user::gridDim.x);");
    for (const section& each : phases_.sections) {
      if (&each != &phases_.sections.front()) out.line("block.barrier();");
      out.open(fmt::format("{}.each_thread([&](int item, i64 i)", needs_fibers ? "fibers" : "block"));
      if (sets_names) out.line("user::threadIdx.x = item;");
      print_section(out, each);
      out.close("});");
    }
    out.close();
  }

  launch_plan launches(const workload& work, const machine&) const override {
    constexpr std::int64_t most_tasks = 1024;
    const std::int64_t threads = work[block_.threads];
    const std::int64_t blocks = work.items / threads;
    const std::int64_t blocks_per_task = on().is_gpu() ? 1 : blocks / most_tasks + 1;
    launch_plan made;
    made.launches.push_back({.blocks = checked_blocks(divide_up(blocks, blocks_per_task)),
                             .threads = static_cast<std::uint32_t>(threads),
                             .shared_bytes = static_cast<std::size_t>(code().shared_bytes + work[block_.shared_bytes]),
                             .has_users_shared = true,
                             .items = work.items,
                             .items_per_task = blocks_per_task * threads,
                             .is_uneven = is_uneven_});
    return made;
  }

  std::vector<const section*> item_sections() const override {
    std::vector<const section*> all;
    for (const section& each : phases_.sections) all.push_back(&each);
    return all;
  }

  std::int64_t most_shared_bytes(const machine& device) const override { return device.shared_bytes; }

 private:
  block_shape block_;
  barrier_phases phases_ = phases_between_barriers(code().body);
  bool is_uneven_ = code().body.has(op::loop) || !code().callees.empty();
};

node_id claim(const dataflow& graph, node_id id) { return graph[id].is<primitives::grid>() ? id : none; }

tuner lower(kernel_context& context, node_id claimed, kernel& made) {
  if (made.body.empty()) return {};
  const dataflow& graph = context.graph;
  const auto& grid = graph[claimed].as<primitives::grid>();
  made.size = context.arguments.of_length(claimed);
  made.may_alias = !made.callees.empty();
  // The smaller bound leaves each thread more registers.
  return tuner_for<grid_kernel>(block_shape{grid.threads <= 256 ? 256 : max_block_threads,
                                            graph.binding_of(grid.threads), graph.binding_of(grid.shared_bytes)});
}

}  // namespace grid_rules

extern const skeleton grid_skeleton{.claim = grid_rules::claim,
                                    .lower = grid_rules::lower,
                                    .why_alone = "an explicit grid has its kernel to itself",
                                    .has_epilogue = false,
                                    .has_tiles = false};

}  // namespace fuselage::detail::fusion
