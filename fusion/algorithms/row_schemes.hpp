// The ways to scan, sort and reduce many rows at once.
#pragma once

#include <cstdint>
#include <memory>

#include "fusion/algorithms/primitive.hpp"
#include "fusion/target.hpp"

namespace fuselage::detail::fusion {

/// A scan or reduction that was written for one row, with operands that cover them all.
struct row_fold {
  const char* name;
  function_ptr combine;
  value source;
  value start;

  /// The same operator on other items.
  row_fold of(value items, value first = {}) const { return {name, combine, std::move(items), std::move(first)}; }
};

/// A scan that starts again at each chunk.
value scan_in_chunks(const row_fold& wanted, scan_form form, const row_shape& shape);

/// The total of each chunk, in the order of the chunks' first items. `over` is how many there are.
value chunk_totals(const row_fold& wanted, const row_shape& shape, const extent& over);

/// `combine` of the items of `left` and `right`. Where `has_left` is false, the latter alone. It may be null.
value combined(const row_fold& wanted, const value& left, const value& right, const value& has_left = {});

/// Where the rows or segments lie among their items.
struct row_bounds {
  extent rows;
  value offsets;  ///< One more than there are rows. Each lies within the items, but bad ones may descend.
  value passed;   ///< For each item, how many offsets it has reached: its row's number, plus 1.
  bool is_even;
};

/// A row's single value is held in a form that the scheme chooses. Maps apply to that form as they are.
class row_scheme {
 public:
  row_scheme() = default;
  row_scheme(const row_scheme&) = delete;
  row_scheme& operator=(const row_scheme&) = delete;
  virtual ~row_scheme() = default;

  // Each gives an item for each item.
  virtual value items() = 0;
  virtual value columns() = 0;
  virtual value scan(const row_fold& wanted, scan_form form) = 0;
  virtual value sort(value source, const ordering& order) = 0;
  virtual value broadcast(const value& single) = 0;
  /// The same `sequence`, which has an item for each column, in every row.
  virtual value in_each_row(const value& sequence) = 0;

  // Each gives a single value for each row.
  virtual value lengths() = 0;
  virtual value reduce(const row_fold& wanted) = 0;

  virtual value one_for_each_row(const value& single) = 0;

  /// From one of a row's items to the next.
  virtual size stride() const { return 1; }

  /// Undoes `one_for_each_row`, also of another scheme with as many rows.
  virtual value as_single(const value& for_each_row) { return for_each_row; }

  /// The same rows of `source`, each with its items side by side. Only such a scheme has `bounds`.
  virtual std::unique_ptr<row_scheme> contiguous(const value& source) = 0;
  virtual row_bounds bounds();

  /// A row of `width` for each of this scheme's. In `items` they lie one after another.
  virtual std::unique_ptr<row_scheme> with_rows(value items, size width, const target& on);

  // Segments have none of the rest, as they have no views.

  virtual size width() const;
  /// The rows that a view takes from each row of `source`.
  virtual std::unique_ptr<row_scheme> sliced(const value& source, const index_map& within);
};

std::unique_ptr<row_scheme> even_rows(value items, size width, const target& on);

/// The columns of the matrices of `height` x `width` items that lie one after another in `items`.
std::unique_ptr<row_scheme> columns_of(value items, size height, size width, const target& on);

/// With `must_cover`, the offsets must run from 0 to the length.
std::unique_ptr<row_scheme> segments(value items, value offsets, bool must_cover);

}  // namespace fuselage::detail::fusion
