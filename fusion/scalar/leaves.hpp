// Tracing with no C++ type at hand: an element is its layout, and a value for each leaf.
#pragma once

#include <initializer_list>

#include "fusion/scalar/code.hpp"

namespace fuselage::detail::fusion {

/// An element with the leaves of all the parts, and no more padding than it must have. Null parts are left out.
const layout* join_layouts(std::initializer_list<const layout*> parts);

leaves join_leaves(leaves front, const leaves& back);
leaves some_leaves(const leaves& all, std::size_t first, std::size_t count);

/// The values from `first` on, one for each leaf of `element`.
leaves consecutive_leaves(value_id first, const layout& element);

// These act on the innermost trace.

leaves parameter_leaves(const layout& element);

/// Each leaf converted to its type in `element`.
leaves converted_leaves(leaves values, const layout& element);

}  // namespace fuselage::detail::fusion
