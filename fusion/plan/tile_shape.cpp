#include "fusion/plan/tile_shape.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace fuselage::detail::fusion {
namespace {

constexpr std::uint32_t block_threads = 256;
/// A reducing thread keeps this many packets in flight.
constexpr std::uint32_t packets_in_flight = 4;
constexpr std::uint32_t reducing_blocks_per_processor = 8;
/// A thread's items are unrolled, and this bounds the code that results.
constexpr std::uint32_t max_unrolled_weight = 768;

/// Roughly, instructions.
std::uint32_t weight_of(const section& part) {
  std::uint32_t weight = 0;
  for (const statement& s : part.statements) {
    if (s.code == op::nothing || is_atom(s.code)) continue;
    const bool expands = (s.code >= op::cbrt && s.code <= op::lgamma) ||
                         (s.code >= op::pow && s.code <= op::ieee_remainder) || s.code == op::divide ||
                         s.code == op::remainder || s.code == op::loop;
    weight += expands ? 24 : 1;
  }
  return weight;
}

}  // namespace

tile_shape choose_shape(const kernel& lowered) {
  if (lowered.size == none) return {.threads = 1};

  std::uint32_t widest = 0;
  std::uint32_t bytes_read = 0;
  bool stores_off_packets = false;
  for (const stream& each : lowered.streams) {
    if (!each.used) continue;
    const std::uint32_t bytes = lowered.arguments[each.buffer].element->size;
    widest = std::max(widest, bytes);
    bytes_read += each.written ? 0 : bytes;
    stores_off_packets |= each.written && !each.aligned;
  }
  std::uint32_t weight = weight_of(lowered.body);
  for (const fold& reduction : lowered.folds) weight += reduction.used ? weight_of(reduction.combine) : 0;

  tile_shape shape{.threads = block_threads,
                   .run = widest == 0 ? 1 : std::bit_floor(std::max(packet_bytes / widest, 1U))};
  if (lowered.partial_bytes > 0) {
    shape.blocks_per_processor = reducing_blocks_per_processor;
    shape.runs = bytes_read == 0
                     ? packets_in_flight
                     : std::bit_floor(std::clamp(packets_in_flight * packet_bytes / (bytes_read * shape.run), 1U,
                                                 packets_in_flight));
  } else if (widest == 0 || stores_off_packets) {
    // Without packets, neighbouring threads must take neighbouring items for their stores to coalesce.
    shape.runs = std::max(shape.run, 4U);
    shape.run = 1;
  }
  while (shape.run * shape.runs * weight > max_unrolled_weight && shape.run * shape.runs > 1) {
    (shape.runs > 1 ? shape.runs : shape.run) /= 2;
  }
  // An ordered fold crosses the warp once a run, so it wants one long run.
  if (lowered.in_order) shape.run *= std::exchange(shape.runs, 1);
  return shape;
}

}  // namespace fuselage::detail::fusion
