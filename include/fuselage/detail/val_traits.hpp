// A function template that is traced has `val<T>` where the host has T. The standard traits of numbers would call
// that a class with a maximum of 0, and silently choose other code, so they answer as for T.
#pragma once

#include <limits>
#include <type_traits>

namespace fuselage {

template <class T>
class val;

}  // namespace fuselage

template <class T>
struct std::numeric_limits<fuselage::val<T>> : std::numeric_limits<T> {};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a template's name
#define FUSELAGE_PROPERTY(name)                         \
  template <class T>                                    \
  struct std::name<fuselage::val<T>> : std::name<T> {}; \
  template <class T>                                    \
  struct std::name<const fuselage::val<T>> : std::name<T> {}
// NOLINTEND(bugprone-macro-parentheses)
FUSELAGE_PROPERTY(is_arithmetic);
FUSELAGE_PROPERTY(is_integral);
FUSELAGE_PROPERTY(is_floating_point);
FUSELAGE_PROPERTY(is_signed);
FUSELAGE_PROPERTY(is_unsigned);
#undef FUSELAGE_PROPERTY

template <class T>
struct std::make_signed<fuselage::val<T>> : std::type_identity<fuselage::val<std::make_signed_t<T>>> {};
template <class T>
struct std::make_unsigned<fuselage::val<T>> : std::type_identity<fuselage::val<std::make_unsigned_t<T>>> {};

template <class A, class B>
requires requires { typename std::common_type_t<A, B>; }
struct std::common_type<fuselage::val<A>, fuselage::val<B>>
    : std::type_identity<fuselage::val<std::common_type_t<A, B>>> {};
template <class A, class B>
requires(!std::is_class_v<B> && std::is_same_v<B, std::decay_t<B>>) struct std::common_type<fuselage::val<A>, B>
    : std::common_type<fuselage::val<A>, fuselage::val<B>> {
};
template <class A, class B>
requires(!std::is_class_v<A> && std::is_same_v<A, std::decay_t<A>>) struct std::common_type<A, fuselage::val<B>>
    : std::common_type<fuselage::val<A>, fuselage::val<B>> {
};
