// Running totals. Each fuses with what comes before and after it, other scans included.
#pragma once

#include <fuselage/detail/stage.hpp>
#include <fuselage/reductions.hpp>
#include <utility>

namespace fuselage {

namespace detail {

/// Starts again wherever `heads`, if not null, is true.
template <class X, class Start, class Op>
auto running(const char* name, scan_form form, const X& x, const Start& start, const Op& combine, node_ptr heads = {}) {
  using T = decltype(accumulator<Op, value_t<X>, Start>());
  return access::wrap<expr<T>>(
      make_scan(name, form, node_as<T>(x), start_node<T>(start), std::move(heads), trace_operator<T>(combine)));
}

template <class Start, class Op>
auto scan_stage(const char* name, scan_form form, const Start& start, Op combine) {
  return sequence_stage([=, first = kept_start(start), combine = std::move(combine)](const auto& x) {
    return running(name, form, x, first, combine);
  });
}

}  // namespace detail

/// Item i is the fold of items 0 to i with an associative operator.
template <class Op>
auto scan(Op combine) {
  return detail::scan_stage("scan", detail::scan_form::inclusive, detail::no_start{}, std::move(combine));
}

/// The same, after `start`: a host value or a scalar.
template <class Start, class Op>
auto scan(const Start& start, Op combine) {
  return detail::scan_stage("scan", detail::scan_form::inclusive, start, std::move(combine));
}

/// Item i is the fold of `start` and the items before i.
template <class Start, class Op>
auto exclusive_scan(const Start& start, Op combine) {
  return detail::scan_stage("exclusive_scan", detail::scan_form::exclusive, start, std::move(combine));
}

}  // namespace fuselage
