// How a reduction or a scan applies its operator, so that host ranges and device ranges give the same.
#pragma once

#include <fuselage/stl/detail/ranges.hpp>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl::detail::algorithms {

/// Whether `Op` is the standard functor `Standard` on floats, and loses nothing of a T.
template <template <class> class Standard, class Op, class T>
concept on_floats = floating<T> && is_a<Standard, Op> &&
    (std::is_void_v<operand_of<Op>> || std::is_same_v<operand_of<Op>, T> ||
     (floating<operand_of<Op>> && sizeof(operand_of<Op>) > sizeof(T)));

/// `x` as a T where it converts. On the host, an operator may also take items that do not.
template <class T, class X>
FUSELAGE_DETAIL_HD decltype(auto) item_as(X&& x) {
  if constexpr (!std::is_same_v<std::remove_cvref_t<X>, T> && std::is_convertible_v<X, T>) {
    return detail::as<T>(detail::loaded(x));
  } else {
    return std::forward<X>(x);
  }
}

/// A fold in T on the host. Sums of narrower floats are kept as doubles, so that a long one does not stall.
template <class T, class Op>
class running_total {
  static constexpr bool adds_complex = std::is_same_v<T, fl::complex<float>> && is_a<stl::plus, Op>;
  static constexpr bool widens = adds_complex || (on_floats<stl::plus, Op, T> && sizeof(T) < sizeof(double));
  using kept = std::conditional_t<adds_complex, fl::complex<double>, std::conditional_t<widens, double, T>>;

 public:
  FUSELAGE_DETAIL_HD running_total(T start, Op& op) : total_(std::move(start)), op_(op) {}

  template <class X>
  FUSELAGE_DETAIL_HD void add(X&& x) {
    if constexpr (widens) {
      total_ += static_cast<kept>(detail::as<T>(detail::loaded(x)));
    } else if constexpr (number<T> && !std::is_same_v<operand_of<Op>, not_standard>) {
      total_ = detail::as<T>(op_(total_, algorithms::item_as<T>(x)));
    } else {
      using given = std::conditional_t<std::is_invocable_v<Op&, T, X>, T&&, T&>;
      set(detail::call_plainly(op_, static_cast<given>(total_), std::forward<X>(x)));
    }
  }

  FUSELAGE_DETAIL_HD decltype(auto) value() const& {
    if constexpr (widens) return static_cast<T>(total_);
    if constexpr (!widens) return (total_);
  }
  FUSELAGE_DETAIL_HD T value() && { return static_cast<T>(std::move(total_)); }

 private:
  template <class X>
  FUSELAGE_DETAIL_HD void set(X&& x) {
    if constexpr (number<T> || !std::is_assignable_v<T&, X>) {
      total_ = detail::as<T>(x);
    } else if constexpr (std::is_same_v<X, T> || !std::is_same_v<std::remove_cvref_t<X>, T>) {
      total_ = std::forward<X>(x);
    } else {
      total_ = T(std::forward<X>(x));  // It may refer to the total.
    }
  }

  kept total_;
  Op& op_;
};

/// A fold in T for a pipeline. This is its operator, which gives a T whatever C++ would promote the result to.
template <class T, class Op>
struct device_fold {
  template <class X>
  static expr<T> states(const X& x) {
    return converted<T>(x);
  }
  static T state(const T& start) { return start; }

  template <class State>
  auto operator()(const State& a, const State& b) const {
    if constexpr (on_floats<stl::plus, Op, T>) return a + b;
    if constexpr (!on_floats<stl::plus, Op, T>) return to_traced<T>(detail::result_of<T>(op, a, b));
  }

  template <class X>
  static X results(const X& folded) {
    return folded;
  }
  template <class X>
  static X results_by_key(const X& runs) {
    return runs;
  }

  Op& op;
};

/// A NaN makes `minimum` and `maximum` depend on how the items are grouped. A flag beside the total makes them
/// associative, with the results of a loop: `minimum` starts again after a NaN, and `maximum` keeps only a leading one.
template <class T, class Op>
requires on_floats<stl::minimum, Op, T> || on_floats<stl::maximum, Op, T>
struct device_fold<T, Op> {
  template <class X>
  static auto states(const X& x) {
    return lift(
        "flag_nan", [](const auto& item) { return state(item); }, converted<T>(x));
  }
  template <class X>
  static auto state(const X& item) {
    return std::make_tuple(std::not_equal_to<>{}(item, item), item);
  }

  template <class State>
  State operator()(const State& a, const State& b) const {
    const auto& [a_flag, x] = a;
    const auto& [b_flag, y] = b;
    if constexpr (is_a<stl::minimum, Op>) return {a_flag || b_flag, fl::select(!b_flag && x < y, x, y)};
    if constexpr (is_a<stl::maximum, Op>) return {a_flag, fl::select(fl::isnan(x) || x < y, y, x)};
  }

  template <class X>
  static auto results(const X& folded) {
    return lift(
        "total", [](const auto& both) { return result(both); }, folded);
  }
  template <class X>
  static auto results_by_key(const X& runs) {
    return lift(
        "total", [](const auto& run) { return std::make_tuple(std::get<0>(run), result(std::get<1>(run))); }, runs);
  }

  template <class State>
  static val<T> result(const State& both) {
    const auto& [flag, total] = both;
    if constexpr (is_a<stl::minimum, Op>) return total;
    if constexpr (is_a<stl::maximum, Op>) return fl::select(flag, literal(std::numeric_limits<T>::quiet_NaN()), total);
  }

  Op& op;
};

}  // namespace fuselage::stl::detail::algorithms
FUSELAGE_DETAIL_END_SHARED
