// The queries for ranks, and the line (a row, column or segment) that each asks about.
#pragma once

#include "fusion/skeletons/select/device/candidate.hpp"

namespace fuselage::parts {

// What a query gives, from position `output` on.
enum class answers {
  pair,         // the item at the rank, and the next if there is one
  pair_or_nan,  // the same, but NaN twice if the line has one
  front,        // all the items up to the rank, in order
};

struct rank_query {
  i64 first;
  i64 length;
  i64 rank;
  i64 output;
};

struct column_query : rank_query {
  i64 stride;
};

// The same, once most of the column may have been ruled out. The length and the rank are then among the `spilled`.
template <class T>
struct narrowed_query : column_query {
  const candidate<T>* spilled;
  bool has_nan;
};

// The items from `low` to `high` in sorted order, with both. An end that is missing still holds an item, as a
// comparator must meet only real ones.
template <class T>
struct bracket {
  candidate<T> low, high;
  bool has_low, has_high;
};

// One line, as the kernel of either device reads it.
template <answers Kind, class Source, class Before>
struct line_reader {
  using item = typename Source::item;
  static constexpr bool light = Source::light;
  static constexpr answers kind = Kind;

  const Source& source;
  by_item_then_place<Before> goes_before;
  i64 first;
  int length;
  u32 seed;
  bool has_nan = false;                      // among the items that this thread has read
  const candidate<item>* spilled = nullptr;  // if set, the `length` items that are left of the line
  i64 stride = 1;

  FL_INLINE item from_source(int place) {
    const item found = source.read(first + place * stride);
    if constexpr (Kind == answers::pair_or_nan) has_nan |= found != found;
    return found;
  }

  FL_INLINE candidate<item> at(int place) {
    return spilled != nullptr ? spilled[place] : candidate<item>{from_source(place), u32(place)};
  }

  FL_INLINE u32 random(u32 number) const {
    const u32 mixed = (number + seed) * 0x9e3779b1U;
    return (mixed ^ mixed >> 15) * 0x85ebca77U;
  }

  // Gives the place of each of `count` samples, or of all the items. Each 2^shift are neighbours, and so share a load
  // from memory. They come from a stratum of their own.
  FL_INLINE auto sampler(int count, int shift) const {
    const u64 stratum = count == length ? 0 : (u64(length) << 16) / u32(count >> shift);  // in 2^-16 of an item
    return [=, this](int number) {
      if (count == length) return number;
      const int within = int(u64(random(number >> shift)) * ((stratum >> 16) - (1 << shift) + 1) >> 32);
      return int((number >> shift) * stratum >> 16) + within + (number & ((1 << shift) - 1));
    };
  }

  FL_INLINE bool is_before(const candidate<item>& met, const bracket<item>& tried) const {
    return tried.has_low & goes_before(met, tried.low);
  }

  FL_INLINE bool is_after(const candidate<item>& met, const bracket<item>& tried) const {
    return tried.has_high & goes_before(tried.high, met);
  }
};

// Each line is sampled by a seed of its own. Columns share one, so that neighbours' samples lie in the same sectors.
template <answers Kind, class Source, class Before, class Query>
FL_INLINE auto line_of(const Source& source, const Before& before, const Query& wanted, u32 seed, u32 own_seed) {
  constexpr bool is_column = requires(Query query) { query.stride; };
  line_reader<Kind, Source, Before> line{
      source, {before}, wanted.first, int(wanted.length), (seed + (is_column ? 0 : own_seed)) * 0x2545f491U};
  if constexpr (is_column) line.stride = wanted.stride;
  if constexpr (requires(Query query) { query.spilled; }) line.spilled = wanted.spilled, line.has_nan = wanted.has_nan;
  return line;
}

}  // namespace fuselage::parts
