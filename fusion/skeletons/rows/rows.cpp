// Scans and reductions within rows. A tile holds whole rows, or one chunk of a wide row, so there is no look-back.
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "fusion/skeletons/skeleton.hpp"
#include "fusion/skeletons/tiled/phased.hpp"

namespace fuselage::detail::fusion {
namespace rows_rules {

using role = argument::role;

/// All that a kernel's source depends on, of the shape of its rows.
struct row_class {
  std::uint32_t run;         ///< 16, 4 or 1, whichever first divides the width.
  std::uint32_t most_items;  ///< A bound on a chunk.
};

/// Whether rows are only reduced, in one round and with operators that commute.
bool needs_no_order(const kernel& lowered, const phasing& direct) {
  const auto is_ordered = [](const fold& each) {
    return each.used && (!each.scans || each.in_order() || each.restarts);
  };
  return direct.phases.size() == 1 && std::none_of(lowered.folds.begin(), lowered.folds.end(), is_ordered) &&
         std::none_of(direct.phases[0].body.statements.begin(), direct.phases[0].body.statements.end(),
                      [](const statement& s) { return reads_fold(s.code); });
}

class rows_kernel final : public phased_kernel {
 public:
  rows_kernel(std::shared_ptr<const kernel> lowered, const target& on, row_class rows)
      : phased_kernel(std::move(lowered), on) {
    phases_ = direct_phases(code());
    if (!on.is_gpu()) return;
    block_threads = tile_threads;
    large_carry_part_ = "rows/device/large_carry.cuh";
    is_striped_ = needs_no_order(code(), phases_);
    if (!is_striped_) divide_into_phases(std::min<std::int64_t>(room_on_target() / rows.most_items, max_run_bytes));
    if (is_striped_ || keeps_values_) choose_run(rows.run);
    if (keeps_values_) choose_batch();
    if (is_striped_ && rows.run == 1) choose_narrow_batch();
  }

  void print(listing& out) const override {
    out.parts.insert(on().is_gpu() ? "rows/device/rows.cuh" : "rows/device/rows.hpp");
    const std::string rows = fmt::format("{}, {}, {}", out.size(), out.name_of(role::width), out.name_of(role::chunk));
    out.line(on().is_gpu() ? fmt::format("fl::rows<{}> grid({}, {}, {});", tile_text(), rows,
                                         out.name_of(role::threads_per_row), out.name_of(role::runs))
                           : fmt::format("fl::rows grid(task, {});", rows));
    print_epilogue(out, print_phases(out), "finish", "is_last");
  }

  launch_plan launches(const workload& work, const machine& device) const override {
    if (!on().is_gpu()) return tasks_for(work, even_task_items(work.items));
    const std::int64_t width = work[width_];
    const std::int64_t chunk = work[chunk_];
    const std::int64_t threads = tile_threads;
    const std::int64_t bytes = phases_.run_bytes(run_);
    const std::int64_t chunk_runs = chunk / run_;

    // Fewer threads than this on a row would put neighbouring rows on the same banks.
    std::int64_t per_row = std::min<std::int64_t>(chunk_runs & -chunk_runs, 8);
    // The tile is rounded up to a whole run for each thread, which the room must allow for.
    const std::int64_t budget = std::min(std::int64_t{36} * 1024, room_on(device) - threads * bytes);
    while (per_row < threads &&
           (chunk < width || threads / per_row * chunk_runs * std::max<std::int64_t>(bytes, 4 * run_) > budget))
      per_row *= 2;

    const std::int64_t chunks = work.items / width * divide_up(width, chunk);
    const std::uint32_t blocks = checked_blocks(divide_up(chunks, threads / per_row));
    launch_plan made;
    made.launches.push_back(
        {.blocks = blocks,
         .threads = tile_threads,
         .shared_bytes = static_cast<std::size_t>(divide_up(threads / per_row * chunk_runs, threads) * threads * bytes),
         .runs = static_cast<std::uint32_t>(divide_up(chunk_runs, per_row) | 1),
         .threads_per_row = static_cast<std::uint32_t>(per_row)});
    if (blocks > 1) made.partial_bytes = scratch_bytes(blocks);
    return made;
  }

  std::int64_t most_shared_bytes(const machine& device) const override { return keeps_values_ ? room_on(device) : 0; }

 private:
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

node_id claim(const dataflow& graph, node_id id) { return graph.traits_of(id).same_rows; }

tuner lower(kernel_context& context, node_id claimed, kernel& made) {
  if (carry_words_of(made) == 0 && made.per_chunk.empty()) return {};
  const auto [width, chunk] = *context.graph[claimed].rows();
  add_tile_arguments(context, made);
  context.arguments.require(role::runs, type::i32);
  context.arguments.require(role::width, type::i64, width);
  context.arguments.require(role::chunk, type::i32, chunk);
  context.arguments.require(role::threads_per_row, type::i32);
  const std::uint32_t run = width % 16 == 0 ? 16 : width % 4 == 0 ? 4 : 1;
  return tuner_for<rows_kernel>(row_class{run, chunk <= 1024   ? 1024U
                                               : chunk <= 4096 ? 4096U
                                               : chunk <= 8192 ? 8192U
                                                               : 16384U});
}

}  // namespace rows_rules

extern const skeleton rows_skeleton{
    .claim = rows_rules::claim, .lower = rows_rules::lower, .costs = {.instructions = round_instructions}};

}  // namespace fuselage::detail::fusion
