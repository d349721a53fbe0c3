// Chains, stencils and option pricing as they are written for nvcc.
#pragma once

#include "peers.hpp"

/// One kernel, and what the driver says of it.
struct measured_kernel {
  action run;
  int argument_bytes;
  int registers;
  int spill_bytes;
};

/// A template that takes its functors by value: item i is set to i, and then four times multiplied and added to.
measured_kernel templated_chain(float* data, int size, float factor);

/// thrust::transform over a zip of permutation iterators, on the items that have all their taps.
measured_kernel zipped_stencil7(const arrays& data);
measured_kernel zipped_stencil27(const arrays& data);

/// A European call on a stock that ends at `forward * exp(spread * z)` for a normal z.
struct option {
  float forward;
  float spread;
  float strike;
};

/// Adds up the payoffs of `paths`, a multiple of 4, in a hand-written kernel built with --use_fast_math.
action priced_by_hand(const option& call, long long paths, unsigned long long seed, float* total);
