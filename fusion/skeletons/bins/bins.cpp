// Histograms and sums by index. Each block folds its items into bins in shared memory, if they fit, and then those into
// the totals, by atomics.
#include "fusion/algorithms/bins.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "fusion/scalar/types.hpp"
#include "fusion/skeletons/multipass/multipass.hpp"

namespace fuselage::detail::fusion {
namespace bins_rules {

class bins_kernel final : public multipass_kernel {
 public:
  bins_kernel(std::shared_ptr<const kernel> lowered, const target& on, const multipass_plan& planned,
              std::vector<op> atomics, binding_id most_bins)
      : multipass_kernel(std::move(lowered), on, planned), atomics_(std::move(atomics)), most_bins_(most_bins) {
    items_per_thread_ = std::bit_floor(std::max(64 / item_registers(), 1U));
    resident_blocks = 2;
    // In shared memory a float sum is a loop of compare-and-swap, whose latency takes many warps to hide. One large
    // block also has room for twice the bins of two small ones. On an H100 it makes up for the sums being doubles.
    const auto& totals = plan_.result->fields;
    if (item_registers() <= 8 &&
        std::any_of(totals.begin(), totals.end(), [](const field& leaf) { return leaf.of == type::f64; })) {
      block_threads = max_block_threads;
      resident_blocks = 1;
      items_per_thread_ /= 2;
    }
  }

  void print(listing& out) const override {
    out.parts.insert(on().is_gpu() ? "bins/device/bins.cuh" : "bins/device/bins.hpp");
    print_ends(out, "bin_count");
    print_binning(out);
    print_buffers(out);
    print_epilogue(out);
    print_call(out, "fold_into_bins", fmt::format(", {}", block_threads), "binning, bin_count()");
  }

  launch_plan launches(const workload& given, const machine& device) const override {
    const std::int64_t bins = given[most_bins_];
    launch_plan made;
    made.alternate_bytes = bins * plan_.result->size;
    on().is_gpu() ? add_gpu_launches(made, given.items, bins, device)
                  : add_cpu_launches(made, given.items, bins, device);
    return made;
  }

  std::vector<const section*> item_sections() const override { return {&code().body, &producer(), &parameter()}; }
  bool may_give_more_items() const override { return true; }

 private:
  void print_binning(listing& out) const {
    const std::string result = out.names.type_of(plan_.result);
    print_operator(out, "join");
    std::vector<std::string> shares;
    std::vector<std::string> neutral;
    out.open("const auto merge = [](auto& bin, const auto& added)");
    for (std::size_t leaf = 0; leaf < atomics_.size(); ++leaf) {
      out.line(fmt::format("{0}(bin{1}, added{1});", atomic_name(atomics_[leaf]), member_of(*plan_.result, leaf)));
      // A block's counts are narrower than their totals, but its float sums are not.
      const type given = plan_.item->fields[leaf + 1].of;
      const type of = is_float(given) ? plan_.result->fields[leaf].of : given;
      const std::string member = "a" + member_of(*plan_.item, leaf + 1);
      shares.push_back(of == given ? member : fmt::format("{}({})", spelling_of(of), member));
      neutral.push_back(constant_text(of, neutral_bits(atomics_[leaf], of)));
    }
    out.close("};");
    out.line(fmt::format("const auto share = [](const {}& a) {{ return {}; }};", out.names.type_of(plan_.item),
                         element_text(out, *plan_.result, shares)));
    out.line(fmt::format("const auto binning = fl::binning_of<{}>({}, share, join, merge);", result,
                         element_text(out, *plan_.result, neutral)));
  }

  void add_gpu_launches(launch_plan& made, std::int64_t items, std::int64_t bins, const machine& device) const {
    const std::int64_t threads = block_threads;
    const auto blocks_for = [&](std::int64_t count) {
      return std::min(divide_up(count, threads), 8192 / threads * device.processors);
    };
    // Few blocks fold the items, as they all end by meeting at the totals. A block's own counts have 32 bits.
    const bool fills_processor = resident_blocks == 1;
    const std::int64_t wave = resident_blocks * device.processors;
    const std::int64_t blocks = std::max(
        {std::min(divide_up(items, items_per_thread_ * threads), wave), divide_up(items, 1U << 31), std::int64_t{1}});
    const bool is_count = is_bare(*plan_.result) && !is_float(plan_.result->fields[0].of);
    const std::int64_t bytes = (bins + 1) * (is_count ? size_of(plan_.item->fields[1].of) : plan_.result->size);
    // Shared memory is taken from the L1 cache, which holds the loads in flight. So only a first column may use it all.
    const std::int64_t budget = fills_processor
                                    ? std::clamp(bytes, device.shared_bytes * 3 / 5, device.shared_bytes - 2048)
                                    : shared_budget(device);
    // Warps that meet in a compare-and-swap must repeat it, so where there is room each thread has its own column.
    const std::int64_t columns =
        columns_for(items / blocks, bins + 1, std::min<std::int64_t>(fills_processor ? threads : 32, budget / bytes));
    made.alternate_bytes += sizeof(std::uint32_t);  // A count of finished blocks.
    add_launch(made, blocks_for(bins), 0);
    if (columns > 0) return add_launch(made, blocks, columns, columns * bytes);
    add_launch(made, blocks_for(items), 0);
    add_launch(made, blocks_for(bins), 0);
  }

  void add_cpu_launches(launch_plan& made, std::int64_t items, std::int64_t bins, const machine& device) const {
    const std::int64_t tasks = tasks_for(items, device);
    const bool has_own_bins = items >= bins * tasks;
    add_launch(made, tasks_for(bins, device), 0);
    add_launch(made, tasks, has_own_bins ? 1 : 0, has_own_bins ? bins * plan_.result->size : 0);
    add_launch(made, tasks_for(bins, device), 0);
  }

  std::vector<op> atomics_;  ///< For each leaf of a bin.
  binding_id most_bins_;
};

node_id claim(const dataflow& graph, node_id id) { return graph[id].is<primitives::bins>() ? id : none; }

tuner lower(kernel_context& context, node_id claimed, kernel& made) {
  if (!has_consumer(made)) return {};
  const primitive& n = context.graph[claimed];
  return tuner_for<bins_kernel>(lower_multipass(context, claimed, made), atomic_forms(*n.body(), *n.element),
                                context.graph.binding_of(n.length));
}

}  // namespace bins_rules

extern const skeleton bins_skeleton = multipass_skeleton(bins_rules::claim, bins_rules::lower);

}  // namespace fuselage::detail::fusion
