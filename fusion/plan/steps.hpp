// Adds to a program's kernels all else that running them needs, so that the graph can be left behind.
#pragma once

#include "fusion/plan/program.hpp"
#include "fusion/plan/schedule.hpp"

namespace fuselage::detail::fusion {

/// A temporary is allocated just before its first kernel, and released just after its last.
void add_steps(const dataflow& graph, const schedule& planned, program& made);

/// Its `results` and `exact_lengths`.
void add_results(const dataflow& graph, program& made);

/// `inputs` is the number that the module has.
provenance find_provenance(const dataflow& graph, std::uint32_t inputs);

}  // namespace fuselage::detail::fusion
