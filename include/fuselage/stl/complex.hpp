// <complex>'s functions, for `fl::complex`. The host and traced functors use the library's formulas, and linked
// functors on a GPU use libcu++'s.
#pragma once

#include <fuselage/complex.hpp>
#include <numbers>

#if FUSELAGE_DETAIL_ON_GPU
#include <cuda/std/complex>
#endif

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::detail {

/// After Kahan, "Branch cuts for complex elementary functions" (1987).
namespace complex_formulas {

using fuselage::abs, fuselage::arg, fuselage::conj, fuselage::cos, fuselage::exp, fuselage::log, fuselage::norm,
    fuselage::polar, fuselage::pow, fuselage::sin, fuselage::sqrt;

template <class Z>
Z times_i(const Z& z) {
  return {-z.imag(), z.real()};
}
template <class Z>
Z over_i(const Z& z) {
  return {z.imag(), -z.real()};
}

template <class Z>
Z proj(const Z& z) {
  using T = part_t<Z>;
  const Z pole(literal(std::numeric_limits<T>::infinity()), fuselage::copysign(T{}, z.imag()));
  return select(fuselage::isinf(z.real()) || fuselage::isinf(z.imag()), pole, z);
}

template <class Z>
Z log10(const Z& z) {
  return log(z) / literal(std::numbers::ln10_v<part_t<Z>>);
}
template <class Z>
Z sinh(const Z& z) {
  return over_i<Z>(sin(times_i(z)));
}
template <class Z>
Z cosh(const Z& z) {
  return cos(times_i(z));
}

/// Beyond 20, the real part is 1 to the last bit, and the imaginary one under it.
template <class Z>
Z tanh(const Z& z) {
  const auto slope = fuselage::tan(z.imag());
  const auto secant_squared = literal(1) + slope * slope;
  const auto sine = fuselage::sinh(fuselage::clamp(z.real(), literal(-20), literal(20)));
  return Z(secant_squared * sine * fuselage::sqrt(literal(1) + sine * sine), slope) /
         (literal(1) + secant_squared * sine * sine);
}
template <class Z>
Z tan(const Z& z) {
  return over_i(complex_formulas::tanh(times_i(z)));
}

template <class Z>
Z asin(const Z& z) {
  const Z below = sqrt(literal(1) - z);
  const Z above = sqrt(literal(1) + z);
  return {fuselage::atan2(z.real(), (below * above).real()), fuselage::asinh((conj(below) * above).imag())};
}
template <class Z>
Z acos(const Z& z) {
  const Z below = sqrt(literal(1) - z);
  const Z above = sqrt(literal(1) + z);
  return {literal(2) * fuselage::atan2(below.real(), above.real()), fuselage::asinh((conj(above) * below).imag())};
}
template <class Z>
Z asinh(const Z& z) {
  return over_i(complex_formulas::asin(times_i(z)));
}
template <class Z>
Z acosh(const Z& z) {
  const Z below = sqrt(z - literal(1));
  const Z above = sqrt(z + literal(1));
  return {fuselage::asinh((conj(below) * above).real()), literal(2) * fuselage::atan2(below.imag(), above.real())};
}
template <class Z>
Z atanh(const Z& z) {
  const auto x = fuselage::abs(z.real());
  const auto y = z.imag();
  const auto gap = literal(1) - x;
  return {fuselage::copysign(fuselage::log1p(literal(4) * x / (gap * gap + y * y)) / literal(4), z.real()),
          fuselage::atan2(literal(2) * y, gap * (literal(1) + x) - y * y) / literal(2)};
}
template <class Z>
Z atan(const Z& z) {
  return over_i(complex_formulas::atanh(times_i(z)));
}

}  // namespace complex_formulas

template <class X>
inline constexpr bool is_plain_number = std::is_arithmetic_v<X> && !is_val<X>;
template <class T>
inline constexpr bool is_plain_number<complex<T>> = std::is_floating_point_v<T> && !is_val<T>;

template <class X>
struct real_part : std::type_identity<X> {};
template <class T>
struct real_part<complex<T>> : std::type_identity<T> {};

/// `OnGpu` and `Elsewhere` compute the same function, the former of libcu++'s numbers.
template <class OnGpu, class Elsewhere, class... X>
FUSELAGE_DETAIL_HD auto complex_function_of(const X&... x) {
#if FUSELAGE_DETAIL_ON_GPU
  if constexpr ((is_plain_number<X> && ...)) {
    using result = decltype(Elsewhere{}(x...));
    using part = std::common_type_t<float, typename real_part<X>::type...>;
    const auto theirs = [](const auto& own) {
      if constexpr (is_complex<std::remove_cvref_t<decltype(own)>>) {
        return ::cuda::std::complex<part>(own.real(), own.imag());
      } else {
        return static_cast<part>(own);
      }
    };
    return result(OnGpu{}(theirs(x)...));
  } else
#endif
  {
    return Elsewhere{}(x...);
  }
}

namespace complex_functions {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and operator tokens
#if FUSELAGE_DETAIL_ON_GPU
#define FUSELAGE_ON_GPU(name, call)                            \
  struct name##_on_gpu {                                       \
    template <class... X>                                      \
    __host__ __device__ auto operator()(const X&... x) const { \
      return call;                                             \
    }                                                          \
  };
#else
#define FUSELAGE_ON_GPU(name, call) struct name##_on_gpu;
#endif
#define FUSELAGE_FORMULA(name)                                                       \
  FUSELAGE_ON_GPU(name, ::cuda::std::name(x...))                                     \
  struct name##_formula {                                                            \
    auto operator()(const auto&... x) const { return complex_formulas::name(x...); } \
  };
#define FUSELAGE_FUNCTION(name)                                   \
  FUSELAGE_FORMULA(name)                                          \
  template <class T>                                              \
  FUSELAGE_DETAIL_HD auto name(const complex<T>& z) {             \
    return complex_function_of<name##_on_gpu, name##_formula>(z); \
  }

// clang-format off
FUSELAGE_FUNCTION(abs) FUSELAGE_FUNCTION(arg) FUSELAGE_FUNCTION(norm) FUSELAGE_FUNCTION(conj) FUSELAGE_FUNCTION(proj)
FUSELAGE_FUNCTION(exp) FUSELAGE_FUNCTION(log) FUSELAGE_FUNCTION(log10) FUSELAGE_FUNCTION(sqrt)
FUSELAGE_FUNCTION(sin) FUSELAGE_FUNCTION(cos) FUSELAGE_FUNCTION(tan)
FUSELAGE_FUNCTION(asin) FUSELAGE_FUNCTION(acos) FUSELAGE_FUNCTION(atan)
FUSELAGE_FUNCTION(sinh) FUSELAGE_FUNCTION(cosh) FUSELAGE_FUNCTION(tanh)
FUSELAGE_FUNCTION(asinh) FUSELAGE_FUNCTION(acosh) FUSELAGE_FUNCTION(atanh)
FUSELAGE_FORMULA(pow) FUSELAGE_FORMULA(polar)
// clang-format on

/// Defines a function of two numbers, of which one or both are complex.
#define FUSELAGE_OF_TWO(function, on_gpu, elsewhere, Real)                     \
  template <Real T, Real U>                                                    \
  FUSELAGE_DETAIL_HD auto function(const complex<T>& a, const complex<U>& b) { \
    return complex_function_of<on_gpu, elsewhere>(a, b);                       \
  }                                                                            \
  template <Real T, Real U>                                                    \
  FUSELAGE_DETAIL_HD auto function(const complex<T>& a, const U& b) {          \
    return complex_function_of<on_gpu, elsewhere>(a, b);                       \
  }                                                                            \
  template <Real T, Real U>                                                    \
  FUSELAGE_DETAIL_HD auto function(const T& a, const complex<U>& b) {          \
    return complex_function_of<on_gpu, elsewhere>(a, b);                       \
  }

                        FUSELAGE_OF_TWO(pow, pow_on_gpu, pow_formula, leaf)

                            template <leaf T, leaf U = T>
                            FUSELAGE_DETAIL_HD auto polar(const T& magnitude, const U& angle = U()) {
  return complex_function_of<polar_on_gpu, polar_formula>(magnitude, angle);
}

#if FUSELAGE_DETAIL_LINKS
// The library's own operators serve only the host and traces.
template <class X>
concept plain_real = is_plain_number<X> && !is_complex<X>;

#define FUSELAGE_OPERATOR(name, symbol) \
  FUSELAGE_ON_GPU(name, (... symbol x)) \
  FUSELAGE_OF_TWO(operator symbol, name##_on_gpu, std::remove_const_t<decltype(fuselage::name)>, plain_real)
#define FUSELAGE_ARITHMETIC(name, symbol)                   \
  FUSELAGE_OPERATOR(name, symbol)                           \
  template <plain_real T, class B>                          \
  requires is_plain_number<B> FUSELAGE_DETAIL_HD complex<T> \
  &operator symbol##=(complex<T>& a, const B& b) { return a = a symbol b; }

FUSELAGE_ARITHMETIC(plus, +)
FUSELAGE_ARITHMETIC(minus, -)
FUSELAGE_ARITHMETIC(multiplies, *)
FUSELAGE_ARITHMETIC(divides, /)
FUSELAGE_OPERATOR(equal_to, ==)
FUSELAGE_OPERATOR(not_equal_to, !=)

template <plain_real T>
FUSELAGE_DETAIL_HD complex<T> operator-(const complex<T>& z) {
  return {-z.real(), -z.imag()};
}
template <plain_real T>
FUSELAGE_DETAIL_HD complex<T> operator+(const complex<T>& z) {
  return z;
}

#undef FUSELAGE_OPERATOR
#undef FUSELAGE_ARITHMETIC
#endif

#undef FUSELAGE_ON_GPU
#undef FUSELAGE_FORMULA
#undef FUSELAGE_FUNCTION
#undef FUSELAGE_OF_TWO
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace complex_functions
}  // namespace fuselage::detail
FUSELAGE_DETAIL_END_SHARED

namespace fuselage::stl {

using fuselage::complex;

// NOLINTBEGIN(misc-unused-using-decls): they are for users
using fuselage::detail::complex_functions::abs;
using fuselage::detail::complex_functions::acos;
using fuselage::detail::complex_functions::acosh;
using fuselage::detail::complex_functions::arg;
using fuselage::detail::complex_functions::asin;
using fuselage::detail::complex_functions::asinh;
using fuselage::detail::complex_functions::atan;
using fuselage::detail::complex_functions::atanh;
using fuselage::detail::complex_functions::conj;
using fuselage::detail::complex_functions::cos;
using fuselage::detail::complex_functions::cosh;
using fuselage::detail::complex_functions::exp;
using fuselage::detail::complex_functions::log;
using fuselage::detail::complex_functions::log10;
using fuselage::detail::complex_functions::norm;
using fuselage::detail::complex_functions::polar;
using fuselage::detail::complex_functions::pow;
using fuselage::detail::complex_functions::proj;
using fuselage::detail::complex_functions::sin;
using fuselage::detail::complex_functions::sinh;
using fuselage::detail::complex_functions::sqrt;
using fuselage::detail::complex_functions::tan;
using fuselage::detail::complex_functions::tanh;
// NOLINTEND(misc-unused-using-decls)

}  // namespace fuselage::stl
