// The peers of the rows on tables and sparse data. The CPU has none, so there each is empty.
#pragma once

#include <cstdint>
#include <functional>

#include "planner_peers.hpp"

/// `size` rows, which is a multiple of 4. Each key is `key_multiplier` times a number from 1 to `groups`.
struct keyed_rows {
  int size;
  int groups;
  const std::uint64_t* keys;
  const float* values;
};

constexpr std::uint64_t key_multiplier = 0x9E3779B97F4A7C15U;

struct table_peers {
  /// Kernels by hand. They are told the number of groups, keep key 0 for an empty slot, and leave the groups in the
  /// table.
  std::function<action(const keyed_rows&)> group;
  std::function<action(const keyed_rows&)> join_into_sum;

  std::function<action(const float* in, float* out, int size, const int* offsets, int segments)> sort_segments;
  std::function<action(const float* in, const int* offsets, int segments, float* sums)> sum_segments;
  std::function<action(const unsigned* sorted, int length, const unsigned* needles, int size, int* places)> search;
  std::function<action(const sparse_matrix&, const float* x, float* result)> product;
};

table_peers gpu_table_peers();
