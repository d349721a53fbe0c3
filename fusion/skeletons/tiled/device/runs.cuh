// A tile whose runs may lie anywhere, such as in successive rows of a matrix.
#pragma once

#include "fusion/kernels/cuda/tile.cuh"

namespace fuselage::parts {

template <int Run>
using one_run = tile<1, Run, 1, true>;

template <int Run, class T, int Count>
FL_INLINE items<T, Run> take_run(const items<T, Count>& from, int start) {
  items<T, Run> run;
#pragma unroll
  for (int k = 0; k < Run; ++k) run[k] = from[start + k];
  return run;
}

template <class T, int Count, int Run>
FL_INLINE void put_run(items<T, Count>& into, int start, const items<T, Run>& run) {
#pragma unroll
  for (int k = 0; k < Run; ++k) into[start + k] = run[k];
}

// Each run starts on a multiple of its length. One that the thread does not have still starts at a position that
// exists, so that loads need no test.
template <int Run, int Runs>
struct spaced_tile {
  static constexpr int run_items = Run;
  static constexpr int count = Run * Runs;
  static constexpr bool is_evenly_spaced = false;
  static constexpr bool has_all_runs = true;

  items<i64, Runs> starts;
  items<bool, Runs> present;

  FL_INLINE bool has(int item) const { return present[item / Run]; }
  FL_INLINE i64 position(int item) const { return (starts[item / Run] & -Run) | item % Run; }

  template <class Body>
  FL_INLINE void each(const Body& body) const {
#pragma unroll
    for (int start = 0; start < count; start += Run) {
      if (!has(start)) continue;
#pragma unroll
      for (int item = start; item < start + Run; ++item) body(item, position(item));
    }
  }

  template <bool Aligned = true, int Step = 1, class T>
  FL_INLINE items<T, count> load(const T* from) const {
    items<T, count> loaded;
#pragma unroll
    for (int r = 0; r < Runs; ++r)
      put_run(loaded, r * Run, one_run<Run>{starts[r], 0}.template load<Aligned, Step>(from));
    return loaded;
  }

  template <bool Aligned, int Step, class T>
  FL_INLINE items<T, count> load_beside(const T* from, i64 size) const {
    items<T, count> loaded;
#pragma unroll
    for (int r = 0; r < Runs; ++r)
      put_run(loaded, r * Run, one_run<Run>{starts[r], 0}.template load_beside<Aligned, Step>(from, size));
    return loaded;
  }

  template <class T>
  FL_INLINE items<T, count> blank(T*) const {
    return {};
  }

  template <bool Aligned = true, int Step = 1, class T>
  FL_INLINE void store(T* to, const items<T, count>& results) const {
#pragma unroll
    for (int r = 0; r < Runs; ++r) {
      if (present[r]) one_run<Run>{starts[r], 0}.template store<Aligned, Step>(to, take_run<Run>(results, r * Run));
    }
  }
};

}  // namespace fuselage::parts
