// Tracing with no C++ type at hand: an element is its layout, and a value for each leaf.
#pragma once

#include <initializer_list>

#include "fusion/graph/node.hpp"

namespace fuselage::detail::fusion {

/// An element with the leaves of all the parts, and no more padding than it must have. Null parts are left out.
const layout* join_layouts(std::initializer_list<const layout*> parts);

leaves join_leaves(leaves front, const leaves& back);
leaves some_leaves(const leaves& all, std::size_t first, std::size_t count);

// These act on the innermost trace.

leaves parameter_leaves(const layout& element);
leaves operand_leaves(node_ptr operand);
/// Unchecked.
leaves loaded_leaves(node_ptr table, value_id position);
/// Traces a function of one or two parameters again, on these values.
leaves replay(const function& body, const leaves& a, const leaves& b = {});

/// The function whose result `trace_results` gives.
template <class F>
function_ptr function_of(const F& trace_results) {
  const trace recording;
  for (const value_id leaf : trace_results()) trace_result(leaf);
  return recording.finish();
}

template <class F>
node_ptr map_of(const char* name, const layout* element, const F& trace_results) {
  return make_map(name, element, function_of(trace_results));
}

/// The leaves of each item from `first` on, as many as `element` has.
node_ptr part_of(const char* name, node_ptr items, std::size_t first, const layout* element);

}  // namespace fuselage::detail::fusion
