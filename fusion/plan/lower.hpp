// Turns a kernel's sinks into its code.
#pragma once

#include <vector>

#include "fusion/plan/schedule.hpp"

namespace fuselage::detail::fusion {

/// Stores only to the buffers that are `wanted`; whatever fed the others is dropped.
kernel lower(const request& graph, const partition& parts, const schedule& planned, std::uint32_t number,
             const std::vector<bool>& wanted);

}  // namespace fuselage::detail::fusion
