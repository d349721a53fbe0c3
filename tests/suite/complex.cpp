// Complex numbers, against std::complex.
#include <complex>

#include "checks.hpp"

namespace {

using complex_double = fl::complex<double>;

constexpr auto complex_arithmetic = [](auto a, auto b) {
  auto running = a;
  running *= b;
  return std::array{a + b, a - b, running, a / b, -a, 2 * a + 1, 1 / b, a / 4, fl::conj(a)};
};

constexpr auto complex_functions = [](auto a, auto b) {
  return std::array{
      fl::exp(a), fl::log(b), fl::sqrt(a), fl::sin(a), fl::cos(a), fl::pow(a, b), fl::polar(fl::abs(a), fl::arg(a))};
};

const std::vector<complex_double> firsts{{1, 2}, {-3, 0.5}, {-4, -0.0}, {0, 0}, {0.25, -7}};
const std::vector<complex_double> seconds{{3, -4}, {0.5, 6}, {2, 0}, {1, 1}, {-1, -0.125}};

template <std::size_t N>
void check_close(const std::array<complex_double, N>& got, const std::array<std::complex<double>, N>& expected) {
  for (std::size_t k = 0; k < N; ++k) {
    CAPTURE(k);
    const std::complex<double> converted = got[k];
    CHECK(std::abs(converted - expected[k]) <= 1e-14 * std::abs(expected[k]));
  }
}

}  // namespace

TEST_CASE("complex arithmetic has the host's bits, and agrees with std::complex") {
  const auto both = fl::zip(fl::vector(firsts), fl::vector(seconds));
  const auto [arithmetic, functions] = fl::eval(both | fl::map(complex_arithmetic), both | fl::map(complex_functions));
  for (std::size_t i = 0; i < firsts.size(); ++i) {
    CAPTURE(i);
    const std::complex<double> a = firsts[i];
    const std::complex<double> b = seconds[i];
    CHECK(arithmetic[i] == complex_arithmetic(firsts[i], seconds[i]));
    check_close(arithmetic[i], {a + b, a - b, a * b, a / b, -a, 2.0 * a + 1.0, 1.0 / b, a / 4.0, std::conj(a)});
    check_close(functions[i], {std::exp(a), std::log(b), std::sqrt(a), std::sin(a), std::cos(a), std::pow(a, b), a});
  }
}

TEST_CASE("complex division does not overflow on the way") {
  CHECK(fl::complex(1e30F, 1e30F) / fl::complex(1e30F, -1e30F) == fl::complex(0.0F, 1.0F));
}

TEST_CASE("complex sequences take operators, sums and scans") {
  const fl::vector<fl::complex<float>> z{{1, 1}, std::complex<float>(0, 2), {3, 0}};
  const auto [total, energy, products] =
      fl::eval((z * fl::complex(0.0F, 1.0F)) | fl::sum(), fl::norm(z) | fl::sum(), z | fl::scan(fl::multiplies));
  CHECK(total.get() == fl::complex(-3.0F, 4.0F));
  CHECK(energy.get() == 15);
  CHECK(products.to_host() == std::vector<fl::complex<float>>{{1, 1}, {-2, 2}, {-6, 6}});
}

namespace {

template <class T>
bool agrees_with_std(const fl::complex<T>& got, const std::complex<long double>& exact) {
  const long double size = std::max(std::abs(exact.real()), std::abs(exact.imag()));
  const long double slack = 16 * std::numeric_limits<T>::epsilon() * size + 2 * std::numeric_limits<T>::denorm_min();
  const auto is_close = [&](T part, long double wanted) {
    const auto rounded = static_cast<T>(wanted);
    if (wanted == 0) return part == 0;
    return part == rounded || (std::isfinite(rounded) && std::abs(part - wanted) <= slack);
  };
  return is_close(got.real(), exact.real()) && is_close(got.imag(), exact.imag());
}

constexpr auto at_the_extremes = [](auto a, auto b, auto z) {
  return std::array{a / b,
                    fl::sqrt(a),
                    fl::log(b),
                    fl::exp(z),
                    fl::sin(z * fl::complex(0.0F, 1.0F)),
                    fl::cos(z * fl::complex(0.0F, -1.0F))};
};

}  // namespace

TEST_CASE_TEMPLATE("complex formulas overflow and underflow only where their results do", T, float, double) {
  using limits = std::numeric_limits<T>;
  using wide = std::complex<long double>;
  const T top = std::log(limits::max());
  const std::vector<T> parts{limits::max(), -limits::max() / 3, 1,
                             T(-1e-4),      limits::min() * 3,  limits::denorm_min() * 7};
  const std::vector<fl::complex<T>> exponents{
      {top + 12, 0}, {top + T(0.25), T(0.75)}, {top + 20, T(1e-12)}, {-top - 1, T(1.5)}, {8 * top, 0}};
  std::vector<std::tuple<fl::complex<T>, fl::complex<T>, fl::complex<T>>> cases;
  const auto part = [&](std::size_t digits) { return parts[digits % 6]; };
  for (std::size_t k = 0; k < std::size_t{6} * 6 * 6 * 6; ++k)
    cases.push_back({{part(k), part(k / 6)}, {part(k / 36), part(k / 216)}, exponents[k % exponents.size()]});

  const auto results = (fl::vector(cases) | fl::map(at_the_extremes)).to_host();
  for (std::size_t k = 0; k < cases.size(); ++k) {
    const auto [a, b, z] = cases[k];
    CAPTURE(k);
    const std::array exact{wide(a) / wide(b),
                           std::sqrt(wide(a)),
                           std::log(wide(b)),
                           std::exp(wide(z)),
                           std::sin(wide(z) * wide(0, 1)),
                           std::cos(wide(z) * wide(0, -1))};
    const auto on_host = at_the_extremes(a, b, z);
    REQUIRE(results[k][0] == on_host[0]);
    for (std::size_t function = 0; function < exact.size(); ++function) {
      INFO(function, ": ", results[k][function].real(), ", ", results[k][function].imag());
      // A part that is lost beside a much larger one need not be a zero, nor overflow with it.
      if (function == 0 && (exact[0].real() == 0 || exact[0].imag() == 0 || std::abs(exact[0]) > limits::max()))
        continue;
      REQUIRE(agrees_with_std(results[k][function], exact[function]));
      REQUIRE(agrees_with_std(on_host[function], exact[function]));
    }
  }
}

TEST_CASE("complex numbers meet zeros and infinities as std::complex does") {
  using z = fl::complex<float>;
  CHECK(z(1e38F, 1e38F) / z(2e38F, 2e38F) == z(0.5F, 0));
  CHECK(fl::exp(z(100, 0)) == z(infinity, 0));
  CHECK(z(1, -2) / z(0, 0) == z(infinity, -infinity));
  CHECK(z(1, 2) / z(infinity, infinity) == z(0, 0));
  CHECK(fl::sqrt(z(1, -infinity)) == z(infinity, -infinity));
  CHECK(fl::pow(z(0, 0), -1) == z(infinity, 0));
  CHECK(fl::pow(z(0, 0), 0) == z(1, 0));
  CHECK(fl::pow(z(0, 0), 2) == z(0, 0));
  CHECK(fl::sqrt(z(-5, -0.0F) + 1) == z(0, -2));
  CHECK(fl::sqrt(1 - z(5, 0)) == z(0, -2));

  using small = fl::complex<fl::half>;
  CHECK(small(300, 280) * small(300, -80) == small(std::numeric_limits<fl::half>::infinity(), 60'000));
  CHECK(small(260, 100) * small(260, 100) == small(57'600, 52'000));
  CHECK(small(60'000, 60'000) / small(60'000, -60'000) == small(0, 1));
}
