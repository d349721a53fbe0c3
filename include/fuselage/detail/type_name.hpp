// What the compiler calls a type, and the types of CUDA's that are known by that name, so that no header is needed.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string_view>
#include <type_traits>

/// Ends in "T = float2]". It is global because g++ leaves a function's own namespaces out of the names that it prints.
template <class T>
constexpr const char* fuselage_detail_function_over() {
  return __PRETTY_FUNCTION__;
}

namespace fuselage::detail {

/// Ends in a list, which has an enumerator's name wherever a value has one.
template <auto... Value>
const char* function_over_values() {
  return __PRETTY_FUNCTION__;
}

template <class T>
constexpr std::string_view type_name() {
  const std::string_view whole = fuselage_detail_function_over<T>();
  const std::size_t first = whole.find("T = ") + 4;
  return whole.substr(first, whole.size() - 1 - first);
}

/// Whether a type's name is that of a closure, as nvcc's front end, clang or g++ spells it.
constexpr bool names_lambda(std::string_view name) {
  if (name.starts_with("lambda ") || name.starts_with("(lambda at ")) return true;
  if (!name.ends_with(")>")) return false;
  int depth = 0;
  std::size_t at = name.size() - 1;
  do {
    --at;
    depth += name[at] == ')' ? 1 : name[at] == '(' ? -1 : 0;
  } while (depth > 0);
  return name.substr(0, at).ends_with("<lambda");
}

/// 3 for "float3", and 0 for a name that is not one of CUDA's vector types.
constexpr int vector_size_in(std::string_view name) {
  if (name.ends_with("_16a") || name.ends_with("_32a")) name.remove_suffix(4);
  if (name.empty() || name.back() < '1' || name.back() > '4') return 0;
  for (const std::string_view stem : {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "longlong",
                                      "ulonglong", "float", "double", "__half", "__nv_bfloat16"}) {
    if (name.substr(0, name.size() - 1) == stem) return name.back() - '0';
  }
  return 0;
}

/// How many of the members x, y, z and w a vector type of CUDA's has. It is 0 for any other type.
template <class T>
constexpr int cuda_vector_size() {
  if constexpr (requires(T v) { sizeof(v.x); }) {
    constexpr int size = vector_size_in(type_name<T>());
    constexpr int members = 1 + requires(T v) { v.y; }
    +requires(T v) {
      v.z;
    }
    +requires(T v) {
      v.w;
    };
    return size == members && sizeof(T) == size * sizeof(std::declval<T>().x) ? size : 0;
  } else {
    return 0;
  }
}

}  // namespace fuselage::detail
