// One scalar operation at its three levels: on host numbers, on traced values, and on whole sequences.
#pragma once

#include <algorithm>
#include <fuselage/detail/lazy.hpp>
#include <fuselage/detail/linked_call.hpp>
#include <fuselage/detail/members.hpp>
#include <type_traits>
#include <utility>

namespace fuselage::detail {

template <class X>
concept operand = leaf_or_wide<X> || lazy<X> || any_complex<X>;

/// Operands of an opaque class's own operator, in a trace.
template <class... X>
concept traced_with_opaque = (is_opaque<X> || ...) && (element<X> && ...) && (has_traced_leaf<X> || ...);

/// Operands that the built-in operators cannot take.
template <class... X>
concept deferred = ((operand<X> && ...) &&
                    ((is_val<X> || is_wide_val<X> || lazy<X> || narrow<X> || is_complex<X>) || ...)) ||
                   traced_with_opaque<X...>;

/// Traces a user's own operator, which `Host` applies.
template <class Host, class... X>
auto linked_operator(Host on_host, const X&... x) {
  if constexpr (can_link) {
    return trace_linked_on<deduced>(on_host, x...);
  } else {
    static_assert(
        never<Host>,
        "fuselage: a struct's own operators cannot be traced. Give the algorithm a generic comparator or "
        "operator, and the struct to FUSELAGE_STRUCT. Or build this file with nvcc " FUSELAGE_DETAIL_NVCC_FLAGS ".");
    return val<bool>();
  }
}

/// Whether only a linked call can apply `Host` to these: there is a class or an enum with its own operator among them.
template <class Host, class... X>
concept has_own_operator = (element<X> && ...) &&
                           ((is_opaque<X> || ...) || (can_link && (reflected<plain_t<X>> || ...)) ||
                            (can_link && (std::is_enum_v<plain_t<X>> || ...) &&
                             !(std::is_same_v<plain_t<X>, std::byte> || ...) &&
                             Host::template is_overloaded<plain_t<X>...>));

/// An operation with a complex operand. <fuselage/complex.hpp> defines it.
template <op Code>
struct complex_operation;

template <class First, class... Rest>
auto common_number() {
  if constexpr (sizeof...(Rest) == 0) {
    return plain_t<First>{};
  } else {
    return common_t<First, decltype(common_number<Rest...>())>{};
  }
}

/// A 16-bit float as a float, and any other leaf as it is.
template <leaf_or_wide X>
auto widened(const X& x) {
  if constexpr (!narrow<plain_t<X>>) {
    return x;
  } else if constexpr (is_literal<X>) {
    return literal<float>(x.value);
  } else {
    return convert<float, is_val<X>>(x);
  }
}

/// A plain std::complex as the library's, and anything else as it is.
template <class X>
auto as_own_complex(const X& x) {
  if constexpr (is_std_complex<X>) {
    return complex<typename X::value_type>(x);
  } else {
    return x;
  }
}

/// An enum or a pointer as the number that C++ computes with. Beside a pointer, a count is of `Stride` bytes each.
template <std::int64_t Stride, class X>
auto as_number(const X& x) {
  using T = plain_t<X>;
  if constexpr (Stride != 1 && !address<T>) {
    return val<std::int64_t>(
        from_id{trace_op(op::multiply, type::i64, value_as<std::int64_t>(x), value_as<std::int64_t>(literal(Stride)))});
  } else if constexpr (std::is_enum_v<T> && std::is_convertible_v<T, stored_t<T>>) {
    return val<decltype(T{} + 0)>(x);
  } else if constexpr (std::is_enum_v<T> || address<T>) {
    return val<stored_t<T>>(from_id{value_as<stored_t<T>>(x)});
  } else {
    return x;
  }
}

/// The size of what a pointer points at, for + and -. Else 1.
template <op Code, class T>
constexpr std::int64_t stride_of() {
  if constexpr (std::is_pointer_v<T> && (Code == op::add || Code == op::subtract)) {
    return sizeof(std::remove_pointer_t<T>);
  } else {
    return 1;
  }
}

/// What an operation converts its operands to.
enum class conversion {
  usual,        ///< C++'s usual arithmetic conversions
  to_result,    ///< the result's type
  to_floating,  ///< double, unless already floating
  with_count,   ///< the first to the result's type; the second, a count, is only promoted
  none,
};

template <conversion Rule, std::size_t Position, class Result, class Own, class... All>
auto converted_operand() {
  if constexpr (Rule == conversion::usual) {
    return +(All{} + ...);
  } else if constexpr (Rule == conversion::to_result || (Rule == conversion::with_count && Position == 0)) {
    return Result{};
  } else if constexpr (Rule == conversion::to_floating) {
    return std::conditional_t<std::is_floating_point_v<Own>, Own, double>{};
  } else if constexpr (Rule == conversion::with_count) {
    return +Own{};
  } else {
    return Own{};
  }
}

/// Whether an operation takes two tuples, pairs or arrays member by member. A comparison does not, as C++ gives that
/// another meaning.
template <op Code, class... X>
inline constexpr bool goes_by_members = false;
template <op Code, class A, class B>
requires is_member_list<A> && is_member_list<B>
inline constexpr bool goes_by_members<Code, A, B> =
    (Code < op::equal || Code > op::greater_equal) && std::tuple_size_v<A> == std::tuple_size_v<B>;

/// `Host` computes the operation on plain numbers, and so decides its result's type.
template <op Code, conversion Rule, class Host>
struct operation {
  template <class... X>
  auto operator()(const X&... x) const {
    if constexpr (captures_scalar<X...>) {
      return (*this)(captured(x)...);
    } else if constexpr ((lazy<X> || ...)) {
      return lift(name_of(Code), *this, x...);
    } else if constexpr (has_own_operator<Host, X...>) {
      if constexpr ((has_traced_leaf<X> || ...)) return linked_operator(Host{}, x...);
      if constexpr (!(has_traced_leaf<X> || ...)) return Host{}(x...);
    } else if constexpr ((any_complex<X> || ...) && (operand<X> && ...)) {
      auto z = complex_operation<Code>::apply(as_own_complex(x)...);
      using result = plain_t<decltype(z)>;
      if constexpr (is_complex<result> && (is_std_complex<plain_t<X>> || ...)) {
        return convert<std::complex<typename result::value_type>, forms_of<decltype(z)>::has_val>(z);
      } else {
        return z;
      }
    } else if constexpr (goes_by_members<Code, X...>) {
      return join_members(x..., [this](auto, const auto& a, const auto& b) { return (*this)(a, b); });
    } else if constexpr (!(leaf_or_wide<X> && ...)) {
      static_assert(never<X...>,
                    "fuselage: this operation takes numbers, not tuples or structs. Apply it to their members.");
      return 0;
    } else if constexpr ((narrow<plain_t<X>> || ...)) {
      const auto wide = (*this)(widened(x)...);
      using result = plain_t<decltype(wide)>;
      return convert<std::conditional_t<floating<result>, decltype(common_number<X...>()), result>,
                     (forms_of<X>::has_val || ...)>(wide);
    } else if constexpr (!std::is_invocable_v<Host, plain_t<X>...>) {
      static_assert(never<X...>,
                    "fuselage: C++ does not define this operation for these operands. Check their number, convert them "
                    "with fl::cast<T>, or write fl::fmod for % on floats.");
      return 0;
    } else if constexpr (!(forms_of<X>::has_val || ...)) {
      return Host{}(static_cast<plain_t<X>>(x)...);
    } else if constexpr (((std::is_enum_v<plain_t<X>> || address<plain_t<X>>) || ...)) {
      return on_numbers(x...);
    } else {
      return record(std::index_sequence_for<X...>{}, x...);
    }
  }

 private:
  template <std::size_t... Position, class... X>
  static auto record(std::index_sequence<Position...>, const X&... x) {
    using result = std::invoke_result_t<Host, plain_t<X>...>;
    return record_as<result, decltype(converted_operand<Rule, Position, result, plain_t<X>, plain_t<X>...>())...>(
        std::index_sequence<Position...>{}, x...);
  }

  template <class Result, class... As, std::size_t... Position, class... X>
  static auto record_as(std::index_sequence<Position...>, const X&... x) {
    using first = std::tuple_element_t<0, std::tuple<As...>>;
    if constexpr (wide_integer<first>) {
      static_assert(has_wide_form(Code), "fuselage: 128-bit integers do not have this operation. Use fl::cast.");
      const traced_number operands[] = {number_of(val<first>(x))...};
      val<Result> result;
      assign_number(result, trace_wide_op(Code, operands[Position]...));
      return result;
    } else {
      const value_id ids[] = {value_as<std::conditional_t<wide_integer<As>, std::int64_t, As>>(x)...};
      return val<Result>(from_id{trace_op(Code, type_of<Result>(), ids[Position]...)});
    }
  }

  /// With an operand that is an enum or a pointer.
  template <class... X>
  auto on_numbers(const X&... x) const {
    if constexpr (((std::is_enum_v<plain_t<X>> && !std::is_same_v<plain_t<X>, std::byte>) || ...)) {
      static_assert(
          !requires { requires Host::template is_overloaded<plain_t<X>...>; },
          "fuselage: an enum's own operator cannot be traced. Write it out on fl::cast<int> of the operands.");
    }
    using result = std::invoke_result_t<Host, plain_t<X>...>;
    constexpr std::int64_t stride = std::max({stride_of<Code, plain_t<X>>()...});
    value_id id = value_as<stored_t<result>>((*this)(as_number<stride>(x)...));
    if constexpr (stride != 1 && !address<result>)
      id = trace_op(op::divide, type::i64, id, value_as<std::int64_t>(literal(stride)));
    return val<result>(from_id{id});
  }
};

}  // namespace fuselage::detail
