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
/// `edge` is the rule of its taps, if it has any.
value map_in_rows(const char* name, const layout* element, const function& body,
                  const std::map<std::uint32_t, row_table>& tables, const value& columns, edge_kind edge = {});

}  // namespace fuselage::detail::fusion
