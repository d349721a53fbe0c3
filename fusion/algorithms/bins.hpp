// Histograms and `reduce_by_index`.
#pragma once

#include <cstdint>
#include <vector>

#include "fusion/algorithms/primitive.hpp"

namespace fuselage::detail::fusion {

/// How often each number below `bins` occurs in `numbers`. Any other number is -1.
value histogram_of(const value& numbers, extent bins);

/// The fold of `start` and the items that have each index.
value reduce_groups(value items, const value& indices, size groups, value start, const function_ptr& combine);

/// The atomic operation that stands for an operator on each leaf. Empty if there is none for some leaf.
std::vector<op> atomic_forms(const function& combine, const layout& element);

}  // namespace fuselage::detail::fusion
