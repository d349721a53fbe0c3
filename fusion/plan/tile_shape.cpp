#include "fusion/plan/tile_shape.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "fusion/graph/routines.hpp"
#include "fusion/graph/types.hpp"
#include "fusion/kernels/common/launch.hpp"
#include "fusion/plan/barriers.hpp"
#include "fusion/plan/geometry.hpp"
#include "fusion/plan/phases.hpp"

namespace fuselage::detail::fusion {
namespace {

constexpr std::uint32_t block_threads = 256;
/// A reducing thread keeps this many packets in flight.
constexpr std::uint32_t packets_in_flight = 4;
/// All are resident at once, up to 40 registers. A second, thin wave costs an H200 a tenth of its speed.
constexpr std::uint32_t reducing_blocks_per_processor = 6;
/// More gathered items than this at once only take registers.
constexpr std::uint32_t max_loads_in_flight = 32;
/// A thread's items are unrolled, and this bounds the code that results.
constexpr std::uint32_t max_unrolled_weight = 768;

/// Whether fast math makes an instruction or two of it.
bool is_approximated(const statement& s) {
  constexpr std::array approximated{op::exp, op::exp2, op::log, op::log2, op::log10, op::sin, op::cos, op::divide};
  return s.of == type::f32 && std::find(approximated.begin(), approximated.end(), s.code) != approximated.end();
}

/// Roughly, instructions. Neighbouring items share a block of random bits.
std::uint32_t weight_of(const section& part, bool fast_math = false) {
  std::uint32_t weight = 0;
  for (const statement& s : part.statements) {
    if (s.code == op::nothing || is_atom(s.code)) continue;
    const bool is_cheap = !expands(s.code) || (fast_math && is_approximated(s));
    weight += is_cheap ? 1 : s.code == op::philox_low ? 12 : 24;
  }
  return weight;
}

/// A run must lie within one row of each stencil that it streams.
std::uint32_t longest_run(const kernel& lowered, std::uint32_t widest_bytes) {
  std::uint32_t run = std::bit_floor(std::max(packet_bytes / widest_bytes, 1U));
  for (const stream& each : lowered.streams) {
    if (each.used && each.lattice != none) run = std::min<std::uint32_t>(run, lowered.lattices[each.lattice].form.run);
  }
  return run;
}

tile_shape shape_for_tiles(const kernel& lowered) {
  std::uint32_t widest = 0;
  std::uint32_t bytes_read = 0;
  std::uint32_t loads = std::count_if(lowered.body.statements.begin(), lowered.body.statements.end(),
                                      [](const statement& s) { return s.code == op::load; });
  bool stores_off_packets = false;
  for (const stream& each : lowered.streams) {
    if (!each.used) continue;
    const std::uint32_t bytes = lowered.arguments[each.buffer].element->size;
    widest = std::max(widest, bytes);
    bytes_read += each.written ? 0 : bytes;
    loads += each.lattice != none ? 1 : 0;
    stores_off_packets |= each.written && !each.aligned;
  }
  std::uint32_t weight = weight_of(lowered.body, lowered.fast_math);
  for (const fold& reduction : lowered.folds) weight += reduction.used ? weight_of(reduction.combine) : 0;

  // Four neighbouring items share one block of random bits.
  if (widest == 0 && lowered.body.has(op::philox_low)) widest = packet_bytes / 4;

  tile_shape shape{.threads = block_threads, .run = widest == 0 ? 1 : longest_run(lowered, widest)};
  if (lowered.partial_bytes > 0) {
    shape.blocks_per_processor = reducing_blocks_per_processor;
    shape.runs = bytes_read == 0
                     ? packets_in_flight
                     : std::bit_floor(std::clamp(packets_in_flight * packet_bytes / (bytes_read * shape.run), 1U,
                                                 packets_in_flight));
  } else if (widest == 0 || (stores_off_packets && lowered.lattices.empty())) {
    // Without packets, neighbouring threads must take neighbouring items for their stores to coalesce.
    shape.runs = std::max(shape.run, 4U);
    shape.run = 1;
  } else if (shape.run * widest <= packet_bytes / 4) {
    shape.runs = 4;
  }
  while (shape.runs > 1 && shape.runs * loads > max_loads_in_flight) shape.runs /= 2;
  while (shape.run > 1 && lowered.lattices.empty() && shape.run * loads > max_loads_in_flight) shape.run /= 2;
  while (shape.run * shape.runs * weight > max_unrolled_weight && shape.run * shape.runs > 1) {
    (shape.runs > 1 ? shape.runs : shape.run) /= 2;
  }
  // Summing in blocks takes a few more registers, which a light kernel can spare without spilling.
  const bool sums_in_blocks = std::any_of(lowered.folds.begin(), lowered.folds.end(),
                                          [](const fold& each) { return each.used && each.is_inexact(); });
  const bool is_light = loads == 0 && weight < 24 && lowered.partial_bytes <= 32 && shape.run * shape.runs <= 16;
  if (sums_in_blocks && is_light && !lowered.in_order) shape.resident_blocks = reducing_blocks_per_processor;
  // An ordered fold crosses the warp once a run, so it wants one long run.
  if (lowered.in_order) shape.run *= std::exchange(shape.runs, 1);
  // Most blocks of a grid for the bound might find nothing to do.
  if (lowered.count != none && shape.blocks_per_processor == 0) shape.blocks_per_processor = 64;
  return shape;
}

/// The least tile, a run for each thread, must leave room for several blocks on any GPU.
constexpr std::uint32_t max_run_bytes = 72;
/// How far ahead of a tile its inputs are fetched into L2. From 6 MiB on, an H100's stores evict them again.
constexpr std::uint32_t prefetch_bytes = 4 << 20;

/// Whether rows are only reduced, in one round and with operators that commute.
bool needs_no_order(const kernel& lowered) {
  const code& statements = lowered.direct.phases[0].body.statements;
  return lowered.direct.phases.size() == 1 &&
         std::none_of(
             lowered.folds.begin(), lowered.folds.end(),
             [](const fold& each) { return each.used && (!each.scans || each.in_order() || each.restarts); }) &&
         std::none_of(statements.begin(), statements.end(), [](const statement& s) { return reads_fold(s.code); });
}

tile_shape shape_for_phases(kernel& lowered) {
  tile_shape shape{.threads = block_threads};
  if (!lowered.parks() && !lowered.striped) return shape;

  std::uint32_t widest = 1;
  std::uint32_t bytes_read = 0;
  for (const phasing::array& each : lowered.parked.arrays) widest = std::max(widest, size_of(each.of));
  for (stream& each : lowered.streams) {
    if (!each.used) continue;
    const std::uint32_t bytes = lowered.arguments[each.buffer].element->size;
    widest = std::max(widest, bytes);
    each.prefetched = lowered.parks() && !each.written && each.is_straight();
    bytes_read += each.prefetched ? bytes : 0;
  }
  std::uint32_t weight = weight_of(lowered.body);
  for (const fold& folded : lowered.folds) weight += folded.used ? weight_of(folded.combine) : 0;

  shape.run = longest_run(lowered, widest);
  if (lowered.form == skeleton::rows) shape.run = std::min<std::uint32_t>(shape.run, lowered.rows.row_run);
  while (shape.run > 1 &&
         (lowered.parked.run_bytes(shape.run) > max_run_bytes || shape.run * weight > max_unrolled_weight))
    shape.run /= 2;
  if (lowered.striped) return shape;

  // Staged inputs are at hand, so few loads need be in flight.
  const bool stages = std::any_of(lowered.parked.arrays.begin(), lowered.parked.arrays.end(),
                                  [](const phasing::array& each) { return each.staged != none; });
  shape.runs = std::bit_floor(
      std::clamp(2 * packets_in_flight * packet_bytes / std::max(bytes_read * shape.run, 1U), 1U, stages ? 2U : 4U));
  while (shape.runs > 1 && shape.run * shape.runs * weight_of(lowered.parked.phases[0].body) > max_unrolled_weight)
    shape.runs /= 2;

  // A block waits long on its look-backs, so others must be there to work meanwhile, unless that would spill.
  const bool is_light = lowered.parked.run_bytes(shape.run) < 2 * packet_bytes &&
                        shape.run * weight <= max_unrolled_weight / 2 &&
                        lowered.carry_words * 4 + lowered.partial_bytes <= 2 * packet_bytes;
  shape.resident_blocks = is_light ? 4 : 2;
  shape.prefetch_items = prefetch_bytes / std::max(bytes_read, 1U);
  return shape;
}

/// The bytes that each item may keep in shared memory. One plan serves every GPU, so its least tile must fit beside
/// the kernel's __shared__ variables in the 63 KiB that all of them give a block.
std::uint32_t most_item_bytes(const kernel& lowered) {
  const std::int64_t room = std::clamp<std::int64_t>((63 << 10) - static_shared_bytes(lowered), 0, max_row_bytes);
  if (lowered.form == skeleton::rows) return room / (lowered.rows.piece_kilos * 1024);
  return std::min<std::int64_t>(room / block_threads, max_run_bytes);
}

tile_shape shape_for_routine(routine_plan& routine) {
  using method = routine_form::method;
  const method by = routine.form.by;
  const auto registers = std::max<std::uint32_t>((routine.item->size + 3) / 4, routine.item->fields.size());
  tile_shape shape{.threads = parts::routine_threads, .resident_blocks = 4};
  if (by == method::radix_sort || by == method::fold_into_bins) {
    routine.items = std::bit_floor(std::max(64 / registers, by == method::radix_sort ? 4U : 1U));
    shape.resident_blocks = 2;
  } else if (by == method::combine_sets) {
    // A thread holds one item more than these. Beyond 27, the spills cost more than the larger tiles save.
    routine.items = std::min(merged_per_thread(routine.item->size) - 2, 27U);
  } else {
    routine.items = merged_per_thread(routine.item->size);
    if (registers == 1 && by == method::merge_sort) shape.resident_blocks = 5;
  }
  // In shared memory a float sum is a loop of compare-and-swap, whose latency takes many warps to hide. One large block
  // also has room for twice the bins of two small ones. On an H100 it makes up for the sums being doubles.
  const auto& totals = routine.result->fields;
  if (by == method::fold_into_bins && registers <= 8 &&
      std::any_of(totals.begin(), totals.end(), [](const field& leaf) { return leaf.of == type::f64; })) {
    shape = {.threads = max_block_threads, .resident_blocks = 1};
    routine.items /= 2;
  }
  routine.threads = shape.threads;
  routine.is_light = weight_of(routine.produce) * routine.items <= 2 * max_unrolled_weight;
  return shape;
}

}  // namespace

void choose_shape(kernel& lowered) {
  if (lowered.form == skeleton::routine) {
    lowered.shape = shape_for_routine(lowered.routine);
    return;
  }
  if (lowered.form == skeleton::blocks) {
    lowered.direct = phases_between_barriers(lowered.body);
    return;
  }
  if (lowered.form == skeleton::tiles) {
    lowered.shape = lowered.size == none ? tile_shape{.threads = 1} : shape_for_tiles(lowered);
    return;
  }
  const bool has_rows = lowered.form == skeleton::rows;
  lowered.direct = direct_phases(lowered);
  lowered.striped = has_rows && !lowered.direct.phases.empty() && needs_no_order(lowered);
  if (!lowered.striped) lowered.parked = parked_phases(lowered, most_item_bytes(lowered), true);
  if (!has_rows) lowered.in_lanes = parked_phases(lowered, max_run_bytes, false);
  lowered.shape = shape_for_phases(lowered);
}

}  // namespace fuselage::detail::fusion
