// Folds each window within a tile, with a few operations an item for any width.
//
// The tile is cut into chunks. A window is the end of its first chunk, the totals of some whole chunks, and the start
// of its last. The windows that start in one chunk share nearly all their whole chunks.
#pragma once

#include "fusion/skeletons/multipass/device/pass_buffers.hpp"

namespace fuselage::parts {

template <int Items, class T, class Op>
struct window_tile {
  const Op& op;
  cell<T>* cells;
  int count;
  int width;

  FL_INLINE int windows() const { return count - width + 1; }

  // Leaves in each cell the fold of its chunk up to it, and in `own` the fold from it to the chunk's end.
  // No window may be folded until all chunks are.
  FL_INLINE void fold_chunk(int first, T* own) const {
    if (width <= Items || first >= count) return;
    if (first < windows()) {
      own[Items - 1] = cells[first + Items - 1].item;
      for (int k = Items - 2; k >= 0; --k) own[k] = op(cells[first + k].item, own[k + 1]);
    }
    T so_far = cells[first].item;
    for (int k = 1; k < Items; ++k) {
      if (first + k < count) cells[first + k] = {so_far = op(so_far, cells[first + k].item)};
    }
  }

  // Turns `own` into the windows that start in the chunk.
  FL_INLINE void fold_windows(int first, T* own) const {
    if (first >= windows()) return;
    if (width <= Items) {
      for (int k = 0; k < Items; ++k) own[k] = cells[first + k < count ? first + k : first].item;
      for (int later = 1; later < width; ++later) {
        for (int k = 0; k < Items; ++k) {
          if (first + k < windows()) own[k] = op(own[k], cells[first + k + later].item);
        }
      }
      return;
    }
    const int last = first + width - 1;
    const int last_chunk = last / Items * Items;
    bool has_middle = last_chunk > first + Items;
    T middle = has_middle ? cells[first + 2 * Items - 1].item : own[0];
    for (int end = first + 3 * Items - 1; end < last_chunk; end += Items) middle = op(middle, cells[end].item);
    for (int k = 0; k < Items; ++k) {
      if (first + k >= windows()) continue;
      if (last + k == last_chunk + Items) {
        middle = has_middle ? op(middle, cells[last + k - 1].item) : cells[last + k - 1].item;
        has_middle = true;
      }
      own[k] = op(has_middle ? op(own[k], middle) : own[k], cells[last + k].item);
    }
  }
};

}  // namespace fuselage::parts
