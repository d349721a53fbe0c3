// Order statistics: what a sort would put at a few places, found with no sort of all the items.
#pragma once

#include <cstdint>
#include <fuselage/detail/tables.hpp>
#include <fuselage/moments.hpp>
#include <initializer_list>
#include <utility>
#include <vector>

namespace fuselage {

/// The item that `sort(compare)` would put at position `rank`. It is an `out_of_range` if there is none.
template <class Compare = detail::ascending>
auto nth(std::int64_t rank, Compare compare = {}) {
  using namespace detail;
  return whole_stage([rank, compare = std::move(compare)]<class X>(const X& x) {
    return access::wrap<scalar_expr<value_t<X>>>(make_nth(access::node(x), rank, ordering_of<value_t<X>>(compare)));
  });
}

namespace detail {

template <template <class> class Result>
auto quantile_stage(const char* name, node_ptr fractions) {
  return whole_stage([name, fractions = std::move(fractions)]<class X>(const X& x) {
    static_assert(number<value_t<X>>,
                  "fuselage: a median or a quantile takes numbers. Pick a member with fl::member, or use fl::nth.");
    using T = statistic_t<value_t<X>>;
    return access::wrap<Result<T>>(make_quantiles(name, layout_of<T>(), access::node(x), fractions));
  });
}

}  // namespace detail

/// The middle number, or the mean of the two middle ones. It is NaN if there are none, or if one is NaN.
inline auto median() { return detail::quantile_stage<scalar_expr>("median", detail::node_as<double>(literal(0.5))); }

/// For each fraction f from 0 to 1, the number at position f x (length - 1) of the sorted ones. Between two positions
/// it is interpolated linearly. NaN is as for `median`.
inline auto quantiles(const std::vector<double>& fractions) {
  return detail::quantile_stage<expr>("quantiles", detail::make_fractions(fractions));
}

inline auto quantiles(std::initializer_list<double> fractions) {
  return detail::quantile_stage<expr>("quantiles", detail::make_fractions(fractions));
}

/// The same for a sequence of fractions, whose length the host must know.
template <detail::sequence Fractions>
auto quantiles(const Fractions& fractions) {
  return detail::quantile_stage<expr>("quantiles", detail::node_as<double>(fractions));
}

}  // namespace fuselage
