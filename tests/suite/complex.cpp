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
