// Tiles that pass their scans' totals on, one to the next.
#pragma once

#include "fusion/kernels/cuda/look_back.cuh"
#include "fusion/kernels/cuda/phases.cuh"

namespace fuselage::parts {

template <int Threads, int Run, int Batch>
struct chain : phased_tile<Threads, Run, Batch, false> {
  using base = phased_tile<Threads, Run, Batch, false>;
  using base::count, base::number, base::size, base::start, base::warp_items, base::warps;

  u64* slots;
  u32 epoch = 0;

  // A thread owns `runs` runs; an odd number keeps a warp's threads on different banks.
  FL_INLINE chain(i64 length, int runs, void* carries) : base{length}, slots(static_cast<u64*>(carries)) {
    if (gridDim.x > 1) draw();
    warp_items = 32 * Run * runs;
    start = i64(number) * warps * warp_items;
    count = int(max(min(size - start, i64(warps * warp_items)), 0LL));
    this->own_first = threadIdx.x * Run * runs;
    this->own_last = min(this->own_first + Run * runs, count);
  }

  // Blocks may start in any order, so each draws its tile from a counter. The last moves the epoch on, and resets it.
  FL_INLINE void draw() {
    __shared__ u64 ticket;
    if (threadIdx.x == 0) {
      ticket = atomicAdd(slots, 1ULL);
      if (u32(ticket) == gridDim.x - 1) atomicAdd(slots, (1ULL << 32) - gridDim.x);
    }
    __syncthreads();
    number = u32(ticket);
    epoch = u32(ticket >> 32) + 1;
    slots += 16;
  }

  FL_INLINE bool is_last() const { return threadIdx.x == 0 && start + count == size && (count > 0 || number == 0); }

  // Gives each scan what comes before this thread. Each has a warp of its own for the look-back.
  template <class... Scan>
  FL_INLINE void carry(Scan&... scans) {
    (leave_totals(scans), ...);
    __syncthreads();
    int turn = 0;
    (find_starts(scans, turn++ % warps), ...);
    __syncthreads();
    (take_start(scans), ...);
  }

  // Calls `body(item, rank)` on each parked item whose flag is set. `ranks` is the scan that has counted them.
  template <class Scan, class Body>
  FL_INLINE void compact(const Scan& ranks, parked<bool> flags, const Body& body) const {
    const auto before = from_lane(ranks.before, 0);
    const i64 first = before.any ? before.value : 0;
    const int end = min(count, (warp() + 1) * warp_items);
    int taken = 0;
#pragma unroll 4
    for (int at = warp() * warp_items; at < end; at += 32) {
      const bool kept = flags[at + lane()] & (at + lane() < end);
      const u32 lanes = __ballot_sync(all_lanes, kept);
      if (kept) body(at + lane(), first + (taken + __popc(lanes & ((1U << lane()) - 1))));
      taken += __popc(lanes);
    }
  }

 private:
  // One for each warp, and one for the tile's end.
  template <class Scan>
  static FL_INLINE auto* shared_of(const Scan&) {
    __shared__ typename Scan::state states[warps + 1];
    return states;
  }

  template <class Scan>
  FL_INLINE void leave_totals(Scan& scan) const {
    const auto scanned = scan_lanes(scan, scan.now);
    if (lane() == 31) shared_of(scan)[warp()] = scanned;
    scan.before = before_lane(scanned);
  }

  template <class T, class Op, bool Restarts>
  FL_INLINE void find_starts(const scan<T, Op, Restarts>& running, int by_warp) {
    auto* own_slots = reinterpret_cast<slot<T>*>(slots);
    slots += (gridDim.x + u64(gridDim.x) / 32 + 1) * slot<T>::count;
    if (warp() != by_warp) return;
    stretch<T>* states = shared_of(running);
    const stretch<T> scanned = scan_lanes(running, lane() < warps ? states[lane()] : stretch<T>{}, warps);
    stretch<T> before{};
    if (gridDim.x > 1) before = look_back(running, own_slots, gridDim.x, epoch, number, from_lane(scanned, warps - 1));
    const stretch<T> within = before_lane(scanned);
    if (lane() <= warps) states[lane()] = running.join(before, within);
  }

  template <class Scan>
  FL_INLINE void take_start(Scan& scan) const {
    scan.before = scan.join(shared_of(scan)[warp()], scan.before);
    scan.total = shared_of(scan)[warps];
  }
};

}  // namespace fuselage::parts
