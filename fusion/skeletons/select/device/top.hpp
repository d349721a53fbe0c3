// A task takes a chunk. A vectorised test passes over the pieces that hold no candidate.
#pragma once

#include "fusion/skeletons/merge/device/merge.hpp"
#include "fusion/skeletons/select/device/top_chunk.hpp"

namespace fuselage::parts {

template <int, class Buffers, class Before>
FL_INLINE void top_of_rows(const task& work, const launch& now, const Buffers& buffers, const Before& before,
                           top_shape shape) {
  using T = typename Buffers::item;
  constexpr int piece = 256;
  const top_chunk<Buffers> chunk(now, buffers, shape, work.number);
  const by_item_then_place<Before> goes_before{before};
  // The sort works in the memory before these.
  auto* kept = static_cast<candidate<T>*>(work.shared_memory) + 2 * most_candidates;
  const int room = 2 * chunk.count + piece;
  const int pieces = (chunk.length + piece - 1) / piece;
  int offered = 0;
  bool has_bar = false;
  for (int turn = 0; turn < pieces; ++turn) {
    const int first = int(piece_at(turn, pieces)) * piece;
    const int last = first + piece < chunk.length ? first + piece : chunk.length;
    const candidate<T> bar = has_bar ? kept[chunk.count - 1] : candidate<T>{};
    int passing = !has_bar;
    chunk.with_items([&](const auto& read) {
      for (int at = has_bar ? first : last; at < last; ++at) passing |= !before(bar.item, read(at));
    });
    for (int at = first; at < last && passing != 0; ++at) {
      const candidate<T> met = chunk.at(at);
      if (!has_bar || goes_before(met, bar)) kept[offered++] = met;
    }
    if (offered + piece <= room && turn + 1 < pieces) continue;
    sort_tile<candidate<T>>(
        work, 0, offered, [&](i64 i) { return kept[i]; }, goes_before,
        [&](i64 i, const candidate<T>& moved) { kept[i] = moved; });
    offered = chunk.count;
    has_bar = true;
  }
  for (int rank = 0; rank < chunk.count; ++rank) chunk.give(rank, kept[rank].item);
}

}  // namespace fuselage::parts
