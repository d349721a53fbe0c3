// One scalar operation at its three levels: on host numbers, on traced values, and on whole sequences.
#pragma once

#include <fuselage/detail/lazy.hpp>
#include <type_traits>
#include <utility>

namespace fuselage::detail {

template <class X>
concept operand = leaf<X> || lazy<X> || is_complex<X>;

/// Operands that the built-in operators cannot take.
template <class... X>
concept deferred = (operand<X> && ...) && ((is_val<X> || lazy<X> || narrow<X> || is_complex<X>) || ...);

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
template <leaf X>
auto widened(const X& x) {
  if constexpr (!narrow<plain_t<X>>) {
    return x;
  } else if constexpr (is_literal<X>) {
    return literal<float>(x.value);
  } else {
    return convert<float, is_val<X>>(x);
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

/// `Host` computes the operation on plain numbers, and so decides its result's type.
template <op Code, conversion Rule, class Host>
struct operation {
  template <class... X>
  auto operator()(const X&... x) const {
    if constexpr ((lazy<X> || ...)) {
      return lift(name_of(Code), *this, x...);
    } else if constexpr ((is_complex<X> || ...) && (operand<X> && ...)) {
      return complex_operation<Code>::apply(x...);
    } else if constexpr (!(leaf<X> && ...)) {
      static_assert(never<X...>,
                    "fuselage: this operation takes numbers, not tuples or structs. Apply it to their members.");
      return 0;
    } else if constexpr ((narrow<plain_t<X>> || ...)) {
      const auto wide = (*this)(widened(x)...);
      using result = plain_t<decltype(wide)>;
      return convert<std::conditional_t<floating<result>, decltype(common_number<X...>()), result>, (is_val<X> || ...)>(
          wide);
    } else if constexpr (!std::is_invocable_v<Host, plain_t<X>...>) {
      static_assert(never<X...>,
                    "fuselage: C++ does not define this operation for these operands. Check their number, convert them "
                    "with fl::cast<T>, or write fl::fmod for % on floats.");
      return 0;
    } else if constexpr ((is_val<X> || ...)) {
      return record(std::index_sequence_for<X...>{}, x...);
    } else {
      return Host{}(static_cast<plain_t<X>>(x)...);
    }
  }

 private:
  template <std::size_t... Position, class... X>
  static auto record(std::index_sequence<Position...>, const X&... x) {
    using result = std::invoke_result_t<Host, plain_t<X>...>;
    const value_id ids[] = {
        value_as<decltype(converted_operand<Rule, Position, result, plain_t<X>, plain_t<X>...>())>(x)...};
    return val<result>(from_id{trace_op(Code, type_of<result>(), ids[Position]...)});
  }
};

}  // namespace fuselage::detail
