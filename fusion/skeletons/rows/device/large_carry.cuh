// The carry within rows, for values that are too large for registers.
#pragma once

#include "fusion/skeletons/rows/device/rows.cuh"
#include "fusion/skeletons/tiled/device/large_scan.cuh"

namespace fuselage::parts {

template <class Rows, class Scan>
FL_INLINE void carry_large(const Rows& grid, Scan& scan) {
  scan_threads<Rows::warps>(scan, grid.row_threads);
}

}  // namespace fuselage::parts
