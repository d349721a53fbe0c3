// Compiles take far longer than starting a thread, so those that are wanted together run on all cores.
#pragma once

#include <cstddef>
#include <functional>

namespace fuselage::detail::jit {

/// Calls `build` with each number below `count`. If some throw, the error is that of the lowest number.
void build_side_by_side(std::size_t count, const std::function<void(std::size_t)>& build);

}  // namespace fuselage::detail::jit
