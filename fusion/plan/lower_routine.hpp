// The sections that a routine calls.
#pragma once

#include "fusion/plan/inliner.hpp"

namespace fuselage::detail::fusion {

routine_plan lower_routine(kernel_context& context, node_id id, const section& consumer);

}  // namespace fuselage::detail::fusion
