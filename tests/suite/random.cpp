// Random sequences.
#include <numeric>

#include "checks.hpp"

namespace {

using philox_block = std::array<std::uint64_t, 2>;

constexpr int draws = 200'000;

template <class T>
double moment(const std::vector<T>& items, int power, double centre = 0) {
  const auto add = [&](double total, T item) { return total + std::pow(static_cast<double>(item) - centre, power); };
  return std::accumulate(items.begin(), items.end(), 0.0, add) / items.size();
}

}  // namespace

// From the file kat_vectors of the authors' Random123, with each pair of 32-bit words joined.
TEST_CASE("Philox gives its published vectors, on the host and in a kernel") {
  using input = std::tuple<std::uint64_t, std::uint64_t, std::uint64_t>;
  const std::vector<input> inputs{
      {0, 0, 0}, {~0UL, ~0UL, ~0UL}, {0x85a308d3'243f6a88, 0x03707344'13198a2e, 0x299f31d0'a4093822}};
  const std::vector<philox_block> published{{0xe169c58d'6627e8d5, 0x9b00dbd8'bc57ac4c},
                                            {0x41c83b0e'408f276d, 0x6d5451fd'a20bc7c6},
                                            {0x94fdcceb'd16cfe09, 0x24126ea1'5001e420}};
  const auto draw = [](auto low, auto high, auto key) { return fl::random::philox(low, high, key); };
  CHECK((fl::vector(inputs) | fl::map(draw)).to_host() == published);
  for (std::size_t i = 0; i < inputs.size(); ++i) CHECK(std::apply(draw, inputs[i]) == published[i]);
}

TEST_CASE("random bits depend on the seed and the position alone") {
  const auto words = fl::random::bits(1001, 42).to_host();
  const auto wide = fl::random::bits<std::uint64_t>(1000, 42).to_host();
  for (int i = 0; i < 1000; ++i) {
    REQUIRE(words[i] == static_cast<std::uint32_t>(fl::random::philox(i / 4, 0, 42)[i / 2 % 2] >> i % 2 * 32));
    REQUIRE(wide[i] == fl::random::philox(i / 2, 0, 42)[i % 2]);
  }
  CHECK(std::count_if(wide.begin(), wide.end(), [](auto word) { return word % 2; }) ==
        doctest::Approx(500).epsilon(0.1));

  const auto before = fl::counters().compiles;
  CHECK(fl::random::bits(1001, 43).to_host() != words);
  CHECK(fl::counters().compiles == before);

  const auto far =
      fl::random::bits(std::int64_t{1} << 40, 42) | fl::slice(std::int64_t{1} << 39, (std::int64_t{1} << 39) + 1);
  CHECK(far.to_host()[0] == static_cast<std::uint32_t>(fl::random::philox(std::int64_t{1} << 37, 0, 42)[0]));
}

TEST_CASE("uniform integers cover their range evenly, ends included") {
  constexpr std::uint64_t three_quarters = std::uint64_t{3} << 62;
  const auto [dice, large, coins] = fl::eval(fl::random::uniform(draws, 1, -2, 3),
                                             fl::random::uniform<std::uint64_t>(draws, 2, 0, three_quarters - 1),
                                             fl::random::uniform<bool>(draws, 3));
  const ints thrown = dice.to_host();
  std::int64_t seen = 0;
  for (int face = -2; face <= 3; ++face) {
    const auto count = std::count(thrown.begin(), thrown.end(), face);
    CHECK(count == doctest::Approx(draws / 6.0).epsilon(0.02));
    seen += count;
  }
  CHECK(seen == draws);

  // Scaling 64 bits to this range would give multiples of 3 half of the time.
  const auto items = large.to_host();
  CHECK(std::count_if(items.begin(), items.end(), [](auto item) { return item % 3 == 0; }) ==
        doctest::Approx(draws / 3.0).epsilon(0.02));
  CHECK(*std::max_element(items.begin(), items.end()) < three_quarters);
  const auto flips = coins.to_host();
  CHECK(std::count(flips.begin(), flips.end(), true) == doctest::Approx(draws / 2.0).epsilon(0.02));

  using limits = std::numeric_limits<std::int64_t>;
  const auto all = fl::random::uniform(draws, 2, limits::min(), limits::max()).to_host();
  CHECK(std::count_if(all.begin(), all.end(), [](auto item) { return item < 0; }) ==
        doctest::Approx(draws / 2.0).epsilon(0.02));
}

TEST_CASE_TEMPLATE("real draws have their distributions' moments", T, float, double, fl::half) {
  const auto [unit, ranged, bell] =
      fl::eval(fl::random::uniform<T>(draws, 1), fl::random::uniform<T>(draws, 2, 1000, 1002),
               fl::random::normal<T>(draws, 3, 5, 2));
  const auto fractions = unit.to_host();
  CHECK(moment(fractions, 1) == doctest::Approx(0.5).epsilon(0.003));
  CHECK(moment(fractions, 2, 0.5) == doctest::Approx(1.0 / 12).epsilon(0.001));
  CHECK(*std::max_element(fractions.begin(), fractions.end()) < 1);
  const auto within = ranged.to_host();
  CHECK(std::all_of(within.begin(), within.end(), [](T item) { return item >= 1000 && item < 1002; }));

  const auto normal = bell.to_host();
  CHECK(moment(normal, 1) == doctest::Approx(5).epsilon(0.003));
  CHECK(moment(normal, 2, 5) == doctest::Approx(4).epsilon(0.01));
  CHECK(moment(normal, 4, 5) == doctest::Approx(48).epsilon(0.03));
  double together = 0;
  for (int i = 0; i < draws; i += 2) together += (normal[i] - 5.0) * (normal[i + 1] - 5.0) / draws;
  CHECK(std::abs(together) < 0.03);
}

TEST_CASE("parameters that make no distribution are refused") {
  CHECK_MENTIONS(message_of([] { fl::random::uniform(1, 0, 3, 2); }), "low <= high");
  CHECK_MENTIONS(message_of([] { fl::random::uniform(1, 0, 1.0F, 1.0F); }), "low < high");
  CHECK_MENTIONS(message_of([] { fl::random::uniform(1, 0, 0.0F, infinity); }), "finite");
  CHECK_MENTIONS(message_of([] { fl::random::normal(1, 0, 0.0, -1.0); }), "0 or more");
}

TEST_CASE("a shuffle is as often odd as even") {
  const auto is_odd = [](std::vector<std::int64_t> order) {
    bool odd = false;
    for (std::int64_t i = 0; i < std::ssize(order); ++i) {
      for (; order[i] != i; odd = !odd) std::swap(order[i], order[order[i]]);
    }
    return odd;
  };
  for (const int size : {2, 255, 256, 512, 1024}) {
    int odd = 0;
    for (int seed = 0; seed < 400; ++seed) odd += is_odd((fl::iota(size) | fl::shuffle(seed)).to_host()) ? 1 : 0;
    CAPTURE(size);
    CHECK(std::abs(odd - 200) < 45);
  }
}
