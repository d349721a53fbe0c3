// Finds the item at a rank of one line (a row or segment), and the next, with room for only some thousand candidates.
//
// A line that fits is taken whole. Of a longer one, a sample gives a bracket around the rank, and one read keeps the
// items within it. If those do not fit either, a share of them is kept as the next sample. The samples are drawn by a
// random seed, so no order of the items is slow, and the result does not depend on it.
#pragma once

#include "fusion/skeletons/multipass/device/pass_buffers.hpp"
#include "fusion/skeletons/select/device/candidate.hpp"

namespace fuselage::parts {

#ifdef __CUDACC__
FL_INLINE float square_root(float x) { return sqrtf(x); }
#else
FL_INLINE float square_root(float x) { return __builtin_sqrtf(x); }
#endif

struct rank_query {
  i64 first;
  i64 length;
  i64 rank;
};

template <class T>
struct rank_pair {
  candidate<T> own, next;
};

// The items from `low` to `high` in sorted order, with both. An end that is missing still holds an item, as a
// comparator must meet only real ones.
template <class T>
struct bracket {
  candidate<T> low, high;
  bool has_low, has_high;
};

// What a read finds of a bracket.
struct census {
  int before;
  int within;
  int kept;
};

// One line, as the kernel of either device reads it.
template <bool FindsNan, class Source, class Before>
struct line_reader {
  using item = typename Source::item;
  static constexpr bool light = Source::light;

  const Source& source;
  by_item_then_place<Before> goes_before;
  i64 first;
  int length;
  u32 seed;
  bool has_nan = false;  // among the items that this thread has read

  FL_INLINE candidate<item> at(int place) {
    const item found = source.read(first + place);
    if constexpr (FindsNan) has_nan |= found != found;
    return {found, u32(place)};
  }

  FL_INLINE u32 random(u32 number) const {
    const u32 mixed = (number + seed) * 0x9e3779b1U;
    return (mixed ^ mixed >> 15) * 0x85ebca77U;
  }

  // The place of one of `count` samples, a multiple of 8; or of all the items. Each 8 are neighbours, and so share a
  // load from memory. They come from a stratum of their own.
  FL_INLINE int sampled(int number, int count) const {
    if (count == length) return number;
    const int stratum = length / (count / 8);
    return number / 8 * stratum + int(u64(random(number / 8)) * (stratum - 7) >> 32) + number % 8;
  }

  FL_INLINE bool is_before(const candidate<item>& met, const bracket<item>& tried) const {
    return tried.has_low & goes_before(met, tried.low);
  }

  FL_INLINE bool is_after(const candidate<item>& met, const bracket<item>& tried) const {
    return tried.has_high & goes_before(tried.high, met);
  }
};

template <bool FindsNan, class Source, class Before>
FL_INLINE auto line_of(const Source& source, const Before& before, const rank_query& wanted, u32 seed) {
  return line_reader<FindsNan, Source, Before>{source, {before}, wanted.first, int(wanted.length), seed * 0x2545f491U};
}

// `pool` holds the candidates. Its `sift` reads the line, and keeps the items within a bracket whose random numbers
// are no higher than a limit. Its `select` gives the kept item at a rank.
template <int Room, class Line, class Pool>
FL_INLINE rank_pair<typename Line::item> narrow_to_rank(Line& line, Pool& pool, int rank) {
  using T = typename Line::item;
  constexpr float deviations = 2.5f;
  const int next_rank = rank + (rank + 1 < line.length);

  // A sample of s items brackets about `deviations` / sqrt(s) of the line.
  const float root = deviations * float(line.length) / (0.6f * Room);
  const int wanted = root * root + 256 < Room ? int(root * root + 256) / 8 * 8 : Room;
  census found{0, line.length, line.length <= Room ? line.length : wanted};
  pool.take_sample(found.kept);

  const candidate<T> any = line.at(0);
  bracket<T> known{any, any, false, false};
  bracket<T> tried = known;
  census of_known = found;
  // Only a comparator that is no strict weak order comes near this many rounds.
  for (int round = 0; round < 100 && !pool.has_nan(); ++round) {
    float expected = 0;
    if (rank < found.before) {
      tried = {known.low, tried.low, known.has_low, true};
      expected = float(found.before - of_known.before);
    } else if (next_rank >= found.before + found.within) {
      tried = {tried.high, known.high, true, known.has_high};
      expected = float(of_known.before + of_known.within - found.before - found.within);
    } else {
      known = tried;
      of_known = found;
      const bool has_all = found.kept == found.within;
      const float share = float(rank - found.before) / float(found.within);
      const int margin = int(deviations * square_root(float(found.kept) * share * (1 - share))) + 4;
      const int middle = int(share * float(found.kept));
#pragma unroll 1
      for (int side = -1; side <= 1; side += 2) {
        const int place = has_all ? rank - found.before : middle + side * margin;
        if (place < 0 || place >= found.kept) continue;
        const rank_pair<T> end = pool.select(found.kept, place);
        if (has_all) return end;
        (side < 0 ? tried.low : tried.high) = end.own;
        (side < 0 ? tried.has_low : tried.has_high) = true;
      }
      expected = float(found.within) * (2 * margin < found.kept ? float(2 * margin) / float(found.kept) : 1);
    }
    line.seed = line.random(round);
    found = pool.sift(tried, expected <= 0.9f * Room ? ~0U : u32(0x1p32f * 0.8f * Room / expected));
  }
  return {any, any};
}

// What a query gives: with `FindsNan`, NaN for a line that has one.
template <bool FindsNan, class T>
FL_INLINE T answer(const T& found, bool has_nan) {
  if constexpr (FindsNan) return has_nan ? T(bit_cast<float>(0x7fc00000U)) : found;
  return found;
}

}  // namespace fuselage::parts
