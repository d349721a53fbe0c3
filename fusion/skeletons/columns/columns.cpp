// Scans and reductions down the columns of matrices. Lanes lie along the rows, so accesses stay contiguous.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "fusion/algorithms/folds.hpp"
#include "fusion/skeletons/rows/short_lines.hpp"
#include "fusion/skeletons/skeleton.hpp"
#include "fusion/skeletons/tiled/phased.hpp"
#include "fusion/skeletons/tiled/strips.hpp"

namespace fuselage::detail::fusion {
namespace columns_rules {

using role = argument::role;

/// Wide enough for the processor's prefetching, while the scans' states stay in the nearest cache.
constexpr std::int64_t cpu_columns = 4096;

/// Of a walk, each of which adds to a running total. More would cost a float sum its accuracy.
constexpr std::int64_t most_steps = 512;

class columns_kernel final : public strip_kernel {
 public:
  columns_kernel(std::shared_ptr<const kernel> lowered, const target& on, std::uint32_t most_run,
                 std::uint32_t most_runs)
      : strip_kernel(std::move(lowered), on) {
    // The CPU takes a column's items in order, and so needs no phases.
    phases_ = on.is_gpu() ? direct_phases(code()).phases : std::vector<phase>{{code().body, true}};
    std::uint32_t state_bytes = 1;
    for (const fold& each : code().folds)
      state_bytes = std::max(state_bytes, each.used && each.scans ? each.element->size : 0);
    const std::uint32_t widest = std::max(widest_access(), 1U);
    block_threads = tile_threads;
    run_ = std::min({longest_run(widest), most_run, std::bit_floor(std::max(2 * packet_bytes / state_bytes, 1U)), 8U});
    // A walk has few blocks, so each keeps more bytes in flight.
    runs_ =
        std::bit_floor(std::clamp((walks() ? 16 : 8) * packet_bytes / (run_ * std::max(widest, 4U)), 1U, most_runs));
    while (run_ * runs_ * item_weight(false) > max_unrolled_weight && run_ * runs_ > 1) (runs_ > 1 ? runs_ : run_) /= 2;
    least_lanes_ = std::bit_floor(std::clamp(128 / (run_ * widest), 1U, 32U));
    shared_bytes_ = std::int64_t{block_threads} * (run_ * state_bytes + packet_bytes);
  }

  void print(listing& out) const override {
    out.parts.insert(on().is_gpu() ? "columns/device/columns.cuh" : "columns/device/columns.hpp");
    const std::string arguments = grid_arguments(out, out.name_of(role::chunk));
    out.line(
        on().is_gpu()
            ? fmt::format("fl::columns<{}, /*Walks=*/{}> grid{{{{{}}}}};", tile_text(), walks(), arguments)
            : fmt::format("fl::strips<{}, {}> grid{{{}}};", has_independent_items(code()), cpu_columns, arguments));
    print_domains(out);
    const std::vector<std::string> reductions = print_folds(out);
    out.open("while (grid.next())");
    for (const phase& each : phases_) print_phase(out, each);
    if (!code().per_chunk.empty()) {
      out.open("fl::each_line(grid, [&](int line, i64 chunk)");
      for (const auto i : slots_of(code().per_chunk, op::total)) out.line(out.names.folds[i] + ".find_total(line);");
      print_section(out, code().per_chunk);
      out.close("});");
    }
    out.close();
    print_epilogue(out, reductions, "finish", "is_first");
  }

  launch_plan launches(const workload& work, const machine& device) const override {
    const std::int64_t chunk = std::max<std::int64_t>(work[chunk_], 1);
    if (!on().is_gpu()) return strip_tasks_for(work, chunk, cpu_columns);

    // Wide strips move best, and need the least carrying. Narrow ones give more blocks. A walk is fastest with about
    // one for each processor: 16,384 x 16,384 floats take an H100 0.75 ms, and 0.9 or more with four. Without
    // packets, it takes four to keep as many bytes in flight.
    const std::int64_t threads_across = chunks_in(work, chunk) * width_in(work) / run_;
    const std::int64_t enough = device.processors * (!walks() ? 128 : run_ == 1 ? 28 : 7) / 8;
    std::int64_t lanes = block_threads;
    while (lanes > least_lanes_ && block_threads / lanes * runs_ < chunk &&
           (threads_across / lanes < enough || (walks() && block_threads / lanes * runs_ * most_steps < chunk)))
      lanes /= 2;
    launch_plan made = blocks_for(work, chunk, lanes, std::numeric_limits<std::int64_t>::max());
    made.launches[0].shared_bytes = shared_bytes_;
    return made;
  }

  std::int64_t most_shared_bytes(const machine&) const override { return shared_bytes_; }

  std::vector<const section*> item_sections() const override {
    std::vector<const section*> all;
    for (const phase& each : phases_) all.push_back(&each.body);
    return all;
  }

 private:
  /// Whether items need what comes before them. If not, each thread folds all of its rows before any are joined.
  bool walks() const { return phases_.size() > 1; }

  fold_form form_of(const fold& folded) const override {
    return folded.scans ? fold_form{.maker = "scan_columns", .takes_grid = true} : plain_reduction(folded);
  }

  void print_phase(listing& out, const phase& each) const {
    for (const auto i : on().is_gpu() ? slots_of(each.body, op::feed) : std::set<std::uint32_t>()) {
      const bool is_first_fold = std::ranges::count(each.carried, i) > 0;
      out.line(out.names.folds[i] + (is_first_fold ? ".clear();" : ".rewind();"));
    }
    print_pass(out, each.body, "each_tile(");
    for (const std::uint32_t i : each.carried) out.line(fmt::format("grid.carry({});", out.names.folds[i]));
  }

  std::vector<phase> phases_;
  std::int64_t least_lanes_;  ///< That cover a cache line.
  std::int64_t shared_bytes_;
  binding_id chunk_ = code().arguments[code().argument_for(role::chunk)].binding;
};

node_id claim(const dataflow& graph, node_id id) {
  const row_shape* rows = graph[id].rows();
  return rows != nullptr && rows->is_columns() ? graph.traits_of(id).same_rows : none;
}

tuner lower(kernel_context& context, node_id claimed, kernel& made) {
  if (carry_words_of(made) == 0 && made.per_chunk.empty()) return {};
  const auto [height, chunk, width] = *context.graph[claimed].rows();
  add_tile_arguments(context, made);
  add_strip_arguments(context, height, width);
  context.arguments.require(role::chunk, type::i32, chunk);
  tuner in_strips = tuner_for<columns_kernel>(run_within(width), choose_if_less(4, chunk) ? 16U : 4U);
  if (width >= least_wide_columns || chunk * width > most_narrow_items) return in_strips;
  context.arguments.require(role::runs, type::i32);
  return short_lines_or(in_strips, 1);
}

}  // namespace columns_rules

extern const skeleton columns_skeleton{.claim = columns_rules::claim,
                                       .lower = columns_rules::lower,
                                       .costs = {.instructions = round_instructions},
                                       .keeps_order = false};

}  // namespace fuselage::detail::fusion
