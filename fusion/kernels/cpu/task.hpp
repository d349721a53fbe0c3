// One call of a kernel: a stretch of the items.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

struct task {
  i64 first;
  i64 last;
  u32 number;
  u32 count;
};

}  // namespace fuselage::parts
