// Segments by their offsets, which are kept within the items whatever they are. Reporting bad ones is left to the maps.
//
// A reduction splits the segments' ends and their items together, as if it merged the two lists. So tiles have equal
// work for any lengths. After Merrill and Garland, "Merge-based parallel sparse matrix-vector multiplication" (2016).
#pragma once

#include "fusion/skeletons/merge/device/merge_path.hpp"
#include "fusion/skeletons/segments/device/short_segments.hpp"

namespace fuselage::parts {

template <class Offset>
struct segment_list {
  FL_INLINE segment_list(const Offset& offset_at, i64 segments, i64 size) : read(offset_at), count(segments) {
    if (count == 0) return;
    first = within(read(0), 0, size);
    last = within(read(count), first, size);
  }

  static FL_INLINE i64 within(i64 x, i64 low, i64 high) { return x < low ? low : x > high ? high : x; }

  FL_INLINE i64 offset(i64 k) const { return within(read(k), first, last); }

  // The length of the merged list.
  FL_INLINE i64 steps() const { return count + (last - first); }

  // How many segments end within the first `step` steps. `search` is a form of `first_failing`.
  template <class Search>
  FL_INLINE i64 ends_within(i64 step, const Search& search) const {
    return search(within(step - (last - first), 0, count), within(step, 0, count),
                  [&](i64 k) { return offset(k + 1) - first + k < step; });
  }

  // Where a tile of a sort starts: at `position`, or after the short segment that lies across it.
  struct boundary {
    i64 segment;  // the first that starts there or later
    i64 position;
  };

  template <class Search>
  FL_INLINE boundary boundary_at(i64 position, const Search& search) const {
    const i64 next = search(i64(0), count, [&](i64 k) { return offset(k) < position; });
    if (next == 0) return {0, position};
    const i64 end = offset(next);
    const bool lies_across =
        end > position && end - offset(next - 1) <= short_segment && end - position < short_segment;
    return {next, lies_across ? end : position};
  }

  const Offset& read;
  i64 count;
  i64 first = 0;
  i64 last = 0;
};

}  // namespace fuselage::parts
