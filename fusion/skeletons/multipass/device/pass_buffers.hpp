// Where each pass of a sort or merge reads its items, and where it leaves them.
#pragma once

#include "fusion/skeletons/multipass/device/launch.hpp"

namespace fuselage::parts {

// A sequence that is computed from its position. `Light` if it is short enough to be unrolled.
template <class T, bool Light, class Read, class Arrays>
struct reader {
  using item = T;
  static constexpr bool light = Light;

  const Read& read;
  const Arrays& arrays;  // calls a function on those that it reads in order
};

template <class T, bool Light, class Read, class Arrays>
FL_INLINE auto reader_of(const Read& read, const Arrays& arrays) {
  return reader<T, Light, Read, Arrays>{read, arrays};
}

// An item as the widest words that its size allows, for arrays that the kernel aligns itself.
template <class T>
struct alignas((sizeof(T) | 16) & -(sizeof(T) | 16)) cell {
  T item;
};

// Left to itself, a GPU's compiler stores an item member by member and skips the padding. DRAM must then read each
// sector before it can write it.
template <class T>
FL_INLINE void store_whole(cell<T>& to, const T& item) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) % 16 == 0) {
    struct {
      u32 at[sizeof(T) / 4];
    } words;
    memcpy(&words, &item, sizeof item);
#pragma unroll
    for (int k = 0; k < sizeof(T) / 4; k += 4) {
      asm volatile("st.global.v4.b32 [%0], {%1, %2, %3, %4};" ::"l"(reinterpret_cast<u32*>(&to) + k), "r"(words.at[k]),
                   "r"(words.at[k + 1]), "r"(words.at[k + 2]), "r"(words.at[k + 3]));
    }
    return;
  }
#endif
  to = {item};
}

// Room for `size` items: what fits in each of `Count` outputs, and the rest in an alternate array.
template <class T, int Count>
struct borrowed {
  cell<T>* origins[Count + 1];  // where item 0 would be, if the part began with it
  i64 ends[Count];

  FL_INLINE cell<T>* origin_for(i64 i) const {
    cell<T>* origin = origins[Count];
    for (int k = Count - 1; k >= 0; --k) origin = i < ends[k] ? origins[k] : origin;
    return origin;
  }
};

template <class T, class... Output>
FL_INLINE auto borrow(const launch& now, i64 size, Output*... outputs) {
  borrowed<T, sizeof...(Output)> made;
  int part = 0;
  i64 taken = 0;
  const auto take = [&](auto* output) {
    constexpr u64 alignment = alignof(cell<T>);
    const u64 skipped = -reinterpret_cast<u64>(output) % alignment;
    made.origins[part] = reinterpret_cast<cell<T>*>(reinterpret_cast<char*>(output) + skipped) - taken;
    taken += size * sizeof *output > skipped ? (size * sizeof *output - skipped) / sizeof(T) : 0;
    made.ends[part++] = taken;
  };
  (take(outputs), ...);
  made.origins[part] = static_cast<cell<T>*>(now.alternate) + size - taken;
  return made;
}

// The first pass reads the source and the last one feeds the consumer. In between, the items lie in two buffers in
// turn: the alternate one, and `other`. That is a pointer, or room that is `borrowed` from the consumer's outputs.
template <bool InPlace, class Source, class Consume, class Other>
struct pass_buffers {
  using item = typename Source::item;
  static constexpr bool in_place = InPlace;
  static constexpr bool light = Source::light;

  i64 size;
  const Source& source;
  const Consume& consume;
  cell<item>* alternate;
  Other other;

  // In place, the first pass must not write an output. It does not if their number is even.
  static FL_INLINE int passes_for(int needed) { return InPlace ? (needed + 1) & ~1 : needed; }

  // Calls `body` with a reader.
  template <class Body>
  FL_INLINE void from(int pass, int passes, const Body& body) const {
    if (pass == 0) return body(source);
    in_room(passes - pass, [&](const auto& origin_for) {
      const auto read = [&](i64 i) { return cell<item>(origin_for(i)[i]).item; };
      const auto arrays = [&](const auto& fetch) {
        if (origin_for(fetch.first) == origin_for(fetch.last - 1)) fetch(origin_for(fetch.first));
      };
      body(reader_of<item, true>(read, arrays));
    });
  }

  FL_INLINE item read(int pass, int passes, i64 i) const {
    item found;
    from(pass, passes, [&](const auto& reader) { found = reader.read(i); });
    return found;
  }

  // Calls `body` with a function that takes a position and an item.
  template <class Body>
  FL_INLINE void to(int pass, int passes, const Body& body) const {
    if (pass == passes - 1) return body(consume);
    in_room(passes - 1 - pass, [&](const auto& origin_for) {
      body([&](i64 i, const item& moved) { store_whole(origin_for(i)[i], moved); });
    });
  }

  // Where the items lie while `later` passes are to come.
  template <class Body>
  FL_INLINE void in_room(int later, const Body& body) const {
    if constexpr (requires(Other room) { room.ends; }) {
      later % 2 == 1 ? body([&](i64) { return alternate; }) : body([&](i64 i) { return other.origin_for(i); });
    } else {
      body([origin = later % 2 == 1 ? alternate : reinterpret_cast<cell<item>*>(other)](i64) { return origin; });
    }
  }
};

template <bool InPlace, class Source, class Consume, class Other>
FL_INLINE auto pass_buffers_of(const launch& now, i64 size, const Source& source, const Consume& consume, Other other) {
  using alternate = cell<typename Source::item>*;
  return pass_buffers<InPlace, Source, Consume, Other>{size, source, consume, static_cast<alternate>(now.alternate),
                                                       other};
}

// With no output to borrow, the other room is a second alternate array.
template <bool InPlace, class Source, class Consume>
FL_INLINE auto pass_buffers_of(const launch& now, i64 size, const Source& source, const Consume& consume) {
  return pass_buffers_of<InPlace>(now, size, source, consume,
                                  static_cast<cell<typename Source::item>*>(now.alternate) + size);
}

}  // namespace fuselage::parts
