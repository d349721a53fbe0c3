// From a graph to kernels. planner.cpp lists the passes in order.
#pragma once

#include "fusion/graph/request.hpp"
#include "fusion/plan/program.hpp"

namespace fuselage::detail::fusion {

program make_program(const request& graph, bool on_gpu);

}  // namespace fuselage::detail::fusion
