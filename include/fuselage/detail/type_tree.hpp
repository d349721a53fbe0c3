// An element's type with its names and nesting, from which a kernel declares it for a source functor.
#pragma once

#include <boost/hana/for_each.hpp>
#include <boost/hana/string.hpp>
#include <cstdint>
#include <fuselage/detail/element.hpp>
#include <string>
#include <vector>

namespace fuselage::detail {

struct type_tree {
  enum class form : std::uint8_t { number, narrow, complex, tuple, pair, array, c_array, record };

  /// In the order of the leaves. Only a record's have names and offsets.
  struct part {
    const type_tree* type;
    const char* name = "";
    std::ptrdiff_t offset = 0;
  };

  form is;
  const char* name;  ///< Of a number, or of a record as FUSELAGE_STRUCT was given it.
  std::size_t size;
  std::size_t alignment;
  std::vector<part> parts = {};
};

template <number T>
constexpr const char* number_name() {
  constexpr std::array names{"",     "bool",     "signed char", "unsigned char",      "short", "unsigned short",
                             "int",  "unsigned", "long long",   "unsigned long long", "float", "double",
                             "half", "bfloat16"};
  if (std::is_same_v<T, char>) return "char";
  if (std::is_same_v<T, long>) return "long";
  if (std::is_same_v<T, unsigned long>) return "unsigned long";
  return names[static_cast<std::size_t>(type_of<T>())];
}

template <class T>
const type_tree* tree_of();

template <class T>
type_tree describe_tree() {
  using enum type_tree::form;
  type_tree tree{record, "", sizeof(T), alignof(T)};
  const T sample{};
  if constexpr (detail::number<T>) {
    tree.is = detail::narrow<T> ? narrow : number;
    tree.name = number_name<T>();
  } else if constexpr (is_complex<T>) {
    tree.is = complex;
    tree.parts.assign(2, {tree_of<typename T::value_type>()});
  } else if constexpr (is_product<T>) {
    tree.is = requires { sample.first; }
    ? pair : tuple;
    tree.parts =
        std::apply([]<class... X>(const X&...) { return std::vector<type_tree::part>{{tree_of<X>()}...}; }, sample);
  } else if constexpr (reflected<T>) {
    tree.name = mirror<T>::fuselage_name;
    boost::hana::for_each(boost::hana::accessors<T>(), [&](auto accessor) {
      const auto& member = boost::hana::second(accessor)(sample);
      tree.parts.push_back({tree_of<std::remove_cvref_t<decltype(member)>>(), boost::hana::first(accessor).c_str(),
                            reinterpret_cast<const char*>(&member) - reinterpret_cast<const char*>(&sample)});
    });
  } else {
    tree.is = std::is_array_v<T> ? c_array : array;
    tree.parts.assign(std::size(sample), {tree_of<std::remove_cvref_t<decltype(sample[0])>>()});
  }
  return tree;
}

template <class T>
const type_tree* tree_of() {
  static const type_tree* const tree = new type_tree(describe_tree<T>());
  return tree;
}

/// Lets any source functor use a struct by naming it.
bool register_struct(const type_tree* (*describe)());

template <class S>
inline const bool is_registered = false;

}  // namespace fuselage::detail
