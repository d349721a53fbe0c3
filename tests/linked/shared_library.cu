#include "libraries.hpp"

namespace {
struct step {
  __host__ __device__ int operator()(int v) const { return v - 4; }
};
}  // namespace

fuselage::expr<int> from_shared_library(const fuselage::expr<int>& x) { return x | fuselage::map(step{}); }
