// What each launch of a multi-pass kernel is told.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

struct launch {
  void* workspace;  // zero before the first step
  void* alternate;  // room for the items between passes, once or twice over
  int step;
  int runs;  // the items that a thread takes, or the columns of bins; 0 if one step does all

  // A kernel's first few steps may each be compiled apart from the later ones. `number` must be one of those.
  FL_INLINE bool is_step(int number) const {
#ifdef FL_SPECIALISATION
    return FL_SPECIALISATION == number;
#else
    return step == number;
#endif
  }
};

constexpr int pass_threads = 256;

}  // namespace fuselage::parts
