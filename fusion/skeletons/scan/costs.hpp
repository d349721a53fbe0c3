// What is slower in a kernel with a look-back, in which every tile waits for the slowest one before it.
#pragma once

namespace fuselage::detail::fusion {

class cost_cutter;

/// Stores the gathers that feed a look-back, if their reads miss the cache.
void cut_before_look_backs(cost_cutter& cutter);

}  // namespace fuselage::detail::fusion
