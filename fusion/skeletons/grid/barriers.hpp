// Divides a body at its barriers, so that the CPU can run all of a block's threads through one part before the next.
#pragma once

#include <vector>

#include "fusion/plan/kernel.hpp"

namespace fuselage::detail::fusion {

struct barrier_phases {
  std::vector<section> sections;
  std::vector<type> kept;  ///< The values that cross a barrier, by the slot of their `store_shared`.
};

barrier_phases phases_between_barriers(const section& body);

}  // namespace fuselage::detail::fusion
