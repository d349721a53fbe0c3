// Each library has its own functor named `step`, in an anonymous namespace.
#pragma once

#include <fuselage/fuselage.hpp>

/// Triples each item, through a `__host__ __device__` function in another file.
fuselage::expr<int> from_static_library(const fuselage::expr<int>& x);

/// Subtracts 4.
fuselage::expr<int> from_shared_library(const fuselage::expr<int>& x);

__host__ __device__ int tripled(int v);
