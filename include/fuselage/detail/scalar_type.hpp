// The scalar types of the untyped graph, and how elements made of them lie in memory.
#pragma once

#include <cstdint>
#include <cstring>
#include <fuselage/half.hpp>
#include <type_traits>
#include <vector>

namespace fuselage::detail {

enum class type : std::uint8_t { none, boolean, i8, u8, i16, u16, i32, u32, i64, u64, f32, f64, f16, bf16 };

template <class T>
concept number = std::is_arithmetic_v<T> || narrow<T>;

template <class T>
concept floating = std::is_floating_point_v<T> || narrow<T>;

/// Lets a static_assert wait until its template is used.
template <class...>
inline constexpr bool never = false;

template <number T>
constexpr type type_of() {
  static_assert(sizeof(T) <= 8, "fuselage: GPUs have no long double or 128-bit integer. Use double or std::int64_t.");
  if (std::is_same_v<T, bool>) return type::boolean;
  if (narrow<T>) return std::is_same_v<T, half> ? type::f16 : type::bf16;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? type::f32 : type::f64;
  if (sizeof(T) == 1) return std::is_signed_v<T> ? type::i8 : type::u8;
  if (sizeof(T) == 2) return std::is_signed_v<T> ? type::i16 : type::u16;
  if (sizeof(T) == 4) return std::is_signed_v<T> ? type::i32 : type::u32;
  return std::is_signed_v<T> ? type::i64 : type::u64;
}

/// A number's bytes in the low end of a word, the rest zero.
template <number T>
std::uint64_t bits_of(T value) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T) < sizeof bits ? sizeof(T) : sizeof bits);
  return bits;
}

/// One scalar of an element.
struct field {
  type of;
  std::uint32_t offset;
};

/// An element as its scalars ("leaves"), in the order in which a functor meets them.
struct layout {
  std::uint32_t size;
  std::uint32_t alignment;
  std::vector<field> fields;
};

/// The one lasting copy of a layout, so that equal layouts have equal addresses.
const layout* intern(const layout& element);

}  // namespace fuselage::detail
