// Histograms and `reduce_by_index`.
#pragma once

#include <cstdint>
#include <vector>

#include "fusion/algorithms/primitive.hpp"

namespace fuselage::detail::fusion {

/// How often each number below `bins` occurs in `numbers`. Any other number is -1.
value histogram_of(const value& numbers, const extent& bins);

/// The fold of `start` and the items that have each index.
value reduce_groups(value items, const value& indices, size groups, value start, const function_ptr& combine,
                    bool reproducible);

/// The atomic operation that stands for an operator on each leaf. Empty if there is none for some leaf.
std::vector<op> atomic_forms(const function& combine, const layout& element);

/// What an atomic operation leaves as it is.
std::uint64_t neutral_bits(op atomic, type of);

/// Whether an operator can go by atomics. If its bits must be `reproducible`, one that adds floats cannot.
bool goes_by_atomics(const function& combine, const layout& element, bool reproducible);

}  // namespace fuselage::detail::fusion
