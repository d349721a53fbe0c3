// Reductions and scans of whole sequences.
#pragma once

#include "fusion/algorithms/primitive.hpp"

namespace fuselage::detail::fusion {

/// `start` may be null.
std::shared_ptr<primitive> new_reduction(const char* name, value source, value start, const function_ptr& combine);

/// `start` and `heads` may be null. With no start, the fold of nothing is zero.
std::shared_ptr<primitive> new_scan(const char* name, scan_form form, value source, value start, value heads,
                                    const function_ptr& combine);

}  // namespace fuselage::detail::fusion
