// Device memory for the peers. It lasts as long as the program.
#pragma once

#include <cstddef>

#include "check.cuh"

template <class T>
T* allocate(std::size_t count) {
  T* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  return memory;
}

/// Enough for a sort of 2^28 pairs. CUB takes it by reference.
inline std::size_t scratch_bytes = std::size_t{3} << 30;

inline void* scratch() {
  static void* const memory = allocate<char>(scratch_bytes);
  return memory;
}

inline int* count() {
  static int* const memory = allocate<int>(1);
  return memory;
}
