// Reductions and scans of whole sequences.
#pragma once

#include "fusion/algorithms/primitive.hpp"

namespace fuselage::detail::fusion {

/// On an H200, a round of scans adds about as much to a kernel as moving six bytes an item.
constexpr std::int64_t round_instructions = 60;

/// `start` may be null.
std::shared_ptr<primitive> new_reduction(const char* name, value source, value start, const function_ptr& combine);

/// `start` and `heads` may be null. With no start, the fold of nothing is zero.
std::shared_ptr<primitive> new_scan(const char* name, scan_form form, value source, value start, value heads,
                                    const function_ptr& combine);

}  // namespace fuselage::detail::fusion
