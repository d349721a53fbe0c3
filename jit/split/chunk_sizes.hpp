// How many chunks keep an evaluation within its memory.
#pragma once

#include <fuselage/chunks.hpp>

#include "fusion/split/graph.hpp"

namespace fuselage::detail::jit {

/// It is an estimate, which gives half of the memory to the chunks, and leaves the rest to tables and totals.
fusion::split::division divide_into_chunks(const fusion::split::graph& stages, const chunking& wanted);

}  // namespace fuselage::detail::jit
