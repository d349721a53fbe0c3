// A block's tile in a kernel of several phases. Between them, values wait in shared memory.
// Loads and stores go in stripes, so that they coalesce; a scan's items go in order, a range to a thread.
#pragma once

#include "fusion/kernels/cuda/bulk.cuh"
#include "fusion/kernels/cuda/shared.cuh"
#include "fusion/kernels/cuda/warp.cuh"
#include "fusion/skeletons/tiled/device/skew.hpp"

namespace fuselage::parts {

// A warp keeps `Batch` runs of each input in flight. `WholeBlock` says that warps read each other's stripes.
template <int Threads, int Run, int Batch, bool WholeBlock>
struct phased_tile {
  static constexpr int threads = Threads;
  static constexpr int warps = Threads / 32;

  i64 size;
  u32 number = blockIdx.x;
  int warp = find_warp();
  i64 start = 0;
  int count = 0;       // of the items that the tile has
  int warp_items = 0;  // a multiple of 32 runs
  int own_first = 0;
  int own_last = 0;
  bool is_staging = false;

  // Waits for the first copies, and says whether the tile has work. The first tile always has.
  FL_INLINE bool next() const {
    if (is_staging) end_copies(false);
    return count > 0 || number == 0;
  }

  // `offset` counts the bytes that a run has in the arrays before this one.
  template <class T, int Step = 1>
  FL_INLINE shared_array<T, Step> array(int offset) const {
    T* lowest = reinterpret_cast<T*>(shared_memory + offset * (warps * warp_items / Run / 16));
    return {Step == 1 ? lowest : lowest + (warps * warp_items - 1)};
  }

  FL_INLINE shared_flags<Run> flag_array(int offset) const {
    return {array<typename shared_flags<Run>::word>(offset).first};
  }

  // Copies the tile's part of an input to shared memory. It has arrived once `next` returns or, if `later`, once
  // `await_later_copies` does.
  template <class T>
  FL_INLINE staged<T> stage(const T* from, int offset, bool later = false) {
    T* to = array<T>(offset).first;
    from += start;
    copy_items(to, from, count, reinterpret_cast<u64>(from) % 16 == 0, later);
    const T before = count > 0 ? from[start > 0 ? -1 : 0] : T{};
    const T after = count > 0 ? from[start + count < size ? count : count - 1] : T{};
    return {{to}, count, before, after};
  }

  // The same for an input that is read backwards from `last`. Its copy keeps that layout.
  template <class T>
  FL_INLINE shared_array<T, -1> stage_reversed(const T* last, int offset, bool later = false) {
    const shared_array<T, -1> to = array<T, -1>(offset);
    const T* from = last - start - (count - 1);
    copy_items(&to[count - 1], from, count, (reinterpret_cast<u64>(from) | count * sizeof(T)) % 16 == 0, later);
    return to;
  }

  // The same for an input that may start anywhere. It is array `Number`, and all before it are skewed too.
  template <int Number, class T>
  FL_INLINE shared_array<T> stage_skewed(const T* from, int offset) {
    from += start;
    const int head = min(int(-reinterpret_cast<u64>(from) % 16 / sizeof(T)), count);
    T* to = array<T>(offset).first + (Number + 1) * skew_bytes / sizeof(T) - head;
    copy_items(to + head, from + head, count - head, true, false);
    if (threadIdx.x < head) to[threadIdx.x] = from[threadIdx.x];
    return {to};
  }

  template <class T>
  FL_INLINE void copy_items(T* to, const T* from, int length, bool are_aligned, bool later) {
    constexpr int per_packet = 16 / sizeof(T);
    const int packets = are_aligned ? length / per_packet : 0;
    if (!is_staging) begin_copies();
    is_staging = true;
    copy_packets<Threads>(reinterpret_cast<uint4*>(to), reinterpret_cast<const uint4*>(from), packets, later);
#pragma unroll 4
    for (int at = packets * per_packet + threadIdx.x; at < length; at += Threads) to[at] = from[at];
  }

  FL_INLINE void await_later_copies() const { end_copies(true); }

  // Fetches the tile that lies `distance` items ahead into the L2 cache. `Step` is -1 if the input is read backwards.
  template <int Step = 1, class T>
  FL_INLINE void prefetch(const T* from, int distance) const {
    if (start + distance + count > size) return;
    const u64 first =
        reinterpret_cast<u64>(Step == 1 ? from + start + distance : from - (start + distance + count - 1));
    const int skipped = -first % 16;
    prefetch_packets(reinterpret_cast<const uint4*>(first + skipped), (count * int(sizeof(T)) - skipped) / 16);
  }

  FL_INLINE void meet() const { WholeBlock ? __syncthreads() : __syncwarp(); }

  template <class Body>
  FL_INLINE void each_tile(const Body& body) const {
    meet();
    const int end = min(count, (warp + 1) * warp_items);
    const int own = lane() * Run;
    int at = warp * warp_items;
    if constexpr (Batch > 1) {
#pragma unroll 1
      for (; at + 32 * Run * Batch <= end; at += 32 * Run * Batch)
        body(tile<32, Run, Batch, true>{start + at + own, 0, at + own});
    }
#pragma unroll 1
    for (; at + 32 * Run <= end; at += 32 * Run) body(tile<32, Run, 1, true>{start + at + own, 0, at + own});
    if (at < end) body(tile<32, Run, 1, false>{start + at + own, end - at - own, at + own});
    meet();
  }

  template <class Body>
  FL_INLINE void each_run(const Body& body) const {
    int at = own_first;
#pragma unroll 1
    for (; at + Run <= own_last; at += Run) body(tile<1, Run, 1, true>{start + at, 0, at});
    if constexpr (Run > 1 && !WholeBlock) {
      if (at < own_last) body(tile<1, Run, 1, false>{start + at, own_last - at, at});
    }
  }
};

}  // namespace fuselage::parts
