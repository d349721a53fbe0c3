// What a comparator means to the algorithms on sorted ranges. `less` and `greater` stand for the natural order, which
// unlike `<` has a place for NaN: after every number, and equal to any other NaN.
#pragma once

#include <array>
#include <fuselage/detail/ordering.hpp>
#include <fuselage/stl/functional.hpp>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl::detail {

/// Whether an element's own order is that of its leaves. An enum may have operators of its own.
template <class T>
inline constexpr bool is_plainly_ordered = number<T> || wide_integer<T> || std::is_pointer_v<T>;
template <template <class...> class Product, class... T>
requires is_product<Product<T...>>
inline constexpr bool is_plainly_ordered<Product<T...>> = (is_plainly_ordered<T> && ...);

/// Whether F is the standard functor `Standard` on numbers, or tuples of them, which it does not convert.
template <template <class> class Standard, class F, class T>
concept is_standard = is_plainly_ordered<T> && is_a<Standard, F> &&
    (std::is_same_v<operand_of<F>, T> || std::is_void_v<operand_of<F>>);

/// Whether `Compare` stands for the natural order of an A and a B.
template <class Compare, class A, class B>
concept orders_naturally = (is_a<stl::less, Compare> ||
                            is_a<stl::greater, Compare>)&&of_scalars<A>&& of_scalars<B>&& same_shape<A, B> &&
                           (std::is_void_v<operand_of<Compare>> ||
                            (of_scalars<operand_of<Compare>> && same_shape<operand_of<Compare>, A>));

/// Takes plain values and traced ones. A NaN comes last in either direction.
template <bool Descends, class A, class B>
FUSELAGE_DETAIL_HD auto naturally_before(const A& a, const B& b) {
  if constexpr (tuple_like<A>) {
    return detail::over_parts(a, b, false, [](const auto& x, const auto& y, const auto& rest) {
      return detail::naturally_before<Descends>(x, y) || (!detail::naturally_before<Descends>(y, x) && rest);
    });
  } else if constexpr (floating<plain_t<A>> || floating<plain_t<B>>) {
    const auto is_number = std::equal_to<>{}(a, a);
    return !(Descends ? std::less_equal<>{}(a, b) : std::greater_equal<>{}(a, b)) && is_number;
  } else {
    return Descends ? std::greater<>{}(a, b) : std::less<>{}(a, b);
  }
}

/// `compare(a, b)` as a verdict, in the natural order if `compare` stands for that.
template <class Compare, class A, class B>
FUSELAGE_DETAIL_HD auto is_before(Compare& compare, A&& a, B&& b) {
  using first = decltype(detail::loaded(a));
  using second = decltype(detail::loaded(b));
  if constexpr (orders_naturally<Compare, first, second>) {
    using T = operand_of<Compare>;
    return detail::naturally_before<is_a<stl::greater, Compare>>(detail::operand_as<T>(a), detail::operand_as<T>(b));
  } else {
    return detail::verdict_of(compare, std::forward<A>(a), std::forward<B>(b));
  }
}

template <class Compare>
FUSELAGE_DETAIL_HD auto as_strict_order(Compare& compare) {
  return [&compare]<class A, class B>(A&& a, B&& b) {
    return detail::is_before(compare, std::forward<A>(a), std::forward<B>(b));
  };
}

/// A comparator for a pipeline. The standard ones become its natural order, which is sorted by radix.
template <class T, class Compare>
auto as_order(Compare& compare) {
  if constexpr (is_standard<stl::less, Compare, T>) {
    return fl::less;
  } else if constexpr (is_standard<stl::greater, Compare, T>) {
    return fl::greater;
  } else {
    return detail::as_strict_order(compare);
  }
}

/// `x`, which is an A or a B, in a form in which all of both compare consistently: in the type that `<` converts them
/// to, and with the sign beside it where that type would make a negative number large.
template <class A, class B, class X>
FUSELAGE_DETAIL_HD auto on_one_scale(const X& x) {
  if constexpr (tuple_like<A>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      return detail::tuple_of(
          detail::on_one_scale<std::tuple_element_t<I, A>, std::tuple_element_t<I, B>>(std::get<I>(x))...);
    }
    (std::make_index_sequence<std::tuple_size_v<A>>{});
  } else if constexpr (!number<A> || !number<B>) {
    return x;
  } else {
    using T = decltype(widened(A{}) + widened(B{}));
    if constexpr (std::is_unsigned_v<T> && (std::is_signed_v<A> || std::is_signed_v<B>)) {
      return detail::tuple_of(std::greater_equal<>{}(x, plain_t<X>{}), detail::as<T>(x));
    } else {
      return detail::as<T>(x);
    }
  }
}

/// The order of the keys of two ranges together, of which one has As and the other Bs.
template <class A, class B, class Compare>
FUSELAGE_DETAIL_HD auto as_joint_order(Compare& compare) {
  if constexpr (!std::is_same_v<A, B> && orders_naturally<Compare, A, B> && std::is_void_v<operand_of<Compare>>) {
    return [](const auto& a, const auto& b) {
      return detail::naturally_before<is_a<stl::greater, Compare>>(detail::on_one_scale<A, B>(detail::loaded(a)),
                                                                   detail::on_one_scale<A, B>(detail::loaded(b)));
    };
  } else {
    return detail::as_strict_order(compare);
  }
}

}  // namespace fuselage::stl::detail
FUSELAGE_DETAIL_END_SHARED
