// The peers of the rows in planner_rows.cpp.
#pragma once

#include "peers.hpp"

/// A square matrix in compressed rows.
struct sparse_matrix {
  int rows;
  int entries;
  const int* offsets;
  const int* columns;
  const float* values;
};

action thrust_suffix_sum(const arrays& data);
action cub_suffix_sum(const arrays& data);

/// Into `out`: the positive items from its front, and the others from its back.
action cub_partition(const arrays& data);

/// Drops the positive items of `out`.
action cub_remove_in_place(const arrays& data);

action cusparse_product(const sparse_matrix& matrix, const float* x, float* result);
