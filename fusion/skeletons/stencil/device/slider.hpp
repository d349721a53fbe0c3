// A task slides through boxes of `Columns` x `Rows`, a plane at a time. Its `first` and `last` count boxes.
#pragma once

#include "fusion/skeletons/stencil/device/pitch.hpp"
#include "fusion/skeletons/stencil/device/windows.hpp"

namespace fuselage::parts {

// The arguments give the level's halo around the result.
template <int LowZ, int LowY, int LowX, int HighZ, int HighY, int HighX>
struct sliding_level {
  level_extents extents;
};

// A box takes in `Lead` planes before it gives its first. No tap goes further along a row than `Reach`.
template <bool Independent, int Columns, int Rows, int Lead, int Reach>
struct slider : grid<Independent> {
  level_extents extents;
  int box_planes;
  i64 box = this->work.first - 1;
  char* free_memory = nullptr;
  bool past_cache = gains_past_cache && this->size >= 1 << 23;

  // The box's first item, and its extents.
  int first_z = 0;
  int first_y = 0;
  i64 first_x = 0;
  int planes = 0;
  int rows = 0;
  int columns = 0;

  int plane = 0;  // of the result, in the box

  FL_INLINE bool next_box() {
    if (past_cache) __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (++box >= this->work.last) return false;
    const i64 across = (extents.width + Columns - 1) / Columns;
    const i64 down = (extents.height + Rows - 1) / Rows;
    first_x = box % across * Columns;
    first_y = box / across % down * Rows;
    first_z = box / across / down * box_planes;
    columns = extents.width - first_x < Columns ? extents.width - first_x : Columns;
    rows = extents.height - first_y < Rows ? extents.height - first_y : Rows;
    planes = extents.depth - first_z < box_planes ? extents.depth - first_z : box_planes;
    plane = -Lead - 1;
    free_memory = static_cast<char*>(this->work.shared_memory);
    return true;
  }

  FL_INLINE bool next() { return ++plane < planes; }

  template <int... Halo>
  FL_INLINE sliding_level<Halo...> level(level_extents own) const {
    return {own};
  }

  FL_INLINE auto result() const { return level<0, 0, 0, 0, 0, 0>(extents); }

  template <int LowZ, int LowY, int LowX, int HighZ, int HighY, int HighX, class Body>
  FL_INLINE void each_tile(const sliding_level<LowZ, LowY, LowX, HighZ, HighY, HighX>& own, const Body& body) const {
    const int box_z = plane + HighZ;
    if (box_z < LowZ) return;
    const auto [depth, height, width] = own.extents;
    const int z = wrapped(first_z + box_z, depth);
    for (int box_y = LowY; box_y < rows + HighY; ++box_y) {
      const int y = wrapped(first_y + box_y, height);
      const i64 row_start = (i64(z) * height + y) * width;
      for (int box_x = LowX; box_x < columns + HighX;) {
        i64 x = wrapped(first_x + box_x, width);
        const i64 interior = x < Reach ? 0 : width - Reach - x;
        const int count = interior < 1 ? 1 : interior < columns + HighX - box_x ? interior : columns + HighX - box_x;
        const int to_aligned = -box_x & (tile_items - 1);
        if (to_aligned > 0 || count < tile_items) {
          const int part = to_aligned > 0 && to_aligned < count ? to_aligned : count;
          body(level_tile<Independent, false>{{row_start + x, part}, own.extents, box_z, box_y, box_x, z, y, x});
          box_x += part;
          continue;
        }
        for (const int last = box_x + count - tile_items; box_x <= last; box_x += tile_items, x += tile_items)
          body(level_tile<Independent, true>{
              {row_start + x, tile_items, past_cache}, own.extents, box_z, box_y, box_x, z, y, x});
      }
    }
  }
};

template <class T, bool Clamps, int History, int Left, int Right, bool Independent, int Columns, int Rows, int Lead,
          int Reach, int LowZ, int LowY, int LowX, int HighZ, int HighY, int HighX>
FL_INLINE auto window_on(slider<Independent, Columns, Rows, Lead, Reach>& grid,
                         const sliding_level<LowZ, LowY, LowX, HighZ, HighY, HighX>&) {
  constexpr int pitch = window_pitch(Columns, LowX, HighX);
  constexpr int plane_items = pitch * (Rows + HighY - LowY);
  T* memory = reinterpret_cast<T*>(grid.free_memory);
  grid.free_memory += (History + 1) * plane_items * sizeof(T);
  return window<T, Clamps, History + 1, plane_items, pitch, LowZ>{memory - LowY * pitch + window_margin(LowX)};
}

}  // namespace fuselage::parts
