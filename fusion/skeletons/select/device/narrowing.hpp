// Finds the item at a rank of one line, and the next, with room for only some thousand candidates.
//
// A line that fits is taken whole. Of a longer one, a sample gives a bracket around the rank, and one read keeps the
// items within it. If those do not fit either, a share of them is kept as the next sample. The samples are drawn by a
// random seed, so no order of the items is slow, and the result does not depend on it.
//
// A `Pool` holds the candidates of its line. Its `select` gives the one at a rank. Its `sift` reads the line through
// some of its sieves, and keeps the items within each bracket in an equal part of the pool, if their random numbers are
// no higher than a limit.
#pragma once

#include "fusion/skeletons/multipass/device/pass_buffers.hpp"
#include "fusion/skeletons/select/device/line_reader.hpp"
#include "fusion/skeletons/select/device/rank_sizes.hpp"

namespace fuselage::parts {

#ifdef __CUDACC__
FL_INLINE float square_root(float x) { return sqrtf(x); }
#else
FL_INLINE float square_root(float x) { return __builtin_sqrtf(x); }
#endif

template <class T>
struct rank_pair {
  candidate<T> own, next;
};

// What a read finds of a bracket.
struct census {
  int before;
  int within;
  int kept;

  // Whether the bracket holds this rank and the next, of a line of this length.
  FL_INLINE bool spans(int rank, int length) const {
    return before <= rank && rank + (rank + 1 < length) - before < within;
  }
};

// A bracket that a line is read through, with the counts so far.
template <class T>
struct sieve {
  bracket<T> tried;
  census found;
};

// Fills the pool with the whole line or else with a sample, whose brackets each hold about 0.6 of one of `parts` of the
// pool. Gives the number of candidates.
template <class Pool>
FL_INLINE int sample_line(Pool& pool, int parts, float deviations, int neighbour_bits) {
  // A sample of s items brackets about `deviations` / sqrt(s) of the line.
  const float root = deviations * float(pool.line.length) * float(parts) / (0.6f * Pool::room);
  const float enough = root * root + Pool::room / 26;
  const int wanted = enough < Pool::room - 32 ? int(enough) / 8 * 8 + 32 : Pool::room;
  const int count = pool.line.length <= Pool::room ? pool.line.length : wanted;
  pool.take_sample(count, pool.line.sampler(count, neighbour_bits));
  return count;
}

// The pool holds a sample of the items within `tried`. This moves the ends in around a rank, and gives the number of
// items that are then expected between them.
template <class Pool, class T>
FL_INLINE float tighten(Pool& pool, bracket<T>& tried, const census& found, int rank, float deviations) {
  constexpr bool keeps_front = Pool::kind == answers::front;
  const float share = float(rank - found.before) / float(found.within);
  const int margin = int(deviations * square_root(float(found.kept) * share * (1 - share))) + 4;
  const int middle = int(share * float(found.kept));
#pragma unroll 1
  for (int side = keeps_front ? 1 : -1; side <= 1; side += 2) {
    const int place = middle + side * margin;
    if (place < 0 || place >= found.kept) continue;
    (side < 0 ? tried.low : tried.high) = pool.select(found.kept, place).own;
    (side < 0 ? tried.has_low : tried.has_high) = true;
  }
  const int spanned = margin + (keeps_front ? middle : margin);
  return float(found.within) * (spanned < found.kept ? float(spanned) / float(found.kept) : 1);
}

// The pool holds so many `samples` of its whole line.
template <class Pool>
FL_INLINE auto bracket_around(Pool& pool, int samples, int rank, float deviations) {
  bracket<typename Pool::T> tried{pool.at(0), pool.at(0), false, false};
  tighten(pool, tried, {0, pool.line.length, samples}, rank, deviations);
  return tried;
}

template <class Pool>
FL_INLINE rank_pair<typename Pool::T> narrow_to_rank(Pool& pool, int rank) {
  using T = typename Pool::T;
  constexpr bool keeps_front = Pool::kind == answers::front;
  auto& line = pool.line;
  census found{0, line.length, sample_line(pool, 1, likely_deviations, likely_neighbour_bits)};
  const candidate<T> any = pool.at(0);
  bracket<T> known{any, any, false, false};
  bracket<T> tried = known;
  census of_known = found;
  // Only a comparator that is no strict weak order comes near this many rounds.
  for (int round = 0; round < 100 && !pool.has_nan(); ++round) {
    float expected = 0;
    if (rank < found.before) {
      tried = {known.low, tried.low, known.has_low, true};
      expected = float(found.before - of_known.before);
    } else if (!found.spans(rank, line.length)) {
      tried = {tried.high, known.high, !keeps_front, known.has_high};
      expected = float(of_known.before + of_known.within - (keeps_front ? 0 : found.before + found.within));
    } else if (found.kept == found.within) {
      return pool.select(found.kept, rank - found.before);
    } else {
      known = tried;
      of_known = found;
      expected = tighten(pool, tried, found, rank, likely_deviations);
    }
    line.seed = line.random(round);
    const u32 limit = expected <= 0.9f * Pool::room ? ~0U : u32(0x1p32f * 0.8f * Pool::room / expected);
    pool.each(1, [&](int) { pool.sieves[0] = {tried, {}}; });
    pool.sift(1, limit, 0, line.length, [](int, const candidate<T>&) {});
    found = pool.sieves[0].found;
  }
  return {any, any};
}

}  // namespace fuselage::parts
