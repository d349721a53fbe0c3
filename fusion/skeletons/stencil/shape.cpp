#include "fusion/skeletons/stencil/shape.hpp"

#include <algorithm>
#include <utility>

#include "fusion/skeletons/tuning.hpp"

namespace fuselage::detail::fusion {
namespace {

constexpr std::int64_t most_halo_lanes = 12;
constexpr std::int64_t most_window_registers = 128;
/// Beyond these, fewer warps are resident, and hide less of the memory's latency.
constexpr std::int64_t free_window_registers = 32;
constexpr std::int64_t lean_registers = 48;
constexpr std::int64_t most_step_instructions = 4 * std::int64_t{max_unrolled_weight};

std::pair<std::uint32_t, std::uint32_t> halo_lanes(const level_needs& halo, std::uint32_t run) {
  return {divide_up(-halo.lowest[2], run), divide_up(halo.highest[2], run)};
}

std::optional<sliding_shape> shape_with(int dimensions, std::span<const level_needs> levels, std::uint32_t run,
                                        std::uint32_t rows) {
  constexpr std::int64_t address_instructions = 12;
  const auto [left, right] = halo_lanes(halo_of(levels), run);
  if (left + right > most_halo_lanes) return {};

  // For one plane.
  std::int64_t instructions = 0;
  std::int64_t registers = 0;
  for (std::size_t k = 0; k < levels.size(); ++k) {
    const level_needs& own = levels[k];
    const level_needs halo = halo_of(levels.subspan(k));
    const std::int64_t own_rows = rows + halo.highest[1] - halo.lowest[1];
    const std::int64_t shuffled = own.highest[2] - own.lowest[2];
    const std::int64_t planes = own.highest[0] - own.lowest[0] + (k == 0 ? 1 : 0);
    const bool moves = k == 0 || k + 1 == levels.size();
    instructions += own_rows * (run * own.instructions + 2 * shuffled * own.words + (moves ? address_instructions : 0));
    registers += own_rows * own.words * (planes * run + (planes > 0 ? shuffled : 0));
  }
  if (registers > most_window_registers || instructions > most_step_instructions) return {};

  // A step loads several rows of a matrix at once, so that enough bytes are in flight.
  std::uint32_t planes = dimensions != 2 ? 1 : run == 4 ? 4 : 8;
  while (planes > 1 && (planes * instructions > most_step_instructions || planes * run * levels[0].words > 32))
    planes /= 2;
  return sliding_shape{run,      rows,  planes,
                       left,     right, divide_up(instructions * 32, std::int64_t{32 - left - right} * run * rows),
                       registers};
}

std::int64_t crowded_cost(const sliding_shape& shape) {
  return shape.instructions *
         (2 * free_window_registers + std::max<std::int64_t>(shape.registers - free_window_registers, 0));
}

}  // namespace

tap_offset sliding_offset(const stencil_form& form, tap_offset by) {
  if (form.dimensions == 2) std::swap(by[0], by[1]);
  return by;
}

std::array<size, 3> sliding_extents(const primitives::stencil& stencil, bool of_source) {
  const stencil_form& form = stencil.form;
  std::array<size, 3> extents{1, 1, 1};
  for (std::size_t k = 0; k < form.dimensions; ++k) {
    const std::int64_t lost = of_source && form.edge == edge_kind::valid ? form.highest[2 - k] : 0;
    extents[2 - k] = lost == 0 ? stencil.extents[k] : stencil.extents[k] + lost;
  }
  if (form.dimensions == 2) std::swap(extents[0], extents[1]);
  return extents;
}

void level_needs::reach(const tap_offset& by) {
  for (std::size_t axis = 0; axis < by.size(); ++axis) {
    lowest[axis] = std::min(lowest[axis], by[axis]);
    highest[axis] = std::max(highest[axis], by[axis]);
  }
}

level_needs halo_of(std::span<const level_needs> from_level) {
  level_needs sum;
  for (const level_needs& each : from_level) {
    for (std::size_t axis = 0; axis < sum.lowest.size(); ++axis) {
      sum.lowest[axis] += each.lowest[axis];
      sum.highest[axis] += each.highest[axis];
    }
  }
  return sum;
}

std::optional<sliding_shape> best_shape(int dimensions, std::span<const level_needs> levels, std::uint32_t most_run) {
  std::optional<sliding_shape> best;
  // A lone stencil is held to few registers where it can be, though 27 taps then run up to a tenth more slowly.
  for (std::uint32_t run = std::min(most_run, 4U); run > 1 && dimensions == 3 && levels.size() == 2; run /= 2) {
    std::optional<sliding_shape> lean = shape_with(dimensions, levels, run, 1);
    if (!lean || lean->registers > lean_registers / 2) continue;
    if (levels[1].instructions <= 2 * lean_registers) lean->most_registers = lean_registers;
    return lean;
  }
  // The longest run that fits is the fastest, as it moves whole packets.
  for (std::uint32_t run = std::min(most_run, 4U); run > 0 && !best; run /= 2) {
    for (std::uint32_t rows = dimensions == 2 ? 1 : dimensions == 3 ? 4 : 8 / run; rows > 0; rows /= 2) {
      const std::optional<sliding_shape> next = shape_with(dimensions, levels, run, rows);
      if (next && (!best || crowded_cost(*next) < crowded_cost(*best))) best = next;
    }
  }
  return best;
}

sliding_shape least_shape(std::span<const level_needs> levels, std::uint32_t most_run) {
  const level_needs whole = halo_of(levels);
  for (std::uint32_t run = 1;; run *= 2) {
    const auto [left, right] = halo_lanes(whole, run);
    if (left + right <= most_halo_lanes || run == most_run) return {run, 1, 1, left, right};
  }
}

}  // namespace fuselage::detail::fusion
