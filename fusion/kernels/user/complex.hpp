// Complex numbers for source functors, with the formulas of <fuselage/complex.hpp>. They also stand for std::complex.
#pragma once

#include "fusion/kernels/user/narrow.hpp"

// clang-format off
namespace user::fuselage {

namespace plane {

template <class T>
struct complex {
  using value_type = T;
  T re, im;

  constexpr complex(T real = T(), T imag = T()) : re(real), im(imag) {}
  template <class U> constexpr complex(complex<U> z) : re(z.re), im(z.im) {}
  constexpr T real() const { return re; }
  constexpr T imag() const { return im; }
  constexpr void real(T x) { re = x; }
  constexpr void imag(T x) { im = x; }
  complex operator+() const { return *this; }
  complex operator-() const { return {-re, -im}; }
};

template <class X> concept real_number = requires(X x) { standard_math::as_real(x); };
template <class A, class B, class T = narrow::sum_t<A, B>> complex<T> from_parts(A re, B im) { return {T(re), T(im)}; }
/// Formulas of several steps are worked in this, as a 16-bit float would overflow between them.
template <class... T> using wide_t = standard_math::real_t<T...>;

/// An even power of two that takes a number's parts away from both ends of their type's range.
template <class T> T safe_scale(complex<T> z) {
  using limits = std::numeric_limits<T>;
  const T size = z.re != z.re || z.im != z.im ? T(1) : std::max(standard_math::fabs(z.re), standard_math::fabs(z.im));
  return size > limits::max() / 4 ? T(0.25) : size < limits::min() / limits::epsilon() ? 4 / (limits::epsilon() * limits::epsilon()) : T(1);
}

template <class A, class B> auto operator+(complex<A> a, complex<B> b) { return from_parts(a.re + b.re, a.im + b.im); }
template <class A, class B> auto operator-(complex<A> a, complex<B> b) { return from_parts(a.re - b.re, a.im - b.im); }
template <class A, real_number B> auto operator+(complex<A> a, B b) { return from_parts(a.re + b, a.im); }
template <class A, real_number B> auto operator-(complex<A> a, B b) { return from_parts(a.re - b, a.im); }
template <class A, real_number B> auto operator*(complex<A> a, B b) { return from_parts(a.re * b, a.im * b); }
template <class A, real_number B> auto operator/(complex<A> a, B b) { return from_parts(a.re / b, a.im / b); }
template <real_number A, class B> auto operator+(A a, complex<B> b) { return b + a; }
template <real_number A, class B> auto operator-(A a, complex<B> b) { return from_parts(a - b.re, -b.im); }
template <real_number A, class B> auto operator*(A a, complex<B> b) { return b * a; }
template <class A, class B> complex<narrow::sum_t<A, B>> operator*(complex<A> left, complex<B> right) {
  const complex<wide_t<A, B>> a = left, b = right;
  return from_parts(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}
/// Smith's method on scaled operands.
template <class A, class B> complex<narrow::sum_t<A, B>> operator/(complex<A> left, complex<B> right) {
  using T = wide_t<A, B>;
  const T a_scale = safe_scale<T>(left), b_scale = safe_scale<T>(right);
  complex<T> a = complex<T>(left) * a_scale, b = complex<T>(right) * b_scale;
  const bool flat = standard_math::fabs(b.re) >= standard_math::fabs(b.im);
  if (!flat) a = {a.im, a.re}, b = {b.im, b.re};
  if (standard_math::isinf(b.re)) b.im = 0;
  const T ratio = b.re == 0 ? T(0) : b.im / b.re;
  const complex<T> q = complex<T>(a.re + a.im * ratio, a.im - a.re * ratio) / T(b.re + b.im * ratio);
  return complex<T>(q.re, flat ? q.im : -q.im) * (b_scale / a_scale);
}
template <real_number A, class B> auto operator/(A a, complex<B> b) { return complex<narrow::sum_t<A, B>>(a) / b; }
template <class A, class B> bool operator==(complex<A> a, complex<B> b) { return a.re == b.re && a.im == b.im; }
template <class A, real_number B> bool operator==(complex<A> a, B b) { return a == complex<narrow::sum_t<A, B>>(b); }
#define FL_ASSIGN(symbol) template <class T, class U> complex<T>& operator symbol##=(complex<T>& a, U b) { return a = a symbol b; }
FL_ASSIGN(+) FL_ASSIGN(-) FL_ASSIGN(*) FL_ASSIGN(/)
#undef FL_ASSIGN

template <class T> T real(complex<T> z) { return z.re; }
template <class T> T imag(complex<T> z) { return z.im; }
template <class T> T norm(complex<T> z) { return z.re * z.re + z.im * z.im; }
template <class T> T abs(complex<T> z) { return standard_math::hypot(z.re, z.im); }
template <class T> T arg(complex<T> z) { return standard_math::atan2(z.im, z.re); }
template <class T> complex<T> conj(complex<T> z) { return {z.re, -z.im}; }
template <class A, class B> auto polar(A radius, B angle) { using fl::cos, fl::sin; return from_parts(radius * cos(angle), radius * sin(angle)); }

/// Up to this, an exponential is finite.
template <class T> constexpr T safe_exponent = sizeof(T) == 4 ? 88 : 709;
/// `factor` times e^x, where e^x alone might overflow. A zero stays zero.
template <class T> complex<T> times_exp(complex<T> factor, T x) {
  const T root = standard_math::exp(x / 4);
  const auto scaled = [&](T part) { return part == 0 ? part : part * root * root * root * root; };
  return {scaled(factor.re), scaled(factor.im)};
}
template <class T> complex<T> hyperbolic(T a, T b, T y) {
  return standard_math::fabs(y) > safe_exponent<T> ? times_exp(complex<T>(a, y < 0 ? -b : b) / 2, standard_math::fabs(y)) : complex<T>(a * standard_math::cosh(y), b * standard_math::sinh(y));
}
template <class T> complex<T> sin(complex<T> z) { return hyperbolic<wide_t<T>>(standard_math::sin(z.re), standard_math::cos(z.re), z.im); }
template <class T> complex<T> cos(complex<T> z) { return hyperbolic<wide_t<T>>(standard_math::cos(z.re), -standard_math::sin(z.re), z.im); }
template <class T, class W = wide_t<T>> complex<T> exp(complex<T> z) {
  const complex<W> turn(standard_math::cos(z.im), standard_math::sin(z.im));
  return W(z.re) <= safe_exponent<W> ? turn * standard_math::exp(z.re) : times_exp<W>(turn, z.re);
}
template <class T, class W = wide_t<T>> complex<T> log(complex<T> given) {
  const complex<W> z = given;
  const W large = std::max(standard_math::fabs(z.re), standard_math::fabs(z.im)), small = std::min(standard_math::fabs(z.im), standard_math::fabs(z.re)), scale = safe_scale(z);
  const bool is_near_one = large > W(0.5) && large < 2;
  return complex<W>(is_near_one ? standard_math::log1p((large - 1) * (large + 1) + small * small) / 2 : standard_math::log(abs(z * scale)) - standard_math::log(scale), arg(z));
}
template <class T, class W = wide_t<T>> complex<T> sqrt(complex<T> given) {
  const W scale = safe_scale<W>(given);
  const complex<W> z = complex<W>(given) * scale;
  const W across = standard_math::fabs(z.im);
  const W large = standard_math::isinf(across) ? across : standard_math::sqrt((abs(z) + standard_math::fabs(z.re)) / 2);
  const W small = large == 0 || standard_math::isinf(across) ? large : across / (large + large);
  return complex<W>(z.re < 0 ? small : large, standard_math::copysign(z.re < 0 ? large : small, z.im)) / standard_math::sqrt(scale);
}
template <class A, class B, class W = wide_t<A, B>> complex<narrow::sum_t<A, B>> pow(complex<A> a, complex<B> b) {
  return a == 0 ? complex<W>(W(b.re) < 0 ? std::numeric_limits<W>::infinity() : W(b == 0)) : exp(complex<W>(b) * log(complex<W>(a)));
}
template <class A, real_number B> auto pow(complex<A> a, B b) { return pow(a, complex<narrow::sum_t<A, B>>(b)); }
template <real_number A, class B> auto pow(A a, complex<B> b) { return pow(complex<narrow::sum_t<A, B>>(a), b); }

}  // namespace plane

#define FL_COMPLEX using fl::plane::complex, fl::plane::real, fl::plane::imag, fl::plane::norm, fl::plane::abs, fl::plane::arg, fl::plane::conj, \
    fl::plane::polar, fl::plane::sin, fl::plane::cos, fl::plane::exp, fl::plane::log, fl::plane::sqrt, fl::plane::pow;
FL_COMPLEX

}  // namespace user::fuselage

namespace user::standard_math { FL_COMPLEX }
#undef FL_COMPLEX
// clang-format on
