// <type_traits>, <concepts> and <utility> for source functors.
#pragma once

#include "fusion/kernels/user/standard.hpp"

// clang-format off
namespace user::std {

template <class T, T Value> struct integral_constant {
  static constexpr T value = Value;
  using value_type = T;
  using type = integral_constant;
  constexpr operator T() const { return Value; }
  constexpr T operator()() const { return Value; }
};
template <bool Value> using bool_constant = integral_constant<bool, Value>;
using true_type = bool_constant<true>;
using false_type = bool_constant<false>;
template <class...> using void_t = void;
template <class T> T&& declval();

template <class T> struct type_identity { using type = T; };
template <bool, class A, class B> struct conditional { using type = A; };
template <class A, class B> struct conditional<false, A, B> { using type = B; };
template <bool Which, class A, class B> using conditional_t = typename conditional<Which, A, B>::type;
template <bool, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { using type = T; };
template <bool Holds, class T = void> using enable_if_t = typename enable_if<Holds, T>::type;

template <class A, class B> struct is_same : false_type {};
template <class T> struct is_same<T, T> : true_type {};
template <class A, class B> constexpr bool is_same_v = is_same<A, B>::value;
template <class T, class... Any> constexpr bool is_one_of = (is_same_v<const volatile T, const volatile Any> || ...);

#define FL_STRIP(name, pattern) \
  template <class T> struct name { using type = T; }; \
  template <class T> struct name<pattern> { using type = T; }; \
  template <class T> using name##_t = typename name<T>::type;
#define FL_TYPE(name, ...) \
  template <class T> using name##_t = __VA_ARGS__; \
  template <class T> struct name { using type = name##_t<T>; };
#define FL_TEST(name, ...) \
  template <class T> constexpr bool name##_v = __VA_ARGS__; \
  template <class T> struct name : bool_constant<name##_v<T>> {};

FL_STRIP(remove_const, const T) FL_STRIP(remove_volatile, volatile T) FL_STRIP(pointed_at, T*)
template <class T> struct remove_extent { using type = T; };
template <class T, size_t N> struct remove_extent<T[N]> { using type = T; };
template <class T> using remove_extent_t = typename remove_extent<T>::type;
template <class T> using type_identity_t = typename type_identity<T>::type;
FL_TYPE(remove_cv, remove_const_t<remove_volatile_t<T>>)
FL_TYPE(remove_cvref, remove_cv_t<std::remove_reference_t<T>>)
FL_TYPE(add_const, const T)
FL_TYPE(add_pointer, std::remove_reference_t<T>*)
FL_TYPE(add_lvalue_reference, T&)
FL_TYPE(add_rvalue_reference, T&&)
FL_TYPE(underlying_type, __underlying_type(T))
template <class T> T passed_by_value(T);
FL_TYPE(decay, decltype(std::passed_by_value(std::declval<T>())))

FL_TEST(is_void, is_one_of<T, void>)
FL_TEST(is_null_pointer, is_one_of<T, std::nullptr_t>)
FL_TEST(is_integral, is_one_of<T, bool, char, signed char, unsigned char, wchar_t, char8_t, char16_t, char32_t, short, unsigned short,
                               int, unsigned, long, unsigned long, long long, unsigned long long>)
FL_TEST(is_floating_point, is_one_of<T, float, double, long double>)
FL_TEST(is_arithmetic, is_integral_v<T> || is_floating_point_v<T>)
FL_TEST(is_signed, conditional_t<is_arithmetic_v<T>, T, bool>(-1) < conditional_t<is_arithmetic_v<T>, T, bool>(0))
FL_TEST(is_unsigned, is_arithmetic_v<T> && !is_signed_v<T>)
FL_TEST(is_const, !is_same_v<T, remove_const_t<T>>)
FL_TEST(is_pointer, !is_same_v<remove_cv_t<T>, pointed_at_t<remove_cv_t<T>>>)
FL_TEST(is_array, !is_same_v<T, remove_extent_t<T>>)
FL_TEST(is_reference, !is_same_v<T, std::remove_reference_t<T>>)
FL_TEST(is_lvalue_reference, is_same_v<T, conditional_t<is_void_v<T>, int, std::remove_reference_t<T>>&>)
FL_TEST(is_rvalue_reference, is_reference_v<T> && !is_lvalue_reference_v<T>)
FL_TEST(is_enum, __is_enum(T))
FL_TEST(is_class, __is_class(T))
FL_TEST(is_empty, __is_empty(T))
FL_TEST(is_trivially_copyable, __is_trivially_copyable(T))
FL_TEST(is_scalar, is_arithmetic_v<T> || is_enum_v<T> || is_pointer_v<T> || is_null_pointer_v<T>)
FL_TYPE(remove_pointer, conditional_t<is_pointer_v<T>, pointed_at_t<remove_cv_t<T>>, T>)

template <class T, class Byte, class Short, class Int, class Long, class LongLong>
using of_same_size = conditional_t<sizeof(T) == 1, Byte, conditional_t<sizeof(T) == 2, Short, conditional_t<sizeof(T) == 4, Int,
    conditional_t<is_one_of<T, long long, unsigned long long>, LongLong, enable_if_t<sizeof(T) <= 8, Long>>>>>;
FL_TYPE(make_signed, of_same_size<T, signed char, short, int, long, long long>)
FL_TYPE(make_unsigned, of_same_size<T, unsigned char, unsigned short, unsigned, unsigned long, unsigned long long>)
#undef FL_STRIP
#undef FL_TYPE
#undef FL_TEST

template <class From, class To> constexpr bool is_convertible_v = requires(void (*take)(To)) { take(std::declval<From>()); };
template <class From, class To> struct is_convertible : bool_constant<is_convertible_v<From, To>> {};
template <class Base, class T> constexpr bool is_base_of_v = __is_base_of(Base, T);
template <class Base, class T> struct is_base_of : bool_constant<is_base_of_v<Base, T>> {};
template <class F, class... X> using invoke_result_t = decltype(std::declval<F>()(std::declval<X>()...));
template <class F, class... X> struct invoke_result { using type = invoke_result_t<F, X...>; };
template <class T, class... Rest> struct common_type : decay<T> {};
template <class A, class B, class... Rest> struct common_type<A, B, Rest...> : common_type<decltype(false ? std::declval<A>() : std::declval<B>()), Rest...> {};
template <class... T> using common_type_t = typename common_type<T...>::type;

template <class A, class B> concept same_as = is_same_v<A, B>;
template <class From, class To> concept convertible_to = is_convertible_v<From, To>;
template <class T> concept integral = is_integral_v<T>;
template <class T> concept signed_integral = integral<T> && is_signed_v<T>;
template <class T> concept unsigned_integral = integral<T> && is_unsigned_v<T>;
template <class T> concept floating_point = is_floating_point_v<T>;

template <class T, T... I> struct integer_sequence { static constexpr size_t size() { return sizeof...(I); } };
template <size_t... I> using index_sequence = integer_sequence<size_t, I...>;
template <size_t N, size_t... I> struct counted_up : counted_up<N - 1, N - 1, I...> {};
template <size_t... I> struct counted_up<0, I...> { using type = index_sequence<I...>; };
template <size_t N> using make_index_sequence = typename counted_up<N>::type;
template <class... T> using index_sequence_for = make_index_sequence<sizeof...(T)>;

template <class T, class U = T> constexpr T exchange(T& place, U&& next) { T before = place; place = next; return before; }
template <class T> constexpr const T& as_const(T& x) { return x; }
template <class A, class B> constexpr bool cmp_less(A a, B b) { return (a < 0) != (b < 0) ? a < 0 : uint64_t(a) < uint64_t(b); }
template <class A, class B> constexpr bool cmp_greater(A a, B b) { return std::cmp_less(b, a); }
template <class A, class B> constexpr bool cmp_less_equal(A a, B b) { return !std::cmp_less(b, a); }
template <class A, class B> constexpr bool cmp_greater_equal(A a, B b) { return !std::cmp_less(a, b); }
template <class A, class B> constexpr bool cmp_not_equal(A a, B b) { return std::cmp_less(a, b) || std::cmp_less(b, a); }
template <class A, class B> constexpr bool cmp_equal(A a, B b) { return !std::cmp_not_equal(a, b); }

}  // namespace user::std
// clang-format on
