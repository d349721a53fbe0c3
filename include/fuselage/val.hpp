// The values that a traced functor computes with.
#pragma once

#include <fuselage/detail/scalar_type.hpp>
#include <fuselage/detail/trace.hpp>
#include <limits>
#include <type_traits>

namespace fuselage {

template <class T>
class val;

namespace detail {

template <number T>
struct literal_number {
  T value;
  constexpr operator T() const { return value; }
};

template <class X>
inline constexpr bool is_val = false;
template <class T>
inline constexpr bool is_val<val<T>> = true;

template <class X>
inline constexpr bool is_literal = false;
template <class T>
inline constexpr bool is_literal<literal_number<T>> = true;

/// A reference to a number on a device, which the host reads by converting it to its `value_type`.
template <class X>
inline constexpr bool is_remote = false;

/// Anything that can be one scalar of an element.
template <class X>
concept leaf = number<X> || is_val<X> || is_literal<X> || is_remote<X>;

/// static_cast, except that a float saturates on its way to an integer, with NaN as 0.
template <number To, number From>
constexpr To convert_number(From x) {
  if constexpr (narrow<From> && !narrow<To>) {
    return convert_number<To>(static_cast<float>(x));
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> && !std::is_same_v<To, bool>) {
    using limits = std::numeric_limits<To>;
    if (x >= static_cast<From>(limits::max())) return limits::max();
    if (x <= static_cast<From>(limits::min())) return limits::min();
    if (__builtin_isnan(x)) return 0;
  }
  return static_cast<To>(x);
}

/// Brings a leaf into the trace as a T. Host numbers are converted first, so the kernel need not.
template <number T, leaf X>
value_id value_as(const X& x) {
  if constexpr (is_val<X>) {
    return trace_cast(type_of<T>(), leaf_access::read(x));
  } else if constexpr (is_literal<X>) {
    return trace_constant(type_of<T>(), bits_of(convert_number<T>(x.value)));
  } else if constexpr (is_remote<X>) {
    return value_as<T>(static_cast<typename X::value_type>(x));
  } else {
    return trace_number(type_of<T>(), bits_of(convert_number<T>(x)));
  }
}

struct from_id {
  value_id id;
};

}  // namespace detail

/// A number that the kernel will compute. It exists only while a functor is being traced.
template <class T>
class val : public detail::traced_value {
  static_assert(detail::number<T>, "fuselage: val<T> holds one number. Use a std::tuple of vals for several.");

 public:
  using value_type = T;

  /// Zero.
  val() : traced_value(detail::type_of<T>()) {}
  explicit val(detail::from_id from) : traced_value(detail::type_of<T>(), from.id) {}
  template <detail::leaf X>
  val(const X& x) : traced_value(detail::type_of<T>(), detail::value_as<T>(x)) {}

  operator T() const {
    static_assert(detail::never<T>,
                  "fuselage: a traced value has no number until the kernel runs. Write fl::select or fl::branch for "
                  "`if` and `?:`, fl::loop for `while`, fl::cast<T> for a cast, fl::sqrt for std::sqrt and so on, "
                  "and declare variables as `auto` or fl::val<T>.");
    return T{};
  }
};

/// A number that is compiled into the kernel, where it would otherwise be an argument.
template <detail::number T>
constexpr detail::literal_number<T> literal(T value) {
  return {value};
}

}  // namespace fuselage
