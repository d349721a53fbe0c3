// How a kernel reports an error: in a record that the host reads after it has waited.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

// A report of a problem has two numbers, such as an index and a length.
enum class problem {
  bad_index = 1,          // the length, the index
  no_items,               // none
  lengths_differ,         // the two lengths
  output_too_short,       // its length, the count
  slice_too_long,         // its end, the count
  width_does_not_divide,  // the width, the count
  bad_offset,             // its position, its value
  offsets_leave_items,    // likewise
  negative_count,         // likewise
  value_narrows,          // where, as a `narrowing`
  outputs_overlap,        // the items between them, the count
  too_many_items,         // the power of two that they reach
  bad_rank,               // the length, the rank
  bad_fraction,           // its position
  not_run,                // none; the host sets it, for deferred work that failed to start
};

struct alignas(16) fault {
  u64 cause;  // 0 for none; else the problem, plus 16 times its first number
  i64 second;
};

// If several threads report at once, one wins, so that the record never mixes their numbers.
FL_INLINE bool require(bool holds, problem what, i64 a, i64 b, fault* to) {
  if (holds) return true;
  const u64 cause = u64(what) + 16 * u64(a);
#ifdef __CUDACC__
  *reinterpret_cast<longlong2*>(to) = make_longlong2(cause, b);
#else
  if (__sync_bool_compare_and_swap(&to->cause, 0, cause)) to->second = b;
#endif
  return false;
}

FL_INLINE bool check_index(i64 index, i64 size, fault* to) {
  return require(u64(index) < u64(size), problem::bad_index, size, index, to);
}

}  // namespace fuselage::parts
