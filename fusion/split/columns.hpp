// A pipeline along a tensor's first axis runs on lines that cross all the parts. It is taken apart into stages on the
// whole matrix, so that only a single reduction or scan of its columns needs a rule.
#pragma once

#include "fusion/graph/node.hpp"

namespace fuselage::detail::fusion::split {

/// Whether a `stages::row` stands for the columns of one matrix.
bool crosses_parts(const node& row);

/// For a `stages::all_rows` on such columns. Null if its pipeline has anything but maps, reductions, scans with no
/// keys, stencils and slices, or if a functor captures a value of its column.
node_ptr as_stages_on_matrix(const node& all_columns);

/// The reduction or scan of a `stages::all_rows` that applies it straight to such columns, or else null.
const node* fold_of_columns(const node& stage);

}  // namespace fuselage::detail::fusion::split
