// A stable radix sort. Its first launch counts all digits in one read, and each later one works out from the counts
// whether it has a pass to make.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "fusion/plan/cost_cuts.hpp"
#include "fusion/skeletons/multipass/multipass.hpp"
#include "fusion/skeletons/radix/device/workspace.hpp"

namespace fuselage::detail::fusion {
namespace radix_rules {

using parts::radix;

class radix_kernel final : public multipass_kernel {
 public:
  radix_kernel(std::shared_ptr<const kernel> lowered, const target& on, const multipass_plan& planned, int digits,
               bool is_whole, bool wants_large_tiles)
      : multipass_kernel(std::move(lowered), on, planned), digits_(digits), is_whole_(is_whole) {
    constexpr std::uint32_t least_shared_bytes = 227 << 10;
    const bool fills_processor = wants_large_tiles && on.block_shared_bytes >= least_shared_bytes;
    items_per_thread_ =
        fills_processor ? std::max(36 / item_registers(), 1U) * 4 : std::bit_floor(std::max(64 / item_registers(), 4U));
    resident_blocks = fills_processor ? 1 : 2;
    specialisations = on.is_gpu() ? 2 : 1;
  }

  void print(listing& out) const override {
    out.parts.insert(on().is_gpu() ? "radix/device/radix_sort.cuh" : "radix/device/radix_sort.hpp");
    print_ends(out);
    print_lambda(out,
                 fmt::format("key = [&](const {}& a) -> fl::radix_key<{}>", out.names.type_of(plan_.item), digits_),
                 work());
    print_buffers(out);
    print_epilogue(out);
    const std::string prefetch = on().is_gpu() ? fmt::format(", /*PrefetchBytes=*/{}", on().prefetch_bytes()) : "";
    print_call(out, "radix_sort", fmt::format(", {}{}", is_whole_, prefetch), "key");
  }

  launch_plan launches(const workload& given, const machine& device) const override {
    check_items(given);
    launch_plan made;
    on().is_gpu() ? add_gpu_launches(made, given.items, device) : add_cpu_launches(made, given.items, device);
    return made;
  }

 private:
  void add_gpu_launches(launch_plan& made, std::int64_t items, const machine& device) const {
    constexpr std::int64_t most_for_one_launch = 5120;
    const std::int64_t threads = block_threads;
    const std::int64_t item_bytes = plan_.item->size;
    const std::int64_t budget = shared_budget(device);
    const std::int64_t rows = divide_up(items, 32);
    const std::int64_t all_bytes = plan_.in_place ? 2 * items * item_bytes : rows * 32 * divide_up(digits_, 4) * 4;
    if (items <= most_for_one_launch && all_bytes <= budget)
      return add_launch(made, plan_.in_place ? 1 : rows, 0, all_bytes);

    // A lane's counter has 16 bits.
    const std::int64_t wave = 2 * device.processors;
    const std::int64_t counters = divide_up(digits_, 2) * radix;
    const std::int64_t counting = std::min(divide_up(items, items_per_thread_ / 2 * threads), wave);
    const std::int64_t columns = std::max<std::int64_t>(
        columns_for(items / counting, counters, std::min<std::int64_t>(32, budget / (counters * 4))), 1);
    add_launch(made, divide_up(items, counting * columns << 15) * counting, columns, counters * columns * 4);

    // Tiles are as large as they can be, while every block has one.
    const std::int64_t quarter = items_per_thread_ / 4 * threads;
    const std::int64_t quarter_bytes = quarter * (item_bytes + (is_whole_ ? 0 : 2));
    const std::int64_t resident = resident_blocks * device.processors;
    const std::int64_t most_quarters = std::min<std::int64_t>(budget * 2 / resident_blocks / quarter_bytes, 4);
    const std::int64_t quarters = std::clamp<std::int64_t>(divide_up(items, resident * quarter), 1, most_quarters);
    const std::int64_t tiles = divide_up(items, quarters * quarter);
    for (int pass = take_alternates(made, items, digits_); pass > 0; --pass)
      add_launch(made, std::min(tiles, resident), quarters * quarter / threads, quarters * quarter_bytes);
    take_workspace(
        made, sizeof(parts::radix_header) + ((digits_ + tiles / parts::portion_tiles + 1) * 8 + tiles * 4) * radix);
  }

  void add_cpu_launches(launch_plan& made, std::int64_t items, const machine& device) const {
    const std::int64_t tasks = tasks_for(items, device);
    const std::int64_t counts_bytes = (digits_ + 1) * std::int64_t{radix} * 8;
    const int passes = take_alternates(made, items, digits_);
    if (tasks == 1) return add_launch(made, 1, 0, counts_bytes);
    for (int step = 0; step <= 2 * passes; ++step) add_launch(made, tasks, 1);
    take_workspace(made, tasks * counts_bytes);
  }

  int digits_;
  bool is_whole_;
};

node_id claim(const dataflow& graph, node_id id) { return graph[id].is<primitives::radix_sort>() ? id : none; }

/// Each range that a tile writes ends in part of a sector, which costs DRAM about as much as five whole ones. Outputs
/// that share an item's leaves each have such ends. A tile that fills the processor halves their number, but needs many
/// items.
bool gains_by_large_tiles(const multipass_plan& planned, size length) {
  const bool is_split = planned.borrowed.size() > 1 && !planned.borrows_one;
  return is_split && planned.item->size >= 8 && !choose_if_less(length, 1 << 25);
}

tuner lower(kernel_context& context, node_id claimed, kernel& made) {
  if (!has_consumer(made)) return {};
  const auto& sort = context.graph[claimed].as<primitives::radix_sort>();
  made.fast_math = false;  // A key is computed twice, and fast math might round it in two ways.
  const multipass_plan planned = lower_multipass(context, claimed, made);
  return tuner_for<radix_kernel>(planned, int{sort.digits}, sort.is_whole,
                                 gains_by_large_tiles(planned, context.graph[claimed].length));
}

/// The last pass gives its items in short scattered ranges, and waits for whatever its consumer loads beside them.
/// Such a load, where it misses L2, is estimated to take four times as long as in a map.
void cut_before_loads(cost_cutter& cutter) {
  const dataflow& graph = cutter.graph;
  std::vector<node_id> sorted_operand(graph.node_count(), none);
  const auto is_in_last_pass = [&](node_id id) {
    return cutter.is_candidate(id) && (graph[id].is<primitives::radix_sort>() || sorted_operand[id] != none);
  };
  for (node_id id = 0; cutter.on.is_gpu() && id < graph.node_count(); ++id) {
    if (!graph[id].from_multipass) continue;
    std::int64_t bytes = 0;
    for (std::size_t slot = 0; slot < graph.operands(id).size(); ++slot) {
      const node_id operand = graph.operands(id)[slot];
      if (graph[id].operands[slot].as != use::item) continue;
      if (is_in_last_pass(operand)) {
        sorted_operand[id] = operand;
      } else {
        bytes += cutter.costs.whole_work(operand).bytes;
      }
    }
    const node_id sorted = sorted_operand[id];
    if (sorted == none) continue;
    const time_estimate waiting = cutter.costs.time_of({.bytes = 3 * bytes});
    const time_estimate stored = cutter.costs.time_to_store(sorted);
    if (waiting <= stored || !choose_if_less(cutter.on.l2_bytes / bytes, graph[id].length)) continue;
    cutter.cut_if(sorted, fmt::format("{} is stored, at a cost of about {} instructions an item. What {} loads "
                                      "would hold up the sort's last pass by {}",
                                      graph[sorted].name, stored, graph[id].name, waiting));
    sorted_operand[id] = none;
  }
}

}  // namespace radix_rules

extern const skeleton radix_skeleton =
    multipass_skeleton(radix_rules::claim, radix_rules::lower,
                       {.source_repeats = sort_source_repeats, .add_cuts = radix_rules::cut_before_loads});

}  // namespace fuselage::detail::fusion
