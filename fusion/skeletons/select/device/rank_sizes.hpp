// The sizes that the host and the device must agree on, to find ranks with `room` for so many candidates in a block.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

// Of a bracket that is cheap to try again. A sample misses the rank about once in 80 times.
constexpr float likely_deviations = 2.5F;

// The sample for such a bracket takes runs of 2^3 neighbours, which share a load. It misses more often if they are
// alike.
constexpr int likely_neighbour_bits = 3;

// Of a bracket that the grid sifts. A sample of the line misses the rank once in a few million times.
constexpr int sure_deviations = 5;

constexpr int most_rank_steps = 24;

struct rank_sizes {
  int room;
  int root = 1;  // of `room`

  FL_INLINE constexpr explicit rank_sizes(int candidates) : room(candidates) {
    while (root * root < room) ++root;
  }

  FL_INLINE constexpr int warp_room() const { return room / 8; }
  // The longest line that one block narrows down to so many ranks in one read.
  FL_INLINE constexpr int block_line(int ranks = 1) const { return larger(room * root / 3 / ranks, room); }
  // The same for a warp.
  FL_INLINE constexpr int short_line(int ranks) const { return larger(block_line() / 23 / ranks, warp_room()); }

  // The items of a longer one that a block sifts at once.
  FL_INLINE constexpr int tile(int ranks) const { return sifted_into(room / ranks, 4096, room / 1024 + 1); }

  // How many items can be sifted before a bracket's share nearly fills `cells`, as 1 to `most_grains` times `grain`.
  FL_INLINE constexpr int sifted_into(int cells, int grain, int most_grains) const {
    const int grains = int(cells * 3 / (4 * kept_of(grain)));
    return grain * (grains < most_grains ? larger(grains, 1) : most_grains);
  }

  // How many of a longer line's items its bracket holds, on average and at most.
  FL_INLINE constexpr i64 kept_of(i64 length) const { return length * (sure_deviations * root + 10) / room; }
  FL_INLINE constexpr i64 most_kept_of(i64 length) const { return kept_of(length) * 3 / 2; }

 private:
  static FL_INLINE constexpr int larger(int a, int b) { return a > b ? a : b; }
};

// The workspace.
struct rank_counters {
  u64 listed, opened, spilled;
  u64 in_step[most_rank_steps];  // the tickets that were drawn, or the tiles that are to be sifted
};

FL_INLINE constexpr i64 open_query_bytes(i64 candidate_bytes) { return 64 + 4 * candidate_bytes; }
FL_INLINE constexpr i64 aligned_offset(i64 bytes) { return (bytes + 255) / 256 * 256; }

// Where the lists lie in the alternate buffer, in bytes. `reads` is the sum of the lengths of all queries' lines, and
// so many `ranks` of each line are opened together. Each part only grows with these numbers, so the host may use
// bounds.
struct rank_layout {
  i64 most_opened, most_spilled;
  i64 opened, tiles, spilled, end;

  FL_INLINE constexpr rank_layout(rank_sizes sizes, int ranks, i64 queries, i64 reads, i64 candidate_bytes)
      : most_opened(reads / ranks / sizes.block_line(ranks) * ranks),
        most_spilled(sizes.most_kept_of(reads) * 4 / 3),
        opened(aligned_offset(8 * queries)),
        tiles(opened + aligned_offset(most_opened * open_query_bytes(candidate_bytes))),
        spilled(tiles + aligned_offset(8 * (2 * reads / sizes.tile(ranks) + most_opened))),
        end(spilled + most_spilled * candidate_bytes) {}
};

// A task of the CPU gathers so many columns at once. Of tall ones it takes so many rows.
constexpr int gathered_width = 128;
constexpr int gathered_rows = 512;

// An odd multiple of 16, so that the columns do not compete for the same places in the cache.
FL_INLINE constexpr int gathered_pitch(int rows) { return (rows + 15) / 16 * 16 | 16; }

// Tall columns are first narrowed down to their brackets. Each query's state and spill lie before the above.
struct column_layout {
  static constexpr int steps = 2;
  static constexpr int group = 8;  // the columns that a block sifts together, one for each warp

  // Whether a sample fills a block's pool, and not only a warp's. That takes longer, and keeps a third as many items.
  bool has_large_samples;
  int tile_rows;  // A warp has room for what the brackets keep of so many.
  i64 room;       // in each spill
  i64 spilled, end;

  // `of_block` and `of_warp` have the room of these two pools.
  FL_INLINE constexpr column_layout(rank_sizes of_block, rank_sizes of_warp, int ranks, i64 queries, i64 height,
                                    bool keeps_front, i64 candidate_bytes)
      : has_large_samples(height * ranks >= 16 * of_block.room),
        tile_rows((has_large_samples ? of_block : of_warp).sifted_into(of_warp.room / ranks, 512, of_warp.room / 128)),
        room((has_large_samples ? of_block : of_warp).most_kept_of(keeps_front ? height / 4 + 1024 : height)),
        spilled(aligned_offset(queries * open_query_bytes(candidate_bytes))),
        end(spilled + aligned_offset(queries * room * candidate_bytes)) {}
};

}  // namespace fuselage::parts
