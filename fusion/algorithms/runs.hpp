// Stages that look at an item's predecessor: `adjacent`, and those on runs of equal keys.
#pragma once

#include "fusion/algorithms/primitive.hpp"
#include "fusion/target.hpp"

namespace fuselage::detail::fusion {

// Their functors are those of the stages of the same names.

value with_previous(const char* name, const layout* element, const value& items, const function& f);
value adjacent_pairs(const layout* element, const value& items, const function& f);

/// A scan that starts again at each run, filtered to the runs' ends.
value reduce_runs(const layout* element, value keys, value items, const function& starts_run,
                  const function_ptr& combine, bool equal_keys_are_identical);

/// The same for runs that all have one width, and whose keys are identical.
value reduce_even_runs(const layout* element, const value& keys, value items, size width, const function_ptr& combine,
                       const target& on);

}  // namespace fuselage::detail::fusion
