// Finds the item at a rank of one line (a row or segment), and the next, with room for only some thousand candidates.
//
// A line that fits is taken whole. Of a longer one, a sample gives a bracket around the rank, and one read keeps the
// items within it. If those do not fit either, a share of them is kept as the next sample. The samples are drawn by a
// random seed, so no order of the items is slow, and the result does not depend on it.
#pragma once

#include "fusion/skeletons/multipass/device/pass_buffers.hpp"
#include "fusion/skeletons/select/device/candidate.hpp"
#include "fusion/skeletons/select/device/rank_sizes.hpp"

namespace fuselage::parts {

#ifdef __CUDACC__
FL_INLINE float square_root(float x) { return sqrtf(x); }
#else
FL_INLINE float square_root(float x) { return __builtin_sqrtf(x); }
#endif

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

// `pool` holds the candidates. Its `sift` reads the line, and keeps the items within a bracket whose random numbers
// are no higher than a limit. Its `select` gives the kept item at a rank.
// With `stops_at`, it only leaves the first bracket there, for others to sift.
template <int Room, class Line, class Pool>
FL_INLINE rank_pair<typename Line::item> narrow_to_rank(Line& line, Pool& pool, int rank,
                                                        bracket<typename Line::item>* stops_at = nullptr,
                                                        float deviations = likely_deviations) {
  using T = typename Line::item;
  constexpr bool keeps_front = Line::kind == answers::front;
  const int next_rank = rank + (rank + 1 < line.length);

  // A sample of s items brackets about `deviations` / sqrt(s) of the line.
  const float root = deviations * float(line.length) / (0.6f * Room);
  const float enough = root * root + Room / 26;
  const int wanted = enough < Room - 32 ? int(enough) / 8 * 8 + 32 : Room;
  census found{0, line.length, line.length <= Room ? line.length : wanted};
  pool.take_sample(found.kept, line.sampler(found.kept, stops_at != nullptr ? 0 : 3));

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
      tried = {tried.high, known.high, !keeps_front, known.has_high};
      expected = float(of_known.before + of_known.within - (keeps_front ? 0 : found.before + found.within));
    } else {
      known = tried;
      of_known = found;
      const bool has_all = found.kept == found.within;
      const float share = float(rank - found.before) / float(found.within);
      const int margin = int(deviations * square_root(float(found.kept) * share * (1 - share))) + 4;
      const int middle = int(share * float(found.kept));
#pragma unroll 1
      for (int side = keeps_front ? 1 : -1; side <= 1; side += 2) {
        const int place = has_all ? rank - found.before : middle + side * margin;
        if (place < 0 || place >= found.kept) continue;
        const rank_pair<T> end = pool.select(found.kept, place);
        if (has_all) return end;
        (side < 0 ? tried.low : tried.high) = end.own;
        (side < 0 ? tried.has_low : tried.has_high) = true;
      }
      const int spanned = margin + (keeps_front ? middle : margin);
      expected = float(found.within) * (spanned < found.kept ? float(spanned) / float(found.kept) : 1);
    }
    if (stops_at != nullptr) {
      pool.each(1, [&](int) { *stops_at = tried; });
      break;
    }
    line.seed = line.random(round);
    const u32 limit = expected <= 0.9f * Room ? ~0U : u32(0x1p32f * 0.8f * Room / expected);
    found = pool.sift(tried, limit, 0, line.length, [](const candidate<T>&) {});
  }
  return {any, any};
}

// Passes on what a query gives, once the pool has found its rank.
template <class Pool, class T, class Consume>
FL_INLINE void answer(Pool& pool, const rank_query& wanted, const rank_pair<T>& found, const Consume& consume) {
  if constexpr (Pool::kind == answers::front) {
    if (wanted.length == 0) return;
    pool.sort_front(found.own, int(wanted.rank) + 1);
    pool.each(int(wanted.rank) + 1, [&](int k) { consume(wanted.output + k, pool.at(k).item); });
  } else {
    T own = found.own.item;
    T next = found.next.item;
    if constexpr (Pool::kind == answers::pair_or_nan) {
      if (pool.has_nan()) own = next = T(bit_cast<float>(0x7fc00000U));
    }
    pool.each(2, [&](int k) { consume(wanted.output + k, k == 0 ? own : next); });
  }
}

// Answers a query in a pool that has room for its whole line.
template <class Pool, class Consume>
FL_INLINE void answer_whole(Pool& pool, const rank_query& wanted, const Consume& consume) {
  rank_pair<typename Pool::T> found{};
  if (wanted.length > 0) {
    pool.take_sample(int(wanted.length), [](int number) { return number; });
    found = pool.select(int(wanted.length), int(wanted.rank));
  }
  answer(pool, wanted, found, consume);
}

}  // namespace fuselage::parts
