// Folds whose totals would stall in the items' own type are done in a wider one, and rounded once at the end:
// 16-bit floats add as floats, and floats that go into bins add as doubles.
#pragma once

#include <optional>

#include "fusion/algorithms/maps.hpp"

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

/// `fold(source, start, combine)`, in floats if `combine` rounds to 16 bits. `start` may be null.
template <class Fold>
value fold_accurately(value source, value start, const function_ptr& combine, const Fold& fold) {
  const layout* element = source->element;
  const std::optional<wide_operator> wide = with_float_totals(*combine, *element);
  if (!wide) return fold(std::move(source), std::move(start), combine);
  return converted(fold(converted(source, wide->element), converted(start, wide->element), wide->combine), element);
}

}  // namespace fuselage::detail::fusion
