// Merges within one block's shared memory. A thread takes `Items` neighbouring results, an odd number, which keeps the
// threads on different banks.
#pragma once

#include "fusion/kernels/common/merge_path.hpp"
#include "fusion/kernels/cuda/routine.cuh"

namespace fuselage::parts {

// Each parked array has room for one item more, which a thread reads when a stretch runs out, and never compares.
template <int Items, class T, class Before>
struct merge_tile {
  static constexpr int size = Items * routine_threads;

  const Before& before;
  cell<T>* parked_items = parked_cells<T>();
  int own_first = threadIdx.x * Items;

  FL_INLINE T operator()(int at) const { return parked_items[at].item; }

  // Parks one stretch after the other, and says where they then lie.
  template <int Batch = Items, class Reader>
  FL_INLINE stretches<int> park(const Reader& from, const stretches<i64>& wanted) const {
    const int of_a = int(wanted.last.a - wanted.first.a);
    const int count = int(wanted.size());
    const auto read = [&](int at) { return from.read((at < of_a ? wanted.first.a : wanted.first.b - of_a) + u32(at)); };
    if constexpr (Reader::light) {
      if (count > 0) {
        items<T, Batch> loaded;
#pragma unroll
        for (int k = 0; k < Batch; ++k) loaded[k] = read(min(int(threadIdx.x) + k * routine_threads, count - 1));
#pragma unroll
        for (int k = 0; k < Batch; ++k) parked_items[threadIdx.x + k * routine_threads] = {loaded[k]};
      }
    } else {
#pragma unroll 2
      for (int at = threadIdx.x; at < count; at += routine_threads) parked_items[at] = {read(at)};
    }
    __syncthreads();
    return {{0, of_a}, {of_a, count}};
  }

  // Replaces two stretches that lie side by side with their merge. Every thread calls it, with the pair that holds its
  // own results. It gives false if the threads' parts did not meet, which a strict weak order on sorted items rules
  // out.
  FL_INLINE bool merge(const stretches<int>& pair) const {
    __shared__ u16 starts[routine_threads];
    const int length = min(own_first - pair.first.a, pair.size());
    split<int> at = pair.split_at(length, *this, before);
    starts[threadIdx.x] = at.a;

    items<T, Items> merged;
    T a = (*this)(at.a);
    T b = (*this)(at.b);
#pragma unroll
    for (int k = 0; k < Items; ++k) {
      const bool takes_b = at.b < pair.last.b && (at.a >= pair.last.a || before(b, a));
      merged[k] = takes_b ? b : a;
      at.b += takes_b;
      at.a += !takes_b;
      const T next = (*this)(takes_b ? at.b : at.a);
      (takes_b ? b : a) = next;
    }
    __syncthreads();
    const bool misses = length + Items < pair.size() && starts[threadIdx.x + 1] != at.a;
#pragma unroll
    for (int k = 0; k < Items; ++k) parked_items[own_first + k] = {merged[k]};
    return !__syncthreads_or(misses);
  }

  // Sorts the first `count` parked items. It gives false if it lost some, as `merge` does.
  FL_INLINE bool sort(int count) const {
    sort_own(count - own_first);
    __syncthreads();
    bool is_whole = true;
#pragma unroll 1
    for (int team = 2; team / 2 * Items < count && is_whole; team *= 2) {
      const int first = min(int(threadIdx.x & -team) * Items, count);
      const int middle = min(first + team / 2 * Items, count);
      is_whole = merge({{first, middle}, {middle, min(first + team * Items, count)}});
    }
    return is_whole;
  }

 private:
  // Exchanges neighbours only, which is stable.
  FL_INLINE void sort_own(int count) const {
    items<T, Items> own;
#pragma unroll
    for (int k = 0; k < Items; ++k) own[k] = (*this)(own_first + k);
    const auto exchange = [&](int first) {
#pragma unroll
      for (int k = first; k + 1 < Items; k += 2) {
        const bool swaps = k + 1 < count && before(own[k + 1], own[k]);
        const T lower = swaps ? own[k + 1] : own[k];
        own[k + 1] = swaps ? own[k] : own[k + 1];
        own[k] = lower;
      }
    };
#pragma unroll 1
    for (int round = 0; round < Items; round += 2) exchange(0), exchange(1);
#pragma unroll
    for (int k = 0; k < Items; ++k) parked_items[own_first + k] = {own[k]};
  }
};

}  // namespace fuselage::parts
