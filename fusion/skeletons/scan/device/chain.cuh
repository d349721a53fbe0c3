// Tiles that pass their scans' totals on, one to the next.
#pragma once

#include "fusion/kernels/cuda/look_back.cuh"
#include "fusion/skeletons/tiled/device/phases.cuh"

namespace fuselage::parts {

template <int Threads, int Run, int Batch>
struct chain : phased_tile<Threads, Run, Batch, false> {
  using base = phased_tile<Threads, Run, Batch, false>;
  using base::count, base::number, base::own_first, base::own_last, base::size, base::start, base::warp,
      base::warp_items, base::warps;

  u64* slots;
  u32 epoch = 0;

  // A thread owns `runs` runs; an odd number keeps a warp's threads on different banks.
  FL_INLINE chain(i64 length, int runs, void* carries) : base{length}, slots(static_cast<u64*>(carries)) {
    if (gridDim.x > 1) draw();
    warp_items = 32 * Run * runs;
    start = i64(number) * warps * warp_items;
    count = int(max(min(size - start, i64(warps * warp_items)), 0LL));
    own_first = threadIdx.x * Run * runs;
    own_last = min(own_first + Run * runs, count);
  }

  FL_INLINE void draw() {
    const u64 ticket = draw_ticket(slots);
    number = u32(ticket);
    epoch = u32(ticket >> 32) % (1U << 28) + 1;  // A tag has 29 bits for it.
    slots += line_bytes / sizeof(u64);
  }

  FL_INLINE bool is_last() const { return threadIdx.x == 0 && start + count == size && (count > 0 || number == 0); }

  // Gives each scan what comes before this thread. Each has a warp of its own for the look-back.
  template <class... Scan>
  FL_INLINE void carry(Scan&... scans) {
    (leave_totals(scans), ...);
    __syncthreads();
    int next_warp = 0;
    (find_starts(scans, next_warp++ % warps), ...);
    __syncthreads();
    (take_start(scans), ...);
  }

  // Gives `ranks` this thread's flags, a run at a time.
  template <class Scan>
  FL_INLINE void tally(Scan& ranks, shared_flags<Run> flags) const {
    int set = 0;
#pragma unroll 4
    for (int at = own_first; at < own_last; at += Run) set += __popc(flags.of_run(at));
    ranks.now = {set, own_first < own_last};
  }

  // Publishes the tile's total of `ranks` while later inputs are still arriving, so that other tiles' look-backs need
  // not wait for those. The next `carry` must have `ranks` first.
  template <class Scan>
  FL_INLINE void publish_early(const Scan& ranks) const {
    __shared__ u32 counts[warps];
    const u32 in_warp = add_lanes(u32(ranks.now.value));
    if (lane() == 31) counts[warp] = in_warp;
    __syncthreads();
    if (warp != warps - 1 || gridDim.x == 1) return;
    const u32 in_tile = __shfl_sync(all_lanes, add_lanes(lane() < warps ? counts[lane()] : 0), 31);
    publish_count(reinterpret_cast<slot<i64>*>(slots), gridDim.x, epoch, number, in_tile, count > 0);
  }

  // Calls `body(item, rank)` on the items whose flags are set, which `ranks` has counted. It may read only `arrays`.
  template <class Scan, class Body, class... T, int... Step>
  FL_INLINE void store_compacted(const Scan& ranks, shared_flags<Run> flags, const Body& body,
                                 shared_array<T, Step>... arrays) const {
    const i64 own_rank = ranks.before.any ? ranks.before.value : 0;
    const i64 first = value_from_lane(own_rank, 0);
    if (__shfl_sync(all_lanes, u32(own_rank - first), 31) * 8 < warp_items) return store_few(own_rank, flags, body);

    const int kept = compact(flags, arrays...);
    int at = lane() - int(first & 31);  // so that a warp's stores fill whole lines
    if (u32(at) < u32(kept)) body(warp * warp_items + at, first + at);
#pragma unroll(sizeof...(T) == 1 ? 4 : 2)
    for (at += 32; at < kept; at += 32) body(warp * warp_items + at, first + at);
  }

  // Calls `kept(item, rank)` on the items whose flags are set, and `dropped` on the others. No item moves.
  template <class Scan, class Kept, class Dropped>
  FL_INLINE void store_partitioned(const Scan& ranks, shared_flags<Run> flags, const Kept& kept,
                                   const Dropped& dropped) const {
    const i64 kept_earlier = value_from_lane(ranks.before.any ? ranks.before.value : 0, 0);
    const i64 dropped_earlier = start - kept_earlier;
    const int end = min(count, (warp + 1) * warp_items);
    int kept_here = 0;
    __syncwarp();
#pragma unroll 4
    for (int row = warp * warp_items; row < end; row += 32) {
      const int at = row + lane();
      const bool keeps = (flags.of_run(at) >> u32(at) % Run & 1) != 0 && at < end;
      const u32 keeping = __ballot_sync(all_lanes, keeps);
      const int rank = kept_here + __popc(keeping & ((1U << lane()) - 1));
      if (keeps) kept(at, kept_earlier + rank);
      if (!keeps && at < end) dropped(at, dropped_earlier + (at - rank));
      kept_here += __popc(keeping);
    }
  }

 private:
  // So few stores need not coalesce, so each thread makes its own.
  template <class Body>
  FL_INLINE void store_few(i64 rank, shared_flags<Run> flags, const Body& body) const {
    constexpr int runs = Run < 4 ? 8 : 32 / Run;
#pragma unroll 1
    for (int at = own_first; at < own_last; at += runs * Run) {
      u32 set = 0;
#pragma unroll
      for (int k = 0; k < runs; ++k) {
        if (at + k * Run < own_last) set |= u32(flags.of_run(at + k * Run)) << k * Run;
      }
#pragma unroll 1
      for (; set != 0; set &= set - 1) body(at + __ffs(set) - 1, rank++);
    }
  }

  // Moves the items whose flags are set to the front of this warp's part of each array, and counts them.
  template <class... T, int... Step>
  FL_INLINE int compact(shared_flags<Run> flags, shared_array<T, Step>... arrays) const {
    constexpr int stripes = Run <= 4 && sizeof...(T) == 1 ? 4 : 2;  // whose counts share one word, and so one scan
    constexpr int bits = 32 / stripes;
    const int first = warp * warp_items;
    const int end = min(count, first + warp_items);
    int next = first;
    __syncwarp();
#pragma unroll 1
    for (int at = first; at < end; at += stripes * 32 * Run) {
      const int own = at + lane() * Run;
      items<int, stripes> from;
      items<u32, stripes> kept;
      u32 counts = 0;
#pragma unroll
      for (int k = 0; k < stripes; ++k) {
        const bool exists = own + k * 32 * Run < end;
        from[k] = exists ? own + k * 32 * Run : at;
        kept[k] = flags.of_run(from[k]) & -u32(exists);
        counts += __popc(kept[k]) << k * bits;
      }
      const u32 so_far = add_lanes(counts);
      const u32 totals = __shfl_sync(all_lanes, so_far, 31);
      items<int, stripes> to;
#pragma unroll
      for (int k = 0; k < stripes; ++k) {
        to[k] = next + ((so_far - counts) >> k * bits & (1 << bits) - 1);
        next += totals >> k * bits & (1 << bits) - 1;
      }
      (move_kept(arrays, from, kept, to), ...);
    }
    __syncwarp();
    return next - first;
  }

  template <class T, int Step, int Stripes>
  static FL_INLINE void move_kept(shared_array<T, Step> array, items<int, Stripes> from, items<u32, Stripes> kept,
                                  items<int, Stripes> to) {
    items<items<T, Run>, Stripes> runs;
#pragma unroll
    for (int k = 0; k < Stripes; ++k) runs[k] = tile<1, Run, 1, true>{0, 0, from[k]}.load(array);
    __syncwarp();
#pragma unroll
    for (int k = 0; k < Stripes; ++k) {
      T* next = &array[to[k]];
#pragma unroll
      for (int i = 0; i < Run; ++i) {
        const u32 keeps = kept[k] >> i & 1;
        if (keeps) *next = runs[k][i];
        next = Step == 1 ? next + keeps : next - keeps;
      }
    }
  }

  // One for each warp, and one for the tile's end.
  template <class Scan>
  static FL_INLINE auto* shared_of(const Scan&) {
    __shared__ typename Scan::state states[warps + 1];
    return states;
  }

  template <class Scan>
  FL_INLINE void leave_totals(Scan& scan) const {
    const auto scanned = scan_lanes(scan, scan.now);
    if (lane() == 31) shared_of(scan)[warp] = scanned;
    scan.before = before_lane(scanned);
  }

  template <class T, class Op, bool Restarts, bool Inexact>
  FL_INLINE void find_starts(const scan<T, Op, Restarts, Inexact>& running, int by_warp) {
    auto* own_slots = reinterpret_cast<slot<T>*>(slots);
    static_assert(sizeof(slot<T>) == slot_bytes(sizeof(T)));
    slots += slots_for(gridDim.x) * (sizeof(slot<T>) / sizeof(u64));
    if (warp != by_warp) return;
    aggregate<T>* states = shared_of(running);
    const aggregate<T> scanned = scan_lanes(running, lane() < warps ? states[lane()] : aggregate<T>{}, warps);
    aggregate<T> before{};
    if (gridDim.x > 1) before = look_back(running, own_slots, gridDim.x, epoch, number, from_lane(scanned, warps - 1));
    const aggregate<T> within = before_lane(scanned);
    if (lane() <= warps) states[lane()] = running.join(before, within);
  }

  template <class Scan>
  FL_INLINE void take_start(Scan& scan) const {
    scan.before = scan.join(shared_of(scan)[warp], scan.before);
    scan.total = shared_of(scan)[warps];
  }
};

}  // namespace fuselage::parts
