// Calls of linked functors, which take their arguments by address. Once they are inlined, no copy is left.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

// An object of a type that only the linked code knows.
template <int Size, int Alignment>
struct alignas(Alignment) object_bytes {
  u8 bytes[Size];

  template <class T>
  FL_INLINE void set(int offset, const T& value) {
    copy(bytes + offset, &value, sizeof value);
  }

  template <class T>
  FL_INLINE T get(int offset) const {
    T value;
    copy(&value, bytes + offset, sizeof value);
    return value;
  }

 private:
  static FL_INLINE void copy(void* to, const void* from, int size) {
#ifdef __CUDACC__
    memcpy(to, from, size);
#else
    __builtin_memcpy(to, from, size);
#endif
  }
};

// The same bits, by a route that the compiler cannot follow: a grid has one layer. So a product that a functor returns
// is rounded, as it would be in memory, and not contracted with a sum in the next functor.
template <class T>
FL_INLINE T rounded(T value) {
#ifdef __CUDACC__
  if constexpr (sizeof(T) == 4) return bit_cast<T>(bit_cast<u32>(value) ^ blockIdx.z);
  if constexpr (sizeof(T) == 8) return bit_cast<T>(bit_cast<u64>(value) ^ (u64(blockIdx.z) << 32 | blockIdx.z));
#endif
  return value;
}

// On the CPU, the library fills in one of these for each call as it loads the kernel.
struct host_link {
  void (*call)(const void* function, void* functor, void* result, void* const* cells);
  const void* function;
};

}  // namespace fuselage::parts
