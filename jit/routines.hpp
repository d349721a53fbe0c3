// Runs the steps of a routine.
#pragma once

#include <atomic>

#include "jit/backend.hpp"

namespace fuselage::detail::jit {

/// While set, every tile of a GPU's radix sort takes its fallback, which no GPU yet calls for by itself.
extern std::atomic<bool> distrusts_ranks;

void launch_routine(backend& engine, device where, const fusion::kernel& planned, void* code, std::byte* arguments,
                    const fusion::workload& work);

}  // namespace fuselage::detail::jit
