// `nth`, `median`, `quantiles` and `top_k`, on a whole sequence or on each row. Most take their items from
// brackets.hpp or line_ranks.hpp.
#pragma once

#include <memory>

#include "fusion/algorithms/row_schemes.hpp"

namespace fuselage::detail::fusion {

/// What is asked of each line. `which` is a single rank, or if it `interpolates` one fraction or a sequence of them.
struct statistic {
  const char* name;
  const layout* element;
  value which;
  bool interpolates;
  ordering order;
};

value statistic_of(value items, const statistic& wanted, const target& on);

/// The results for each row of `source`, one row after another.
value statistic_of_rows(row_scheme& rows, const value& source, const statistic& wanted, const target& on);

value top_of(value items, size count, const ordering& order, const target& on);

std::unique_ptr<row_scheme> top_of_rows(row_scheme& rows, const value& source, size count, const ordering& order,
                                        const target& on);

}  // namespace fuselage::detail::fusion
