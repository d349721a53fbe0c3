// A block's shared memory, whose size is given at the launch.
#pragma once

namespace fuselage::parts {

// Bulk copies are much slower to a place that does not start a row of banks.
extern __shared__ __align__(128) uint4 shared_memory[];

}  // namespace fuselage::parts
