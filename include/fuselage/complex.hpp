// Complex numbers. One set of formulas serves the host and kernels, so + - * / give the same bits on both.
#pragma once

#include <array>
#include <fuselage/control.hpp>
#include <fuselage/math.hpp>
#include <fuselage/operators.hpp>

namespace fuselage {

namespace detail {

/// Such as std::complex and thrust::complex.
template <class C>
concept foreign_complex = !is_complex<C> && requires(const C& z) {
  C(z.real(), z.imag());
};

}  // namespace detail

/// Has the layout of std::complex, and converts to and from it. In a functor, T is a `val`.
/// It takes + - * / == !=, `abs`, `exp`, `log`, `sqrt`, `pow`, `sin` and `cos`, and the functions below.
template <class T>
class complex {
  static_assert(detail::floating<detail::plain_t<T>>,
                "fuselage: fl::complex holds floats. Convert them with fl::cast.");

 public:
  using value_type = T;

  complex() = default;
  complex(const T& real, const T& imag = T()) : parts_{real, imag} {}

  template <class U>
  requires(detail::is_val<T> || !detail::is_val<U>) complex(const complex<U>& z) : complex(T(z.real()), T(z.imag())) {}
  template <detail::foreign_complex C>
  complex(const C& z) : complex(T(z.real()), T(z.imag())) {}
  template <detail::foreign_complex C>
  operator C() const {
    return C(real(), imag());
  }

  T real() const { return parts_[0]; }
  T imag() const { return parts_[1]; }

 private:
  friend detail::complex_access;
  std::array<T, 2> parts_{};
};

namespace detail {

template <leaf A, leaf B>
auto from_parts(const A& real, const B& imag) {
  using T = common_t<A, B>;
  constexpr bool traced = is_val<A> || is_val<B>;
  return complex(convert<T, traced>(real), convert<T, traced>(imag));
}

/// A real number as a complex one, of the precision that it has beside `Other`.
template <class Other, class X>
auto as_complex(const X& x) {
  if constexpr (is_complex<X>) {
    return x;
  } else {
    return from_parts(convert<common_t<X, typename Other::value_type>, is_val<X>>(x), literal(0));
  }
}

enum class complex_function { real, imag, conj, norm, arg, polar };

template <complex_function Which>
struct complex_functor {
  template <class X, class... Angle>
  auto operator()(const X& z, const Angle&... angle) const {
    using enum complex_function;
    if constexpr (lazy<X> || (lazy<Angle> || ...)) {
      return lift("complex", *this, z, angle...);
    } else if constexpr (Which == polar) {
      return from_parts(z * fuselage::cos(angle...), z * fuselage::sin(angle...));
    } else if constexpr (Which == conj) {
      return from_parts(z.real(), -z.imag());
    } else if constexpr (Which == norm) {
      return z.real() * z.real() + z.imag() * z.imag();
    } else if constexpr (Which == arg) {
      return fuselage::atan2(z.imag(), z.real());
    } else {
      return Which == real ? z.real() : z.imag();
    }
  }
};

}  // namespace detail

/// Each takes host numbers, traced values or sequences, and is itself a functor.
inline constexpr detail::complex_functor<detail::complex_function::real> real;
inline constexpr detail::complex_functor<detail::complex_function::imag> imag;
inline constexpr detail::complex_functor<detail::complex_function::conj> conj;
/// The square of `abs`.
inline constexpr detail::complex_functor<detail::complex_function::norm> norm;
inline constexpr detail::complex_functor<detail::complex_function::arg> arg;
/// From a magnitude and an angle.
inline constexpr detail::complex_functor<detail::complex_function::polar> polar;

namespace detail {

/// Smith's method, which overflows only where the quotient does.
template <class A, class B>
auto complex_quotient(const A& a, const B& b) {
  const auto flat = fuselage::abs(b.real()) >= fuselage::abs(b.imag());
  const auto large = select(flat, b.real(), b.imag());
  const auto small = select(flat, b.imag(), b.real());
  const auto first = select(flat, a.real(), a.imag());
  const auto second = select(flat, a.imag(), a.real());
  const auto ratio = small / large;
  const auto scale = large + small * ratio;
  const auto across = (second - first * ratio) / scale;
  return from_parts((first + second * ratio) / scale, select(flat, across, -across));
}

/// The larger part comes from a sum, and the smaller from a quotient, so that nothing cancels.
template <class Z>
auto complex_root(const Z& z) {
  const auto large = fuselage::sqrt(fuselage::abs(z) / literal(2) + fuselage::abs(z.real()) / literal(2));
  const auto small = select(large == literal(0), large, fuselage::abs(z.imag()) / (large + large));
  const auto left = z.real() < literal(0);
  return from_parts(select(left, small, large), fuselage::copysign(select(left, large, small), z.imag()));
}

template <op Code>
struct complex_operation {
  template <class Z>
  static auto apply(const Z& z) {
    const auto x = z.real();
    const auto y = z.imag();
    if constexpr (Code == op::negate) {
      return from_parts(-x, -y);
    } else if constexpr (Code == op::abs) {
      return fuselage::hypot(x, y);
    } else if constexpr (Code == op::exp) {
      return polar(fuselage::exp(x), y);
    } else if constexpr (Code == op::log) {
      return from_parts(fuselage::log(fuselage::abs(z)), arg(z));
    } else if constexpr (Code == op::sqrt) {
      return complex_root(z);
    } else if constexpr (Code == op::sin) {
      return from_parts(fuselage::sin(x) * fuselage::cosh(y), fuselage::cos(x) * fuselage::sinh(y));
    } else {
      require_defined<Code == op::cos>();
      return from_parts(fuselage::cos(x) * fuselage::cosh(y), -fuselage::sin(x) * fuselage::sinh(y));
    }
  }

  template <class A, class B>
  static auto apply(const A& a, const B& b) {
    if constexpr (leaf<B> && (Code == op::multiply || Code == op::divide)) {
      return Code == op::multiply ? from_parts(a.real() * b, a.imag() * b) : from_parts(a.real() / b, a.imag() / b);
    } else if constexpr (leaf<A> && Code == op::multiply) {
      return apply(b, a);
    } else if constexpr (leaf<A> || leaf<B>) {
      return apply(as_complex<B>(a), as_complex<A>(b));
    } else if constexpr (Code == op::add) {
      return from_parts(a.real() + b.real(), a.imag() + b.imag());
    } else if constexpr (Code == op::subtract) {
      return from_parts(a.real() - b.real(), a.imag() - b.imag());
    } else if constexpr (Code == op::multiply) {
      return from_parts(a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real());
    } else if constexpr (Code == op::divide) {
      return complex_quotient(a, b);
    } else if constexpr (Code == op::equal) {
      return a.real() == b.real() && a.imag() == b.imag();
    } else if constexpr (Code == op::not_equal) {
      return !(a == b);
    } else {
      require_defined<Code == op::pow>();
      return select(a == literal(0), as_complex<A>(b == literal(0)), fuselage::exp(b * fuselage::log(a)));
    }
  }

 private:
  template <bool Defined>
  static void require_defined() {
    static_assert(Defined,
                  "fuselage: complex numbers do not have this operation. Apply it to fl::real, fl::imag or fl::abs.");
  }
};

}  // namespace detail
}  // namespace fuselage
