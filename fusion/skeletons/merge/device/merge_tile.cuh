// Merges within one block's shared memory. A thread takes `Items` neighbouring results, an odd number, which keeps the
// threads on different banks.
#pragma once

#include "fusion/skeletons/merge/device/merge_path.hpp"
#include "fusion/skeletons/multipass/device/blocks.cuh"

namespace fuselage::parts {

// `HasSplitPoint` says that the source is two sequences end to end, which meet at `split_point`. Telling its reader on
// which side a position lies spares it the test.
template <int Items, class T, class Before, bool HasSplitPoint = false>
struct merge_tile {
  static constexpr int size = Items * pass_threads;

  const Before& before;
  i64 split_point = 0;
  int count = 0;
  cell<T>* cells = shared_cells<T>();
  int own_first = threadIdx.x * Items;

  FL_INLINE T operator()(int at) const { return cells[at].item; }

  // Past the end it gives the last item, so that a comparison needs no guard and still sees only real items.
  FL_INLINE T near(int at) const { return (*this)(min(at, count - 1)); }

  // Loads one range after the other into shared memory, and says where they then lie. With a `Batch`, a full tile's
  // loads go out at once.
  template <int Batch, class Reader>
  FL_INLINE range_pair<int> load(const Reader& from, const range_pair<i64>& wanted) {
    const int of_a = int(wanted.last.a - wanted.first.a);
    count = int(wanted.size());
    const i64 in_b = wanted.first.b - of_a;
    if (Batch == 0 || !Reader::light || count <= size - pass_threads) {
      fill_cells<Batch == 0 ? 1 : 4>(cells, count, from,
                                     [&](int at) { return (at < of_a ? wanted.first.a : in_b) + at; });
    } else if constexpr (Batch > 0 && Reader::light) {
      items<T, Batch> loaded;
#pragma unroll
      for (int k = 0; k < Batch; ++k) {
        const int at = k < Items - 1 ? int(threadIdx.x) : min(int(threadIdx.x), count - 1 - k * pass_threads);
        const auto read_from = [&](i64 start, bool is_first) {
          const i64 i = start + at + k * pass_threads;
          if (HasSplitPoint) __builtin_assume((i < split_point) == is_first);
          const T item = from.read(i);
          if (is_first) asm volatile("");  // Made into one load, the two would need an address for each item.
          return item;
        };
        loaded[k] = at < of_a - k * pass_threads ? read_from(wanted.first.a, true) : read_from(in_b, false);
      }
#pragma unroll
      for (int k = 0; k < Batch; ++k) cells[threadIdx.x + k * pass_threads] = {loaded[k]};
      __syncthreads();
    }
    return {{0, of_a}, {of_a, count}};
  }

  // Merges two ranges into the cells from `to` on. Every thread calls it, with the pair that holds its own results. It
  // gives false if the threads' parts did not meet, which a strict weak order on sorted items rules out.
  FL_INLINE bool merge(const range_pair<int>& pair, int to) const {
    __shared__ u16 starts[pass_threads];
    const int length = own_first - to;
    const bool has_work = length < pair.size();
    split<int> at{};
    items<T, Items> merged;
    if (has_work) {
      at = pair.split_at(length, *this, before);
      starts[threadIdx.x] = at.a;
      T a = near(at.a);
      T b = near(at.b);
#pragma unroll
      for (int k = 0; k < Items; ++k) {
        const bool takes_b = (at.b < pair.last.b) & ((at.a >= pair.last.a) | before(b, a));
        merged[k] = takes_b ? b : a;
        at.b += takes_b;
        at.a += !takes_b;
        const T next = near(takes_b ? at.b : at.a);
        (takes_b ? b : a) = next;
      }
    }
    __syncthreads();
    const bool misses = length + Items < pair.size() && starts[threadIdx.x + 1] != at.a;
    if (has_work) {
#pragma unroll
      for (int k = 0; k < Items; ++k) cells[own_first + k] = {merged[k]};
    }
    return !__syncthreads_or(misses);
  }

  // Sorts the items in shared memory, or each row of `length` if `count` is where the thread's own row ends.
  // It gives false if it lost some, as `merge` does.
  FL_INLINE bool sort(int length) const {
    sort_own();
    __syncthreads();
    bool is_whole = true;
#pragma unroll 1
    for (int group = 2; group / 2 * Items < length && is_whole; group *= 2) {
      const int first = min(int(threadIdx.x & -group) * Items, count);
      const int middle = min(first + group / 2 * Items, count);
      is_whole = merge({{first, middle}, {middle, min(first + group * Items, count)}}, first);
    }
    return is_whole;
  }

 private:
  // Exchanges neighbours only, which is stable.
  FL_INLINE void sort_own() const {
    items<T, Items> own;
#pragma unroll
    for (int k = 0; k < Items; ++k) own[k] = near(own_first + k);
    __syncthreads();
    const auto exchange = [&](int first) {
#pragma unroll
      for (int k = first; k + 1 < Items; k += 2) {
        const bool swaps = (k + 1 < count - own_first) & before(own[k + 1], own[k]);
        const T lower = swaps ? own[k + 1] : own[k];
        own[k + 1] = swaps ? own[k] : own[k + 1];
        own[k] = lower;
      }
    };
#pragma unroll 1
    for (int round = own_first < count ? 0 : Items; round < Items; round += 2) exchange(0), exchange(1);
#pragma unroll
    for (int k = 0; k < Items; ++k) cells[own_first + k] = {own[k]};
  }
};

}  // namespace fuselage::parts
