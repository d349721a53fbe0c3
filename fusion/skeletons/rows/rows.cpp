// Scans and reductions within rows. A tile holds whole rows, or one chunk of a wide row, so there is no look-back.
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "fusion/algorithms/folds.hpp"
#include "fusion/skeletons/rows/short_lines.hpp"
#include "fusion/skeletons/skeleton.hpp"
#include "fusion/skeletons/tiled/phased.hpp"

namespace fuselage::detail::fusion {
namespace rows_rules {

using role = argument::role;

/// All that a kernel's source depends on, of the shape of its rows.
struct row_class {
  std::uint32_t run;         ///< 16, 4 or 1, whichever first divides the width.
  std::uint32_t most_items;  ///< A bound on a chunk.
  bool is_whole;  ///< Whether a chunk is a whole row. It matters only for wide ones, and is false for others.
};

/// Of each block in a cluster, while there are blocks to spare.
constexpr std::uint32_t cluster_chunk_items = 8192;

/// Rows of up to this many items are so short that a thread takes several.
constexpr std::int64_t most_short_items = 64;

/// Whether rows are only reduced, and with operators that commute.
bool needs_no_order(const kernel& lowered) {
  const auto is_ordered = [](const fold& each) { return each.used && (each.in_order() || each.restarts); };
  return std::none_of(lowered.folds.begin(), lowered.folds.end(), is_ordered) && !lowered.body.has(op::prefix) &&
         !lowered.body.has(op::has_prefix);
}

/// Whether each phase may start from the inputs again: they can be staged or are broadcast, and little is done before
/// the first reduction.
bool is_cheap_to_repeat(const kernel& lowered, const phasing& direct) {
  constexpr std::uint32_t most_weight = 24;
  const auto is_broadcast = [](const view_map::axis& each) { return each.stride == none && each.constant == 0; };
  const auto is_at_hand = [&](const tile_access& each) {
    if (!each.used || each.written) return true;
    return each.view != none ? std::ranges::any_of(lowered.views[each.view].axes, is_broadcast)
                             : can_be_staged(lowered, each) && !each.reversed;
  };
  const code& statements = lowered.body.statements;
  const auto gathers = [&](const statement& s) { return s.code == op::load && statements[s.a].code != op::constant; };
  return lowered.callees.empty() && std::ranges::none_of(statements, gathers) &&
         weight_of(direct.phases[0].body) <= most_weight && std::ranges::all_of(lowered.accesses, is_at_hand);
}

class rows_kernel final : public phased_kernel {
 public:
  rows_kernel(std::shared_ptr<const kernel> lowered, const target& on, row_class rows)
      : phased_kernel(std::move(lowered), on) {
    phases_ = direct_phases(code());
    if (!on.is_gpu()) return;
    block_threads = tile_threads;
    large_carry_part_ = "rows/device/large_carry.cuh";
    const bool is_one_round = phases_.phases.size() == 1 && !code().body.has(op::total);
    const bool may_stage = rows.most_items > 1024 && is_cheap_to_repeat(code(), phases_);
    is_striped_ = needs_no_order(code()) && (is_one_round ? partial_bytes_ == 0 : may_stage);
    const std::int64_t most_skew = is_striped_ ? room_for_skew(code().accesses.size()) : 0;
    choose_cluster(rows, is_striped_ && is_one_round ? 4 * cluster_chunk_items : cluster_chunk_items);
    const std::int64_t most_item_bytes =
        std::min<std::int64_t>((room_on_target() - most_skew) * cluster_blocks / rows.most_items, max_run_bytes);
    if (is_striped_ && !is_one_round) is_striped_ = stage_inputs(most_item_bytes);
    if (!is_striped_) divide_into_phases(most_item_bytes);
    if (is_striped_ || keeps_values_) choose_run(rows.run);
    if (keeps_values_) choose_batch();
    stages_skewed_ = is_striped_ && keeps_values_ && run_ == 1;
    if (is_striped_ && keeps_values_)
      runs_ = run_ == 1 && skewed_batch * item_weight(false) <= max_unrolled_weight ? skewed_batch : 1;
    if (is_striped_ && is_one_round && rows.run == 1) choose_narrow_batch();
  }

  void print(listing& out) const override {
    out.parts.insert(on().is_gpu() ? "rows/device/rows.cuh" : "rows/device/rows.hpp");
    const std::string rows = fmt::format("{}, {}, {}", out.size(), out.name_of(role::width), out.name_of(role::chunk));
    const std::string cluster = cluster_blocks > 1 ? fmt::format(", /*Cluster=*/{}", cluster_blocks) : "";
    out.line(on().is_gpu() ? fmt::format("fl::rows<{}{}> grid({}, {}, {});", tile_text(), cluster, rows,
                                         out.name_of(role::threads_per_row), out.name_of(role::runs))
                           : fmt::format("fl::rows grid(task, {});", rows));
    print_epilogue(out, print_phases(out), "finish", "is_last");
  }

  launch_plan launches(const workload& work, const machine& device) const override {
    if (!on().is_gpu()) return tasks_for(work, even_task_items(work.items));
    const std::int64_t width = work[width_];
    const std::int64_t chunk = divide_up(work[chunk_], std::int64_t{cluster_blocks} * run_) * run_;
    const std::int64_t threads = tile_threads;
    const std::int64_t bytes = phases_.run_bytes(run_);
    const std::int64_t chunk_runs = chunk / run_;

    // Fewer threads than this on a row would put neighbouring rows on the same banks.
    std::int64_t per_row = std::min<std::int64_t>(chunk_runs & -chunk_runs, 8);
    // The tile is rounded up to a whole run for each thread, which the room must allow for.
    const std::int64_t budget = std::min(std::int64_t{36} * 1024, room_on(device) - threads * bytes - skew_room());
    while (per_row < threads &&
           (chunk < width || threads / per_row * chunk_runs * std::max<std::int64_t>(bytes, 4 * run_) > budget))
      per_row *= 2;

    const std::int64_t chunks = work.items / width * divide_up(width, chunk);
    // A launch with no rows still runs the epilogue, and must be whole clusters.
    const std::uint32_t blocks = std::max(checked_blocks(divide_up(chunks, threads / per_row)), cluster_blocks);
    launch_plan made;
    made.launches.push_back({.blocks = blocks,
                             .threads = tile_threads,
                             .shared_bytes = static_cast<std::size_t>(
                                 divide_up(threads / per_row * chunk_runs, threads) * threads * bytes + skew_room()),
                             .runs = static_cast<std::uint32_t>(divide_up(chunk_runs, per_row) | 1),
                             .threads_per_row = static_cast<std::uint32_t>(per_row)});
    if (blocks > 1) made.partial_bytes = scratch_bytes(blocks);
    return made;
  }

  std::int64_t most_shared_bytes(const machine& device) const override { return keeps_values_ ? room_on(device) : 0; }

 private:
  /// A row that is taken whole, but is more than a block's tile, is shared out among the blocks of a cluster.
  void choose_cluster(row_class rows, std::uint32_t block_items) {
    const auto is_large = [&](const fold& each) { return each.used && is_too_large_for_registers(each, on()); };
    const bool is_too_wide = std::int64_t{rows.most_items} * std::max(widest_access(), 4U) > 65'536;
    if (!on().has_clusters || !rows.is_whole || !is_too_wide || std::ranges::any_of(code().folds, is_large)) return;
    cluster_blocks = std::clamp(rows.most_items / block_items, 1U, most_cluster_blocks);
  }

  /// Has every phase read the inputs from a copy in shared memory, if they fit.
  bool stage_inputs(std::int64_t most_item_bytes) {
    for (std::uint32_t slot = 0; slot < code().accesses.size(); ++slot) {
      const tile_access& from = code().accesses[slot];
      if (!from.used || from.written || from.view != none) continue;
      const auto number = static_cast<std::uint32_t>(phases_.arrays.size());
      phases_.arrays.push_back({code().arguments[from.buffer].element->fields[0].of, false, number, slot});
    }
    return keeps_values_ = phases_.run_bytes(1) <= most_item_bytes;
  }

  /// Rows of odd width are loaded item by item, so it takes more loads to keep as many bytes in flight.
  void choose_narrow_batch() {
    std::uint32_t bytes = 0;
    for (const tile_access& each : code().accesses)
      bytes += each.used ? code().arguments[each.buffer].element->size : 0;
    runs_ = std::bit_floor(packets_in_flight * packet_bytes / std::max(bytes, 4U));
    while (runs_ * item_weight(false) > max_unrolled_weight) runs_ /= 2;
    if (runs_ <= packets_in_flight) runs_ = 1;
  }

  binding_id width_ = code().arguments[code().argument_for(role::width)].binding;
  binding_id chunk_ = code().arguments[code().argument_for(role::chunk)].binding;
};

node_id claim(const dataflow& graph, node_id id) {
  const row_shape* rows = graph[id].rows();
  return rows != nullptr && !rows->is_columns() ? graph.traits_of(id).same_rows : none;
}

tuner lower(kernel_context& context, node_id claimed, kernel& made) {
  if (carry_words_of(made) == 0 && made.per_chunk.empty()) return {};
  const auto [width, chunk, stride] = *context.graph[claimed].rows();
  add_tile_arguments(context, made);
  context.arguments.require(role::runs, type::i32);
  context.arguments.require(role::width, type::i64, width);
  context.arguments.require(role::chunk, type::i32, chunk);
  context.arguments.require(role::threads_per_row, type::i32);
  std::uint32_t most_items = 1024;
  while (chunk > most_items) most_items *= most_items == 1024 ? 4 : 2;
  const row_class rows{run_within(width), most_items, most_items > cluster_chunk_items && chunk == width};
  const tuner any_rows = tuner_for<rows_kernel>(rows);
  return width <= most_short_items ? short_lines_or(any_rows, rows.run) : any_rows;
}

}  // namespace rows_rules

extern const skeleton rows_skeleton{
    .claim = rows_rules::claim, .lower = rows_rules::lower, .costs = {.instructions = round_instructions}};

}  // namespace fuselage::detail::fusion
