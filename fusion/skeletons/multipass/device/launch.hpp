// What each launch of a multi-pass kernel is told.
#pragma once

#include "fusion/kernels/common/types.hpp"

namespace fuselage::parts {

struct launch {
  void* workspace;  // zero before the first step
  void* alternate;  // room for the items between passes, once or twice over
  int step;
  int runs;  // the items that a thread takes, or the columns of bins; 0 if one step does all

  // A sort's first step and its later ones are compiled apart.
  FL_INLINE bool is_first_step() const {
#ifdef FL_SPECIALISATION
    return FL_SPECIALISATION == 0;
#else
    return step == 0;
#endif
  }
};

constexpr int pass_threads = 256;

}  // namespace fuselage::parts
