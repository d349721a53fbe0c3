// A task takes a tile of `now.runs` items. Tiles overlap by one item less than a window.
#pragma once

#include "fusion/skeletons/multipass/device/tasks.hpp"
#include "fusion/skeletons/sliding/device/window_tile.hpp"

namespace fuselage::parts {

template <int Items, class Buffers, class Op>
FL_INLINE void slide(const task& work, const launch& now, const Buffers& buffers, const Op& op, i64 width) {
  using T = typename Buffers::item;
  const i64 first = work.number * (now.runs - width + 1);
  if (first + width > buffers.size) return;
  const int count = int(now.runs < buffers.size - first ? now.runs : buffers.size - first);
  const window_tile<Items, T, Op> tile{op, static_cast<cell<T>*>(work.shared_memory), count, int(width)};
  T* folded = reinterpret_cast<T*>(tile.cells + count);
  for (int at = 0; at < count; ++at) tile.cells[at] = {buffers.source.read(first + at)};
  for (int at = 0; at < count; at += Items) tile.fold_chunk(at, folded + at);
  for (int at = 0; at < count; at += Items) tile.fold_windows(at, folded + at);
  for (int at = 0; at < tile.windows(); ++at) buffers.consume(first + at, folded[at]);
}

}  // namespace fuselage::parts
