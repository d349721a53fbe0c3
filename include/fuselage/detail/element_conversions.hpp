// The common type of two elements, and conversions between elements of one shape.
#pragma once

#include <fuselage/detail/element_leaves.hpp>

namespace fuselage::detail {

/// The type that can hold both, taken leaf by leaf. Absent if their shapes differ.
template <class A, class B>
struct common {};
template <class A, class B>
using common_t = typename common<plain_t<A>, plain_t<B>>::type;

template <class A, class B>
concept same_shape = requires {
  typename common_t<A, B>;
};

/// An enum beside another type counts as its underlying type.
template <class A, class B>
auto common_primitive() {
  if constexpr (std::is_same_v<A, B>) {
    return std::type_identity<A>{};
  } else if constexpr (std::is_enum_v<A>) {
    return common_primitive<stored_t<A>, B>();
  } else if constexpr (std::is_enum_v<B>) {
    return common_primitive<A, stored_t<B>>();
  } else if constexpr (!narrow<A> && !narrow<B>) {
    return std::common_type<A, B>{};
  } else if constexpr (!floating<A> || !floating<B>) {
    return std::conditional<narrow<A>, A, B>{};
  } else {
    return std::conditional<sizeof(A) + sizeof(B) <= 6, float, double>{};
  }
}

template <leaf_or_wide A, leaf_or_wide B>
requires(address<A> == address<B>) struct common<A, B> : decltype(common_primitive<A, B>()) {
};
template <class A, class B>
struct common<complex<A>, complex<B>> : std::type_identity<complex<common_t<A, B>>> {};
template <any_complex A, any_complex B>
requires is_std_complex<A> || is_std_complex<B>
struct common<A, B> : std::type_identity<std::complex<common_t<typename A::value_type, typename B::value_type>>> {
};
template <class S>
requires reflected<S> || is_opaque<S>
struct common<S, S> : std::type_identity<S> {
};
template <class... A, class... B>
requires(sizeof...(A) == sizeof...(B) && (same_shape<A, B> && ...)) struct common<std::tuple<A...>, std::tuple<B...>>
    : std::type_identity<std::tuple<common_t<A, B>...>> {
};
template <class A, class B, class... C>
struct common<std::pair<A, B>, std::tuple<C...>> : common<std::tuple<A, B>, std::tuple<C...>> {};
template <class A, class B, class... C>
struct common<std::tuple<C...>, std::pair<A, B>> : common<std::tuple<A, B>, std::tuple<C...>> {};
template <class A, class B, same_shape<A> C, same_shape<B> D>
struct common<std::pair<A, B>, std::pair<C, D>> : std::type_identity<std::pair<common_t<A, C>, common_t<B, D>>> {};
template <class A, same_shape<A> B, std::size_t N>
struct common<std::array<A, N>, std::array<B, N>> : std::type_identity<std::array<common_t<A, B>, N>> {};

FUSELAGE_DETAIL_BEGIN_SHARED

/// Copies `from`, which holds no traced value, into `to` leaf by leaf.
template <class T, class X>
FUSELAGE_DETAIL_HD void assign_plain(T& to, const X& from) {
  if constexpr (leaf_or_wide<T>) {
    to = convert_number<T>(static_cast<plain_t<X>>(from));
  } else if constexpr (is_product<T>) {
    [&]<std::size_t... I>(std::index_sequence<I...>) { (assign_plain(std::get<I>(to), std::get<I>(from)), ...); }
    (std::make_index_sequence<std::tuple_size_v<T>>{});
  } else if constexpr (is_std_complex<T>) {
    to = T(from.real(), from.imag());
  } else if constexpr (reflected<T> || is_complex<T> || is_opaque<T>) {
    to = from;
  } else {
    for (std::size_t i = 0; i < std::size(to); ++i) assign_plain(to[i], from[i]);
  }
}

/// `x` as a T: traced if `Traced`, else plain.
template <class T, bool Traced, class X>
FUSELAGE_DETAIL_HD auto convert(const X& x) {
  if constexpr (Traced) {
    return to_traced<T>(x);
  } else if constexpr (std::is_same_v<T, X> && has_opaque<T>) {
    return x;
  } else {
    T result{};
    assign_plain(result, x);
    return result;
  }
}

FUSELAGE_DETAIL_END_SHARED

}  // namespace fuselage::detail
