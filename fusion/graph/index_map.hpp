// Where a view finds its items. A slice, a reversal and a broadcast are all affine maps of a position's coordinates.
#pragma once

#include <vector>

#include "fusion/graph/size.hpp"

namespace fuselage::detail::fusion {

struct axis {
  static constexpr int members = 2;
  size extent;
  size stride;  ///< In items of the operand. With 0, the axis repeats them.
};

/// The item at coordinates (c0, c1, …) is the operand's item `offset + c0 * stride0 + c1 * stride1 + …`.
struct index_map {
  static constexpr int members = 2;
  size offset;
  std::vector<axis> axes;  ///< From the outermost on: positions run fastest along the last.

  /// How many positions the view has.
  size length() const {
    size product = axes[0].extent;
    for (std::size_t k = 1; k < axes.size(); ++k) product = product * axes[k].extent;
    return product;
  }

  /// Keeps only the positions along axis `k` that `within`, which has one axis, leads to.
  void slice(std::size_t k, const index_map& within) {
    offset = offset + within.offset * axes[k].stride;
    axes[k] = {within.axes[0].extent, within.axes[0].stride * axes[k].stride};
  }
};

inline index_map strided(size first, size step, size length) { return {first, {{length, step}}}; }

}  // namespace fuselage::detail::fusion
