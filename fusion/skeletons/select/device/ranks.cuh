// Answers queries for ranks. In step 0 a thread takes each line: it answers for a very short one by itself, for
// a short one with its warp, and lists the rest for the later steps.
#pragma once

#include "fusion/kernels/cuda/atomic.cuh"
#include "fusion/skeletons/select/device/long_lines.hpp"
#include "fusion/skeletons/select/device/serial_pool.hpp"
#include "fusion/skeletons/select/device/shared_pool.cuh"

namespace fuselage::parts {

template <int Items>
struct block_team {
  static FL_INLINE u32 number() { return blockIdx.x; }
  static FL_INLINE u32 count() { return gridDim.x; }

  template <int Ranks, class Line>
  static FL_INLINE auto pool_for(Line& line) {
    return block_pool<Items, Ranks>(line);
  }

  template <class F>
  static FL_INLINE u64 from_one(const F& f) {
    __shared__ u64 result;
    __syncthreads();
    if (threadIdx.x == 0) result = f();
    __syncthreads();
    return result;
  }
};

template <int Items, int Room, int Ranks, answers Kind, class Buffers, class Before, class Query>
FL_INLINE void answer_short_lines(const rank_steps<Room, Ranks, Kind, Buffers, Before, Query>& steps) {
  using query = decltype(steps.query_at(0));
  constexpr int together = rank_steps<Room, Ranks, Kind, Buffers, Before, Query>::together;
  const auto& consume = steps.buffers.consume;
  auto* const cells = warp_cells<Items, typename Buffers::item>();
  const i64 warps = i64(gridDim.x) * pass_warps;
  const i64 warp = i64(blockIdx.x) * pass_warps + threadIdx.x / 32;
  const int per_warp = int((steps.queries / together + warps - 1) / warps);
  i64 number = (warp * per_warp + lane()) * together;
  // Neighbouring columns share their sectors, so they are read at the same time: by neighbouring lanes, or else warps.
  if constexpr (requires(query any) { any.stride; }) {
    if (steps.queries > 0 && steps.query_at(0).length > 2 * Items) number = lane() * warps + warp;
  }
  const bool exists = lane() < per_warp && number < steps.queries;
  const query own = exists ? steps.query_at(number) : query{};
  // A warp can narrow a line down to its first `rank` items only if they fill under a quarter of its 32 * Items slots.
  const bool can_narrow = Kind != answers::front || own.rank < 8 * Items;
  const bool is_short = own.length <= (can_narrow ? steps.sizes().short_line(together) : steps.sizes().warp_room());
  const bool is_very_short = own.length <= 2 * Items;
  if (!is_short) steps.list(number);

  // If a line needs the room of two lanes, each half of the warp has a turn.
  const int at_once = __ballot_sync(all_lanes, is_very_short && own.length > Items) != 0 ? 16 : 32;
#pragma unroll 1
  for (int first = 0; first < 32; first += at_once) {
    if (exists && is_very_short && (lane() & -at_once) == first) {
      auto line = steps.line_for(own, number);
      serial_pool<2 * Items, together, decltype(line)> pool{line, cells + lane() - first, at_once};
      answer_whole(pool, queries_from(own, steps.query_at, number), consume);
    }
    __syncwarp();
  }
#pragma unroll 1
  for (u32 left = __ballot_sync(all_lanes, is_short && !is_very_short); left != 0; left &= left - 1) {
    const query wanted = value_from_lane(own, __ffs(left) - 1);
    auto line = steps.line_for(wanted, wanted.output);
    auto pool = warp_pool<Items, together>(line);
    answer_line(pool, true, queries_from(wanted, steps.query_at, value_from_lane(number, __ffs(left) - 1)), consume);
    __syncwarp();
  }
}

template <int Items, int Ranks, answers Kind, class Buffers, class Before, class Query>
FL_INLINE void select_ranks(const launch& now, const Buffers& buffers, const Before& before, i64 queries,
                            const Query& query_at) {
  const rank_steps<Items * pass_threads, Ranks, Kind, Buffers, Before, Query> steps{now, buffers, before, query_at,
                                                                                    queries};
  if (now.is_step(0)) return answer_short_lines<Items>(steps);
  steps.take_later_step(block_team<Items>());
}

}  // namespace fuselage::parts
