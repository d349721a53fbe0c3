// Runs kernels on the CPU's cores. Each call has finished when it returns.
#pragma once

#include <memory>

#include "jit/backend.hpp"

namespace fuselage::detail::jit::host {

std::unique_ptr<backend> make_backend();

}  // namespace fuselage::detail::jit::host
