// Arithmetic gives the host's bits, and has no undefined behaviour.
#include <clocale>
#include <locale>
#include <tuple>

#include "checks.hpp"

namespace {

template <class T>
std::vector<T> edge_values() {
  using limits = std::numeric_limits<T>;
  std::vector<T> values{T(0),  T(1),   T(2),  T(3),  T(7),          T(31),           T(32),
                        T(64), T(100), T(-1), T(-7), limits::max(), limits::lowest()};
  if constexpr (std::is_floating_point_v<T>) {
    values.insert(values.end(), {T(-0.0), T(0.1), T(2.5), T(-0.5), limits::denorm_min(), limits::min(),
                                 limits::infinity(), -limits::infinity(), limits::quiet_NaN()});
  }
  return values;
}

/// Runs `f`, which gives a tuple, on every pair of edge values, and compares each part with `expected` on the host.
template <class T, class F, class Expected>
void check_pairs(F f, Expected expected) {
  std::vector<T> a;
  std::vector<T> b;
  for (const T x : edge_values<T>()) {
    for (const T y : edge_values<T>()) {
      a.push_back(x);
      b.push_back(y);
    }
  }
  const auto results = (fl::zip(fl::vector<T>(a), fl::vector<T>(b)) | fl::map(f)).to_host();
  for (std::size_t i = 0; i < a.size(); ++i) {
    const T x = a[i];
    const T y = b[i];
    const auto wanted = expected(x, y);
    static_assert(std::is_same_v<typename decltype(results)::value_type, decltype(expected(x, y))>);
    [&]<std::size_t... Part>(std::index_sequence<Part...>) {
      const std::vector<bool> same{identical(std::get<Part>(results[i]), std::get<Part>(wanted))...};
      const auto wrong_part = std::find(same.begin(), same.end(), false) - same.begin();
      REQUIRE_MESSAGE(wrong_part == sizeof...(Part), "operands ", +x, " and ", +y);
    }
    (std::make_index_sequence<std::tuple_size_v<decltype(wanted)>>{});
  }
}

template <class T, class F>
void check_pairs(F f) {
  check_pairs<T>(f, f);
}

}  // namespace

#define INTEGER_TYPES \
  char, std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, int, unsigned, long, unsigned long long

TEST_CASE_TEMPLATE("comparisons and logic match the host", T, bool, INTEGER_TYPES, char16_t, float, double) {
  check_pairs<T>([](auto a, auto b) {
    return std::tuple{a == b, a != b, (a < b),           a <= b,           (a > b), a >= b, a && b,
                      a || b, !a,     fl::minimum(a, b), fl::maximum(a, b)};
  });
}

TEST_CASE_TEMPLATE("integer arithmetic wraps, and is defined for every operand", T, INTEGER_TYPES) {
  const auto traced = [](auto a, auto b) {
    return std::tuple{a + b, a - b, a * b, -a, a / b, a % b, a << b, a >> b, a & b, a | b, a ^ b, ~a};
  };
  check_pairs<T>(traced, [](T x, T y) {
    using result = decltype(+x);
    using bits = std::make_unsigned_t<result>;
    const result a = +x;
    const result b = +y;
    const bool negates = std::is_signed_v<result> && b == result(-1);
    const bool shifts_out = bits(b) >= 8 * sizeof(result);
    const result sign = std::cmp_less(a, 0) ? result(-1) : 0;
    const result quotient = b == 0 ? 0 : negates ? result(0 - bits(a)) : a / b;
    return std::tuple{result(bits(a) + bits(b)),
                      result(bits(a) - bits(b)),
                      result(bits(a) * bits(b)),
                      result(0 - bits(a)),
                      quotient,
                      b == 0 || negates ? 0 : a % b,
                      shifts_out ? 0 : result(bits(a) << b),
                      shifts_out ? sign : a >> b,
                      a & b,
                      a | b,
                      a ^ b,
                      ~a};
  });
}

TEST_CASE_TEMPLATE("bit operations match the host", T, INTEGER_TYPES) {
  check_pairs<T>([](auto a, auto b) {
    return std::tuple{fl::popcount(a), fl::countl_zero(a), fl::countr_zero(a), fl::rotl(a, b),
                      fl::rotr(a, b),  fl::byteswap(a),    fl::bit_reverse(a), fl::abs(a)};
  });
}

TEST_CASE_TEMPLATE("exact float operations give the host's bits", T, float, double) {
  check_pairs<T>([](auto a, auto b) {
    return std::tuple{a + b,
                      a - b,
                      a * b,
                      a / b,
                      -a,
                      a * b + a,
                      fl::fma(a, b, a),
                      fl::sqrt(a),
                      fl::abs(a),
                      fl::floor(a),
                      fl::ceil(a),
                      fl::trunc(a),
                      fl::round(a),
                      fl::rint(a),
                      fl::nearbyint(a),
                      fl::fmod(a, b),
                      fl::remainder(a, b),
                      fl::fdim(a, b),
                      fl::nextafter(a, b),
                      fl::copysign(a, b),
                      fl::isnan(a),
                      fl::isinf(a),
                      fl::isfinite(a),
                      fl::signbit(a),
                      fl::logb(a),
                      fl::ldexp(a, 3),
                      fl::fmin(a, b) + T(0),
                      fl::fmax(a, b) + T(0)};
  });
}

TEST_CASE_TEMPLATE("the other math functions are close to the host's", T, float, double) {
  const auto all = [](auto v) {
    return std::array{fl::cbrt(v),   fl::rsqrt(v),        fl::exp(v),         fl::exp2(v),   fl::expm1(v),
                      fl::log(v),    fl::log2(v),         fl::log10(v),       fl::log1p(v),  fl::sin(v),
                      fl::cos(v),    fl::tan(v),          fl::asin(v),        fl::acos(v),   fl::atan(v),
                      fl::sinh(v),   fl::cosh(v),         fl::tanh(v),        fl::asinh(v),  fl::acosh(v + 1),
                      fl::atanh(v),  fl::erf(v),          fl::erfc(v),        fl::tgamma(v), fl::lgamma(v),
                      fl::pow(v, v), fl::atan2(v, v + 1), fl::hypot(v, v + 1)};
  };
  const std::vector<T> x{T(0.1), T(0.5), T(0.9)};
  const auto results = (fl::vector<T>(x) | fl::map(all)).to_host();
  for (std::size_t i = 0; i < x.size(); ++i) {
    for (std::size_t k = 0; k < results[i].size(); ++k) {
      CAPTURE(k);
      CHECK(results[i][k] == doctest::Approx(all(x[i])[k]).epsilon(8 * std::numeric_limits<T>::epsilon()));
    }
  }
}

TEST_CASE_TEMPLATE("casts match the host, with floats saturating", T, bool, std::int8_t, int, std::uint64_t, float,
                   double) {
  check_pairs<T>([](auto a, auto) {
    return std::tuple{fl::cast<bool>(a),         fl::cast<std::int8_t>(a),   fl::cast<std::uint8_t>(a),
                      fl::cast<std::int16_t>(a), fl::cast<std::uint16_t>(a), fl::cast<int>(a),
                      fl::cast<unsigned>(a),     fl::cast<std::int64_t>(a),  fl::cast<std::uint64_t>(a),
                      fl::cast<float>(a),        fl::cast<double>(a)};
  });
}

TEST_CASE("a float saturates on its way to an integer, with NaN as 0") {
  const fl::vector<float> x{1e30F, -1e30F, not_a_number, -2.9F};
  CHECK(fl::cast<int>(x).to_host() == ints{INT32_MAX, INT32_MIN, 0, -2});
  CHECK(fl::bit_cast<int>(fl::vector<float>{1}).to_host() == ints{0x3f800000});
}

TEST_CASE_TEMPLATE("division by an argument is exact for every divisor, with one kernel", T, int, unsigned, long,
                   unsigned long) {
  const std::vector<T> values = edge_values<T>();
  const fl::vector<T> x(values);
  for (const T divisor : values) {
    CAPTURE(divisor);
    const fl::vector<T> divisors(x.size(), divisor);
    CHECK(fl::zip(x / divisor, x % divisor).to_host() == fl::zip(x / divisors, x % divisors).to_host());
  }
}

TEST_CASE("types promote as in C++") {
  CHECK((fl::vector<std::uint8_t>{200} + fl::vector<std::uint8_t>{100}).to_host() == ints{300});
  CHECK((fl::vector<int>{-1} < fl::vector<unsigned>{1}).to_host() == std::vector{false});
  CHECK((fl::vector<int>{1} / 2.0).to_host() == std::vector{0.5});
  CHECK((+fl::vector<bool>{true}).to_host() == ints{1});
}

TEST_CASE("compound assignment keeps the variable's type") {
  const auto steps = [](auto v) {
    v += 200;
    v *= 3;
    v >>= 1;
    v ^= 5;
    ++v;
    return v--;
  };
  CHECK((fl::vector<std::uint8_t>{100} | fl::map(steps)).to_host() == std::vector{steps(std::uint8_t{100})});
}

TEST_CASE("no rewrite changes a value") {
  const fl::vector<float> x{-0.0F, infinity};
  CHECK((x | fl::map([](auto v) { return 1 / (v + 0.0F); })).to_host() == floats{infinity, 0});
  CHECK(first_difference((x | fl::map([](auto v) { return v * 0.0F; })).to_host(), {-0.0F, not_a_number}) == -1);

  const fl::vector<float> near_one{1 + 0x1p-12F};
  CHECK((near_one * near_one - (1 + 0x1p-11F)).to_host() == floats{0});
  CHECK(fl::eval(fl::fast_math, near_one * near_one - 1.0F)[0] == doctest::Approx(0x1p-11F).scale(0).epsilon(1e-3));
}

TEST_CASE("fast math leaves the host's arithmetic alone") {
  CHECK(fl::eval(fl::fast_math, fl::vector<float>{4} / 2.0F)[0] == 2);
  const volatile float smallest = std::numeric_limits<float>::min();
  CHECK(smallest / 2 > 0);
}

TEST_CASE("constants keep every bit, in any locale") {
  struct commas : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const auto constants = [](auto v) {
    return std::tuple{v + 1e60,
                      v * 0.1,
                      v * 5e-324,
                      v * -0.0,
                      v * infinity,
                      fl::cast<float>(v) * 0.3F,
                      fl::cast<std::int64_t>(v) + INT64_MIN,
                      fl::cast<std::uint64_t>(v) * UINT64_MAX,
                      fl::cast<int>(v) - -1234567,
                      fl::isnan(v + not_a_number)};
  };
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new commas));
  const auto results = (fl::vector<double>{1} | fl::map(constants)).to_host();
  std::locale::global(before);
  CHECK(results == std::vector{constants(1.0)});
  CHECK(std::signbit(std::get<3>(results[0])));
}
