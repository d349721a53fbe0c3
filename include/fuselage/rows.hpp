// A pipeline for each row, or each segment, of a sequence.
//
// `f` takes an `expr` that stands for one row. It may use maps, scans, sorts and reductions, and broadcast what it has
// reduced. A row, unlike a segment, can also be sliced and reversed. The result is what `f` gives for each, end to end.
#pragma once

#include <cstdint>
#include <fuselage/detail/stage.hpp>
#include <fuselage/expr.hpp>
#include <utility>

namespace fuselage {

namespace detail {

/// `row` stands for any one row of `x`.
template <class X, class F>
auto on_rows(const X& x, const node_ptr& row, const F& f) {
  const auto result = f(access::wrap<expr<value_t<X>>>(row));
  using Result = std::remove_const_t<decltype(result)>;
  static_assert(
      lazy<Result>,
      "fuselage: a row's pipeline returns a sequence or a single value: [](auto row) { return row | fl::sum(); }.");
  if constexpr (lazy<Result>) {
    return access::wrap<expr<value_t<Result>>>(make_all_rows(row, access::node(result)));
  } else {
    return x;
  }
}

}  // namespace detail

/// Rows of `width` items, which must divide the length.
/// Beside a row, another sequence of `width` items serves all rows.
template <class F>
auto per_row(std::int64_t width, F f) {
  using namespace detail;
  return sequence_stage(
      [width, f = std::move(f)](const auto& x) { return on_rows(x, make_row(access::node(x), width), f); });
}

/// Segment k holds the items from `offsets[k]` up to `offsets[k + 1]`, and may be empty.
/// For a result with an item for each item, the offsets must run from 0 to the length.
template <class Offsets, class F>
auto per_segment(const Offsets& offsets, F f) {
  using namespace detail;
  check_indices<Offsets>();
  return sequence_stage([at = node_as<std::int64_t>(offsets), f = std::move(f)](const auto& x) {
    return on_rows(x, make_segment(access::node(x), at), f);
  });
}

}  // namespace fuselage
