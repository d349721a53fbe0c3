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

// Deals out the scratch: first a count of finished blocks, then each fold's partials.
struct scratch_cursor {
  char* next;

  FL_INLINE explicit scratch_cursor(void* scratch) : next(static_cast<char*>(scratch) + 16) {}

  template <class T>
  FL_INLINE partial<T>* take(u32 count) {
    next += count * sizeof(partial<T>);
    return reinterpret_cast<partial<T>*>(next) - count;
  }
};

}  // namespace fuselage::parts
