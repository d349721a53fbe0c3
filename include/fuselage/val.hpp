// The values that a traced functor computes with.
#pragma once

#include <bit>
#include <fuselage/detail/scalar_type.hpp>
#include <fuselage/detail/trace.hpp>
#include <fuselage/detail/val_traits.hpp>
#include <fuselage/detail/wide_integer.hpp>
#include <limits>
#include <type_traits>

namespace fuselage {

template <class T>
class val;

namespace detail {

template <primitive T>
struct literal_number {
  using value_type = T;
  T value;
  constexpr operator T() const { return value; }
};

/// A traced value of one leaf.
template <class X>
inline constexpr bool is_val = false;
template <class T>
inline constexpr bool is_val<val<T>> = !wide_integer<T>;

template <class X>
inline constexpr bool is_wide_val = false;
template <class T>
inline constexpr bool is_wide_val<val<T>> = wide_integer<T>;

template <class X>
inline constexpr bool is_literal = false;
template <class T>
inline constexpr bool is_literal<literal_number<T>> = true;

/// A reference to a number on a device, which the host reads by converting it to its `value_type`.
template <class X>
inline constexpr bool is_remote = false;

/// Anything that can be one scalar of an element.
template <class X>
concept leaf = primitive<X> || is_val<X> || is_literal<X> || is_remote<X>;

/// A part of an element that has no parts of its own in C++.
template <class X>
concept leaf_or_wide = leaf<X> || wide_integer<X> || is_wide_val<X>;

template <class X>
inline constexpr bool holds_address = address<X>;
template <class X>
requires(!primitive<X> && leaf<X>) inline constexpr bool holds_address<X> = address<typename X::value_type>;

/// Pointers and numbers do not convert to each other, but a pointer can be tested.
template <class X, class T>
concept converts_to = leaf_or_wide<X> &&(holds_address<X> == address<T> || std::is_same_v<T, bool>);

/// static_cast, except that a float saturates on its way to an integer, with NaN as 0.
template <class To, class From>
constexpr To convert_number(From x) {
  if constexpr (std::is_same_v<To, From>) {
    return x;
  } else if constexpr (std::is_null_pointer_v<From>) {
    return To{};
  } else if constexpr (std::is_pointer_v<From> && !std::is_pointer_v<To>) {
    return static_cast<To>(reinterpret_cast<std::uintptr_t>(x));
  } else if constexpr (std::is_enum_v<From>) {
    return convert_number<To>(static_cast<stored_t<From>>(x));
  } else if constexpr (std::is_enum_v<To>) {
    return static_cast<To>(convert_number<stored_t<To>>(x));
  } else if constexpr (cuda_narrow<From>) {
    return convert_number<To>(std::bit_cast<stored_t<From>>(x));
  } else if constexpr (cuda_narrow<To>) {
    return std::bit_cast<To>(convert_number<stored_t<To>>(x));
  } else if constexpr (narrow<From> != narrow<To>) {
    if constexpr (narrow<From>) return convert_number<To>(static_cast<float>(x));
    if constexpr (narrow<To>) return To(static_cast<double>(x));
  } else {
    if constexpr (std::is_floating_point_v<From> && !floating<To> && !std::is_same_v<To, bool>) {
      using limits = std::numeric_limits<To>;
      if (x >= static_cast<From>(limits::max())) return limits::max();
      if (x <= static_cast<From>(limits::min())) return limits::min();
      if (__builtin_isnan(x)) return 0;
    }
    return static_cast<To>(x);
  }
}

template <wide_integer T>
using high_half_t = std::conditional_t<std::is_same_v<T, __int128_t>, std::int64_t, std::uint64_t>;

/// Keeps the halves of a 128-bit `val` out of its public interface.
struct wide_access {
  static auto& high(auto& x) { return x.high_; }
  static auto& low(auto& x) { return x.low_; }
};

template <leaf_or_wide X>
traced_number number_of(const X& x);

/// Brings a leaf into the trace as a T. Host numbers are converted first, so the kernel need not.
template <primitive T, leaf_or_wide X>
value_id value_as(const X& x) {
  if constexpr (is_val<X>) {
    return trace_cast(type_of<T>(), leaf_access::read(x));
  } else if constexpr (is_wide_val<X>) {
    return trace_from_wide(type_of<T>(), number_of(x));
  } else if constexpr (is_literal<X>) {
    return trace_constant(type_of<T>(), bits_of(convert_number<T>(x.value)));
  } else if constexpr (is_remote<X>) {
    return value_as<T>(static_cast<typename X::value_type>(x));
  } else {
    return trace_number(type_of<T>(), bits_of(convert_number<T>(x)));
  }
}

/// Brings `x` into the trace in its own type.
template <leaf_or_wide X>
traced_number number_of(const X& x) {
  if constexpr (is_wide_val<X>) {
    return {type_of<high_half_t<typename X::value_type>>(), leaf_access::read(wide_access::low(x)),
            leaf_access::read(wide_access::high(x))};
  } else if constexpr (wide_integer<X>) {
    return {type_of<high_half_t<X>>(), value_as<std::uint64_t>(x), value_as<high_half_t<X>>(x >> 64)};
  } else if constexpr (primitive<X>) {
    return {type_of<X>(), value_as<X>(x)};
  } else {
    return {type_of<typename X::value_type>(), value_as<typename X::value_type>(x)};
  }
}

template <class T>
void assign_number(val<T>& to, const traced_number& from) {
  if constexpr (wide_integer<T>) {
    const traced_number halves = trace_to_wide(type_of<high_half_t<T>>(), from);
    leaf_access::write(wide_access::high(to), halves.high);
    leaf_access::write(wide_access::low(to), halves.low);
  } else {
    leaf_access::write(to, from.high == no_value ? from.low : trace_from_wide(type_of<T>(), from));
  }
}

struct from_id {
  value_id id;
};

template <class T>
T refuse_untraced() {
  static_assert(!address<T>,
                "fuselage: a traced pointer can be compared and offset, but not followed. Follow it in a "
                "FUSELAGE_LAMBDA, or index an fl::span.");
  static_assert(address<T>,
                "fuselage: a traced value has no number until the kernel runs. Write fl::select or fl::branch for "
                "`if` and `?:`, fl::loop for `while`, fl::cast<T> for a cast, fl::sqrt for std::sqrt and so on, "
                "and declare variables as `auto` or fl::val<T>.");
  return T{};
}

}  // namespace detail

/// A number, enum or pointer that the kernel will compute. It exists only while a functor is being traced.
template <class T>
class val : public detail::traced_value {
  static_assert(detail::primitive<T>, "fuselage: val<T> holds one number. Use a std::tuple of vals for several.");

 public:
  using value_type = T;

  /// Zero.
  val() : traced_value(detail::type_of<T>()) {}
  explicit val(detail::from_id from) : traced_value(detail::type_of<T>(), from.id) {}
  template <detail::converts_to<T> X>
  val(const X& x) : traced_value(detail::type_of<T>(), detail::value_as<T>(x)) {}

  operator T() const { return detail::refuse_untraced<T>(); }
};

template <detail::wide_integer T>
class val<T> {
 public:
  using value_type = T;

  val() = default;
  template <detail::converts_to<T> X>
  val(const X& x) {
    detail::assign_number(*this, detail::number_of(x));
  }

  operator T() const { return detail::refuse_untraced<T>(); }

 private:
  friend detail::wide_access;
  val<detail::high_half_t<T>> high_;
  val<std::uint64_t> low_;
};

/// A number that is compiled into the kernel, where it would otherwise be an argument.
template <detail::primitive T>
constexpr detail::literal_number<T> literal(T value) {
  return {value};
}

}  // namespace fuselage
