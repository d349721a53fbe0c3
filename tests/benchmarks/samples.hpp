// Checks of a large tensor at a sample of its positions.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

#include "bench.hpp"

/// What a result should hold at a row-major position, computed on the host.
using reference = std::function<double(std::int64_t)>;

/// `count` row-major positions: the first, the last, and random ones. A quarter of their indices are near an edge.
std::vector<std::int64_t> sample_positions(std::span<const std::int64_t> extents, std::int64_t count);

/// The error allowed in an item is the sum of these, the second as a fraction of the expected value.
struct tolerance {
  double absolute = 0;
  double relative = 0;
};

/// Only the items at these positions are copied to the host.
bool matches_at(const std::vector<std::int64_t>& positions, const fl::expr<double>& found,
                const std::vector<double>& expected, tolerance allowed);

template <class T, std::size_t N>
fl::expr<double> as_doubles(const fl::tensor<T, N>& items) {
  return fl::cast<double>(items | fl::flatten());
}

template <class T, std::size_t N>
bool samples_match(const fl::tensor<T, N>& found, std::int64_t count, const reference& expected,
                   tolerance allowed = {}) {
  const std::vector<std::int64_t> positions = sample_positions(found.shape().extents, count);
  std::vector<double> values(positions.size());
  std::ranges::transform(positions, values.begin(), expected);
  return matches_at(positions, as_doubles(found), values, allowed);
}

template <std::size_t N>
std::int64_t items_in(const fl::shape<N>& shape) {
  return std::accumulate(shape.extents.begin(), shape.extents.end(), std::int64_t{1}, std::multiplies());
}

template <std::size_t N>
std::array<std::int64_t, N> indices_of(std::int64_t position, const fl::shape<N>& shape) {
  std::array<std::int64_t, N> indices{};
  for (std::size_t k = N; k-- > 0; position /= shape.extents[k]) indices[k] = position % shape.extents[k];
  return indices;
}
