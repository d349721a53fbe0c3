// Thrust has no rows, so its users reduce a matrix's by `reduce_by_key` with the keys `position / width`. Where keys
// are of that form, their runs are known without comparing any, and are reduced as rows, at the speed of one read.
#pragma once

#include <optional>

#include "fusion/algorithms/primitive.hpp"

namespace fuselage::detail::fusion {

/// The length of every run, if the keys are `(first + position) / width` and the runs are whole. It adds guards only
/// for keys of that form.
std::optional<size> width_of_even_runs(const primitive& keys, size_table& sizes);

}  // namespace fuselage::detail::fusion
