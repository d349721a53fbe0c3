// The distributions and shuffles reach all their outcomes, evenly.
#include <fuselage/stl.hpp>
#include <map>
#include <memory>

#include "tests/suite/checks.hpp"

namespace stl = fl::stl;

namespace {

/// Always gives `drawn`, from the default engine's range.
struct stuck_engine {
  static constexpr unsigned min() { return stl::minstd_rand::min; }
  static constexpr unsigned max() { return stl::minstd_rand::max; }
  unsigned operator()() const { return drawn; }

  unsigned drawn;
};

/// Of 30,000 draws, about `share` must pass each test.
template <class Distribution, class Engine, class... Test>
void check_share(Distribution draw, Engine engine, double share, Test... passes) {
  constexpr int draws = 30'000;
  std::vector<typename Distribution::result_type> drawn(draws);
  std::generate(drawn.begin(), drawn.end(), [&] { return draw(engine); });
  CHECK(*std::min_element(drawn.begin(), drawn.end()) >= draw.min());
  CHECK(*std::max_element(drawn.begin(), drawn.end()) <= draw.max());
  for (const auto count : {std::count_if(drawn.begin(), drawn.end(), passes)...})
    CHECK(std::abs(count - share * draws) < 450);
}

}  // namespace

TEST_CASE_TEMPLATE("uniform integers are even in ranges of any width", Engine, stl::minstd_rand, std::mt19937,
                   std::mt19937_64, std::ranlux24_base,
                   std::linear_congruential_engine<unsigned, 48271, 0, 2147483647>) {
  for (int bit = 0; bit < 64; bit += 3) {
    check_share(stl::uniform_int_distribution<std::uint64_t>(), Engine(), 0.5,
                [=](std::uint64_t x) { return (x >> bit & 1) != 0; });
  }
  const auto is_odd = [](auto x) { return (x & 1) != 0; };
  const auto is_negative = [](auto x) { return x < 0; };
  using wide = std::numeric_limits<std::int64_t>;
  check_share(stl::uniform_int_distribution<std::int64_t>(wide::min(), wide::max()), Engine(), 0.5, is_odd,
              is_negative);
  check_share(stl::uniform_int_distribution<int>(std::numeric_limits<int>::min()), Engine(), 0.5, is_odd, is_negative);
  check_share(stl::uniform_int_distribution<unsigned>(), Engine(), 0.5, is_odd);
  check_share(stl::uniform_int_distribution<std::uint64_t>(0, 3ULL << 62), Engine(), 1.0 / 3,
              [](std::uint64_t x) { return x < 1ULL << 62; });
  // Scaling one of the default engine's draws would give the even ones of these twice as often as the odd ones.
  check_share(stl::uniform_int_distribution<int>(0, 1'431'655'763), Engine(), 0.5, is_odd);
}

TEST_CASE("uniform reals fill their range, and never reach its end") {
  constexpr float most = std::numeric_limits<float>::max();
  check_share(stl::uniform_real_distribution<float>(-most, most), stl::minstd_rand(), 0.25,
              [](float x) { return x > most / 2; });
  check_share(stl::uniform_real_distribution<fl::half>(0, 4), stl::minstd_rand(), 0.25, [](float x) { return x > 3; });
  for (stuck_engine engine : {stuck_engine{stuck_engine::min()}, stuck_engine{stuck_engine::max()}}) {
    CHECK(stl::uniform_real_distribution<float>(2, 3)(engine) == 2);
    CHECK(stl::uniform_int_distribution<int>(-2, 3)(engine) == (engine.drawn == 1 ? -2 : 3));
  }
}

TEST_CASE("the tails of normal floats reach as far as the engine allows") {
  stuck_engine top{stuck_engine::max()};
  CHECK(stl::normal_distribution<float>()(top) == doctest::Approx(std::sqrt(2 * std::log(0x1p31))));
  stuck_engine bottom{stuck_engine::min()};
  CHECK(stl::normal_distribution<float>()(bottom) == 0);
}

TEST_CASE("a source functor draws the host's wide integers") {
  const auto draw = FUSELAGE_LAMBDA([](int i) {
    stl::default_random_engine engine(i);
    return stl::uniform_int_distribution<std::uint64_t>(5, 1ULL << 60)(engine);
  });
  std::vector<std::uint64_t> expected(100);
  stl::device_vector<std::uint64_t> found(100);
  stl::tabulate(expected.begin(), expected.end(), draw);
  stl::tabulate(found.begin(), found.end(), draw);
  CHECK(found == expected);
}

TEST_CASE("engines with neighbouring seeds shuffle into every order, the same on host and device") {
  std::map<ints, int> seen;
  for (unsigned seed = 1; seed <= 600; ++seed) {
    ints on_host{0, 1, 2};
    stl::device_vector<int> on_device = on_host;
    stl::shuffle(on_host.begin(), on_host.end(), stl::default_random_engine(seed));
    stl::shuffle(on_device.begin(), on_device.end(), stl::default_random_engine(seed));
    CHECK(on_device == on_host);
    ++seen[on_host];
  }
  CHECK(seen.size() == 6);
  for (const auto& order : seen) CHECK(std::abs(order.second - 100) < 45);
}

TEST_CASE("on the host, items that cannot be copied are shuffled and made unique") {
  std::vector<std::unique_ptr<int>> owned(20);
  stl::tabulate(owned.begin(), owned.end(), [](int i) { return std::make_unique<int>(i / 2); });
  stl::shuffle(owned.begin(), owned.end(), std::mt19937());
  const auto by_value = [](const auto& a, const auto& b) { return *a < *b; };
  CHECK(!stl::is_sorted(owned.begin(), owned.end(), by_value));
  stl::sort(owned.begin(), owned.end(), by_value);
  CHECK(stl::unique(owned.begin(), owned.end(), [](auto& a, auto& b) { return *a == *b; }) == owned.begin() + 10);
  CHECK(*owned[9] == 9);
}
