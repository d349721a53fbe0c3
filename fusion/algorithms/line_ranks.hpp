// Finds the items at some ranks of each row, column or segment, in one kernel that stores no copy of them.
#pragma once

#include "fusion/algorithms/brackets.hpp"

namespace fuselage::detail::fusion {

class line_ranks {
 public:
  /// Nothing, if that kernel cannot take these lines, or another way is faster on them.
  static std::optional<line_ranks> of(const line_set& lines, const wanted_ranks& wanted, const ordering& order,
                                      const target& on);

  /// For each line and range, the item at the range's first rank and the next. With `finds_nan`, both are NaN if any of
  /// the line's items is.
  value pairs() const;

  /// The first items of each line's sort, which go from one of `offsets` to the next. `over` is how many there are.
  value fronts(const value& offsets, const extent& over) const;

 private:
  line_ranks(const line_set& lines, const wanted_ranks& wanted, const ordering& order);
  std::optional<primitives::rank_select::method> choose_method(const target& on) const;

  /// `query` gives the numbers of one, from its position.
  template <class Query>
  value answers_to(primitives::rank_select::answers gives, const extent& over, const Query& query) const;

  line_set lines_;
  wanted_ranks wanted_;
  value items_;
  ordering order_;
  primitives::rank_select::method method_{};
};

}  // namespace fuselage::detail::fusion
