// How a task covers its items: in tiles of a fixed length, which the compiler turns into vector instructions.
#pragma once

#include "fusion/kernels/cpu/task.hpp"

namespace fuselage::parts {

template <class T, int Step>
struct items {
  T* first;

  FL_INLINE T& operator[](int item) const { return first[Step * i64(item)]; }
};

template <class T>
struct results {
  alignas(64) T at[tile_items];

  FL_INLINE results() {}  // left uninitialised
  FL_INLINE T& operator[](int item) { return at[item]; }
  FL_INLINE const T& operator[](int item) const { return at[item]; }
};

// At either end, an item is its own neighbour. A tile there gets a copy, so that no read needs a test.
template <class T, int Step>
struct neighbours {
  results<T> copy;
  const T* at;

  FL_INLINE neighbours(const T* from, i64 first, int count, i64 size) {
    const bool is_inner = first + Step >= 0 && first + count + Step <= size;
    at = is_inner ? from + first + Step : copy.at;
    if (!is_inner) copy_edge(from, first, count, size);
  }

  FL_INLINE const T& operator[](int item) const { return at[item]; }

  __attribute__((cold)) void copy_edge(const T* from, i64 first, int count, i64 size) {
    for (i64 i = first; i < first + count; ++i) copy[i - first] = from[u64(i + Step) < u64(size) ? i + Step : i];
  }
};

// Xeons of the Skylake family write more slowly past the cache than through it.
#if defined(__AVX512F__) && !defined(__AVX512VBMI__)
constexpr bool gains_past_cache = false;
#else
constexpr bool gains_past_cache = true;
#endif

// Spares reading each line before it is overwritten, a third of a copy's traffic.
FL_INLINE void copy_past_cache(void* to, const void* from, int bytes) {
  using packet = i64 __attribute__((vector_size(16)));
  for (int i = 0; i < bytes / 16; ++i) {
    const packet bits = static_cast<const packet*>(from)[i];
#if defined(__clang__)
    __builtin_nontemporal_store(bits, static_cast<packet*>(to) + i);
#elif defined(__x86_64__)
    __builtin_ia32_movntdq(static_cast<packet*>(to) + i, bits);
#else
    static_cast<packet*>(to)[i] = bits;
#endif
  }
}

// Asks for a tile that lies 2 KiB ahead. The processor's own guesses stop at each page's end.
template <bool Writes, class T>
FL_INLINE void prefetch_ahead(const T* tile, int step) {
  const u64 ahead = reinterpret_cast<u64>(tile) + step * 2048;
  for (u32 at = 0; at < tile_items * sizeof(T); at += 64)
    __builtin_prefetch(reinterpret_cast<char*>(ahead + at), Writes);
}

// Items are read in place. `Independent` promises that no item touches another's memory.
template <bool Independent, bool Whole>
struct tile {
  i64 first;
  int left;
  bool past_cache = false;
  bool prefetches = Whole;

  template <class Body>
  FL_INLINE void each(const Body& body) const {
    if constexpr (Independent && Whole) {
#ifndef __clang__
#pragma GCC ivdep
#endif
      for (int item = 0; item < tile_items; ++item) body(item, first + item);
    } else {
      for (int item = 0; item < left; ++item) body(item, first + item);
    }
  }

  template <bool Aligned = true, int Step = 1, class T>
  FL_INLINE items<const T, Step> load(const T* from) const {
    if (prefetches) prefetch_ahead<false>(from + Step * first, Step);
    return {from + Step * first};
  }

  template <bool Aligned, int Step, class T>
  FL_INLINE neighbours<T, Step> load_beside(const T* from, i64 size) const {
    return {from, first, left, size};
  }

  template <class T>
  FL_INLINE results<T> blank(T*) const {
    return {};
  }

  template <bool Aligned = true, int Step = 1, class T>
  FL_INLINE void store(T* to, const results<T>& made) const {
    if constexpr (Step < 0) {
      for (int item = 0; item < (Whole ? tile_items : left); ++item) to[-first - item] = made[item];
      return;
    }
    if (past_cache && reinterpret_cast<u64>(to + first) % 16 == 0)
      return copy_past_cache(to + first, made.at, sizeof made.at);
    if (prefetches) prefetch_ahead<true>(to + first, 1);
    __builtin_memcpy(to + first, made.at, (Whole ? tile_items : left) * sizeof(T));
  }
};

template <bool Independent>
struct grid {
  task work;
  i64 size;

  FL_INLINE bool is_first() const { return work.number == 0; }
  FL_INLINE i64 task_end() const { return work.last < size ? work.last : size; }

  template <class Body>
  FL_INLINE void each_tile(const Body& body) const {
    const bool past_cache = gains_past_cache && size >= 1 << 23 && work.last - work.first >= 4096;
    const i64 end = task_end();
    i64 start = work.first;
    for (; start + tile_items <= end; start += tile_items) body(tile<Independent, true>{start, tile_items, past_cache});
    if (start < end) body(tile<Independent, false>{start, int(end - start)});
    if (past_cache) __atomic_thread_fence(__ATOMIC_SEQ_CST);
  }

  // Skips the ranges after one in which `search` has met an item other than `identity`.
  template <class Fold, class T, class Body>
  FL_INLINE void each_tile_until(const Fold& search, T identity, void* scratch, const Body& body) const {
    constexpr i64 range_items = 256 * tile_items;
    i64* early_exit = static_cast<i64*>(scratch) + 1;
    for (grid range = *this; range.work.first < work.last; range.work.first = range.work.last) {
      const i64 start = range.work.first;
      const i64 found_before = __atomic_load_n(early_exit, __ATOMIC_RELAXED);
      if (found_before != 0 && found_before <= start) return;
      range.work.last = work.last - start > range_items ? start + range_items : work.last;
      range.each_tile(body);
      if (search.has_other_than(identity)) return __atomic_store_n(early_exit, start + 1, __ATOMIC_RELAXED);
    }
  }
};

}  // namespace fuselage::parts
