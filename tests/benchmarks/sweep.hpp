// CUB's side of the sweep.
#pragma once

#include <cstdint>

#include "peers.hpp"

/// x -> ax + b. Composing these is the sweep's user-written operator.
struct alignas(16) affine {
  std::uint64_t a;
  std::uint64_t b;
};

/// Sums numbers, and composes `affine`s.
template <class T>
action cub_scan(const T* in, T* out, int size);

/// Keeps the items whose low byte is below `limit`.
template <class T>
action cub_copy_if(const T* in, T* out, int size, unsigned limit);

action cub_row_sums(const float* in, float* out, int size, int width);
action cub_softmax(const arrays& data, int width);
