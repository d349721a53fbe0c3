// Follows statuses through an evaluation, so that an error reaches what depends on it and nothing else.
#pragma once

#include "fusion/plan/program.hpp"
#include "jit/deferred_errors.hpp"

namespace fuselage::detail::jit {

/// Gives its new status to each vector that a program has written, and to each of `results` unless that is null.
/// Returns that of all its roots together. `report`, if not null, is where its own kernels report.
status_ptr propagate_errors(const fusion::provenance& sources, const fusion::bindings& bound, deferred_errors& errors,
                            slot_pool::slot report, storage* results);

}  // namespace fuselage::detail::jit
