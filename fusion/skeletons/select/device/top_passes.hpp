// The passes that find the first few items of each row's stable sort, on which the host and the kernel agree.
//
// A block or task takes one chunk of a row. The last of its `count` best items so far is its bar. It keeps only the
// items that go before the bar, and sorts them whenever they fill their room. The chunks' results are the rows of the
// next pass, until a row is one chunk.
#pragma once

#include "fusion/skeletons/multipass/device/launch.hpp"

namespace fuselage::parts {

constexpr int candidates_per_thread = 5;
constexpr int most_candidates = candidates_per_thread * pass_threads;

struct top_shape {
  i64 width;
  i64 count;

  // How many items are kept before they are sorted. Short sorts are quicker, but more of them are needed.
  FL_INLINE int room() const {
    return 8 * count < 256 ? 256 : 8 * count < most_candidates ? int(8 * count) : most_candidates;
  }
};

struct top_pass {
  static constexpr i64 later_chunk = 16384;

  top_shape rows;
  i64 chunk;

  FL_INLINE i64 chunks() const { return (rows.width + chunk - 1) / chunk; }
  FL_INLINE bool is_last() const { return rows.width <= chunk; }

  FL_INLINE top_pass next() const {
    const i64 whole = chunks() - 1;
    const i64 rest = rows.width - whole * chunk;
    return {{whole * rows.count + (rest < rows.count ? rest : rows.count), rows.count}, later_chunk};
  }
};

}  // namespace fuselage::parts
