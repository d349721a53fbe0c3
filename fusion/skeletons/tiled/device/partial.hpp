// Part of a reduction. It may be empty, so that an operator needs no identity and never sees padding.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

template <class T>
struct alignas(8) partial {
  T value;
  bool any;

  template <class Op>
  FL_INLINE void add(const Op& op, const T& next) {
    value = any ? op(value, next) : next;
    any = true;
  }

  template <class Op>
  FL_INLINE void add(const Op& op, const partial& next) {
    if (next.any) add(op, next.value);
  }
};

// A GPU keeps a larger value in local memory.
constexpr u32 most_register_bytes = 256;

// The value and its flag, in 8-byte words.
FL_INLINE constexpr u32 partial_bytes(u32 value_bytes) { return (value_bytes + 8) / 8 * 8; }

// The scratch begins with a count of finished blocks and a place to call an early exit. Both are zero between launches.
constexpr int scratch_header_bytes = 16;

// Hands out the rest of the scratch: each fold's partials in turn.
struct scratch_cursor {
  char* next;

  FL_INLINE explicit scratch_cursor(void* scratch) : next(static_cast<char*>(scratch) + scratch_header_bytes) {}

  template <class T>
  FL_INLINE partial<T>* take(u32 count) {
    static_assert(sizeof(partial<T>) == partial_bytes(sizeof(T)));
    next += count * sizeof(partial<T>);
    return reinterpret_cast<partial<T>*>(next) - count;
  }
};

}  // namespace fuselage::parts
