// Folds over a window that slides along a sequence.
#pragma once

#include <cstdint>
#include <fuselage/detail/tables.hpp>
#include <fuselage/reductions.hpp>
#include <utility>

namespace fuselage {

/// Item i is the fold of the `width` items from i on, with an associative operator. Only whole windows count, so the
/// result has `width - 1` items fewer, or none. The work for each item does not grow with the width.
template <class Op>
auto sliding(std::int64_t width, Op combine) {
  using namespace detail;
  return sequence_stage([width, combine = std::move(combine)]<class X>(const X& x) {
    using T = decltype(accumulator<Op, value_t<X>, no_start>());
    return access::wrap<expr<T>>(make_sliding(node_as<T>(x), width, trace_operator<T>(combine)));
  });
}

}  // namespace fuselage
