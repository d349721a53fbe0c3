// Where each pass of a routine reads its items, and where it leaves them.
#pragma once

#include "fusion/kernels/common/launch.hpp"

namespace fuselage::parts {

// A sequence that is computed from its position. `Light` if it is short enough to be unrolled.
template <class T, bool Light, class Read, class Prefetch>
struct reader {
  using item = T;
  static constexpr bool light = Light;

  const Read& read;
  const Prefetch& prefetch;
};

template <class T, bool Light, class Read, class Prefetch>
FL_INLINE auto reader_of(const Read& read, const Prefetch& prefetch) {
  return reader<T, Light, Read, Prefetch>{read, prefetch};
}

// Stands for an output that does not hold the items whole.
struct unreadable {};

template <class Output>
constexpr bool is_readable = true;
template <>
constexpr bool is_readable<unreadable> = false;

// An item as the widest words that its size allows, for arrays that the routine aligns itself.
template <class T>
struct alignas((sizeof(T) | 16) & -(sizeof(T) | 16)) cell {
  T item;
};

// The first pass reads the source and the last one feeds the consumer. In between, the items go to and fro between a
// spare array and the output, or between two spare arrays if the output cannot be read back.
template <bool InPlace, class Source, class Consume, class Output>
struct route {
  using item = typename Source::item;
  static constexpr bool only_stores = is_readable<Output>;

  i64 size;
  const Source& source;
  const Consume& consume;
  const Output& output;
  cell<item>* spares;

  // In place, the first pass must not write the output. It does not if their number is even.
  static FL_INLINE int passes_for(int needed) { return InPlace ? (needed + 1) & ~1 : needed; }

  // The spare array that takes a pass with `later` more to come, or null for the consumer.
  FL_INLINE cell<item>* spare_for(int later) const {
    return later % 2 == 1 ? spares : later == 0 || only_stores ? nullptr : spares + size;
  }

  // Calls `body` with a reader.
  template <class Body>
  FL_INLINE void from(int pass, int passes, const Body& body) const {
    const cell<item>* spare = spare_for(passes - pass);
    if (pass == 0) return body(source);
    if constexpr (only_stores) {
      if (spare == nullptr) return body(output);
    }
    const auto read = [&](i64 i) { return spare[i].item; };
    const auto prefetch = [&](const auto& fetch) { fetch(spare); };
    body(reader_of<item, true>(read, prefetch));
  }

  FL_INLINE item read(int pass, int passes, i64 i) const {
    item found;
    from(pass, passes, [&](const auto& reader) { found = reader.read(i); });
    return found;
  }

  // Calls `body` with a function that takes a position and an item.
  template <class Body>
  FL_INLINE void to(int pass, int passes, const Body& body) const {
    cell<item>* spare = spare_for(passes - 1 - pass);
    if (spare == nullptr) return body(consume);
    body([&](i64 i, const item& moved) { spare[i] = {moved}; });
  }
};

template <bool InPlace = false, class Source, class Consume, class Output = unreadable>
FL_INLINE auto route_of(const launch& now, i64 size, const Source& source, const Consume& consume,
                        const Output& output) {
  return route<InPlace, Source, Consume, Output>{size, source, consume, output,
                                                 static_cast<cell<typename Source::item>*>(now.spare)};
}

}  // namespace fuselage::parts
