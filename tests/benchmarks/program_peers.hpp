// The peers of the rows in program_rows.cpp.
#pragma once

#include <functional>

#include "planner_peers.hpp"

struct solver_peer {
  /// From x = 0.
  std::function<void(const float* b)> start;
  /// It keeps its scalars on the device, and does not wait.
  action step;
  /// Waits, and gives the squared norm.
  std::function<float()> residual;
};

/// Conjugate gradients by cuSPARSE and cuBLAS.
solver_peer library_solver(const sparse_matrix& matrix, float* x);

/// The step of examples/particles.hpp, in kernels by hand around CUB's sort. Each particle is four floats.
action particle_peer(float* particles, int count, int box_side, float time_step);
