// Elements are numbers, enums, pointers, complex numbers, and tuples, pairs, arrays and reflected structs of elements.
// Where functors are linked, so is any other trivially copyable class, though only they can see into it.
// This file maps between their plain and traced forms, and flattens both to leaves.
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

struct complex_access {
  template <class Complex>
  static auto& parts(Complex& z) {
    return z.parts_;
  }
};

/// Visits the leaves, but takes a 128-bit integer whole. A plain opaque class goes to the visitor's `whole` if it has
/// one, and else its words are visited as copies.
template <class X, class Visit>
void each_number(X& x, const Visit& visit) {
  using bare = std::remove_const_t<X>;
  if constexpr (leaf_or_wide<bare>) {
    visit(x);
  } else if constexpr (requires { x.fuselage_words; }) {
    for (auto& word : x.fuselage_words) visit(word);
  } else if constexpr (is_opaque<bare>) {
    if constexpr (requires { visit.whole(x); }) {
      visit.whole(x);
    } else {
      std::array<typename opaque<bare>::word, opaque<bare>::length> words{};
      std::memcpy(words.data(), std::addressof(x), sizeof x);
      for (const auto& word : words) visit(word);
    }
  } else if constexpr (is_product<bare>) {
    std::apply([&](auto&... part) { (detail::each_number(part, visit), ...); }, x);
  } else if constexpr (is_std_complex<bare>) {
    using T = std::conditional_t<std::is_const_v<X>, const typename X::value_type, typename X::value_type>;
    detail::each_number(reinterpret_cast<T(&)[2]>(x), visit);  // The standard allows this.
  } else if constexpr (is_complex<bare>) {
    detail::each_number(complex_access::parts(x), visit);
  } else if constexpr (reflected<plain_t<X>>) {
    with_members(x, [&](auto&... member) { (detail::each_number(member, visit), ...); });
  } else {
    for (auto& item : x) detail::each_number(item, visit);
  }
}

template <class Visit>
struct by_halves {
  const Visit& visit;

  template <class Part>
  void operator()(Part& part) const {
    if constexpr (is_wide_val<std::remove_const_t<Part>>) {
      visit(wide_access::high(part));
      visit(wide_access::low(part));
    } else if constexpr (wide_integer<Part>) {
      visit(static_cast<high_half_t<std::remove_const_t<Part>>>(part >> 64));
      visit(static_cast<std::uint64_t>(part));
    } else {
      visit(part);
    }
  }
};

/// The halves of a plain 128-bit integer are visited as copies.
template <class X, class Visit>
void each_leaf(X& x, const Visit& visit) {
  each_number(x, by_halves<Visit>{visit});
}

template <class T>
constexpr bool check_element() {
  static_assert(element<T>,
                "fuselage: an element is a number, a bool, an enum, a pointer, or a tuple, pair, array or struct of "
                "these. For a struct, write FUSELAGE_STRUCT(Name, member, ...) at global scope.");
  return element<T>;
}

/// A stage may put the largest element in a tuple with another, and with a position or a flag.
template <class T>
inline constexpr bool is_small_enough = sizeof(T) <= max_element_bytes;
template <template <class...> class Product, class... X>
requires is_product<Product<X...>>
inline constexpr bool is_small_enough<Product<X...>> =
    (is_small_enough<X> && ...) && sizeof(Product<X...>) <= 2 * (max_element_bytes + alignof(Product<X...>));

struct field_lister {
  const void* first;
  std::vector<field>& fields;

  template <class Part>
  std::uint32_t offset_of(const Part& x) const {
    return reinterpret_cast<const char*>(std::addressof(x)) - static_cast<const char*>(first);
  }

  template <class Part>
  void operator()(const Part& x) const {
    if constexpr (wide_integer<Part>) {
      fields.push_back({type_of<high_half_t<Part>>(), offset_of(x) + 8});
      fields.push_back({type::u64, offset_of(x)});
    } else {
      fields.push_back({type_of<Part>(), offset_of(x)});
    }
  }

  template <class S>
  void whole(const S& x) const {
    using word = typename opaque<S>::word;
    for (std::uint32_t at = 0; at < sizeof(S); at += sizeof(word))
      fields.push_back({type_of<word>(), offset_of(x) + at});
  }
};

template <class T>
layout describe_leaves() {
  const T sample = blank<T>();
  layout result{sizeof(T), alignof(T), {}};
  each_number(sample, field_lister{std::addressof(sample), result.fields});
  return result;
}

template <class T>
layout describe() {
  static_assert(is_small_enough<T>,
                "fuselage: an element is at most 1 KiB, and a tuple of them 2 KiB. Split it over several vectors.");
  return describe_leaves<T>();
}

template <class T>
const layout* layout_of() {
  if constexpr (check_element<T>()) {
    static const layout* const interned = intern(describe<T>());
    return interned;
  } else {
    return nullptr;
  }
}

template <class X>
using leaf_ids = std::array<value_id, forms_of<X>::leaves>;

template <class X>
leaf_ids<X> flatten(const X& x) {
  leaf_ids<X> ids{};
  std::size_t next = 0;
  each_leaf(x, [&]<class Leaf>(const Leaf& part) { ids[next++] = value_as<plain_t<Leaf>>(part); });
  return ids;
}

/// A traced T whose leaves are `id_of(0)`, `id_of(1)` and so on, each converted to its type in T.
template <class T, class IdOf>
traced_t<T> assemble(const IdOf& id_of) {
  traced_t<T> result;
  std::uint32_t next = 0;
  each_leaf(result, [&](traced_value& part) { leaf_access::write(part, id_of(next++)); });
  return result;
}

template <class T>
traced_t<T> assemble_from(value_id first) {
  return assemble<T>([first](std::uint32_t leaf) { return first + leaf; });
}

template <class T, class X>
traced_t<T> to_traced(const X& x) {
  std::array<traced_number, forms_of<X>::leaves> numbers;
  traced_number* next = numbers.data();
  each_number(x, [&](const auto& part) { *next++ = number_of(part); });
  traced_t<T> result;
  next = numbers.data();
  each_number(result, [&](auto& part) { assign_number(part, *next++); });
  return result;
}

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
