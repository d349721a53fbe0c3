// Follows outcomes through an evaluation, so that an error reaches what depends on it and nothing else.
#pragma once

#include "fusion/plan/program.hpp"
#include "jit/ledger.hpp"

namespace fuselage::detail::jit {

/// Gives its new history to each vector that a program has written, and to each of `results` unless that is null.
/// Returns that of all its roots together. `report`, if not null, is where its own kernels report.
outcome_ptr record_history(const fusion::provenance& sources, const fusion::bindings& bound, ledger& outcomes,
                           slot_pool::slot report, storage* results);

}  // namespace fuselage::detail::jit
