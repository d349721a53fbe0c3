// Views, reversals and stencils of sequences whose length may be dynamic.
#pragma once

#include "fusion/algorithms/primitive.hpp"

namespace fuselage::detail::fusion {

value sliced(const char* name, value operand, const stages::slice& wanted);

/// The same sequence, which is checked to have so many items if only the device knows.
value reshaped(value operand, size items);

/// The items of `operand` at the positions that an index map gives, unchecked. `over` is the result's length. If only
/// the device knows that, the map's first extent is a bound.
value viewed(const char* name, value operand, const index_map& given, const extent& over);

/// Turns `f(reverse(scan), y)` into `reverse(f(scan, reverse(y)))`, so that the scan's kernel can store the result.
/// Gives null if no operand is a `primitives::mirror`, or if the order of the items could matter to `body`.
value map_before_mirrors(const char* name, const layout* element, const function& body);

/// Of a sequence whose length only the device knows.
value reversed(value operand);

/// The item `step` places on, which is 1 or -1; at the end where there is none, the item itself.
value neighbours_of(const value& operand, int step);

/// `body` has its operands: the table, and then the value of a constant edge if there is one.
value stencil_of(const layout* taps, const function_ptr& body, const stages::stencil& wanted);

}  // namespace fuselage::detail::fusion
