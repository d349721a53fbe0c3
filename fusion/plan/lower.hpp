// Turns each kernel's sinks into its statements, and has its skeleton add what it needs.
#pragma once

#include <vector>

#include "fusion/plan/schedule.hpp"

namespace fuselage::detail::fusion {

/// Whatever fed only a temporary that nothing loads is dropped, and so is a kernel that has nothing left to do.
std::vector<kernel> lower_kernels(const dataflow& graph, const partition& parts, const schedule& planned);

}  // namespace fuselage::detail::fusion
