// The C++ that source functors can use. Each functor fills an array, which must be the host's.
#include <bit>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cstdio>
#include <cstring>
#include <functional>
#include <numbers>
#include <numeric>

#include "checks.hpp"

namespace {

using findings = std::array<double, 40>;

/// The argument is 3.
template <class... F>
void check_as_on_host(const F&... f) {
  const auto found = fl::eval(fl::full(1, 3) | fl::map(fl::fork(f...)))[0];
  const std::array<findings, sizeof...(F)> wanted{f(3)...};
  const auto given = std::apply([](const auto&... each) { return std::array{each...}; }, found);
  for (std::size_t functor = 0; functor < wanted.size(); ++functor) {
    for (std::size_t k = 0; k < findings().size(); ++k) {
      CAPTURE(functor);
      CAPTURE(k);
      CHECK(identical(given[functor][k], wanted[functor][k]));
    }
  }
}

// clang-format off
FUSELAGE_FUNCTOR(listed,
  std::array<double, 40> items{};
  int count = 0;
  template <class... X> std::array<double, 40> operator()(X... x) { return ((items[count++] = static_cast<double>(x)), ..., items); }
);

const auto language = FUSELAGE_LAMBDA([](int v) {
  const int* none = NULL;  // NOLINT(modernize-use-nullptr)
  assert(v == 3 && "is three");
  if (v < 0) printf("%d\n", v);
  int kind = 0;
  switch (v + 56) { case';': kind = 1; break; case'}': kind = 2; break; default: break; }
  static const int table[] = {1, 2, 3, 4};
  const char* raw = R"x(a;{ )" '
b)x";
  return listed{}(none == nullptr, kind, 1'000'0 + 0xa'b, u8'{', L';', table[v], std::strlen(raw), raw[8], /* "; */ strcmp(raw, "b") < 0,
                  INT_MIN, FLT_MAX, DBL_EPSILON, UINT64_MAX, INFINITY, __builtin_popcount(v), __builtin_ctz(v + 1), __popcll(-v),
                  ::std::min({v, 7, 2}), std::numeric_limits<std::int8_t>::min(), std::numeric_limits<bool>::max(),
                  std::numeric_limits<unsigned long>::digits10, std::numeric_limits<float>::denorm_min() * v,
                  static_cast<float>(std::numeric_limits<fl::half>::lowest()), std::numbers::pi_v<float>);
}).uses(listed{});

const auto overloads = FUSELAGE_LAMBDA([](int v) {
  const float x = v;
  const float nan = NAN * x;
  const fl::half h = v;
  const fl::complex<float> huge(1e38F, x / 3 * 1e38F);
  const auto power = fl::exp(fl::complex<float>(x + 97, 0));
  return listed{}(sizeof(pow(x, 2)), sizeof(std::sqrt(v)), sizeof(sqrt(h)), sizeof(std::sqrt(h)), sizeof(fl::pow(h, 2)), abs(-x / 2), std::isnan(v),
                  sizeof(min(short{1}, short{2})), min(v, 2.5F), min(nan, x), min(0.0F, -0.0F * x), max(-0.0F * x, 0.0F), std::min(x, nan),
                  fl::min(x, nan), fl::max(v, 2.5), fl::clamp(nan, 0, 1), fl::cast<short>(x * 1e9F), fl::popcount(-v), sizeof(huge * 2.0),
                  (huge / (huge * 2)).real(), power.real(), power.imag(), fl::sqrt(fl::complex<float>(-1 - x, 0)).imag(),
                  fl::pow(fl::complex<float>(), v).real(), (fl::complex<float>(1, -0.0F) + x).imag(), fl::abs(fl::log(huge / huge)));
}).uses(listed{});

const auto containers = FUSELAGE_LAMBDA([](int v) {
  std::array<int, 4> a{4, v, 9, 1};
  const std::array<int, 4> before = a;
  std::sort(a.begin(), a.end(), std::greater<>());
  int c[3];
  std::iota(std::begin(c), std::end(c), v);
  std::rotate(c, c + 1, c + std::size(c));
  int p = 0;
  int q = 0;
  std::tie(p, std::ignore) = std::make_pair(v, 1);
  auto [first, second] = std::tie(p, q);
  second = std::exchange(first, 8);
  const std::tuple unordered{NAN * v, 1};
  using T = std::remove_reference<decltype(a[0])>::type;
  const unsigned u = v;
  return listed{}(before < a, before >= a, before != a, a.front(), a.at(1), c[0], p, q, unordered < std::tuple{1.0F, 2}, unordered >= unordered,
                  std::pair(v, 1) <= std::pair(v, 1), std::accumulate(a.begin(), a.end(), 0.5), *std::max_element(c, c + 3),
                  std::lower_bound(c, c + 2, 5) - c, std::count(c, c + 3, v), std::lcm(v, -4), std::minmax(p, q).first,
                  std::apply(std::minus<>(), std::tuple{v, 1}), std::is_same_v<T, int>, std::is_signed<T>::value, std::is_pointer_v<T* const>,
                  sizeof(std::conditional_t<std::floating_point<T>, char, std::common_type_t<T, long>>), std::make_unsigned_t<T>(-v),
                  std::tuple_size_v<decltype(before)>, std::is_lvalue_reference_v<const T&>, std::cmp_less(-v, 1U), std::bit_ceil(u), std::rotr(u, 1),
                  std::countl_zero(u), std::bit_cast<int>(1.0F * v), std::to_integer<int>(std::byte(v) << 7), std::memcmp(c, c + 1, 4) < 0);
}).uses(listed{});
// clang-format on

}  // namespace

TEST_CASE("source functors have common C++, with the host's results") {
  check_as_on_host(language, overloads, containers);
}

TEST_CASE("text that the host never sees has the C library's macros") {
  const auto f = fl::cuda_function<std::array<double, 8>(int)>("f", R"(
      std::array<double, 8> f(int v) {  // It's here: {
        assert(v != 0 && NULL == (int*)0);
        if (v < 0) std::printf("%f", make_float2(1, 2).y);
        return {INT_MIN, double(UINT64_MAX), FLT_MAX, DBL_MIN, M_PI, M_SQRT1_2, CHAR_BIT, INFINITY};
      })");
  CHECK(fl::eval(fl::full(1, 3) | fl::map(f))[0] ==
        std::array<double, 8>{INT_MIN, 0x1p64, FLT_MAX, DBL_MIN, M_PI, M_SQRT1_2, CHAR_BIT, INFINITY});
}
