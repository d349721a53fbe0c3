// The sparse matrices that rows multiply, in compressed rows.
#pragma once

#include "bench.hpp"
#include "planner_peers.hpp"

struct compressed_rows {
  int rows() const { return static_cast<int>(offsets.size()) - 1; }
  int entries() const { return static_cast<int>(columns.size()); }
  sparse_matrix raw() const { return {rows(), entries(), offsets.data(), columns.data(), values.data()}; }

  fl::vector<int> offsets;
  fl::vector<int> columns;
  fl::vector<float> values = random_floats(entries(), 4);
};

/// The five-point matrix of a square grid.
inline compressed_rows grid_matrix(int side) {
  const int rows = side * side;
  const auto places = fl::iota<int>(std::int64_t{5} * rows) | fl::map([side](auto k) {
                        const auto tap = k % 5 - 2;
                        const auto row = k / 5;
                        return std::tuple{row, row + fl::select(tap % 2 == 0, tap / 2 * side, tap)};
                      });
  const auto is_inside = [=](auto row, auto column) {
    return column >= 0 && column < rows && (row / side == column / side || row % side == column % side);
  };
  const auto entries = places | fl::filter(is_inside);
  const fl::vector<int> entry_rows = entries | fl::member<0>();
  return {fl::iota<int>(rows + 1) | fl::lower_bound(entry_rows), entries | fl::member<1>()};
}

/// Each entry lies at (n u^3, n v^3), for uniform u and v.
inline compressed_rows power_law_matrix(int rows, int entries) {
  const auto skewed = [=](std::uint64_t seed) {
    const auto u = fl::cast<double>(random_bits(entries, seed) >> 11) * 0x1p-53;
    return fl::cast<int>(u * u * u * rows);
  };
  const fl::vector<int> entry_rows = skewed(6) | fl::sort();
  return {fl::iota<int>(rows + 1) | fl::lower_bound(entry_rows), skewed(7)};
}
