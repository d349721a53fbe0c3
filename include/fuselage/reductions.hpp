// Stages from a sequence to one value.
#pragma once

#include <cstdint>
#include <fuselage/complex.hpp>
#include <fuselage/control.hpp>
#include <fuselage/detail/call.hpp>
#include <fuselage/detail/stage.hpp>
#include <fuselage/math.hpp>
#include <fuselage/operators.hpp>
#include <fuselage/stages.hpp>
#include <limits>
#include <optional>
#include <utility>

namespace fuselage {

namespace detail {

struct no_start {};

/// The type that a fold works in: the operator's result, on the common type of the start value and the items.
template <class Op, class Item, class Start>
auto accumulator() {
  if constexpr (single<Start>) {
    return accumulator<Op, Item, value_t<Start>>();
  } else if constexpr (std::is_same_v<Start, no_start>) {
    return accumulator<Op, Item, Item>();
  } else if constexpr (!same_shape<Item, Start>) {
    static_assert(never<Op>,
                  "fuselage: the start value must have the shape of the elements. Write fl::reduce(start, operator).");
    return Item{};
  } else {
    using operand = traced_t<common_t<Item, Start>>;
    using result = decltype(detail::call(std::declval<Op>(), std::declval<operand>(), std::declval<operand>()));
    static_assert(same_shape<result, Item>,
                  "fuselage: an operator takes two elements and returns one of the same shape.");
    return blank<plain_t<std::conditional_t<same_shape<result, Item>, result, Item>>>();
  }
}

template <class T, class Op>
function_ptr trace_operator(const Op& combine) {
  const trace recording;
  const auto a = assemble_from<T>(trace_parameters(*layout_of<T>()));
  const auto b = assemble_from<T>(trace_parameters(*layout_of<T>()));
  return finish_with(recording, to_traced<T>(detail::call(combine, a, b)));
}

/// A start value as a stage holds it: a scalar by reference, like any operand.
template <class Start>
auto kept_start(const Start& start) {
  if constexpr (single<Start>) {
    return scalar_expr<value_t<Start>>(start);
  } else {
    return start;
  }
}

template <class T, class Start>
node_ptr start_node(const Start& start) {
  if constexpr (std::is_same_v<Start, no_start>) {
    return nullptr;
  } else {
    return node_as<T>(start);
  }
}

template <class X, class Start, class Op>
auto fold(const char* name, const X& x, const Start& start, const Op& combine,
          std::optional<std::uint64_t> identity = {}) {
  using T = decltype(accumulator<Op, value_t<X>, Start>());
  return access::wrap<scalar_expr<T>>(
      make_reduction(name, node_as<T>(x), start_node<T>(start), trace_operator<T>(combine), nullptr, identity));
}

template <class X>
constexpr void check_numbers() {
  static_assert(primitive<value_t<X>> || wide_integer<value_t<X>>,
                "fuselage: this reduction takes numbers. Pick a member with fl::map, or use fl::reduce.");
}

/// `minimum` and `maximum` take tuples member by member, which is not what the least or greatest tuple means.
template <class X, class Op>
auto extreme_of(const char* name, const X& x, const Op& combine) {
  if constexpr (is_member_list<value_t<X>>) check_numbers<X>();
  return fold(name, x, no_start{}, combine);
}

template <class X>
auto sum_of(const char* name, const X& x) {
  using T = value_t<X>;
  using whole = std::conditional_t<std::is_unsigned_v<T> && !std::is_same_v<T, bool>, std::uint64_t, std::int64_t>;
  if constexpr (number<T>) {
    return fold(name, x, literal(std::conditional_t<floating<T>, float, whole>{}), plus);
  } else if constexpr (wide_integer<T>) {
    return fold(name, x, T{}, plus);
  } else if constexpr (std::is_enum_v<T> && std::is_convertible_v<T, int>) {
    return sum_of(name, cast<stored_t<T>>(x));
  } else if constexpr (any_complex<T>) {
    return fold(name, x, complex<float>{}, plus);
  } else {
    static_assert(never<X>, "fuselage: this reduction takes numbers. Pick a member with fl::map, or use fl::reduce.");
    return x;
  }
}

/// Of two (position, value) pairs, keeps a NaN, or else the one that `Better` prefers. The earlier wins a tie.
template <class Better, bool InOrder>
struct keep_best {
  template <class Pair>
  auto operator()(const Pair& a, const Pair& b) const {
    const auto beats = [](const auto& x, const auto& y) {
      if constexpr (floating<plain_t<decltype(x)>>) {
        return !Better{}(y, x) && x != y && !fuselage::isnan(y);
      } else {
        return Better{}(x, y);
      }
    };
    const auto& [a_position, a_value] = a;
    const auto& [b_position, b_value] = b;
    if constexpr (InOrder) {
      return select(beats(b_value, a_value), b, a);
    } else {
      return select(beats(b_value, a_value) || (b_position < a_position && !beats(a_value, b_value)), b, a);
    }
  }
};

template <class Better>
auto best_position(const char* name, Better) {
  return whole_stage([name]<class X>(const X& x) {
    check_numbers<X>();
    using pair = std::tuple<std::int64_t, value_t<X>>;
    const auto best = access::wrap<scalar_expr<pair>>(make_reduction(name, access::node(x | enumerate()), nullptr,
                                                                     trace_operator<pair>(keep_best<Better, true>{}),
                                                                     trace_operator<pair>(keep_best<Better, false>{})));
    return lift(
        "position", [](const auto& found) { return std::get<0>(found); }, best);
  });
}

/// Maps to the truth of a predicate.
template <class Predicate>
auto test(Predicate predicate) {
  return whole_stage([predicate = std::move(predicate)](const auto& x) {
    const auto apply = [&](const auto& item) {
      const auto verdict = call_on<bool>(predicate, item);
      static_assert(leaf<std::remove_const_t<decltype(verdict)>>, "fuselage: a predicate returns one bool.");
      return val<bool>(verdict);
    };
    return record_repeatable([&] { return lift("test", apply, x); });
  });
}

}  // namespace detail

/// Folds with an associative operator, in order, after `start`: a host value or a scalar.
template <class Start, class Op>
auto reduce(const Start& start, Op combine) {
  return detail::whole_stage([first = detail::kept_start(start), combine = std::move(combine)](const auto& x) {
    return detail::fold("reduce", x, first, combine);
  });
}

/// The same with no start value. Reading the result throws if the sequence is empty.
template <class Op>
auto reduce(Op combine) {
  return fuselage::reduce(detail::no_start{}, std::move(combine));
}

/// Integers and bools add in 64 bits, and 16-bit floats as floats.
inline auto sum() {
  return detail::whole_stage([](const auto& x) { return detail::sum_of("sum", x); });
}

/// The length.
inline auto count() {
  return detail::whole_stage([]<class X>(const X& x) {
    using namespace detail;
    static_assert(
        !std::is_same_v<value_t<X>, bool>,
        "fuselage: count() is the length, whatever the bools are. Write fl::sum() to count those that are true.");
    if (has_effects(*access::node(x)))
      return sum_of("count", lift(
                                 "one", [](const auto&) { return literal(true); }, x));
    return access::wrap<scalar_expr<std::int64_t>>(count_of(access::node(x)));
  });
}

/// The number of items for which `predicate` holds.
template <class Predicate>
auto count(Predicate predicate) {
  return detail::test(std::move(predicate)) | detail::stage{[](const auto& x) { return detail::sum_of("count", x); }};
}

/// A NaN wins. Reading the result throws if the sequence is empty.
inline auto min() {
  return detail::whole_stage([](const auto& x) { return detail::extreme_of("min", x, minimum); });
}
inline auto max() {
  return detail::whole_stage([](const auto& x) { return detail::extreme_of("max", x, maximum); });
}

/// The first position of what `min` or `max` gives.
inline auto argmin() { return detail::best_position("argmin", less); }
inline auto argmax() { return detail::best_position("argmax", greater); }

/// These stop early where they have a kernel to themselves.
inline auto any() {
  return detail::whole_stage([](const auto& x) { return detail::fold("any", x, literal(false), logical_or, 0); });
}
inline auto all() {
  return detail::whole_stage([](const auto& x) { return detail::fold("all", x, literal(true), logical_and, 1); });
}

template <class Predicate>
auto any(Predicate predicate) {
  return detail::test(std::move(predicate)) | any();
}
template <class Predicate>
auto all(Predicate predicate) {
  return detail::test(std::move(predicate)) | all();
}

/// The position of the first true item, or the length if there is none. It stops early like `any`.
inline auto find_first() {
  return detail::whole_stage([](const auto& x) {
    constexpr auto never = literal(std::numeric_limits<std::int64_t>::max());
    const auto found =
        x | enumerate() | map([=](const auto& position, const auto& item) { return select(item, position, never); });
    return detail::fold("find_first", found,
                        detail::access::wrap<scalar_expr<std::int64_t>>(detail::count_of(detail::access::node(x))),
                        minimum, never.value);
  });
}

template <class Predicate>
auto find_first(Predicate predicate) {
  return detail::test(std::move(predicate)) | find_first();
}

}  // namespace fuselage
