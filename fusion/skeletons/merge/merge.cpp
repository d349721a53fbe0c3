// Merges, set operations, and the sorts that are made of merges. On a GPU, a merge finds each tile's start in one
// launch, and merges the tiles in the next.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "fusion/algorithms/sorts.hpp"
#include "fusion/kernels/common/slots.hpp"
#include "fusion/skeletons/merge/device/merge_path.hpp"
#include "fusion/skeletons/multipass/multipass.hpp"

namespace fuselage::detail::fusion {
namespace merge_rules {

static_assert(row_sort_threads == parts::pass_threads);

enum class method : std::uint8_t { merge_sort, sort_rows, merge, combine_sets };

struct merge_form {
  method by;
  combination rule = combination::merge;
  binding_id width = none;      ///< Of rows.
  std::uint32_t row_items = 0;  ///< For each thread.
};

class merge_kernel final : public multipass_kernel {
 public:
  merge_kernel(std::shared_ptr<const kernel> lowered, const target& on, const multipass_plan& planned, merge_form form)
      : multipass_kernel(std::move(lowered), on, planned), form_(form) {
    items_per_thread_ = merged_per_thread(plan_.item->size);
    // In a set operation a thread holds one item more than these. Beyond 27, spills cost more than larger tiles save.
    if (form.by == method::combine_sets) items_per_thread_ = std::min(items_per_thread_ - 2, 27U);
    resident_blocks = resident_at_most(4, block_threads, on);
    if (form.by == method::sort_rows) tune_for_row_sort(form.row_items);
    specialisations = on.is_gpu() && form.by == method::merge_sort ? 2 : 1;
  }

  void print(listing& out) const override {
    constexpr std::array functions{"merge_sort", "sort_rows", "merge", "combine_sets"};
    constexpr std::array<const char*, 4> parameters{nullptr, "row_width", "split_point", "split_point"};
    constexpr std::array rules{"", "in_either", "in_both", "in_first_only", "in_one"};
    const bool counts = form_.by == method::combine_sets;
    const char* function = functions[static_cast<std::size_t>(form_.by)];
    const char* parameter = parameters[static_cast<std::size_t>(form_.by)];
    constexpr std::array files{"merge/device/merge_sort.cuh", "merge/device/merge.cuh", "merge/device/merge.cuh",
                               "merge/device/sets.cuh"};
    out.parts.insert(on().is_gpu() ? files[static_cast<std::size_t>(form_.by)] : "merge/device/merge.hpp");

    print_ends(out, parameter);
    print_comparator(out);
    print_buffers(out);
    const std::string arguments = parameter != nullptr ? fmt::format("before, {}()", parameter) : "before";
    if (!counts) {
      print_epilogue(out);
      return print_call(out, function, "", arguments);
    }
    print_finish(out);
    print_call(out, function, fmt::format(", fl::set_rule::{}", rules[static_cast<std::size_t>(form_.rule)]),
               arguments + ", finish");
  }

  launch_plan launches(const workload& given, const machine& device) const override {
    check_items(given);
    launch_plan made;
    on().is_gpu() ? add_gpu_launches(made, given) : add_cpu_launches(made, given, device);
    return made;
  }

 private:
  void add_gpu_launches(launch_plan& made, const workload& given) const {
    const bool sorts = form_.by == method::merge_sort;
    const std::int64_t per_thread = items_per_thread_;
    const std::int64_t tile =
        sorts ? parts::sorted_tile_items(static_cast<int>(per_thread)) : per_thread * block_threads;
    const std::int64_t tile_bytes = merged_tile_bytes();
    const std::int64_t tiles = divide_up(given.items, tile);
    if (form_.by == method::sort_rows) return add_row_sort(made, given.items, given[form_.width]);
    if (tiles <= 1) return add_launch(made, 1, 0, tile_bytes);

    int merges = 1;
    if (sorts) {
      add_launch(made, tiles, 1, tile_bytes);
      merges = take_alternates(made, given.items, 1 + parts::quadruplings(tile, given.items)) - 1;
    }
    for (int pass = 0; pass < merges; ++pass) {
      add_launch(made, divide_up(tiles, block_threads / 32 * 31), 1);
      add_launch(made, tiles, 1, tile_bytes);
    }
    const std::int64_t slots = form_.by == method::combine_sets ? parts::slots_for(tiles) + 1 : 0;
    take_workspace(made, sizeof(parts::merge_header) + tiles * (sorts ? 2 : 1) * sizeof(parts::split<parts::i64>) +
                             slots * parts::slot_bytes(sizeof(std::int64_t)));
  }

  void add_cpu_launches(launch_plan& made, const workload& given, const machine& device) const {
    const std::int64_t item_bytes = plan_.item->size;
    if (form_.by == method::sort_rows)
      return add_launch(made, tasks_for(given.items, device), 0, 2 * given[form_.width] * item_bytes);
    if (form_.by == method::merge_sort) {
      const int needed = 1 + parts::doublings(least_task_items, given.items);
      for (int pass = take_alternates(made, given.items, needed); pass > 0; --pass) {
        add_launch(made, divide_up(given.items, least_task_items), least_task_items,
                   2 * std::min(least_task_items, given.items) * item_bytes);
      }
      return;
    }
    // The split points do not follow the number of threads, since they would show in the result of unsorted items.
    for (int step = form_.by == method::merge ? 1 : 2; step > 0; --step)
      add_launch(made, std::min<std::int64_t>(given.items / least_task_items, 256), 0);
    take_workspace(made, made.launches[0].blocks * sizeof(std::int64_t));
  }

  merge_form form_;
};

node_id claim(const dataflow& graph, node_id id) {
  return graph[id].is<primitives::merge_sort, primitives::row_sort, primitives::merge>() ? id : none;
}

tuner lower(kernel_context& context, node_id claimed, kernel& made) {
  if (!has_consumer(made)) return {};
  const primitive& n = context.graph[claimed];
  merge_form form{method::merge_sort};
  if (const auto* rows = std::get_if<primitives::row_sort>(&n.op))
    form = {
        .by = method::sort_rows, .width = context.graph.binding_of(rows->width), .row_items = rows->items_per_thread};
  if (n.is<primitives::merge>()) {
    const combination how = n.as<primitives::merge>().how;
    form = {how == combination::merge ? method::merge : method::combine_sets, how};
  }
  return tuner_for<merge_kernel>(lower_multipass(context, claimed, made), form);
}

}  // namespace merge_rules

extern const skeleton merge_skeleton =
    multipass_skeleton(merge_rules::claim, merge_rules::lower, {.source_repeats = sort_source_repeats});

}  // namespace fuselage::detail::fusion
