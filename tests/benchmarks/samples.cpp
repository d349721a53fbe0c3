#include "samples.hpp"

#include <cmath>
#include <random>

std::vector<std::int64_t> sample_positions(std::span<const std::int64_t> extents, std::int64_t count) {
  constexpr std::int64_t edge_width = 6;
  std::mt19937_64 random(count);
  std::vector<std::int64_t> positions;
  for (std::int64_t sample = 0; sample < count; ++sample) {
    std::int64_t position = 0;
    for (const std::int64_t extent : extents) {
      const std::uint64_t kind = sample < 2 ? sample : random() % 8;  // 0 is near the start, and 1 near the end.
      const std::int64_t reach = sample < 2 ? 1 : kind < 2 ? std::min(extent, edge_width) : extent;
      const auto distance = static_cast<std::int64_t>(random() % reach);
      position = position * extent + (kind == 1 ? extent - 1 - distance : distance);
    }
    positions.push_back(position);
  }
  return positions;
}

bool matches_at(const std::vector<std::int64_t>& positions, const fl::expr<double>& found,
                const std::vector<double>& expected, tolerance allowed) {
  const auto is_near = [&](double item, double value) {
    return std::abs(item - value) <= allowed.absolute + allowed.relative * std::abs(value);
  };
  return std::ranges::equal((found | fl::gather(fl::vector<std::int64_t>(positions))).to_host(), expected, is_near);
}
