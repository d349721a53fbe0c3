// Each call gives the same items and returns the same values as in Thrust.
#include <thrust/random.h>

#include <cstdlib>
#include <fuselage/stl/random.hpp>
#include <numeric>

#include "sample.hpp"
#include "tests/suite/checks.hpp"
#include "trial.hpp"

arena::arena(int size, unsigned seed) : size(size), items(start_of(ranges), -7) {
  std::mt19937 bits(seed);
  const auto draw = [&](range which, int low, int high) {
    const ints drawn = random_items(size, low, high, bits());
    return std::copy(drawn.begin(), drawn.end(), items.begin() + start_of(which)) - size;
  };
  draw(a, -100, 100);
  draw(b, -100, 100);
  draw(naturals, 0, 200);
  draw(flags, 0, 1);
  const auto steps = draw(runs, 0, 3);
  std::transform_inclusive_scan(steps, steps + size, steps, std::plus(), [](int x) { return x == 0 ? 1 : 0; });
  const auto order = draw(places, 0, 0);
  std::iota(order, order + size, 0);
  std::shuffle(order, order + size, bits);
  for (const range which : {rising, also_rising}) {
    const auto first = draw(which, 0, size / 2);
    std::sort(first, first + size);
  }
}

namespace {

template <int Number>
using part = std::integral_constant<int, Number>;

void compare_with_thrust(const trials& ours, std::initializer_list<int> sizes, int first = 0, int step = 1) {
  const trials theirs = thrust_trials();
  REQUIRE(ours.size() == theirs.size());
  for (const int size : sizes) {
    const arena given(size, size + 1);
    for (std::size_t k = first; k < ours.size(); k += step) {
      INFO(ours[k].name, " on ", size, " items");
      const outcome expected = theirs[k].run(given);
      const outcome found = ours[k].run(given);
      CHECK(first_difference(found.returned, expected.returned) == -1);
      CHECK(first_difference(found.items, expected.items) == -1);
    }
  }
}

}  // namespace

TEST_CASE("every algorithm agrees with Thrust on host ranges") {
  compare_with_thrust(host_trials(), {0, 1, 2, 37, 1000});
  compare_with_thrust(host_trials_with_policy(), {0, 37});
}

// In parts, which several processes can share.
TEST_CASE_TEMPLATE("every algorithm agrees with Thrust on device ranges", Part, part<0>, part<1>, part<2>, part<3>,
                   part<4>, part<5>, part<6>, part<7>) {
  compare_with_thrust(device_trials(), {0, 1, 2, 37, 40'009}, Part::value, 8);
  compare_with_thrust(device_trials_with_policy(), {0, 37}, Part::value, 8);
}

// Thrust's outputs have room to spare, and ours are exactly as long as what Thrust wrote. SEEDS sets a longer run.
TEST_CASE("host ranges, device ranges and Thrust agree on random inputs of mixed types") {
  const char* wanted = std::getenv("SEEDS");
  const unsigned seeds = wanted != nullptr ? std::stoul(wanted) : 36;
  const mixed_trials theirs = thrust_mixed_trials();
  const mixed_trials on_host = host_mixed_trials();
  const mixed_trials on_device = device_mixed_trials();
  for (std::size_t k = 0; k < theirs.size(); ++k) {
    for (unsigned seed = 0; seed < seeds; ++seed) {
      INFO(theirs[k].name, ", seed ", seed);
      const sample given(seed);
      const std::ptrdiff_t room = 2 * given.size(0) + given.size(1);
      const mixed_trial& judge = theirs[k].orders_nan && given.has_nan() ? on_host[k] : theirs[k];
      const findings expected = judge.run(given, {room, room});
      for (const mixed_trial* ours : {&on_host[k], &on_device[k]}) {
        INFO(std::string(ours == &on_host[k] ? "on host ranges" : "on device ranges"));
        const findings found = ours->run(given, expected.written);
        CHECK(found.written == expected.written);
        CHECK(first_difference(found.numbers, expected.numbers) == -1);
      }
    }
  }
}

TEST_CASE("the default engine and the uniform distributions give Thrust's values") {
  for (const unsigned seed : {0U, 1U, 77U, 2147483647U, 4000000000U}) {
    thrust::default_random_engine theirs(seed);
    fl::stl::default_random_engine ours(seed);
    for (const unsigned long long skipped : {0ULL, 1ULL, 12345ULL, 1ULL << 50}) {
      theirs.discard(skipped);
      ours.discard(skipped);
      CHECK(ours() == theirs());
      CHECK(fl::stl::uniform_int_distribution<int>(10, 99)(ours) ==
            thrust::uniform_int_distribution<int>(10, 99)(theirs));
      CHECK(fl::stl::uniform_int_distribution<int>()(ours) == thrust::uniform_int_distribution<int>()(theirs));
      CHECK(fl::stl::uniform_real_distribution<float>(-2, 5)(ours) ==
            thrust::uniform_real_distribution<float>(-2, 5)(theirs));
    }
  }
}
