// Elements are numbers, enums, pointers, complex numbers, and tuples, pairs, arrays and reflected structs of elements.
// Where functors are linked, so is any other trivially copyable class, though only they can see into it.
// This file maps between their plain and traced forms.
#pragma once

#include <array>
#include <boost/hana/accessors.hpp>
#include <boost/hana/pair.hpp>
#include <boost/hana/unpack.hpp>
#include <complex>
#include <cstddef>
#include <cstring>
#include <fuselage/detail/toolchain.hpp>
#include <fuselage/detail/type_name.hpp>
#include <fuselage/val.hpp>
#include <tuple>
#include <type_traits>
#include <utility>

namespace fuselage {

template <class T>
class complex;

}  // namespace fuselage

namespace fuselage::detail {

constexpr std::size_t max_element_bytes = 1024;

/// FUSELAGE_STRUCT specialises this as S with traced members.
template <class S, class Plain = S>
struct mirror {
  using not_reflected = void;
};

/// Calls `visit` with all the members of a reflected struct or of its mirror.
template <class S, class Visit>
constexpr auto with_members(S& object, Visit visit);

template <class T, int Size>
struct vector_members;
// clang-format off
template <class T> struct vector_members<T, 1> { val<T> x; };
template <class T> struct vector_members<T, 2> { val<T> x, y; };
template <class T> struct vector_members<T, 3> { val<T> x, y, z; };
template <class T> struct vector_members<T, 4> { val<T> x, y, z, w; };
// clang-format on

/// CUDA's float2 and its kin need no FUSELAGE_STRUCT.
template <class S, class Plain>
requires(cuda_vector_size<S>() > 0) struct mirror<S, Plain> : vector_members<decltype(S::x), cuda_vector_size<S>()> {
  static constexpr int fuselage_vector_size = cuda_vector_size<S>();
  mirror& operator=(const S& plain) {
    with_members(*this, [&](auto&... to) { with_members(plain, [&](const auto&... from) { ((to = from), ...); }); });
    return *this;
  }
};

template <class S>
concept cuda_vector = requires {
  mirror<S>::fuselage_vector_size;
};

template <class S>
concept reflected = std::is_class_v<S> && !requires {
  typename mirror<S>::not_reflected;
};

/// Tuples and pairs: the elements that reach a functor as separate arguments.
template <class X>
inline constexpr bool is_product = false;
template <class... X>
inline constexpr bool is_product<std::tuple<X...>> = true;
template <class A, class B>
inline constexpr bool is_product<std::pair<A, B>> = true;

/// An object that stands for an item, such as a `device_reference`.
template <class X>
concept is_reference_like = requires {
  typename X::fuselage_reference;
};

/// The traced form of a class whose members are unknown: its bytes, in words as wide as its alignment allows.
template <class S>
struct opaque {
  using word =
      std::conditional_t<alignof(S) == 1, std::uint8_t,
                         std::conditional_t<alignof(S) == 2, std::uint16_t,
                                            std::conditional_t<alignof(S) == 4, std::uint32_t, std::uint64_t>>>;
  static constexpr std::size_t length = sizeof(S) / sizeof(word);

  std::array<val<word>, length> fuselage_words;
};

template <class S>
concept may_be_opaque = (can_link || stands_in_for_thrust) &&
                        (std::is_class_v<S> || std::is_union_v<S>)&&!is_product<S> &&
                        !is_reference_like<S> && requires {
  sizeof(S);
}
&&!std::is_empty_v<S> && std::is_trivially_copy_constructible_v<S> && std::is_trivially_destructible_v<S>;

template <class S, bool HasVal>
struct opaque_forms {
  using plain = S;
  using traced = opaque<S>;
  static constexpr std::size_t leaves = opaque<S>::length;
  static constexpr bool has_val = HasVal;
};

/// For X, plain or traced or mixed: its `plain` and `traced` types, its number of `leaves`, and whether it `has_val`.
template <class X>
struct forms : std::conditional_t<may_be_opaque<X>, opaque_forms<X, false>, std::false_type> {};
template <class S>
struct forms<opaque<S>> : opaque_forms<S, true> {};

template <class X>
using forms_of = forms<std::remove_cvref_t<X>>;
template <class X>
using plain_t = typename forms_of<X>::plain;
template <class X>
using traced_t = typename forms_of<X>::traced;

template <class X>
concept element = requires {
  typename plain_t<X>;
};

/// Plain or traced.
template <class X>
concept is_opaque = std::is_same_v<traced_t<X>, opaque<plain_t<X>>>;

template <class T, bool HasVal>
struct leaf_forms {
  using plain = T;
  using traced = val<T>;
  static constexpr std::size_t leaves = wide_integer<T> ? 2 : 1;
  static constexpr bool has_val = HasVal;
};
template <class T>
requires primitive<T> || wide_integer<T>
struct forms<T> : leaf_forms<T, false> {
};
template <class T>
struct forms<val<T>> : leaf_forms<T, true> {};
template <class T>
struct forms<literal_number<T>> : leaf_forms<T, false> {};
template <class X>
requires is_remote<X>
struct forms<X> : leaf_forms<typename X::value_type, false> {
};

template <template <class...> class Product, class... X>
struct product_forms {
  using plain = Product<plain_t<X>...>;
  using traced = Product<traced_t<X>...>;
  static constexpr std::size_t leaves = (forms_of<X>::leaves + ... + 0);
  static constexpr bool has_val = (forms_of<X>::has_val || ...);
};
template <element First, element... Rest>
struct forms<std::tuple<First, Rest...>> : product_forms<std::tuple, First, Rest...> {};
template <element A, element B>
struct forms<std::pair<A, B>> : product_forms<std::pair, A, B> {};

template <class X>
struct forms<complex<X>> : product_forms<complex, X> {
  static constexpr std::size_t leaves = 2;
};

template <class X>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<complex<T>> = true;

/// The traced form of a std::complex is the library's complex, under a name that remembers where it came from.
template <class T>
struct traced_std_complex : complex<val<T>> {
  using complex<val<T>>::complex;
  traced_std_complex() = default;
  traced_std_complex(const complex<val<T>>& z) : complex<val<T>>(z) {}
};
template <class T>
inline constexpr bool is_complex<traced_std_complex<T>> = true;

template <class T, bool HasVal>
struct std_complex_forms {
  using plain = std::complex<T>;
  using traced = traced_std_complex<T>;
  static constexpr std::size_t leaves = 2;
  static constexpr bool has_val = HasVal;
};
template <floating T>
struct forms<std::complex<T>> : std_complex_forms<T, false> {};
template <class T>
struct forms<traced_std_complex<T>> : std_complex_forms<T, true> {};

template <class X>
inline constexpr bool is_std_complex = false;
template <floating T>
inline constexpr bool is_std_complex<std::complex<T>> = true;

template <class X>
concept any_complex = is_complex<X> || is_std_complex<X>;

template <element X, std::size_t N>
struct forms<std::array<X, N>> {
  using plain = std::array<plain_t<X>, N>;
  using traced = std::array<traced_t<X>, N>;
  static constexpr std::size_t leaves = N * forms_of<X>::leaves;
  static constexpr bool has_val = forms_of<X>::has_val;
};
template <element X, std::size_t N>
struct forms<X[N]> : forms<std::array<X, N>> {};

template <class S, class Visit>
constexpr auto with_members(S& object, Visit visit) {
  using bare = std::remove_const_t<S>;
  if constexpr (!cuda_vector<bare> && !requires { bare::fuselage_vector_size; }) {
    return boost::hana::unpack(boost::hana::accessors<bare>(),
                               [&](auto... accessor) { return visit(boost::hana::second(accessor)(object)...); });
  } else if constexpr (requires { object.w; }) {
    return visit(object.x, object.y, object.z, object.w);
  } else if constexpr (requires { object.z; }) {
    return visit(object.x, object.y, object.z);
  } else if constexpr (requires { object.y; }) {
    return visit(object.x, object.y);
  } else {
    return visit(object.x);
  }
}

struct count_leaves {
  template <class... Member>
  auto operator()(Member&...) const {
    return std::integral_constant<std::size_t, (forms_of<Member>::leaves + ...)>{};
  }
};

template <class S, bool HasVal>
struct struct_forms {
  using plain = S;
  using traced = mirror<S>;
  static constexpr std::size_t leaves = decltype(with_members(std::declval<S&>(), count_leaves{}))::value;
  static constexpr bool has_val = HasVal;
};
template <reflected S>
struct forms<S> : struct_forms<S, false> {};
template <class S>
struct forms<mirror<S>> : struct_forms<S, true> {};

/// Whether an element is opaque, or has such a part.
template <class T>
inline constexpr bool has_opaque = is_opaque<T>;
template <template <class...> class Product, class... T>
requires is_product<Product<T...>>
inline constexpr bool has_opaque<Product<T...>> = (has_opaque<T> || ...);
template <class T, std::size_t N>
inline constexpr bool has_opaque<std::array<T, N>> = has_opaque<T>;

struct find_opaque {
  template <class... Member>
  auto operator()(Member&...) const {
    return std::bool_constant<(has_opaque<plain_t<Member>> || ...)>{};
  }
};
template <reflected S>
inline constexpr bool has_opaque<S> = decltype(with_members(std::declval<S&>(), find_opaque{}))::value;

/// A T to be overwritten. An opaque class need have no default constructor, or none that runs on the host.
template <class T>
T blank() {
  if constexpr (has_opaque<T>) {
    alignas(T) static const std::byte zeros[sizeof(T)]{};
    return *reinterpret_cast<const T*>(zeros);
  } else {
    return T{};
  }
}

}  // namespace fuselage::detail
