// Folds whose totals would stall in the items' own type are done in a wider one, and rounded once at the end:
// 16-bit floats add as floats, and floats that go into bins add as doubles.
#pragma once

#include <optional>

#include "fusion/graph/node.hpp"

namespace fuselage::detail::fusion {

/// An operator on a wider element.
struct wide_operator {
  const layout* element;
  function_ptr combine;
};

/// Nothing, unless `combine` does arithmetic that it rounds to a 16-bit float.
std::optional<wide_operator> with_float_totals(const function& combine, const layout& element);

/// For an operator that `atomic_forms` accepts: the same, with each sum of floats in doubles.
wide_operator with_double_totals(const function& combine, const layout& element);

/// Inside a functor: each leaf converted to its type in `element`.
leaves converted_leaves(leaves values, const layout& element);

/// The same for each item of a node. Null stays null.
node_ptr converted(const node_ptr& items, const layout* element);

}  // namespace fuselage::detail::fusion
