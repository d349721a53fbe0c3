// Elements that are not plain numbers, and function templates that ask about their argument's type.
#include <fuselage/config.hpp>
#if FUSELAGE_HAS_CUDA
#include <vector_types.h>
#endif

#include <fuselage/stl.hpp>

#include "tests/suite/checks.hpp"

namespace stl = fl::stl;
using namespace stl::placeholders;

namespace {

enum class suit : std::int8_t { clubs = -1, hearts, spades };

struct at_most_the_largest {
  template <class T>
  T operator()(T x) const {
    return stl::min(x, std::numeric_limits<T>::max());
  }
};

/// `low`, `middle` and `high` ascend.
template <class T>
void check_ordered_element(T low, T middle, T high) {
  stl::device_vector<T> v{high, low, middle, low};
  stl::sort(v.begin(), v.end());
  CHECK((stl::host_vector<T>(v) == std::vector<T>{low, low, middle, high}));
  CHECK(stl::count(v.begin(), v.end(), low) == 2);
#ifdef ALL_MIXES
  CHECK(stl::max_element(v.begin(), v.end()) == v.begin() + 3);
  CHECK(stl::lower_bound(v.begin(), v.end(), middle) == v.begin() + 2);
  CHECK(stl::unique(v.begin(), v.end()) == v.begin() + 3);
  stl::fill_n(v.begin(), 1, high);
  CHECK((v[0] == high));
#endif
}

}  // namespace

TEST_CASE("a function template finds the limits of a traced number") {
  stl::device_vector<int> v{5, 7};
  stl::transform(v.begin(), v.end(), v.begin(), at_most_the_largest());
  CHECK(v == ints{5, 7});
}

TEST_CASE("enums, pointers and 128-bit integers are sorted and counted") {
  const int places[3] = {};
  constexpr __int128_t large = __int128_t{1} << 100;
  check_ordered_element(std::tuple(suit::clubs, places + 2, large), std::tuple(suit::spades, places + 2, -large),
                        std::tuple(suit::spades, places + 2, large));
#ifdef ALL_MIXES
  check_ordered_element(suit::clubs, suit::hearts, suit::spades);
  check_ordered_element(places + 0, places + 1, places + 2);
  check_ordered_element(-large, __int128_t{3}, large);
#endif
}

TEST_CASE("a pointer that is given as a value is no iterator") {
  int places[3] = {};
  const stl::counting_iterator<int*, stl::device_system_tag> addresses(places);
  CHECK(stl::find(addresses, addresses + 3, places + 1) == addresses + 1);
}

TEST_CASE("128-bit integers add") {
  const stl::device_vector<std::uint64_t> v(4, std::uint64_t{1} << 63);
  CHECK((stl::reduce(v.begin(), v.end(), __int128_t{-1}) == (__int128_t{1} << 65) - 1));
}

#if FUSELAGE_HAS_CUDA
TEST_CASE("CUDA's vectors are elements") {
  stl::device_vector<float2> v(3, float2{1, 2});
  v[1] = float2{10, 20};
  const auto add = FUSELAGE_LAMBDA([](float2 a, float2 b) { return float2{a.x + b.x, a.y + b.y}; });
  const auto by_x = [](auto a, auto b) { return a.x < b.x; };
  CHECK(stl::reduce(v.begin(), v.end(), float2{}, add).y == 24);
  CHECK(stl::max_element(v.begin(), v.end(), by_x) == v.begin() + 1);
}
#endif
