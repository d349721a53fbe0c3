// How threads cover the items, and move them in packets of up to 16 bytes.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

template <class T, int Count>
struct items {
  T at[Count];

  FL_INLINE T& operator[](int item) { return at[item]; }
  FL_INLINE const T& operator[](int item) const { return at[item]; }
};

// clang-format off
template <int Bytes> struct packet { uint4 bits; };
template <> struct packet<8> { uint2 bits; };
template <> struct packet<4> { u32 bits; };
template <> struct packet<2> { u16 bits; };
template <> struct packet<1> { u8 bits; };
// clang-format on

// An array in shared memory, with a place for each item of a block's tile. With a `Step` of -1 it runs backwards.
template <class T, int Step = 1>
struct shared_array {
  T* first;

  FL_INLINE T& operator[](int item) const { return first[Step * item]; }
};

// One that holds a copy of an input, with the items on either side of the tile.
template <class T>
struct staged : shared_array<T> {
  int count;
  T before;
  T after;
};

// A shared array of bools, as a word of bits for each run.
template <int Run>
struct shared_flags {
  using word = decltype(packet<(Run + 7) / 8>::bits);

  word* runs;

  FL_INLINE word& of_run(int first_item) const { return runs[u32(first_item) / Run]; }
};

// One thread's view of a tile: `Runs` runs of `Run` items, between which lie the runs of the rest of its group.
template <int Group, int Run, int Runs, bool Whole>
struct tile {
  static constexpr int run_items = Run;
  static constexpr int count = Run * Runs;
  static constexpr bool is_evenly_spaced = true;
  static constexpr int spacing = Group * Run;  // from one run to the next
  static constexpr bool has_all_runs = Whole;  // whether every run may be loaded

  i64 first;      // the position of this thread's item 0
  int left;       // how many positions from there on exist, if the tile is not whole
  int place = 0;  // of item 0 in shared arrays

  template <class T>
  using packet_for = packet<(Run * sizeof(T) | 16) & -(Run * sizeof(T) | 16)>;

  static FL_INLINE int offset(int item) { return item / Run * Group * Run + item % Run; }
  FL_INLINE bool has(int item) const { return Whole || offset(item) < left; }
  FL_INLINE i64 position(int item) const { return first + offset(item); }

  template <class T>
  static FL_INLINE bool on_packet(const T* at) {
    return reinterpret_cast<u64>(at) % sizeof(packet_for<T>) == 0;
  }

  template <class Body>
  FL_INLINE void each(const Body& body) const {
#pragma unroll
    for (int item = 0; item < count; ++item) {
      // A run starts on a multiple of its length. Saying so lets its items share what follows from `i / Run`.
      if (has(item)) body(item, ((first + offset(item - item % Run)) & -Run) | item % Run);
    }
  }

  // `Aligned` promises that `from` starts on a packet. `Step` is -1 to read backwards from it.
  template <bool Aligned = true, int Step = 1, class T>
  FL_INLINE items<T, count> load(const T* from) const {
    items<T, count> loaded{};
    from += Step * first;
    const T* lowest = Step == 1 ? from : from - (Run - 1);
    if (Whole && (Aligned || on_packet(lowest))) {
      using packets = items<packet_for<T>, Run * sizeof(T) / sizeof(packet_for<T>)>;
#pragma unroll
      for (int start = 0; start < count; start += Run) {
        const packets bits = *reinterpret_cast<const packets*>(lowest + Step * offset(start));
        const auto run = bit_cast<items<T, Run>>(bits);
#pragma unroll
        for (int i = 0; i < Run; ++i) loaded[start + i] = run[Step == 1 ? i : Run - 1 - i];
      }
    } else {
      each([&](int item, i64) { loaded[item] = from[Step * offset(item)]; });
    }
    return loaded;
  }

  // The item before (`Step` -1) or after (1) each; at either end of the sequence, the item itself.
  template <bool Aligned, int Step, class T>
  FL_INLINE items<T, count> load_beside(const T* from, i64 size) const {
    items<T, count> loaded{};
    const items<T, count> own = load<Aligned>(from);
    each([&](int item, i64 i) {
      const bool in_run = Whole && u32(item % Run + Step) < Run;
      const bool exists = Step < 0 ? i > 0 : i < size - 1;
      if (Whole && u32(item + Step) < count) __builtin_assume(exists);  // This spares the body's own test, too.
      loaded[item] = own[in_run ? item + Step : item];
      if (!in_run && exists) loaded[item] = from[i + Step];
    });
    return loaded;
  }

  // Shared arrays hold whole runs, even past the last item.
  template <class T, int Step>
  FL_INLINE items<T, count> load(shared_array<T, Step> from) const {
    return tile<Group, Run, Runs, true>{0, 0}.template load<true, Step>(&from[place]);
  }

  template <int Step, class T>
  FL_INLINE items<T, count> load_beside(const staged<T>& from, i64 size) const {
    items<T, count> loaded{};
    const items<T, count> own = load(from);
    each([&](int item, i64 i) {
      const int at = place + offset(item) + Step;
      if (Whole && u32(item + Step) < count) __builtin_assume(Step < 0 ? i > 0 : i < size - 1);
      if (Whole && u32(item % Run + Step) < Run) {
        loaded[item] = own[item + Step];
      } else {
        loaded[item] = u32(at) < u32(from.count) ? from[at] : Step < 0 ? from.before : from.after;
      }
    });
    return loaded;
  }

  template <class T, int Step>
  FL_INLINE void store(shared_array<T, Step> to, const items<T, count>& results) const {
    tile<Group, Run, Runs, true>{0, 0}.template store<true, Step>(&to[place], results);
  }

  FL_INLINE items<bool, count> load(shared_flags<Run> from) const {
    items<bool, count> loaded;
#pragma unroll
    for (int item = 0; item < count; ++item) loaded[item] = (&from.of_run(place))[item / Run * Group] >> item % Run & 1;
    return loaded;
  }

  FL_INLINE void store(shared_flags<Run> to, const items<bool, count>& results) const {
#pragma unroll
    for (int run = 0; run < Runs; ++run) {
      u32 bits = 0;
#pragma unroll
      for (int i = 0; i < Run; ++i) bits |= u32(results[run * Run + i]) << i;
      (&to.of_run(place))[run * Group] = bits;
    }
  }

  FL_INLINE items<bool, count> blank(shared_flags<Run>) const { return {}; }

  template <class T>
  FL_INLINE items<T, count> blank(T*) const {
    return {};
  }

  template <class T, int Step>
  FL_INLINE items<T, count> blank(shared_array<T, Step>) const {
    return {};
  }

  template <bool Aligned = true, int Step = 1, class T>
  FL_INLINE void store(T* to, items<T, count> results) const {
    to += Step * first;
    T* lowest = Step == 1 ? to : to - (Run - 1);
    if (Whole && (Aligned || on_packet(lowest))) {
      if constexpr (Step < 0) results = with_runs_reversed(results);
      using packets = items<packet_for<T>, Run * sizeof(T) / sizeof(packet_for<T>)>;
      const auto runs = bit_cast<items<packets, Runs>>(results);
#pragma unroll
      for (int run = 0; run < Runs; ++run) *reinterpret_cast<packets*>(lowest + Step * offset(run * Run)) = runs[run];
    } else {
      each([&](int item, i64) { to[Step * offset(item)] = results[item]; });
    }
  }

  template <class T>
  static FL_INLINE items<T, count> with_runs_reversed(const items<T, count>& given) {
    items<T, count> reversed;
#pragma unroll
    for (int item = 0; item < count; ++item) reversed[item] = given[item ^ (Run - 1)];
    return reversed;
  }
};

}  // namespace fuselage::parts
