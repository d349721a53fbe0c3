// Finds a few items of each line's stable sort, in about one read: the first few, or those at a rank.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <random>

#include "fusion/algorithms/sorts.hpp"
#include "fusion/skeletons/multipass/multipass.hpp"
#include "fusion/skeletons/select/device/rank_sizes.hpp"
#include "fusion/skeletons/select/device/top_passes.hpp"

namespace fuselage::detail::fusion {
namespace select_rules {

// The CPU needs room for twice the count, and for the next 256 items.
static_assert(2 * most_top_items + 256 <= parts::most_candidates);

/// The size of an item together with its position in its row.
std::int64_t candidate_bytes(const layout& item) {
  const std::int64_t alignment = std::max(item.alignment, 4U);
  return (divide_up(item.size, alignment) + 1) * alignment;
}

class top_kernel final : public multipass_kernel {
 public:
  top_kernel(std::shared_ptr<const kernel> lowered, const target& on, const multipass_plan& planned, binding_id width,
             binding_id count)
      : multipass_kernel(std::move(lowered), on, planned), width_(width), count_(count) {
    items_per_thread_ = std::max(16 / item_registers(), 1U);
    resident_blocks = resident_at_most(item_registers() <= 2 ? 4 : 2, block_threads, on);
  }

  void print(listing& out) const override {
    out.parts.insert(on().is_gpu() ? "select/device/top.cuh" : "select/device/top.hpp");
    print_ends(out);
    print_lambda(out, "row_shape = [&]() -> fl::top_shape", parameter());
    print_comparator(out);
    print_buffers(out);
    print_epilogue(out);
    print_call(out, "top_of_rows", "", "before, row_shape()");
  }

  launch_plan launches(const workload& given, const machine& device) const override {
    check_items(given);
    const std::int64_t width = std::max<std::int64_t>(std::min(given[width_], given.items), 1);
    const std::int64_t rows = divide_up(given.items, width);
    const std::int64_t shared_bytes = (on().is_gpu() ? 1 : 3) * parts::most_candidates * candidate_bytes(*plan_.item);
    launch_plan made;
    for (parts::top_pass pass{{width, given[count_]}, first_chunk(rows, width, device)};; pass = pass.next()) {
      add_launch(made, rows * pass.chunks(), made.launches.empty() ? pass.chunk : made.launches[0].runs, shared_bytes);
      if (pass.is_last() || given[count_] == 0) return made;
      made.alternate_bytes += rows * pass.next().rows.width * plan_.item->size;
    }
  }

 private:
  /// Each chunk sorts many items before it can reject most, so there are only as many chunks as fill the device.
  std::int64_t first_chunk(std::int64_t rows, std::int64_t width, const machine& device) const {
    constexpr std::int64_t longest = 1 << 24;
    constexpr std::int64_t grain = 512;
    const std::int64_t blocks = device.processors * (on().is_gpu() ? resident_blocks : 1);
    const std::int64_t chunks = std::max<std::int64_t>(blocks / std::max<std::int64_t>(rows, 1), 1);
    return std::clamp(divide_up(width, chunks * grain) * grain, std::int64_t{parts::top_pass::later_chunk}, longest);
  }

  binding_id width_;
  binding_id count_;
};

using method = primitives::rank_select::method;

/// `primitives::rank_select`, with bindings for its sizes.
struct rank_work {
  primitives::rank_select::answers gives;
  method by;
  bool of_columns;
  std::uint32_t queries_per_line;
  binding_id most_queries;
  binding_id longest_line;
  std::uint32_t items_per_thread;
};

class rank_kernel final : public multipass_kernel {
 public:
  rank_kernel(std::shared_ptr<const kernel> lowered, const target& on, const multipass_plan& planned, rank_work wanted)
      : multipass_kernel(std::move(lowered), on, planned), wanted_(wanted) {
    if (wanted.by == method::sorting) {
      tune_for_row_sort(wanted.items_per_thread);
      return;
    }
    constexpr std::int64_t thread_bytes = 208;  // Four blocks fill an H100's processor.
    items_per_thread_ = thread_bytes / candidate_bytes(*plan_.item);
    resident_blocks = resident_at_most(item_registers() <= 1 ? 4 : 2, block_threads, on);
    if (on.is_gpu() && wanted.by == method::narrowing) specialisations = 2;
    if (on.is_gpu() && wanted.by == method::tall_columns) specialisations = parts::column_layout::steps + 2;
  }

  void print(listing& out) const override {
    constexpr std::array answers{"pair", "pair_or_nan", "front"};
    constexpr std::array files{"select/device/ranks.cuh", "select/device/columns.cuh", "select/device/columns.cuh",
                               "select/device/sorted_lines.cuh"};
    constexpr std::array functions{"select_ranks", "select_in_short_columns", "select_in_tall_columns",
                                   "select_in_sorted_lines"};
    const auto by = static_cast<std::size_t>(wanted_.by);
    const char* cpu_file = wanted_.of_columns ? "select/device/columns.hpp" : "select/device/ranks.hpp";
    out.parts.insert(on().is_gpu() ? files.at(by) : cpu_file);
    print_ends(out, "queries");
    print_lambda(out, fmt::format("query_at = [&](i64 i) -> fl::{}_query", wanted_.of_columns ? "column" : "rank"),
                 offset());
    print_comparator(out);
    print_buffers(out);
    print_epilogue(out);
    const std::string ranks =
        wanted_.by == method::sorting ? "" : fmt::format(", /*Ranks=*/{}", wanted_.queries_per_line);
    print_call(out, functions.at(by),
               fmt::format("{}, fl::answers::{}", ranks, answers.at(static_cast<std::size_t>(wanted_.gives))),
               "before, queries(), query_at");
  }

  launch_plan launches(const workload& given, const machine& device) const override {
    launch_plan made;
    if (wanted_.by == method::sorting) {
      add_row_sort(made, given.items, std::max<std::int64_t>(given[wanted_.longest_line], 1));
    } else {
      add_narrowing(made, given, device);
    }
    return made;
  }

  std::vector<const section*> item_sections() const override {
    return {&code().body, &producer(), &producer(), &parameter(), &offset(), &offset()};
  }

  bool may_give_more_items() const override { return true; }

 private:
  void add_narrowing(launch_plan& made, const workload& given, const machine& device) const {
    static const int seed = static_cast<int>(std::random_device()() / 8);
    const parts::rank_sizes sizes(static_cast<int>(items_per_thread_ * block_threads));
    const std::int64_t bytes = candidate_bytes(*plan_.item);
    const std::int64_t queries = given[wanted_.most_queries];
    const int ranks = static_cast<int>(wanted_.queries_per_line);
    std::int64_t longest = std::min(given[wanted_.longest_line], given.items);
    const std::int64_t groups = divide_up(queries / ranks, parts::column_layout::group);
    const auto add_step = [&](std::int64_t blocks, bool is_last, std::int64_t after_pools = 0) {
      add_launch(made, blocks, 2 * seed + (is_last ? 1 : 0), sizes.room * bytes + after_pools);
    };
    const auto add_gathering = [&](std::int64_t rows) {
      add_step(tasks_for(ranks * given.items, device), false,
               std::int64_t{parts::gathered_width} * parts::gathered_pitch(static_cast<int>(rows)) * plan_.item->size);
    };
    if (wanted_.by == method::short_columns) {
      return on().is_gpu() ? add_step(groups, false, parts::column_layout::group * parts::open_query_bytes(bytes))
                           : add_gathering(longest);
    }

    const std::int64_t resident = device.processors * (on().is_gpu() ? resident_blocks : 1);
    const bool keeps_front = wanted_.gives == primitives::rank_select::answers::front;
    if (wanted_.by == method::tall_columns) {
      const parts::column_layout columns(sizes, parts::rank_sizes(sizes.warp_room()), ranks, queries, longest,
                                         keeps_front, bytes);
      add_step(columns.has_large_samples ? queries / ranks : groups, false);
      on().is_gpu() ? add_step(groups * divide_up(longest, columns.tile_rows), false)
                    : add_gathering(parts::gathered_rows);
      made.alternate_bytes = columns.end;
    }

    // Each query on a column goes on by itself, with what its bracket has kept.
    int together = wanted_.of_columns ? 1 : ranks;
    const std::int64_t lines = queries / together;
    // A warp takes up to 32 lines, but fewer while that would leave the device under eight waves of blocks.
    add_step(std::max(divide_up(lines, block_threads), std::min(divide_up(lines, 8), 8 * resident)), false);
    if (longest <= (on().is_gpu() && !keeps_front ? sizes.short_line(together) : sizes.warp_room())) return;

    const parts::rank_layout lists(sizes, together, queries, ranks * given.items, bytes);
    take_workspace(made, sizeof(parts::rank_counters));
    made.alternate_bytes += longest > sizes.block_line(together) ? lists.end : lists.opened;
    for (; longest > sizes.block_line(together); longest = sizes.kept_of(longest), together = 1) {
      add_step(std::min(queries / together, resident), false);
      add_step(std::min(divide_up(ranks * given.items / together, sizes.tile(together)), resident), false);
    }
    add_step(std::min(queries / together, resident), true);
  }

  rank_work wanted_;
};

node_id claim(const dataflow& graph, node_id id) {
  return graph[id].is<primitives::row_top, primitives::rank_select>() ? id : none;
}

tuner lower(kernel_context& context, node_id claimed, kernel& made) {
  if (!has_consumer(made)) return {};
  if (const auto* ranks = std::get_if<primitives::rank_select>(&context.graph[claimed].op)) {
    return tuner_for<rank_kernel>(lower_multipass(context, claimed, made),
                                  rank_work{ranks->gives, ranks->by, ranks->of_columns, ranks->queries_per_line,
                                            context.graph.binding_of(ranks->most_queries),
                                            context.graph.binding_of(ranks->longest_line), ranks->items_per_thread});
  }
  const auto& rows = context.graph[claimed].as<primitives::row_top>();
  return tuner_for<top_kernel>(lower_multipass(context, claimed, made), context.graph.binding_of(rows.width),
                               context.graph.binding_of(rows.count));
}

}  // namespace select_rules

extern const skeleton select_skeleton = multipass_skeleton(select_rules::claim, select_rules::lower);

}  // namespace fuselage::detail::fusion
