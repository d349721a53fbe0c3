// Launches one kernel, as often as its skeleton asks.
#pragma once

#include <cstddef>
#include <cstdint>

#include "jit/backend.hpp"

namespace fuselage::detail::jit {

/// Writes the low bytes of `bits` to an argument's place among the packed ones.
void set_argument(std::byte* arguments, const fusion::argument& which, std::uint64_t bits);

/// Writes an argument that has a binding.
void set_bound_argument(std::byte* arguments, const fusion::argument& which, const fusion::bindings& bound);

/// It finds the kernel's scratch, and fills in the arguments that the launch plan gives. Gives the number of launches.
std::int64_t launch_kernel(launcher& engine, const fusion::tuned_kernel& planned, void* code, std::byte* arguments,
                           const fusion::workload& work);

}  // namespace fuselage::detail::jit
