// Enums, pointers, 128-bit integers and std::complex as elements, and what a function template sees of `val`.
#include <complex>
#include <cstddef>
#include <numeric>
#include <sstream>

#include "checks.hpp"

namespace kinds {

enum class suit : std::int8_t { clubs = -2, hearts = 5, spades = 100 };
enum level { low, middle, high = 1 << 20 };

struct link {
  suit mark;
  const link* next;
  __int128_t weight;
  std::complex<float> phase;
};

struct page {
  int first;
  alignas(256) int last, third = 0, fourth = 0;
};

struct bounds {
  float low = 1e30F;
  int count = 0;
};

struct swapped {
  int first, second;
};

struct ordered {
  int low = 0, high = 0;
  ordered() = default;
  ordered(int a, int b) : low(std::min(a, b)), high(std::max(a, b)) {}
};

template <class X>
std::string printed(const X& x) {
  std::ostringstream out;
  out << x;
  return out.str();
}

/// Every operation, on plain numbers and on traced ones.
inline constexpr auto wide_results = [](auto a, auto b, auto count) {
  using U = __uint128_t;
  const auto ua = fl::cast<U>(a);
  const auto ub = fl::cast<U>(b);
  return std::tuple{
      std::array{ua + ub, ua - ub, ua * ub, -ua ^ (~ua & (ua | ub)), ua << count, ua >> count, ua / ub + ua % ub * 3},
      std::array{a >> count, a / b, a % b, fl::minimum(a, b), fl::abs(b), fl::cast<__int128_t>(count - 64),
                 fl::cast<__int128_t>(fl::cast<double>(a) * 1.5)},
      (a < b) + 2 * (ua < ub) + 4 * (a >= 7) + 8 * (a != b) + 16 * !a,
      fl::cast<float>(a),
      fl::cast<double>(ua),
      fl::cast<short>(a)};
};

struct limited {
  template <class T>
  auto operator()(T x) const {
    static_assert(std::is_arithmetic_v<T> && std::integral<T> && std::is_signed_v<T> && !std::is_floating_point_v<T>);
    const std::make_unsigned_t<T> wrapped = -x;
    const std::common_type_t<T, double> real = x;
    return std::tuple{fl::min(x, std::numeric_limits<T>::max()), wrapped, real / std::numeric_limits<T>::digits};
  }
};

}  // namespace kinds

FUSELAGE_STRUCT(kinds::link, mark, next, weight, phase);
FUSELAGE_STRUCT(kinds::page, first, last, third, fourth);
FUSELAGE_STRUCT(kinds::bounds, low, count);
FUSELAGE_STRUCT(kinds::swapped, second, first);
FUSELAGE_STRUCT(kinds::ordered, low, high);

TEST_CASE("a function template sees the traits of a val's number, and a struct as the host builds it") {
  const auto rebuild = []<class Bounds, class Swapped>(const Bounds&, const Swapped& s) {
    const auto [first, second] = s;
    return std::tuple{fl::fmin(Bounds{}.low, 5.0F), first - second, Swapped{first, 9}.first};
  };
  const fl::vector<kinds::swapped> pairs{{7, 2}};
  const auto [limits, rebuilt] =
      fl::eval(fl::vector<int>{5} | fl::map(kinds::limited{}), fl::zip(kinds::bounds{}, pairs) | fl::map(rebuild));
  CHECK(limits[0] == kinds::limited{}(5));
  CHECK(rebuilt[0] == std::tuple{5.0F, 5, 7});

  const auto construct = []<class S>(const S& s) { return S{s.high, s.low}; };
  CHECK_MENTIONS(message_of([&] { fl::full(1, kinds::ordered{}) | fl::map(construct); }), "fl::make<kinds::ordered>");
}

TEST_CASE("enums, bytes and pointers are traced, sorted and printed") {
  using kinds::suit;
  const fl::vector<int> data{10, 20, 30};
  const int* const first = data.data();
  using item = std::tuple<suit, kinds::level, std::byte, const int*>;
  const fl::vector<item> items{{suit::hearts, kinds::low, std::byte{0x81}, first + 2},
                               {suit::clubs, kinds::middle, std::byte{3}, nullptr}};
  const auto traced = [first](auto s, auto l, auto b, auto p) {
    const auto at = fl::select(p == nullptr, first, p - 1);
    return std::tuple{fl::select(s < suit::hearts, suit::spades, s), l - 1, ~(b << 1) | std::byte{2}, at, at - first};
  };
  const auto source = FUSELAGE_LAMBDA([](suit s, kinds::level l, std::byte b, const int* p) {
    return std::tuple{s == suit::clubs ? kinds::suit::spades : s, l - 1 < 0 ? kinds::high : l, b >> 1, p ? *p : -1};
  });
  const auto sorted = items | fl::sort();
  const auto [results, read] = fl::eval(sorted | fl::map(traced), sorted | fl::map(source));
  CHECK(results[0] == std::tuple{suit::spades, 0, std::byte{0xfb}, first, 0});
  CHECK(results[1] == std::tuple{suit::hearts, -1, std::byte{0xff}, first + 1, 1});
  CHECK(kinds::printed(read) == "[(100 1 1 -1), (5 1048576 64 30)]");
  CHECK(kinds::printed(fl::vector<const char*>(1)) == "[" + kinds::printed(static_cast<const void*>(nullptr)) + "]");
}

TEST_CASE("128-bit integers give the host's results") {
  std::mt19937_64 bits(1);
  const auto draw = [&] { return static_cast<__int128_t>(__uint128_t{bits()} << 64 | bits()) >> bits() % 127; };
  std::vector<std::tuple<__int128_t, __int128_t, int>> items(2000);
  for (auto& [a, b, count] : items) a = draw(), b = draw() | 2, count = static_cast<int>(bits() % 128);
  std::get<0>(items[0]) = 0;
  std::get<0>(items[1]) = (__int128_t{1} << 100) + (__int128_t{1} << 76) + 1;  // Just above a tie between two floats.
  const auto results = (fl::vector(items) | fl::map(kinds::wide_results)).to_host();
  std::size_t right = 0;
  for (std::size_t i = 0; i < items.size(); ++i) right += results[i] == std::apply(kinds::wide_results, items[i]);
  CHECK(right == items.size());

  const __int128_t large = __int128_t{1} << 70;
  const fl::vector<__int128_t> x{large, -3, -large, large + 1};
  const auto [running, total] = fl::eval(x | fl::sort() | fl::scan(fl::plus), (x / 0 + x) | fl::reduce(2, fl::plus));
  CHECK(kinds::printed(running) == "[-1180591620717411303424, -1180591620717411303427, -3, 1180591620717411303422]");
  CHECK((total.get() == large));
}

TEST_CASE("they are members of structs, as is std::complex, which keeps its type") {
  using kinds::link;
  using complex = std::complex<float>;
  const fl::vector<link> last{{kinds::suit::clubs, nullptr, __int128_t{1} << 90, {1, 2}}};
  const fl::vector<link> links{{kinds::suit::hearts, last.data(), -3, {0, 1}}};
  const auto follow = FUSELAGE_LAMBDA([](link l) {
    l.weight *= l.next->weight;
    l.phase = std::conj(l.phase * l.next->phase) + std::abs(std::complex<float>(3, 4));
    l.mark = l.next->mark;
    return l;
  });
  const auto followed = links | fl::map(follow);
  const fl::expr<complex> phases = followed | fl::map([](auto l) { return l.phase * complex(0, 1) + 1; });
  const auto [whole, turned] = fl::eval(followed, phases);
  CHECK((whole[0].weight == -3 * (__int128_t{1} << 90)));
  CHECK(whole[0].next == last.data());
  CHECK(whole[0].mark == kinds::suit::clubs);
  CHECK(turned[0] == complex(2, 3));
}

TEST_CASE("the largest elements are compared, and zipped with others") {
  static_assert(sizeof(kinds::page) == 1024);
  const fl::vector<kinds::page> pages{{1, 2}, {1, 2}, {0, 0}, {1, 2}, {1, 3}};
  const auto last = fl::map([](auto p) { return p.last; });
  const auto kept = pages | fl::filter([](auto p) { return p.first > 0; });
  CHECK((kept | fl::unique() | last).to_host() == ints{2, 3});
  const auto sum = FUSELAGE_LAMBDA([](const kinds::page& a, const kinds::page& b) { return a.last + b.last; });
  CHECK((fl::zip(pages, pages | fl::reverse()) | fl::map(sum)).to_host() == ints{5, 4, 0, 4, 5});
}
