#include "matrix_peers.hpp"

#include <omp.h>

#include <algorithm>
#include <memory>

namespace {

using std::ptrdiff_t;

/// Each tile is copied row by row to a padded buffer, and turned from there. Both matrices are thus accessed in long
/// runs, and the tile's rows do not compete for one cache set when the side is a power of two.
action blocked_transpose(const float* x, float* out, ptrdiff_t side) {
  return [=] {
    constexpr int tile = 256;
#pragma omp parallel for collapse(2)
    for (ptrdiff_t left = 0; left < side; left += tile) {
      for (ptrdiff_t top = 0; top < side; top += tile) {
        alignas(64) float buffer[tile][tile + 16];
        for (int r = 0; r < tile; ++r) std::copy_n(x + (top + r) * side + left, tile, buffer[r]);
        for (int c = 0; c < tile; ++c) {
          for (int r = 0; r < tile; ++r) out[(left + c) * side + top + r] = buffer[r][c];
        }
      }
    }
  };
}

/// Each thread adds a band of rows, eight at a time, into its own row of sums, which stays in its cache.
action blocked_column_sums(const float* x, float* out, ptrdiff_t side) {
  const auto partial_sums = std::make_shared<std::vector<float>>(omp_get_max_threads() * side);
  return [=] {
    constexpr int block = 8;
    float* const all = partial_sums->data();
#pragma omp parallel
    {
      float* const own = all + omp_get_thread_num() * side;
      std::fill_n(own, side, 0.0F);
#pragma omp for
      for (ptrdiff_t top = 0; top < side; top += block) {
#pragma omp simd
        for (ptrdiff_t c = 0; c < side; ++c) {
          float sum = own[c];
          for (int r = 0; r < block; ++r) sum += x[(top + r) * side + c];
          own[c] = sum;
        }
      }
      const int threads = omp_get_num_threads();
#pragma omp for
      for (ptrdiff_t c = 0; c < side; ++c) {
        float sum = 0;
        for (int thread = 0; thread < threads; ++thread) sum += all[thread * side + c];
        out[c] = sum;
      }
    }
  };
}

/// The first and last columns are outside the inner loop, so that it vectorises.
void jacobi_step(const float* from, float* to, ptrdiff_t side) {
  const ptrdiff_t last = side - 1;
#pragma omp parallel for
  for (ptrdiff_t r = 0; r < side; ++r) {
    const float* own = from + r * side;
    const float* above = r > 0 ? own - side : own;
    const float* below = r < last ? own + side : own;
    const auto mean = [=](ptrdiff_t left, ptrdiff_t c, ptrdiff_t right) {
      return (own[c] + own[right] + own[left] + below[c] + above[c]) * 0.2F;
    };
    float* row = to + r * side;
    row[0] = mean(0, 0, 1);
#pragma omp simd
    for (ptrdiff_t c = 1; c < last; ++c) row[c] = mean(c - 1, c, c + 1);
    row[last] = mean(last - 1, last, last);
  }
}

action four_jacobi_loops(const float* x, float* out, ptrdiff_t side) {
  const auto spare = std::make_shared<std::vector<float>>(side * side);
  return [=] {
    jacobi_step(x, spare->data(), side);
    jacobi_step(spare->data(), out, side);
    jacobi_step(out, spare->data(), side);
    jacobi_step(spare->data(), out, side);
  };
}

}  // namespace

matrix_peers openmp_matrix_peers() {
  return {{"transpose", {true, blocked_transpose}},
          {"column_sums", {true, blocked_column_sums}},
          {"jacobi_4", {false, four_jacobi_loops}}};
}
