#include "fusion/plan/steps.hpp"

#include <algorithm>
#include <bit>
#include <fuselage/error.hpp>
#include <limits>

#include "fusion/graph/types.hpp"
#include "fusion/kernels/common/merge_path.hpp"

namespace fuselage::detail::fusion {
namespace {

using method = routine_form::method;
using parts::radix;
using parts::routine_threads;

/// Two blocks must fit a processor, each with a radix sort's counters. A small processor takes one.
std::int64_t most_routine_bytes(const gpu_limits& gpu) {
  return std::max<std::int64_t>(gpu.shared_bytes / 2 - (13 << 10), 48 << 10);
}

class step_planner {
 public:
  step_planner(const routine_plan& planned, const workload& work)
      : planned_(planned), size_(work.size), figure_(work.figure_bound), item_bytes_(planned.item->size) {
    if (is_unbounded(size_) && planned.form.by != method::fold_into_bins)
      throw error("a sort or merge has more than 2^40 items. Work on less at a time.");
  }

  routine_steps on_gpu(const gpu_limits& gpu) && {
    const std::int64_t tile = std::int64_t{planned_.items} * routine_threads;
    const std::int64_t tile_bytes = (tile + routine_threads) * item_bytes_;
    const std::int64_t tiles = divide_up(size_, tile);
    const method by = planned_.form.by;
    if (by == method::radix_sort) {
      radix_sort_on(gpu);
    } else if (by == method::fold_into_bins) {
      bins_on(gpu);
    } else if (by == method::sort_rows) {
      add(divide_up(size_, tile / figure_ * figure_), 0, tile_bytes);
    } else if (tiles <= 1) {
      add(1, 0, tile_bytes);
    } else {
      if (by == method::merge_sort) add(tiles, 1, tile_bytes);
      const int merges = by == method::merge_sort ? take_spares(1 + parts::doublings(tile, size_)) - 1 : 1;
      for (int pass = 0; pass < merges; ++pass) {
        add(divide_up(tiles, routine_threads / 32 * 31), 1);
        add(tiles, 1, tile_bytes);
      }
      constexpr std::int64_t slot_bytes = 128;
      take_workspace(sizeof(parts::merge_header) + tiles * sizeof(parts::split<parts::i64>) +
                     (by == method::combine_sets ? (tiles + tiles / 32 + 2) * slot_bytes : 0));
    }
    return std::move(made_);
  }

  routine_steps on_cpu(std::int64_t threads) && {
    constexpr std::int64_t granule = 16384;  // Less work than this does not repay waking a thread.
    const auto tasks_for = [&](std::int64_t items) { return std::clamp<std::int64_t>(items / granule, 1, threads); };
    const std::int64_t tasks = tasks_for(size_);
    switch (planned_.form.by) {
      case method::radix_sort:
        radix_sort_in(tasks);
        break;
      case method::merge_sort:
        for (int pass = take_spares(1 + parts::doublings(granule, size_)); pass > 0; --pass)
          add(divide_up(size_, granule), granule, 2 * std::min(granule, size_) * item_bytes_);
        break;
      case method::sort_rows:
        add(tasks, 0, 2 * figure_ * item_bytes_);
        break;
      case method::merge:
      case method::combine_sets:
        // The cuts do not follow the number of threads, since they would show in the result of unsorted items.
        for (int step = planned_.form.by == method::merge ? 1 : 2; step > 0; --step)
          add(std::min<std::int64_t>(size_ / granule, 256), 0);
        take_workspace(made_.steps[0].blocks * sizeof(std::int64_t));
        break;
      case method::fold_into_bins:
        made_.spare_bytes = figure_ * planned_.result->size;
        add(tasks_for(figure_), 0);
        size_ >= figure_* tasks ? add(tasks, 1, figure_ * planned_.result->size) : add(tasks, 0);
        add(tasks_for(figure_), 0);
        break;
    }
    return std::move(made_);
  }

 private:
  void add(std::int64_t blocks, std::int64_t runs, std::int64_t parked_bytes = 0) {
    made_.steps.push_back({checked_blocks(blocks), static_cast<std::uint32_t>(runs),
                           static_cast<std::size_t>(parked_bytes), planned_.threads});
  }

  void take_workspace(std::int64_t bytes) {
    constexpr std::int64_t alignment = 256;
    made_.workspace_bytes = divide_up(bytes, alignment) * alignment;
  }

  /// Gives the number of passes, as kernels/common/route.hpp counts them.
  int take_spares(int needed) {
    const int passes = planned_.in_place ? (needed + 1) & ~1 : needed;
    // Aligning a borrowed output, and rounding, can cost it two items.
    const std::int64_t missing_bytes = std::max<std::int64_t>(item_bytes_ - planned_.borrowed_bytes, 0);
    const std::int64_t lost = planned_.borrows_one ? 0 : 2 * std::ssize(planned_.borrowed);
    made_.spare_bytes =
        (passes > 1 ? size_ * item_bytes_ : 0) + (passes > 2 ? size_ * missing_bytes + lost * item_bytes_ : 0);
    return passes;
  }

  /// The columns of counters that pay for themselves, in a block that has `items` and can park `most_bytes`.
  static std::int64_t copies_for(std::int64_t items, std::int64_t counters, std::int64_t bytes,
                                 std::int64_t most_bytes) {
    const std::int64_t copies = std::min({std::int64_t{32}, most_bytes / bytes, items / counters});
    return static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(copies)));
  }

  void radix_sort_on(const gpu_limits& gpu) {
    const std::int64_t budget = most_routine_bytes(gpu);
    constexpr std::int64_t most_for_one_step = 5120;
    const std::int64_t rows = divide_up(size_, 32);
    const std::int64_t parked_bytes =
        planned_.in_place ? 2 * size_ * item_bytes_ : rows * 32 * divide_up(planned_.form.digits, 4) * 4;
    if (size_ <= most_for_one_step && parked_bytes <= budget) return add(planned_.in_place ? 1 : rows, 0, parked_bytes);

    // A lane's counter has 16 bits.
    const std::int64_t wave = 2 * gpu.processors;
    const std::int64_t counters = divide_up(planned_.form.digits, 2) * radix;
    const std::int64_t counting = std::min(divide_up(size_, planned_.items / 2 * routine_threads), wave);
    const std::int64_t copies = std::max<std::int64_t>(copies_for(size_ / counting, counters, counters * 4, budget), 1);
    add(divide_up(size_, counting * copies << 15) * counting, copies, counters * copies * 4);

    // Tiles are as large as they can be, while every block has one.
    const std::int64_t quarter = planned_.items / 4 * routine_threads;
    const std::int64_t quarter_bytes = quarter * (item_bytes_ + (planned_.form.is_whole ? 0 : 2));
    const std::int64_t quarters = std::clamp<std::int64_t>(divide_up(size_, wave * quarter), 1,
                                                           std::min<std::int64_t>(budget / quarter_bytes, 4));
    const std::int64_t tiles = divide_up(size_, quarters * quarter);
    for (int pass = take_spares(planned_.form.digits); pass > 0; --pass)
      add(std::min(tiles, wave), quarters * quarter / routine_threads, quarters * quarter_bytes);
    take_workspace(sizeof(parts::radix_header) +
                   ((planned_.form.digits + tiles / parts::portion_tiles + 1) * 8 + tiles * 4) * radix);
  }

  void radix_sort_in(std::int64_t tasks) {
    const std::int64_t counts_bytes = (planned_.form.digits + 1) * std::int64_t{radix} * 8;
    const int passes = take_spares(planned_.form.digits);
    if (tasks == 1) return add(1, 0, counts_bytes);
    for (int step = 0; step <= 2 * passes; ++step) add(tasks, 1);
    take_workspace(tasks * counts_bytes);
  }

  void bins_on(const gpu_limits& gpu) {
    const std::int64_t threads = planned_.threads;
    const auto blocks_for = [&](std::int64_t items) {
      return std::min(divide_up(items, threads), 8192 / threads * gpu.processors);
    };
    // Few blocks fold the items, as they all end by meeting at the totals. A block's own counts have 32 bits.
    const bool fills_processor = threads > routine_threads;
    const std::int64_t wave = fills_processor ? gpu.processors : 2 * gpu.processors;
    const std::int64_t blocks = std::max(
        {std::min(divide_up(size_, planned_.items * threads), wave), divide_up(size_, 1U << 31), std::int64_t{1}});
    const bool is_count = is_bare(*planned_.result) && !is_float(planned_.result->fields[0].of);
    const std::int64_t bytes =
        (figure_ + 1) * (is_count ? size_of(planned_.item->fields[1].of) : planned_.result->size);
    // Shared memory is taken from the L1 cache, which holds the loads in flight. So only a first copy may use it all.
    const std::int64_t budget = fills_processor ? std::clamp(bytes, gpu.shared_bytes * 3 / 5, gpu.shared_bytes - 2048)
                                                : most_routine_bytes(gpu);
    const std::int64_t copies = copies_for(size_ / blocks, figure_ + 1, bytes, budget);
    made_.spare_bytes = figure_ * planned_.result->size + sizeof(std::uint32_t);  // and a count of finished blocks
    add(blocks_for(figure_), 0);
    if (copies > 0) return add(blocks, copies, copies * bytes);
    add(blocks_for(size_), 0);
    add(blocks_for(figure_), 0);
  }

  const routine_plan& planned_;
  std::int64_t size_;
  std::int64_t figure_;
  std::int64_t item_bytes_;
  routine_steps made_;
};

}  // namespace

routine_steps steps_on_gpu(const routine_plan& planned, const workload& work, const gpu_limits& gpu) {
  return step_planner(planned, work).on_gpu(gpu);
}

routine_steps steps_on_cpu(const routine_plan& planned, const workload& work, std::int64_t threads) {
  return step_planner(planned, work).on_cpu(threads);
}

}  // namespace fuselage::detail::fusion
