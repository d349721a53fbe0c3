// Follows outcomes through an evaluation, so that an error reaches what depends on it and nothing else.
#pragma once

#include <vector>

#include "fusion/graph/request.hpp"
#include "jit/ledger.hpp"

namespace fuselage::detail::jit {

/// Gives each vector that `graph` has written its new history, and returns that of each root.
/// `report`, if not null, is where the evaluation's own kernels report.
std::vector<outcome_ptr> record_history(const fusion::request& graph, ledger& outcomes, slot_pool::slot report);

}  // namespace fuselage::detail::jit
