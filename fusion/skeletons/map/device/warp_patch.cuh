// A warp transposes 32 columns of `Rows` items in shared memory, so that its accesses coalesce on both sides.
#pragma once

#include "fusion/kernels/cuda/shared.cuh"
#include "fusion/kernels/cuda/warp.cuh"
#include "fusion/skeletons/map/device/patch_sizes.hpp"
#include "fusion/skeletons/tiled/device/runs.cuh"

namespace fuselage::parts {

template <class T, int Rows>
struct warp_patch {
  // The padding spreads a row over the banks.
  static constexpr int pitch = Rows + (sizeof(T) < 4 ? 4 / sizeof(T) : 1);

  i64 top_and_rows;  // of this lane's column, in one word so that one shuffle passes both
  i64 stride;        // down a column
  T* columns = reinterpret_cast<T*>(shared_memory + threadIdx.x / 32 * (32 * most_column_bytes / 16));

  FL_INLINE warp_patch(const spaced_tile<1, Rows>& own, i64 top, i64 step) : top_and_rows(top * 64), stride(step) {
    own.each([&](int, i64) { ++top_and_rows; });
  }

  FL_INLINE items<T, Rows> load(const T* from) const {
    items<T, Rows> loaded{};
    each_in_memory([&](int turn, i64 position) { loaded[turn] = from[position]; });
    __syncwarp();
#pragma unroll
    for (int turn = 0; turn < Rows; ++turn) in_turn(turn) = loaded[turn];
    __syncwarp();
#pragma unroll
    for (int row = 0; row < Rows; ++row) loaded[row] = columns[lane() * pitch + row];
    return loaded;
  }

  FL_INLINE void store(T* to, const items<T, Rows>& results) const {
    __syncwarp();
#pragma unroll
    for (int row = 0; row < Rows; ++row) columns[lane() * pitch + row] = results[row];
    __syncwarp();
    each_in_memory([&](int turn, i64 position) { to[position] = in_turn(turn); });
  }

 private:
  // In each turn, neighbouring lanes take neighbouring rows of one column.
  static FL_INLINE int column_in(int turn) { return turn * (32 / Rows) + lane() / Rows; }
  FL_INLINE T& in_turn(int turn) const { return columns[column_in(turn) * pitch + lane() % Rows]; }

  template <class Body>
  FL_INLINE void each_in_memory(const Body& body) const {
    const int row = lane() % Rows;
#pragma unroll
    for (int turn = 0; turn < Rows; ++turn) {
      const i64 theirs = value_from_lane(top_and_rows, column_in(turn));
      if (row < int(theirs & 63)) body(turn, (theirs >> 6) + row * stride);
    }
  }
};

template <class T, int Run, int Runs>
constexpr bool fits_warp_patch = Run == 1 && Runs > 1 && (Runs + 1) * sizeof(T) <= most_column_bytes;

}  // namespace fuselage::parts
