// What a kernel's report means, in words.
#pragma once

#include "fusion/kernels/common/fault.hpp"

namespace fuselage::detail::jit {

/// Does nothing if the record holds no error.
void throw_if_set(const parts::fault& found);

}  // namespace fuselage::detail::jit
