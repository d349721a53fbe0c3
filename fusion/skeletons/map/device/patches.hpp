// A task takes square patches of a matrix. A transposed view's items pass through a copy of the patch, so that memory
// is read and written in whole cache lines.
#pragma once

#include "fusion/kernels/common/index_map.hpp"
#include "fusion/skeletons/map/device/patch_sizes.hpp"
#include "fusion/skeletons/tiled/device/strips.hpp"

namespace fuselage::parts {

// Each access has room for a copy, of items that take at most `ItemBytes`.
template <bool Independent, int ItemBytes>
struct patches : strips<Independent, patch_side> {
  using base = strips<Independent, patch_side>;
  using base::column, base::columns, base::first, base::row, base::rows;

  static constexpr int group = 8;

  template <class Body>
  FL_INLINE void each_tile(const Body& body) {
    const bool past_cache = gains_past_cache && base::size >= 1 << 23;
    while (base::next()) base::template each_tile<1>(body, past_cache);
    if (past_cache) __atomic_thread_fence(__ATOMIC_SEQ_CST);
  }

  // The patch's rows follow one another along the view's axis `Across`. `Slot` tells the accesses apart.
  template <int Across, int Slot, class Tile, class T, class Map>
  FL_INLINE const T* load_transposed(const Tile&, const T* from, const Map& map) const {
    T* copy = copy_for<T>(Slot);
    const i64 step = map.axes[Across].stride;
    if (row == 0 && column == 0) {
      each_group(from, map, [&](int left, const T* const* tops) {
        // Interleaving a few columns is a form that compilers vectorise.
        T woven[patch_side][group];
        for (int r = 0; r < rows; ++r) {
          for (int k = 0; k < group; ++k) woven[r][k] = tops[k][r * step];
        }
        for (int r = 0; r < rows; ++r) __builtin_memcpy(copy + r * patch_pitch + left, woven[r], sizeof woven[r]);
      });
    }
    return copy + row * patch_pitch + column;
  }

  template <int Across, int Slot, class Tile, class T, class Map>
  FL_INLINE void store_transposed(const Tile& own, T* to, const Map& map, const results<T>& made) const {
    T* copy = copy_for<T>(Slot);
    __builtin_memcpy(copy + row * patch_pitch + column, made.at, own.left * sizeof(T));
    if (row < rows - 1 || column + own.left < columns) return;
    each_group(to, map, [&, height = rows, step = map.axes[Across].stride](int left, T* const* tops) {
      for (int k = 0; k < group && left + k < columns; ++k) {
        T* top = tops[k];
        for (int r = 0; r < height; ++r) top[r * step] = copy[r * patch_pitch + left + k];
      }
    });
  }

  template <class T>
  FL_INLINE T* copy_for(int slot) const {
    return reinterpret_cast<T*>(static_cast<char*>(base::work.shared_memory) +
                                slot * patch_side * patch_pitch * ItemBytes);
  }

  // Calls `body` with the first of a few columns, and the top of each in memory. The last column fills up its group.
  template <class T, class Map, class Body>
  FL_INLINE void each_group(T* items, const Map& map, const Body& body) const {
    auto at = map.locate(first);
    for (int left = 0; left < columns; left += group) {
      T* tops[group];
      for (int k = 0; k < group; ++k) {
        tops[k] = items + at.position;
        if (left + k + 1 < columns) map.advance(at);
      }
      body(left, tops);
    }
  }
};

}  // namespace fuselage::parts
