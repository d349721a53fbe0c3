// The ways to scan, sort and reduce many rows at once.
#pragma once

#include <cstdint>
#include <memory>

#include "fusion/graph/node.hpp"

namespace fuselage::detail::fusion {

/// A scan or reduction that was written for one row, with operands that cover them all.
struct row_fold {
  const node* like;
  node_ptr source;
  node_ptr start;
};

/// A row's single value is held in a form that the scheme chooses. Maps apply to that form as they are.
class row_scheme {
 public:
  row_scheme() = default;
  row_scheme(const row_scheme&) = delete;
  row_scheme& operator=(const row_scheme&) = delete;
  virtual ~row_scheme() = default;

  // Each gives an item for each item.
  virtual node_ptr items() = 0;
  virtual node_ptr columns() = 0;
  virtual node_ptr scan(const row_fold& wanted) = 0;
  virtual node_ptr sort(node_ptr source, const ordering& order) = 0;
  virtual node_ptr broadcast(const node_ptr& single) = 0;

  // Each gives a single value for each row.
  virtual node_ptr lengths() = 0;
  virtual node_ptr reduce(const row_fold& wanted) = 0;

  virtual node_ptr one_for_each_row(const node_ptr& single) = 0;
};

std::unique_ptr<row_scheme> even_rows(node_ptr items, std::int64_t width);

/// With `must_cover`, the offsets must run from 0 to the length.
std::unique_ptr<row_scheme> segments(node_ptr items, node_ptr offsets, bool must_cover);

}  // namespace fuselage::detail::fusion
