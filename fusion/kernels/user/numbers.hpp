// The 16-bit floats and complex numbers for source functors, with the arithmetic of their host forms.
#pragma once

#include "fusion/kernels/common/narrow.hpp"
#include "fusion/kernels/user/standard.hpp"

// clang-format off
namespace user::fuselage {

template <class T> concept integer = requires(T x) { x % x; };

template <bool IsHalf>
struct narrow_float {
  uint16_t word;

  narrow_float() = default;
  narrow_float(float x) : word(IsHalf ? ::fuselage::parts::to_f16(x) : ::fuselage::parts::to_bf16(x)) {}
  narrow_float(double x) : narrow_float(::fuselage::parts::round_to_odd(x)) {}
  template <integer T> narrow_float(T x) : narrow_float(double(x)) {}
  operator float() const { return IsHalf ? ::fuselage::parts::from_f16(word) : ::fuselage::parts::from_bf16(word); }

  static narrow_float from_bits(uint16_t bits) { return ::fuselage::parts::bit_cast<narrow_float>(bits); }
  uint16_t bits() const { return word; }
  narrow_float operator-() const { return from_bits(word ^ 0x8000); }
};

using half = narrow_float<true>;
using bfloat16 = narrow_float<false>;

template <class T>
struct complex {
  T re, im;

  complex(T real = T(), T imag = T()) : re(real), im(imag) {}
  template <class U> complex(complex<U> z) : re(z.re), im(z.im) {}
  T real() const { return re; }
  T imag() const { return im; }

  complex operator-() const { return {-re, -im}; }
  friend complex operator+(complex a, complex b) { return {a.re + b.re, a.im + b.im}; }
  friend complex operator-(complex a, complex b) { return {a.re - b.re, a.im - b.im}; }
  friend complex operator*(complex a, complex b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
  friend complex operator*(complex a, T b) { return {a.re * b, a.im * b}; }
  friend complex operator*(T a, complex b) { return b * a; }
  friend complex operator/(complex a, T b) { return {a.re / b, a.im / b}; }
  friend complex operator/(complex a, complex b) {
    const bool flat = fabs(b.re) >= fabs(b.im);
    if (!flat) a = {a.im, a.re}, b = {b.im, b.re};
    const T ratio = b.im / b.re;
    const complex q = complex(a.re + a.im * ratio, a.im - a.re * ratio) / T(b.re + b.im * ratio);
    return {q.re, flat ? q.im : -q.im};
  }
  friend bool operator==(complex a, complex b) { return a.re == b.re && a.im == b.im; }
};

#define FL_ARITHMETIC(symbol) \
  template <bool H> narrow_float<H> operator symbol(narrow_float<H> a, narrow_float<H> b) { return float(a) symbol float(b); } \
  template <bool H, integer T> narrow_float<H> operator symbol(narrow_float<H> a, T b) { return float(a) symbol b; } \
  template <bool H, integer T> narrow_float<H> operator symbol(T a, narrow_float<H> b) { return a symbol float(b); } \
  template <bool H, class T> narrow_float<H>& operator symbol##=(narrow_float<H>& a, T b) { return a = a symbol b; } \
  template <class T, class U> complex<T>& operator symbol##=(complex<T>& a, U b) { return a = a symbol b; }
FL_ARITHMETIC(+) FL_ARITHMETIC(-) FL_ARITHMETIC(*) FL_ARITHMETIC(/)
#undef FL_ARITHMETIC

using std::abs, std::exp;
template <class T> T real(complex<T> z) { return z.re; }
template <class T> T imag(complex<T> z) { return z.im; }
template <class T> T norm(complex<T> z) { return z.re * z.re + z.im * z.im; }
template <class T> T abs(complex<T> z) { return hypot(z.re, z.im); }
template <class T> T arg(complex<T> z) { return atan2(z.im, z.re); }
template <class T> complex<T> conj(complex<T> z) { return {z.re, -z.im}; }
template <class T> complex<T> polar(T radius, T angle) { return {radius * cos(angle), radius * sin(angle)}; }
template <class T> complex<T> exp(complex<T> z) { return polar<T>(exp(z.re), z.im); }

}  // namespace user::fuselage
// clang-format on
