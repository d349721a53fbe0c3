// The mean and the variance. Both are computed in doubles, in one pass, and are NaN for an empty sequence.
#pragma once

#include <fuselage/reductions.hpp>
#include <limits>
#include <tuple>
#include <type_traits>

namespace fuselage {

namespace detail {

/// The type of a statistic of T: a float for floats of up to 32 bits, and else a double.
template <class T>
using statistic_t = std::conditional_t<floating<T> && sizeof(T) <= sizeof(float), float, double>;

/// An item's distance from itself: zero, or NaN if it is not finite, which then spreads to the result.
inline val<double> own_distance(const val<double>& x) { return x - x; }  // NOLINT(misc-redundant-expression)

/// Joins two ranges, each given as its count, its mean, and its sum of squared distances from that. After Chan, Golub
/// and LeVeque, "Updating formulae and a pairwise algorithm for computing sample variances" (1979).
struct about_mean {
  using state = std::tuple<double, double, double>;

  static auto of(const val<double>& x) { return std::tuple{val<double>(literal(1.0)), x, own_distance(x)}; }

  template <class State>
  auto operator()(const State& a, const State& b) const {
    const auto& [a_count, a_mean, a_squares] = a;
    const auto& [b_count, b_mean, b_squares] = b;
    const auto count = a_count + b_count;
    const auto gap = b_mean - a_mean;
    const auto shift = gap * (b_count / count);
    return std::tuple{count, a_mean + shift, a_squares + b_squares + shift * a_count * gap};
  }

  template <class State>
  static val<double> squares(const State& all) {
    return std::get<2>(all);
  }
};

/// The same with no division, for items that a double has many more digits than. A range is its count, its first item,
/// and the sums of the distances from that and of their squares.
struct about_first {
  using state = std::tuple<double, double, double, double>;

  static auto of(const val<double>& x) {
    return std::tuple{val<double>(literal(1.0)), x, own_distance(x), own_distance(x)};
  }

  template <class State>
  auto operator()(const State& a, const State& b) const {
    const auto& [a_count, a_first, a_sum, a_squares] = a;
    const auto& [b_count, b_first, b_sum, b_squares] = b;
    const auto first = select(a_count == 0, b_first, a_first);
    const auto gap = b_first - first;
    const auto moved = b_sum + b_count * gap;
    return std::tuple{a_count + b_count, first, a_sum + moved, a_squares + b_squares + gap * (b_sum + moved)};
  }

  template <class State>
  static val<double> squares(const State& all) {
    const auto& [count, first, sum, about_it] = all;
    return maximum(about_it - sum * sum / count, literal(0.0));
  }
};

}  // namespace detail

inline auto mean() {
  using namespace detail;
  return whole_stage([]<class X>(const X& x) {
    check_numbers<X>();
    const auto wide = cast<double>(x);
    const auto divide = [](const auto& total, const auto& items) {
      return cast<statistic_t<value_t<X>>>(total / cast<double>(items));
    };
    return lift("mean", divide, fold("sum", wide, literal(0.0), plus), wide | fuselage::count());
  });
}

/// The squared distances from the mean, over the count less `correction`: 0 for a population, and 1 for a sample.
/// It is NaN unless the count is greater than that.
inline auto variance(double correction = 0) {
  using namespace detail;
  return whole_stage([correction]<class X>(const X& x) {
    check_numbers<X>();
    using method = std::conditional_t<sizeof(value_t<X>) < sizeof(double), about_first, about_mean>;
    const auto each = lift(
        "moments", [](const auto& item) { return method::of(cast<double>(item)); }, x);
    const auto divide = [correction](const auto& all) {
      const val<double> freedom = std::get<0>(all) - correction;
      const val<double> none = literal(std::numeric_limits<double>::quiet_NaN());
      return cast<statistic_t<value_t<X>>>(
          select(freedom > literal(0) && std::get<0>(all) > literal(0), method::squares(all) / freedom, none));
    };
    return lift("variance", divide, fold("moments", each, typename method::state{}, method{}));
  });
}

}  // namespace fuselage
