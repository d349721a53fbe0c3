// Memory resources and pools, under Thrust's names.
#pragma once

#include <fuselage/stl/pools.hpp>
#include <fuselage/thrust/core.hpp>

#define THRUST_MR_DEFAULT_ALIGNMENT alignof(::std::max_align_t)

namespace thrust::cuda {

using memory_resource = device_memory_resource;
using thrust::universal_host_pinned_memory_resource;
using thrust::universal_memory_resource;

}  // namespace thrust::cuda
