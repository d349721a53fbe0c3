// How a kernel reports an error: in a record that the host reads after it has waited.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

struct alignas(16) fault {
  static constexpr i64 no_items = -1;

  i64 cause;  // 0 for none, `no_items`, or 1 more than the length that `index` is outside
  i64 index;
};

// Of several reports, one is kept whole.
FL_INLINE void report(fault* to, i64 cause, i64 index) {
#ifdef __CUDACC__
  *reinterpret_cast<longlong2*>(to) = make_longlong2(cause, index);
#else
  if (__sync_bool_compare_and_swap(&to->cause, 0, cause)) to->index = index;
#endif
}

FL_INLINE bool check_index(i64 index, i64 size, fault* to) {
  if (u64(index) < u64(size)) return true;
  report(to, size + 1, index);
  return false;
}

FL_INLINE void require_items(bool any, fault* to) {
  if (!any) report(to, fault::no_items, 0);
}

}  // namespace fuselage::parts
