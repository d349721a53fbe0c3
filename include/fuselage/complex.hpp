// Complex numbers. One set of formulas serves the host and kernels, so + - * / give the same bits on both.
#pragma once

#include <array>
#include <fuselage/control.hpp>
#include <fuselage/math.hpp>
#include <fuselage/operators.hpp>
#include <limits>

namespace fuselage {

namespace detail {

/// <fuselage/stl/complex.hpp> puts <complex>'s functions here, where argument-dependent lookup finds them.
namespace complex_functions {
struct associate {};
}  // namespace complex_functions

/// Such as std::complex and thrust::complex.
template <class C>
concept foreign_complex = !is_complex<C> && requires(const C& z) {
  C(z.real(), z.imag());
};

}  // namespace detail

/// Has the layout of std::complex, and converts to and from it. In a functor, T is a `val`.
/// It takes + - * / == !=, `abs`, `exp`, `log`, `sqrt`, `pow`, `sin` and `cos`, and the functions below.
template <class T>
class complex : detail::complex_functions::associate {
  static_assert(detail::floating<detail::plain_t<T>>,
                "fuselage: fl::complex holds floats. Convert them with fl::cast.");

 public:
  using value_type = T;

  complex() = default;
  constexpr complex(const T& real, const T& imag = T()) : parts_{real, imag} {}

  template <class U>
  requires(detail::is_val<T> || !detail::is_val<U>) constexpr complex(const complex<U>& z)
      : complex(T(z.real()), T(z.imag())) {}
  template <detail::foreign_complex C>
  constexpr complex(const C& z) : complex(T(z.real()), T(z.imag())) {}
  template <detail::foreign_complex C>
  constexpr operator C() const {
    return C(real(), imag());
  }

  constexpr T real() const { return parts_[0]; }
  constexpr T imag() const { return parts_[1]; }
  constexpr void real(const T& part) { parts_[0] = part; }
  constexpr void imag(const T& part) { parts_[1] = part; }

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

template <class Z>
using part_t = plain_t<typename Z::value_type>;

/// An even power of two that takes a number's parts away from both ends of their type's range.
template <class Z>
auto safe_scale(const Z& z) {
  using T = part_t<Z>;
  using limits = std::numeric_limits<T>;
  constexpr T up = 4 / (limits::epsilon() * limits::epsilon());
  const auto size = fuselage::maximum(fuselage::abs(z.real()), fuselage::abs(z.imag()));
  return select(size > literal(limits::max() / 4), literal(T(0.25)),
                select(size < literal(limits::min() / limits::epsilon()), literal(up), literal(T(1))));
}

/// Smith's method on scaled operands, which overflows only where the quotient does.
template <class A, class B>
auto complex_quotient(const A& dividend, const B& divisor) {
  const auto a_scale = safe_scale(dividend);
  const auto b_scale = safe_scale(divisor);
  const auto a = dividend * a_scale;
  const auto b = divisor * b_scale;
  const auto flat = fuselage::abs(b.real()) >= fuselage::abs(b.imag());
  const auto large = select(flat, b.real(), b.imag());
  const auto small = select(fuselage::isinf(large), literal(0), select(flat, b.imag(), b.real()));
  const auto first = select(flat, a.real(), a.imag());
  const auto second = select(flat, a.imag(), a.real());
  const auto ratio = select(large == literal(0), literal(0), small / large);
  const auto size = large + small * ratio;
  const auto across = (second - first * ratio) / size;
  return from_parts((first + second * ratio) / size, select(flat, across, -across)) * (b_scale / a_scale);
}

/// The larger part comes from a sum, and the smaller from a quotient, so that nothing cancels.
template <class Z>
auto complex_root(const Z& given) {
  const auto scale = safe_scale(given);
  const auto z = given * scale;
  const auto across = fuselage::abs(z.imag());
  const auto is_infinite = fuselage::isinf(across);
  const auto large =
      select(is_infinite, across, fuselage::sqrt((fuselage::abs(z) + fuselage::abs(z.real())) / literal(2)));
  const auto small = select(large == literal(0) || is_infinite, large, across / (large + large));
  const auto left = z.real() < literal(0);
  return from_parts(select(left, small, large), fuselage::copysign(select(left, large, small), z.imag())) /
         fuselage::sqrt(scale);
}

/// The logarithm of `abs`. Near 1, rounding `abs` would lose most of its digits.
template <class Z>
auto log_of_abs(const Z& z) {
  const auto large = fuselage::maximum(fuselage::abs(z.real()), fuselage::abs(z.imag()));
  const auto small = fuselage::minimum(fuselage::abs(z.real()), fuselage::abs(z.imag()));
  const auto near_one = [&] {
    return fuselage::log1p((large - literal(1)) * (large + literal(1)) + small * small) / literal(2);
  };
  const auto elsewhere = [&] {
    const auto scale = safe_scale(z);
    return fuselage::log(fuselage::abs(z * scale)) - fuselage::log(scale);
  };
  return branch(large > literal(0.5F) && large < literal(2), near_one, elsewhere);
}

/// Up to this, the exponential of one of Z's parts is finite.
template <class Z>
inline constexpr auto safe_exponent = literal(sizeof(part_t<Z>) == sizeof(float) ? 88 : 709);

/// `factor` times e^x, where e^x alone might overflow. A zero stays zero.
template <class Z, class X>
auto times_exp(const Z& factor, const X& x) {
  const auto root = fuselage::exp(x / literal(4));
  const auto scaled = [&](const auto& part) {
    return select(part == literal(0), part, part * root * root * root * root);
  };
  return from_parts(scaled(factor.real()), scaled(factor.imag()));
}

/// (a cosh y, b sinh y), of which the sine and the cosine are made.
template <class X>
auto hyperbolic(const X& a, const X& b, const X& y) {
  const auto steep = [&] {
    return times_exp(from_parts(a, select(y < literal(0), -b, b)) / literal(2), fuselage::abs(y));
  };
  return branch(fuselage::abs(y) > safe_exponent<complex<X>>, steep,
                [&] { return from_parts(a * fuselage::cosh(y), b * fuselage::sinh(y)); });
}

template <class X>
inline constexpr bool has_narrow_parts = false;
template <class T>
inline constexpr bool has_narrow_parts<complex<T>> = narrow<plain_t<T>>;

/// A real or complex number whose parts are T.
template <class T, class X>
auto with_parts(const X& x) {
  if constexpr (is_complex<X>) {
    return from_parts(with_parts<T>(x.real()), with_parts<T>(x.imag()));
  } else {
    return convert<T, is_val<X>>(x);
  }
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
    } else if constexpr (has_narrow_parts<Z>) {
      return with_parts<part_t<Z>>(apply(with_parts<float>(z)));
    } else if constexpr (Code == op::exp) {
      const auto turn = from_parts(fuselage::cos(y), fuselage::sin(y));
      return branch(
          x <= safe_exponent<Z>, [&] { return turn * fuselage::exp(x); }, [&] { return times_exp(turn, x); });
    } else if constexpr (Code == op::log) {
      return from_parts(log_of_abs(z), arg(z));
    } else if constexpr (Code == op::sqrt) {
      return complex_root(z);
    } else if constexpr (Code == op::sin) {
      return hyperbolic(fuselage::sin(x), fuselage::cos(x), y);
    } else {
      require_defined<Code == op::cos>();
      return hyperbolic(fuselage::cos(x), -fuselage::sin(x), y);
    }
  }

  template <class A, class B>
  static auto apply(const A& a, const B& b) {
    if constexpr (leaf<B> && (Code == op::multiply || Code == op::divide)) {
      return Code == op::multiply ? from_parts(a.real() * b, a.imag() * b) : from_parts(a.real() / b, a.imag() / b);
    } else if constexpr (leaf<B> && (Code == op::add || Code == op::subtract)) {
      // Adding a zero to the imaginary part would lose its sign, and with it the side of a branch cut.
      return from_parts(Code == op::add ? a.real() + b : a.real() - b, a.imag());
    } else if constexpr (leaf<A> && (Code == op::multiply || Code == op::add)) {
      return apply(b, a);
    } else if constexpr (leaf<A> && Code == op::subtract) {
      return from_parts(a - b.real(), -b.imag());
    } else if constexpr (leaf<A> || leaf<B>) {
      return apply(as_complex<B>(a), as_complex<A>(b));
    } else if constexpr (Code == op::add) {
      return from_parts(a.real() + b.real(), a.imag() + b.imag());
    } else if constexpr (Code == op::subtract) {
      return from_parts(a.real() - b.real(), a.imag() - b.imag());
    } else if constexpr (Code == op::equal) {
      return a.real() == b.real() && a.imag() == b.imag();
    } else if constexpr (Code == op::not_equal) {
      return !(a == b);
    } else if constexpr (has_narrow_parts<A> || has_narrow_parts<B> || !std::is_same_v<part_t<A>, part_t<B>>) {
      // The rest take several steps, all in one type. A 16-bit float would overflow between them.
      using T = common_t<part_t<A>, part_t<B>>;
      return with_parts<T>(apply(with_parts<common_t<T, float>>(a), with_parts<common_t<T, float>>(b)));
    } else if constexpr (Code == op::multiply) {
      return from_parts(a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real());
    } else if constexpr (Code == op::divide) {
      return complex_quotient(a, b);
    } else {
      require_defined<Code == op::pow>();
      constexpr auto infinity = literal(std::numeric_limits<part_t<A>>::infinity());
      const auto of_zero = select(b.real() < literal(0), infinity, b == literal(0));
      return select(a == literal(0), from_parts(of_zero, literal(0)), fuselage::exp(b * fuselage::log(a)));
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
