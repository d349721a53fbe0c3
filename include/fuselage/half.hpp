// The 16-bit floats. They have the bits of CUDA's __half and __nv_bfloat16, and need none of its headers.
//
// Two of one type, or one and an integer, give that type, rounded once. With any other float they give the wider.
#pragma once

#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

// CUDA's own are elements too, in a program that includes their headers.
struct __half;
struct __nv_bfloat16;

namespace fuselage {

class half;
class bfloat16;

namespace detail {

template <class T>
concept cuda_narrow = std::is_same_v<T, __half> || std::is_same_v<T, __nv_bfloat16>;

template <class T>
concept narrow = std::is_same_v<T, half> || std::is_same_v<T, bfloat16> || cuda_narrow<T>;

template <class Self>
class narrow_float {
 public:
  narrow_float() = default;

  template <class X>
  requires(std::is_arithmetic_v<X> && !std::is_class_v<X>) narrow_float(X x)
      : bits_(Self::round(static_cast<double>(x))) {}
  template <narrow X>
  narrow_float(X x) : narrow_float(static_cast<float>(x)) {}

  static constexpr Self from_bits(std::uint16_t bits) { return std::bit_cast<Self>(bits); }
  constexpr std::uint16_t bits() const { return bits_; }

 private:
  friend Self;
  std::uint16_t bits_;
};

/// `Digits` counts the hidden bit.
template <class T, int Digits>
struct narrow_limits : std::numeric_limits<float> {
  static constexpr int digits = Digits;
  static constexpr int digits10 = (digits - 1) * 3 / 10;
  static constexpr int max_digits10 = digits * 3 / 10 + 2;
  static constexpr int max_exponent = 1 << (15 - digits);
  static constexpr int min_exponent = 3 - max_exponent;
  static constexpr int max_exponent10 = max_exponent * 3 / 10;
  static constexpr int min_exponent10 = (min_exponent - 1) * 3 / 10;

  static constexpr T infinity() { return power(max_exponent); }
  static constexpr T max() { return T::from_bits(infinity().bits() - 1); }
  static constexpr T lowest() { return T::from_bits(max().bits() | 0x8000); }
  static constexpr T min() { return power(min_exponent - 1); }
  static constexpr T denorm_min() { return T::from_bits(1); }
  static constexpr T epsilon() { return power(1 - digits); }
  static constexpr T round_error() { return power(-1); }
  static constexpr T quiet_NaN() { return T::from_bits(0x7fff); }
  static constexpr T signaling_NaN() { return T::from_bits(infinity().bits() + 1); }

 private:
  static constexpr T power(int exponent) { return T::from_bits((exponent + max_exponent - 1) << (digits - 1)); }
};

}  // namespace detail

/// IEEE 754's binary16: 11 significant bits, up to 65,504.
class half : public detail::narrow_float<half> {
 public:
  using narrow_float::narrow_float;
  operator float() const;

 private:
  friend narrow_float;
  static std::uint16_t round(double x);
};

/// The top half of a float: 8 significant bits, and a float's range.
class bfloat16 : public detail::narrow_float<bfloat16> {
 public:
  using narrow_float::narrow_float;
  operator float() const;

 private:
  friend narrow_float;
  static std::uint16_t round(double x);
};

}  // namespace fuselage

template <>
struct std::numeric_limits<fuselage::half> : fuselage::detail::narrow_limits<fuselage::half, 11> {};
template <>
struct std::numeric_limits<fuselage::bfloat16> : fuselage::detail::narrow_limits<fuselage::bfloat16, 8> {};
