// One block's or task's part in finding the first items of a row.
#pragma once

#include "fusion/skeletons/multipass/device/pass_buffers.hpp"
#include "fusion/skeletons/select/device/candidate.hpp"
#include "fusion/skeletons/select/device/top_passes.hpp"

namespace fuselage::parts {

// The piece of a chunk that is read at some turn. Taken in order, each piece of a sorted row would beat all before it.
// So the turn's bits are reversed, wherever that names a piece.
FL_INLINE u32 piece_at(u32 turn, u32 pieces) {
  u32 reversed = 0;
  for (u32 bit = 1; bit < pieces; bit *= 2) reversed = 2 * reversed + ((turn & bit) != 0);
  return reversed < pieces ? reversed : turn;
}

// Where one block or task of a launch reads and writes. The passes' results lie end to end in the alternate array.
template <class Buffers>
struct top_chunk {
  using T = typename Buffers::item;

  // `now.runs` is the first pass's chunk.
  FL_INLINE top_chunk(const launch& now, const Buffers& all, top_shape shape, u32 number)
      : buffers(all), is_first(now.step == 0), earlier(all.alternate), later(all.alternate) {
    if (shape.width == 0 || shape.count == 0) return;
    const i64 rows = all.size / shape.width;
    top_pass pass{shape, now.runs};
    for (int step = 0; step < now.step; ++step) {
      if (pass.is_last()) return;
      pass = pass.next();
      earlier = later;
      later += rows * pass.rows.width;
    }
    const u32 row = number / u32(pass.chunks());
    const i64 own = number % u32(pass.chunks());
    if (row >= rows) return;
    const i64 rest = pass.rows.width - own * pass.chunk;
    is_last = pass.is_last();
    first = row * pass.rows.width + own * pass.chunk;
    length = int(rest < pass.chunk ? rest : pass.chunk);
    count = int(length < shape.count ? length : shape.count);
    first_result = row * pass.next().rows.width + own * shape.count;
  }

  // Calls `body` with a function that gives the item at a place.
  template <class Body>
  FL_INLINE void with_items(const Body& body) const {
    if (is_first) return body([&](int place) { return buffers.source.read(first + place); });
    body([&](int place) { return cell<T>(earlier[first + place]).item; });
  }

  FL_INLINE candidate<T> at(int place) const {
    candidate<T> found;
    with_items([&](const auto& read) { found = {read(place), u32(place)}; });
    return found;
  }

  FL_INLINE void give(int rank, const T& item) const {
    if (is_last) return buffers.consume(first_result + rank, item);
    later[first_result + rank] = {item};
  }

  const Buffers& buffers;
  bool is_first;
  bool is_last = false;
  const cell<T>* earlier;
  cell<T>* later;
  i64 first = 0;
  i64 first_result = 0;
  int length = 0;  // 0 if there is nothing to do
  int count = 0;
};

}  // namespace fuselage::parts
