// Where a view with several axes finds its items.
#pragma once

#include "fusion/kernels/common/divider.hpp"

namespace fuselage::parts {

struct axis {
  i64 stride;
  u64 extent = 0;  // The first axis needs none.
  u64 multiplier = 0;
};

// `Run` divides the last extent, and `Dense` says that the last stride is 1.
template <int Axes, int Run, bool Dense>
struct index_map {
  static constexpr int run_items = Run;
  static constexpr bool has_dense_rows = Dense;

  i64 offset;
  axis axes[Axes];

  struct place {
    i64 position;
    u64 coordinates[Axes];
  };

  FL_INLINE i64 step() const { return axes[Axes - 1].stride; }

  FL_INLINE place locate(u64 i) const {
    place at{offset, {}};
#pragma unroll
    for (int k = Axes - 1; k >= 0; --k) {
      const u64 outer = k == 0 ? 0 : divide_by<u64>(i, axes[k].extent, axes[k].multiplier);
      at.coordinates[k] = i - outer * axes[k].extent;
      at.position += i64(at.coordinates[k]) * axes[k].stride;
      i = outer;
    }
    return at;
  }

  FL_INLINE i64 position(i64 i) const { return locate(i).position; }

  // How many items its row has from here on, or `most` if that is fewer.
  FL_INLINE int left_in_row(const place& at, int most) const {
    const u64 left = axes[Axes - 1].extent - at.coordinates[Axes - 1];
    return Axes > 1 && left < u64(most) ? int(left) : most;
  }

  // Moves on by `count` items, at most to the start of the next row. It carries as an odometer does, with no division.
  template <int K = Axes - 1>
  FL_INLINE void advance(place& at, int count = 1) const {
    at.position += count * axes[K].stride;
    if constexpr (K > 0) {
      if ((at.coordinates[K] += count) != axes[K].extent) return;
      at.coordinates[K] = 0;
      at.position -= i64(axes[K].extent) * axes[K].stride;
      advance<K - 1>(at);
    }
  }

  // Moves on by the number of items whose place is `by`.
  FL_INLINE void advance(place& at, const place& by) const {
    at.position += by.position - offset;
    bool carries = false;
#pragma unroll
    for (int k = Axes - 1; k > 0; --k) {
      at.coordinates[k] += by.coordinates[k] + carries;
      carries = at.coordinates[k] >= axes[k].extent;
      if (!carries) continue;
      at.coordinates[k] -= axes[k].extent;
      at.position += axes[k - 1].stride - i64(axes[k].extent) * axes[k].stride;
    }
  }

  // Whether every stride but the last is a multiple of `Count`, a power of two.
  template <int Count>
  FL_INLINE bool steps_by() const {
    i64 all = 0;
#pragma unroll
    for (int k = 0; k < Axes - 1; ++k) all |= axes[k].stride;
    return all % Count == 0;
  }
};

}  // namespace fuselage::parts
