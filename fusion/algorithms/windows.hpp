// `sliding`.
#pragma once

#include <memory>

#include "fusion/algorithms/row_schemes.hpp"

namespace fuselage::detail::fusion {

/// The fold of each `width` neighbouring items.
value slid(value items, size width, const function_ptr& combine);

/// The same within each row of `source`.
std::unique_ptr<row_scheme> slid_in_rows(row_scheme& rows, const value& source, size width, const function_ptr& combine,
                                         const target& on);

}  // namespace fuselage::detail::fusion
