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
concept wide_integer =
    std::is_same_v<std::remove_cv_t<T>, __int128_t> || std::is_same_v<std::remove_cv_t<T>, __uint128_t>;

/// The standard traits also hold for a `val`, which is a class.
template <class T>
concept number = (std::is_arithmetic_v<T> && !std::is_class_v<T> && !wide_integer<T>) || narrow<T>;

template <class T>
concept floating = (std::is_floating_point_v<T> && !std::is_class_v<T>) || narrow<T>;

template <class T>
concept address = std::is_pointer_v<T> || std::is_null_pointer_v<T>;

/// What one value of the untyped graph can hold.
template <class T>
concept primitive = number<T> || std::is_enum_v<T> || address<T>;

/// The number that has the bits of a primitive.
template <class T>
struct stored : std::conditional<address<T>, std::uint64_t, T> {};
template <class T>
requires std::is_enum_v<T>
struct stored<T> : std::underlying_type<T> {
};
template <cuda_narrow T>
struct stored<T> : std::conditional<std::is_same_v<T, __half>, half, bfloat16> {};
template <class T>
using stored_t = typename stored<T>::type;

/// Lets a static_assert wait until its template is used.
template <class...>
inline constexpr bool never = false;

template <primitive Given>
constexpr type type_of() {
  using T = stored_t<Given>;
  static_assert(sizeof(T) <= 8, "fuselage: GPUs have no long double. Use double.");
  if (std::is_same_v<T, bool>) return type::boolean;
  if (narrow<T>) return std::is_same_v<T, half> ? type::f16 : type::bf16;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? type::f32 : type::f64;
  if (sizeof(T) == 1) return std::is_signed_v<T> ? type::i8 : type::u8;
  if (sizeof(T) == 2) return std::is_signed_v<T> ? type::i16 : type::u16;
  if (sizeof(T) == 4) return std::is_signed_v<T> ? type::i32 : type::u32;
  return std::is_signed_v<T> ? type::i64 : type::u64;
}

/// A number's bytes in the low end of a word, the rest zero.
template <primitive T>
std::uint64_t bits_of(T value) {
  constexpr std::size_t size = sizeof(stored_t<T>);
  std::uint64_t bits = 0;
  if constexpr (!std::is_null_pointer_v<T>) std::memcpy(&bits, &value, size < sizeof bits ? size : sizeof bits);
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
