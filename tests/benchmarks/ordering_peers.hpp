// Sorts, merges and the histogram in Thrust and CUB.
#pragma once

#include "peers.hpp"

/// Each array has `size` items, on the device under test. A peer leaves its result in `keys`, and a payload in
/// `values`. One that works in place finds its input there.
struct ordering_arrays {
  int size;
  const float* x;
  const unsigned* source;
  const unsigned* payload;
  unsigned* keys;
  unsigned* values;
};

constexpr int histogram_bins = 256;

/// The set operations are among them. Each leaves its count in `*kept`.
peers plain_ordering_peers(const ordering_arrays& data, int* kept);
peers unchanged_ordering_calls(const ordering_arrays& data, int* kept);
peers ported_calls(const ordering_arrays& data, int* kept);
peers tuned_ordering_peers(const ordering_arrays& data, int* kept);

template <class T>
action cub_sort(const T* in, T* out, int size);
