// An element's type with its names and nesting, from which a kernel declares it for a source functor.
#pragma once

#include <boost/hana/for_each.hpp>
#include <boost/hana/string.hpp>
#include <cstdint>
#include <fuselage/detail/callee.hpp>
#include <fuselage/detail/element_conversions.hpp>
#include <fuselage/detail/member_order.hpp>
#include <new>
#include <string_view>
#include <vector>

namespace fuselage::detail {

struct type_tree {
  enum class form : std::uint8_t {
    number,
    narrow,
    wide,
    enumeration,  ///< Its one part is the underlying type.
    pointer,
    complex,
    tuple,
    pair,
    array,
    c_array,
    record,
    unknown,  ///< No element: only its name is known.
  };

  /// In the order of the leaves. Only a record's have names and offsets.
  struct part {
    const type_tree* type;
    const char* name = "";
    std::ptrdiff_t offset = 0;
  };

  /// Builds a record from the first members of another, in the order of their declaration.
  struct constructor {
    std::size_t arguments;
    bool converts;  ///< They are passed as another type of number, which may choose another overload.
    void (*call)(void* into, const void* from);
  };

  form is;
  std::string_view name;  ///< A record's is as FUSELAGE_STRUCT was given it.
  std::size_t size = 0;
  std::size_t alignment = 0;
  std::vector<part> parts = {};
  const layout* (*element)() = nullptr;

  // Of a pointer. The target may be a struct that holds the pointer, so it is described later.
  const type_tree* (*target)() = nullptr;
  bool is_target_const = false;

  // Of an enum.
  bool is_scoped = false;
  const char* enumerators = "";  ///< From `function_over_values`, for each `enumerator_probe`.
  std::vector<const char*> own_operators = {};

  // Of a record.
  const char* file = "";
  bool is_aggregate = true;
  void (*default_construct)(void* into) = nullptr;  ///< Null if that does nothing.
  std::vector<constructor> constructors = {};
  const text_ptr& (*text)() = nullptr;  ///< If FUSELAGE_FUNCTOR defined it.
};

template <class T>
constexpr const char* number_name() {
  constexpr std::array names{"",     "bool",     "signed char", "unsigned char",      "short", "unsigned short",
                             "int",  "unsigned", "long long",   "unsigned long long", "float", "double",
                             "half", "bfloat16"};
  if (std::is_same_v<T, char>) return "char";
  if (std::is_same_v<T, wchar_t>) return "wchar_t";
  if (std::is_same_v<T, char8_t>) return "char8_t";
  if (std::is_same_v<T, char16_t>) return "char16_t";
  if (std::is_same_v<T, char32_t>) return "char32_t";
  if (std::is_same_v<T, long>) return "long";
  if (std::is_same_v<T, unsigned long>) return "unsigned long";
  return names[static_cast<std::size_t>(type_of<T>())];
}

template <class T>
const type_tree* tree_of();

/// The values for which an enum is asked for a name: -128 to 255, and then the powers of two.
constexpr std::size_t enumerator_probes = 384 + 56;
constexpr std::uint64_t enumerator_probe(std::size_t k) { return k < 384 ? k - 128 : std::uint64_t{1} << (k - 376); }

template <class E, std::size_t... K>
const char* enumerators_of(std::index_sequence<K...>) {
  using word = std::underlying_type_t<E>;
  return function_over_values<__builtin_bit_cast(E, static_cast<word>(enumerator_probe(K)))...>();
}

template <class E>
void describe_enum(type_tree& tree) {
  using underlying = std::underlying_type_t<E>;
  tree.is_scoped = !std::is_convertible_v<E, underlying>;
  tree.parts = {{tree_of<underlying>()}};
  // An enum with no stated type may be unsigned in memory, and yet promote to int.
  if constexpr (std::is_convertible_v<E, underlying> && sizeof(E) >= sizeof(int))
    tree.parts = {{tree_of<decltype(E{} + 0)>()}};
  if constexpr (!std::is_same_v<E, std::byte>) {
    tree.enumerators = enumerators_of<E>(std::make_index_sequence<enumerator_probes>{});
    // NOLINTBEGIN(bugprone-macro-parentheses): the argument is an operator token
#define FUSELAGE_NOTE(symbol) \
  if (requires(E e) { operator symbol(e, e); }) tree.own_operators.push_back(#symbol);
    // clang-format off
    FUSELAGE_NOTE(==) FUSELAGE_NOTE(!=) FUSELAGE_NOTE(<) FUSELAGE_NOTE(<=) FUSELAGE_NOTE(>) FUSELAGE_NOTE(>=)
    FUSELAGE_NOTE(+) FUSELAGE_NOTE(-) FUSELAGE_NOTE(*) FUSELAGE_NOTE(/) FUSELAGE_NOTE(&) FUSELAGE_NOTE(|) FUSELAGE_NOTE(^)
    // clang-format on
#undef FUSELAGE_NOTE
    // NOLINTEND(bugprone-macro-parentheses)
  }
}

template <class S, std::size_t I>
using declared_t = std::remove_reference_t<decltype(declared_member<S, I>(std::declval<S&>()))>;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/// `As` is the type of the arguments, or void for the members' own.
template <class S, class As, std::size_t... I>
void note_constructor(type_tree& tree, std::index_sequence<I...>) {
  const auto note = [&](void (*call)(void*, const void*)) {
    tree.constructors.push_back({sizeof...(I), !std::is_void_v<As>, call});
  };
  if constexpr ((std::is_array_v<declared_t<S, I>> || ...)) {
    return;
  } else if constexpr (!std::is_void_v<As>) {
    if constexpr ((std::is_arithmetic_v<declared_t<S, I>> && ...) &&
                  std::is_constructible_v<S, decltype((void)I, As{})...>) {
      note([](void* into, const void* from) {
        ::new (into) S(static_cast<As>(declared_member<S, I>(*static_cast<const S*>(from)))...);
      });
    }
  } else if constexpr (std::is_aggregate_v<S>) {
    if constexpr (requires(const declared_t<S, I>&... given) { S{given...}; })
      note(
          [](void* into, const void* from) { ::new (into) S{declared_member<S, I>(*static_cast<const S*>(from))...}; });
  } else if constexpr (std::is_constructible_v<S, const declared_t<S, I>&...>) {
    note([](void* into, const void* from) { ::new (into) S(declared_member<S, I>(*static_cast<const S*>(from))...); });
  }
}

#pragma GCC diagnostic pop

template <class S, std::size_t... Last>
void note_constructors(type_tree& tree, std::index_sequence<Last...>) {
  (note_constructor<S, void>(tree, std::make_index_sequence<Last + 1>{}), ...);
  if constexpr (!std::is_aggregate_v<S>) {
    (note_constructor<S, int>(tree, std::make_index_sequence<Last + 1>{}), ...);
    (note_constructor<S, double>(tree, std::make_index_sequence<Last + 1>{}), ...);
  }
}

template <class S>
void describe_record(type_tree& tree) {
  static const S sample{};
  const auto add = [&]<class Member>(const Member& member, const char* name) {
    tree.parts.push_back(
        {tree_of<Member>(), name, reinterpret_cast<const char*>(&member) - reinterpret_cast<const char*>(&sample)});
  };
  if constexpr (cuda_vector<S>) {
    with_members(sample, [&](const auto&... member) {
      (add(member, std::array{"x", "y", "z", "w"}[tree.parts.size()]), ...);
    });
  } else {
    tree.name = mirror<S>::fuselage_name;
    tree.file = mirror<S>::fuselage_file;
    boost::hana::for_each(boost::hana::accessors<S>(), [&](auto accessor) {
      add(boost::hana::second(accessor)(sample), boost::hana::first(accessor).c_str());
    });
  }

  tree.is_aggregate = std::is_aggregate_v<S>;
  if constexpr (requires { S::fuselage_text(); }) tree.text = S::fuselage_text;
  if constexpr (!std::is_trivially_default_constructible_v<S>)
    tree.default_construct = [](void* into) { ::new (into) S; };
  if constexpr (!std::is_trivially_default_constructible_v<S> || !std::is_aggregate_v<S>)
    note_constructors<S>(tree, std::make_index_sequence<declared_order<S>.size()>{});
}

template <class T>
type_tree describe_tree() {
  using form = type_tree::form;
  type_tree tree{form::unknown, type_name<T>()};
  if constexpr (element<T> && !is_opaque<T> && !std::is_same_v<T, long double>) {
    tree.size = sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer
    tree.alignment = alignof(T);
    if constexpr (number<T>) {
      tree.is = narrow<T> ? form::narrow : form::number;
      tree.name = number_name<T>();
    } else if constexpr (wide_integer<T>) {
      tree.is = form::wide;
      tree.name = std::is_same_v<T, __int128_t> ? "__int128_t" : "__uint128_t";
    } else if constexpr (std::is_enum_v<T>) {
      tree.is = form::enumeration;
      describe_enum<T>(tree);
    } else if constexpr (address<T>) {
      using target = std::conditional_t<std::is_pointer_v<T>, std::remove_pointer_t<T>, void>;
      tree.is = form::pointer;
      tree.target = tree_of<std::remove_cv_t<target>>;
      tree.is_target_const = std::is_const_v<target>;
    } else if constexpr (any_complex<T>) {
      tree.is = form::complex;
      tree.parts.assign(2, {tree_of<typename T::value_type>()});
    } else if constexpr (is_product<T>) {
      tree.is = requires { &T::first; }
      ? form::pair : form::tuple;
      tree.parts =
          std::apply([]<class... X>(const X&...) { return std::vector<type_tree::part>{{tree_of<X>()}...}; }, T{});
    } else if constexpr (reflected<T>) {
      tree.is = form::record;
      tree.element = [] { return intern(describe_leaves<T>()); };
      describe_record<T>(tree);
    } else {
      const T sample{};
      tree.is = std::is_array_v<T> ? form::c_array : form::array;
      tree.parts.assign(std::size(sample), {tree_of<std::remove_cvref_t<decltype(sample[0])>>()});
    }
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
