#include "fusion/skeletons/rows/short_lines.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fusion/skeletons/tiled/phased.hpp"

namespace fuselage::detail::fusion {
namespace {

class short_lines_kernel final : public phased_kernel {
 public:
  short_lines_kernel(std::shared_ptr<const kernel> lowered, const target& on, std::uint32_t most_run)
      : phased_kernel(std::move(lowered), on) {
    block_threads = tile_threads;
    takes_turns_ = true;
    const std::int64_t room = room_on_target() - room_for_skew(code().accesses.size());
    divide_into_phases(stride_ == none ? max_run_bytes : room / most_narrow_items);
    choose_run(most_run);
    if (keeps_values_) choose_batch();

    // A matrix may start anywhere, and so then may a tile.
    const auto is_plain_copy = [](const phasing::array& each) { return each.staged != none && !each.arrives_later; };
    const auto is_straight = [](const tile_access& each) { return !each.used || (each.beside == 0 && !each.reversed); };
    stages_skewed_ = stride_ != none && keeps_values_ && std::ranges::all_of(phases_.arrays, is_plain_copy) &&
                     std::ranges::all_of(code().accesses, is_straight);
  }

  void print(listing& out) const override {
    out.parts.insert("rows/device/short_lines.cuh");
    out.line(fmt::format("fl::short_lines<{}> grid({}, {}, {}, {}, {}, {});", tile_text(), out.size(),
                         out.name_of(role::width), out.name_of(role::chunk),
                         stride_ == none ? "1" : out.name_of(role::stride), out.name_of(role::threads_per_row),
                         out.name_of(role::runs)));
    print_epilogue(out, print_phases(out), "finish", "is_last");
  }

  launch_plan launches(const workload& work, const machine& device) const override {
    const auto number = [&](argument_id id) { return std::max<std::int64_t>(work[code().arguments[id].binding], 1); };
    const std::int64_t height = number(height_);
    const std::int64_t chunk_rows = number(chunk_);
    const std::int64_t stride = stride_ == none ? 1 : number(stride_);
    const std::int64_t line_runs = chunk_rows / run_;
    const std::int64_t chunks = work.items / (height * stride) * divide_up(height, chunk_rows);
    const std::int64_t threads = tile_threads;
    const std::int64_t run_bytes = phases_.run_bytes(run_);

    // Fewer threads than at first would put neighbouring lines on the same banks.
    std::int64_t per_line = std::min<std::int64_t>(line_runs & -line_runs, 8);
    const auto turn_chunks = [&] { return threads / per_line / stride; };
    const auto turns_that_fit = [&] {
      return tile_bytes / (turn_chunks() * stride * line_runs * (run_bytes > 0 ? run_bytes : 4 * run_));
    };
    while (turns_that_fit() == 0 && turn_chunks() > 1) per_line *= 2;

    // Turns share a line's totals in shared memory without a barrier, and give a thread items that are not neighbours.
    const bool has_one_turn = chunk_rows < height || per_line > 32 || reduces_in_order_;
    const std::int64_t most_turns = std::min(turns_that_fit(), chunks / turn_chunks() / (8 * device.processors));
    const std::int64_t turns = has_one_turn ? 1 : std::max<std::int64_t>(most_turns, 1);

    const std::uint32_t blocks = checked_blocks(divide_up(chunks, turns * turn_chunks()));
    const std::int64_t tile_runs = divide_up(turns * turn_chunks() * stride * line_runs, threads) * threads;
    launch_plan made;
    made.launches.push_back({.blocks = blocks,
                             .threads = tile_threads,
                             .shared_bytes = static_cast<std::size_t>(tile_runs * run_bytes + skew_room()),
                             .runs = static_cast<std::uint32_t>(turns),
                             .threads_per_row = static_cast<std::uint32_t>(per_line)});
    if (blocks > 1) made.partial_bytes = scratch_bytes(blocks);
    return made;
  }

  std::int64_t most_shared_bytes(const machine& device) const override { return keeps_values_ ? room_on(device) : 0; }

 private:
  using role = argument::role;

  /// Leaves a multiprocessor room for six blocks.
  static constexpr std::int64_t tile_bytes = std::int64_t{32} * 1024;

  argument_id height_ = code().argument_for(role::width);
  argument_id chunk_ = code().argument_for(role::chunk);
  argument_id stride_ = code().argument_for(role::stride);
  bool reduces_in_order_ =
      std::ranges::any_of(code().folds, [](const fold& each) { return each.used && !each.scans && each.in_order(); });
};

}  // namespace

tuner short_lines_or(const tuner& otherwise, std::uint32_t most_run) {
  return [=](std::shared_ptr<const kernel> code, const target& on) -> std::unique_ptr<const tuned_kernel> {
    const auto is_large = [&](const fold& each) { return each.used && is_too_large_for_registers(each, on); };
    if (!on.is_gpu() || std::ranges::any_of(code->folds, is_large)) return otherwise(std::move(code), on);
    return std::make_unique<const short_lines_kernel>(std::move(code), on, most_run);
  };
}

}  // namespace fuselage::detail::fusion
