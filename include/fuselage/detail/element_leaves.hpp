// An element as the list of its numbers, or leaves: their layout in memory, and their values in a trace.
#pragma once

#include <fuselage/detail/element.hpp>

namespace fuselage::detail {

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

}  // namespace fuselage::detail
