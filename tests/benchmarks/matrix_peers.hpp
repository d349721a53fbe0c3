// The peers of the CPU's rows on matrices, as OpenMP loops.
#pragma once

#include "peers.hpp"

struct matrix_peer {
  bool is_tuned;

  /// Reads a row-major square matrix, whose side is a multiple of 256. The action owns any scratch that it needs.
  action (*make)(const float* x, float* out, std::ptrdiff_t side);
};

using matrix_peers = std::map<std::string, matrix_peer>;

matrix_peers openmp_matrix_peers();
