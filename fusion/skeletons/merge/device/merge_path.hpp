// Where to cut two sorted ranges so that their merge is cut at a given length, after Odeh, Green, Mwassi, Shmueli
// and Birk, "Merge path" (2012). Whatever the order and the items, every position stays within the ranges.
#pragma once

#include "fusion/skeletons/multipass/device/launch.hpp"

namespace fuselage::parts {

// A merge's workspace: this, then the splits. A set operation's slots follow those, on a line of their own.
struct merge_header {
  u32 ticket;
  bool is_unsorted[60];  // for each pass
};

enum class set_rule { in_either = 1, in_both, in_first_only, in_one };

// The first position from `low` up to `high` at which `holds` fails.
template <class Index, class Holds>
FL_INLINE Index first_failing(Index low, Index high, const Holds& holds) {
  while (low < high) {
    const Index middle = (low + high) >> 1;
    if (holds(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// A position in each range.
template <class Index>
struct split {
  Index a, b;
};

// Two ranges of one sequence. Of equal items, those of `a` go first.
template <class Index>
struct range_pair {
  split<Index> first, last;

  FL_INLINE Index size() const { return last.a - first.a + (last.b - first.b); }

  // It first tries only every `Grain`th item. Searches for multiples of that length then meet in the cache.
  template <int Grain = 1, class Read, class Before>
  FL_INLINE split<Index> split_at(Index length, const Read& read, const Before& before) const {
    const Index sum = first.a + first.b + length;
    const auto goes_first = [&](Index at) { return !before(read(sum - 1 - at), read(at)); };
    Index low = sum - last.b > first.a ? sum - last.b : first.a;
    Index high = sum - first.b < last.a ? sum - first.b : last.a;
    if constexpr (Grain > 1) {
      const Index beyond =
          first.a + Grain * first_failing((low - first.a + Grain - 1) / Grain, (high - first.a + Grain - 1) / Grain,
                                          [&](Index k) { return goes_first(first.a + k * Grain); });
      low = beyond - Grain < low ? low : beyond - Grain + 1;
      high = beyond < high ? beyond : high;
    }
    const Index a = first_failing(low, high, goes_first);
    return {a, sum - a};
  }

  // A set operation pairs the k-th of some equal items in `a` with the k-th in `b`. This split separates no pair, and
  // so it may fall one item later.
  template <int Grain = 1, class Read, class Before>
  FL_INLINE split<Index> split_between_pairs(Index length, const Read& read, const Before& before) const {
    const split<Index> plain = split_at<Grain>(length, read, before);
    if (plain.b == last.b) return plain;
    const auto next = read(plain.b);
    const auto is_lower = [&](Index at) { return before(read(at), next); };
    const auto run_start = [&](Index low, Index high) {
      Index stride = 1;  // Most runs are short.
      for (; high - stride >= low && !is_lower(high - stride); stride *= 4) high -= stride;
      return first_failing(high - stride < low ? low : high - stride + 1, high, is_lower);
    };
    const split<Index> run{run_start(first.a, plain.a), run_start(first.b, plain.b)};
    const Index of_a = plain.a - run.a;
    const Index taken = of_a + (plain.b - run.b);

    // `b` gives the pairs' half of what is taken, as far as its run goes, and also what `a` lacks.
    Index wanted = (taken + 1) / 2 > taken - of_a ? (taken + 1) / 2 : taken - of_a;
    wanted = wanted < last.b - run.b ? wanted : last.b - run.b;
    const Index of_b =
        first_failing(plain.b, run.b + wanted, [&](Index at) { return !before(next, read(at)); }) - run.b;
    const bool ends_on_half_a_pair = 2 * of_b == taken + 1 && of_b <= of_a;
    return {run.a + taken - of_b + ends_on_half_a_pair, run.b + of_b};
  }
};

// Which items a set operation keeps: those with no partner in `a`, those with none in `b`, and of a pair the first.
template <set_rule Rule>
FL_INLINE bool keeps(bool takes_a, bool takes_b) {
  return Rule == set_rule::in_either ? true
         : Rule == set_rule::in_both ? takes_a & takes_b
         : Rule == set_rule::in_one  ? takes_a != takes_b
                                     : !takes_b;
}

// How many passes merge sorted ranges of `length` into one.
FL_INLINE int doublings(i64 length, i64 size) {
  int count = 0;
  while (length << count < size) ++count;
  return count;
}

// The same, for passes that merge four at a time.
FL_INLINE int quadruplings(i64 length, i64 size) { return (doublings(length, size) + 1) / 2; }

// A GPU's sort leaves one thread's share of each tile empty, so that two merges can each start on a thread of their
// own.
constexpr int sorted_tile_items(int per_thread) { return per_thread * (pass_threads - 1); }

// The two sorted ranges of `length` within whose merge a position falls.
FL_INLINE range_pair<i64> pair_around(i64 first, i64 length, i64 size) {
  const i64 middle = first + length < size ? first + length : size;
  return {{first, middle}, {middle, middle + length < size ? middle + length : size}};
}

}  // namespace fuselage::parts
