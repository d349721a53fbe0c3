#include "libraries.hpp"

namespace {
struct step {
  __host__ __device__ int operator()(int v) const { return tripled(v); }
};
}  // namespace

fuselage::expr<int> from_static_library(const fuselage::expr<int>& x) { return x | fuselage::map(step{}); }
