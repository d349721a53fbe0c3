// Scans and filters of whole sequences. After each round of scans, a tile looks back for the totals of those before it.
#include <fmt/format.h>

#include <algorithm>
#include <fuselage/error.hpp>

#include "fusion/algorithms/folds.hpp"
#include "fusion/kernels/common/slots.hpp"
#include "fusion/kernels/cpu/task.hpp"
#include "fusion/skeletons/scan/costs.hpp"
#include "fusion/skeletons/skeleton.hpp"
#include "fusion/skeletons/tiled/phased.hpp"

namespace fuselage::detail::fusion {
namespace scan_rules {

using role = argument::role;

class gpu_scan final : public phased_kernel {
 public:
  gpu_scan(std::shared_ptr<const kernel> lowered, const target& on) : phased_kernel(std::move(lowered), on) {
    block_threads = tile_threads;
    large_carry_part_ = "scan/device/large_carry.cuh";
    divide_into_phases(std::min<std::int64_t>(room_on_target() / tile_threads, max_run_bytes));
    if (!keeps_values_) return;
    choose_run(packet_bytes);
    choose_batch();
    least_tile_bytes_ = std::int64_t{tile_threads} * phases_.run_bytes(run_);
  }

  void print(listing& out) const override {
    out.parts.insert("scan/device/chain.cuh");
    out.line(fmt::format("fl::chain<{}> grid({}, {}, {});", tile_text(), out.size(), out.name_of(role::runs),
                         out.name_of(role::carries)));
    const std::vector<std::string> reductions = print_phases(out);
    if (!reductions.empty()) out.parts.insert("scan/device/chain_fold.cuh");
    print_epilogue(out, reductions, "finish_chain", "is_last");
  }

  launch_plan launches(const workload& work, const machine& device) const override {
    const std::int64_t most_runs = most_runs_on(device);

    // A short input takes one block, which needs no look-back. A longer one takes the fewest waves of blocks, all full.
    // Each block pays for a look-back, so where two for each processor hold all the items, there are no more.
    const std::int64_t all_runs = divide_up(work.items, std::int64_t{tile_threads} * run_);
    const bool two_suffice = all_runs <= 2 * device.processors * most_runs;
    const std::int64_t wave = device.processors * (two_suffice ? 2 : std::max(resident_blocks, 2U));
    const std::int64_t in_full_waves = all_runs <= 5 ? 1 : divide_up(all_runs, wave * most_runs) * wave;
    const std::int64_t least_runs = all_runs > device.processors ? 3 : 1;
    const std::int64_t runs = std::min(std::max(divide_up(all_runs, in_full_waves) | 1, least_runs), most_runs);
    const std::uint32_t blocks = checked_blocks(divide_up(all_runs, runs));

    launch_plan made;
    made.launches.push_back({.blocks = blocks,
                             .threads = tile_threads,
                             .shared_bytes = static_cast<std::size_t>(runs * least_tile_bytes_),
                             .runs = static_cast<std::uint32_t>(runs)});
    if (blocks == 1) return made;

    // First comes the counter of tiles. Then each fold has a slot for each tile, and some for groups of tiles.
    made.partials_in_carries = made.carry_bytes = parts::line_bytes;
    for (const fold& each : code().folds) {
      const std::size_t own = each.used ? parts::slots_for(blocks) * parts::slot_bytes(each.element->size) : 0;
      made.carry_bytes += own;
      made.partials_in_carries += each.scans ? own : 0;
    }
    return made;
  }

  std::int64_t most_shared_bytes(const machine& device) const override {
    return least_tile_bytes_ * most_runs_on(device);
  }

  bool reads_tiles_first() const override { return keeps_values_; }

 private:
  /// Larger tiles need fewer look-backs. With 13 packets for each thread, four of them just fill an H100's processor.
  /// A look-back stalls a block, so a processor needs at least two. An odd number keeps threads on different banks.
  std::int64_t most_runs_on(const machine& device) const {
    if (!keeps_values_) return 5;
    const std::int64_t budget = std::min(device.shared_bytes / 2 - 2048, room_on(device));
    const std::int64_t runs = std::min<std::int64_t>(budget / std::max<std::int64_t>(least_tile_bytes_, 1), 13);
    return std::max<std::int64_t>((runs - 1) | 1, 1);
  }

  std::int64_t least_tile_bytes_ = 0;  ///< Of a tile that has one run for each thread.
};

class cpu_scan final : public phased_kernel {
 public:
  cpu_scan(std::shared_ptr<const kernel> lowered, const target& on) : phased_kernel(std::move(lowered), on) {
    divide_into_phases(max_run_bytes);
    in_lanes_ = keeps_values_;
    is_uneven_ = true;
  }

  void print(listing& out) const override {
    out.parts.insert(in_lanes_ ? "scan/device/lane_chain.hpp" : "scan/device/chain.hpp");
    out.line(fmt::format("fl::{} grid(task, {}, {});", in_lanes_ ? "lane_chain" : "chain", out.size(),
                         out.name_of(role::carries)));
    print_epilogue(out, print_phases(out), "finish", "is_last");
  }

  launch_plan launches(const workload& work, const machine&) const override {
    if (work.items > std::int64_t{1} << 40)
      throw error("a scan or filter on the CPU has more than 2^40 items. Work on less at a time.");
    // A task's items must stay in the cache between its phases.
    const std::int64_t task_items = in_lanes_                             ? parts::lane_task_items
                                    : work.items < least_task_items << 20 ? least_task_items
                                                                          : even_task_items(work.items);
    launch_plan made = tasks_for(work, task_items);
    made.launches[0].shared_bytes = std::size_t{phases_.run_bytes(1)} * parts::lane_task_items;
    // A slot is a scan's element, two flags and a number: never more than two 8-byte words for every four bytes.
    made.carry_bytes = std::size_t{parts::carry_slots} * carry_words_ * 2 * sizeof(std::uint64_t);
    return made;
  }

  std::int64_t most_shared_bytes(const machine&) const override { return 0; }
  bool reads_tiles_first() const override { return keeps_values_; }

 private:
  std::uint32_t carry_words_ = carry_words_of(code());
};

node_id claim(const dataflow& graph, node_id id) {
  const primitive& n = graph[id];
  const bool looks_back =
      n.is<primitives::scan>() ? n.rows() == nullptr : n.is<primitives::compact>() && n.operands[0].to->is_masked();
  return looks_back ? 0 : none;
}

tuner lower(kernel_context& context, node_id, kernel& made) {
  if (carry_words_of(made) == 0) return {};
  add_tile_arguments(context, made);
  context.arguments.require(role::runs, type::i32);
  context.arguments.require(role::carries);
  return [](std::shared_ptr<const kernel> code, const target& on) {
    return (on.is_gpu() ? tuner_for<gpu_scan>() : tuner_for<cpu_scan>())(std::move(code), on);
  };
}

}  // namespace scan_rules

extern const skeleton scan_skeleton{.claim = scan_rules::claim,
                                    .lower = scan_rules::lower,
                                    .costs = {.instructions = round_instructions, .add_cuts = cut_before_look_backs},
                                    .has_scan_totals = true};

}  // namespace fuselage::detail::fusion
