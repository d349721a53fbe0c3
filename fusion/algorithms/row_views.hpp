// Gathers, concatenations and stencils within rows. Their functors were traced for one row, and read it as a table.
#pragma once

#include <map>

#include "fusion/algorithms/primitive.hpp"

namespace fuselage::detail::fusion {

/// A table that holds all the rows.
struct row_table {
  value starts;  ///< For each item of the result, the position of its row's first item.
  size width;
  size stride;
};

/// `body` for all rows at once. `tables` are by operand, and `columns` has each item's place in its row.
value map_in_rows(const char* name, const layout* element, const function& body,
                  const std::map<std::uint32_t, row_table>& tables, const value& columns);

/// A stencil along each row of `width` items, which lie `stride` apart. It becomes a stencil on the whole array, whose
/// offsets all lie along one axis. `over` is the length of all the results.
value stencil_in_rows(const layout* taps, const function_ptr& body, const stages::stencil& wanted, size width,
                      size stride, extent over);

}  // namespace fuselage::detail::fusion
