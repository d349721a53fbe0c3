// Conjugate gradients, for a symmetric positive definite matrix in compressed rows.
#pragma once

#include <fuselage/fuselage.hpp>

namespace fl = fuselage;

struct conjugate_gradients {
  /// Starts from x = 0.
  void start(const fl::vector<float>& b) {
    x = b * 0.0F;
    r = b;
    p = b;
    residual = (b * b) | fl::sum();
  }

  void step() {
    const fl::vector<float> product =
        (values * (p | fl::gather(columns))) | fl::per_segment(offsets, [](auto row) { return row | fl::sum(); });
    const fl::scalar<float> alpha = residual / ((p * product) | fl::sum());
    x = x + alpha * p;
    r = r - alpha * product;
    const fl::scalar<float> before = residual;
    residual = (r * r) | fl::sum();
    p = r + residual / before * p;
  }

  fl::vector<int> offsets;
  fl::vector<int> columns;
  fl::vector<float> values;

  fl::vector<float> x = fl::vector<float>(offsets.size() - 1);
  fl::vector<float> r = x;
  fl::vector<float> p = x;
  fl::scalar<float> residual = 0.0F;  ///< Its norm, squared.
};

/// For Poisson's equation on a square grid: 4 on the diagonal, and -1 for each neighbour.
inline conjugate_gradients poisson_solver(int side) {
  const int points = side * side;
  const auto with_neighbour = [side](auto k) {
    const auto tap = k % 5 - 2;
    return std::tuple{k / 5, k / 5 + fl::select(tap % 2 == 0, tap / 2 * side, tap)};
  };
  const auto is_inside = [=](auto row, auto column) {
    return column >= 0 && column < points && (row / side == column / side || row % side == column % side);
  };
  const auto entries = fl::iota<int>(std::int64_t{5} * points) | fl::map(with_neighbour) | fl::filter(is_inside);
  const fl::vector<int> rows = entries | fl::member<0>();
  const fl::vector<int> columns = entries | fl::member<1>();
  return {fl::iota<int>(points + 1) | fl::lower_bound(rows), fl::span(columns),
          fl::select(fl::span(rows) == fl::span(columns), 4.0F, -1.0F)};
}
