// No stage loses a value in a conversion that it makes on its own account.
#include "checks.hpp"

namespace {

/// Adds `step` to `first` three times.
constexpr auto three_steps = [](auto first, auto step) {
  return std::get<0>(fl::loop(
      std::tuple{first, 0}, [](auto, auto done) { return done < 3; },
      [&](auto total, auto done) {
        return std::tuple{total + step, done + 1};
      }));
};

template <class State, class Step>
void check_loop(State first, Step fitting, State expected, Step too_much) {
  const auto on_device = [&](Step step) {
    return (fl::zip(fl::full(1, first), step) | fl::map(three_steps)).to_host();
  };
  CHECK(three_steps(first, fitting) == expected);
  CHECK(on_device(fitting) == std::vector{expected});
  CHECK_MENTIONS(message_of([&] { three_steps(first, too_much); }), "does not fit the state");
  CHECK_MENTIONS(message_of([&] { on_device(too_much); }), "does not fit the state");
}

}  // namespace

TEST_CASE("a loop's step must fit its state") {
  check_loop(0, 2.0F, 6, 0.5F);
  check_loop(std::uint8_t{10}, 20, std::uint8_t{70}, 100);
  check_loop(-9, std::int64_t{1}, -6, std::int64_t{1'000'000'000});
  check_loop(0.0F, 0.25, 0.75F, 1e100);

  const auto stuck = [](auto v) {
    return fl::loop(
        0, [&](auto total) { return total < v; }, [](auto total) { return total + 0.5F; });
  };
  CHECK_MENTIONS(message_of([&] { (fl::iota<int>(3) | fl::map(stuck)).to_host(); }), "does not fit the state");
  forget_errors();
}

TEST_CASE("two inputs keep their values in their common type") {
  const fl::vector<unsigned> large{2, 3'000'000'000};
  CHECK(fl::merge(fl::vector{1, 4}, large).to_host() == std::vector<unsigned>{1, 2, 4, 3'000'000'000});
  CHECK_MENTIONS(message_of([&] { fl::merge(fl::vector{-5, 4}, large).to_host(); }), "common type");

  const fl::vector<float> fraction{0.5F};
  CHECK(fl::concat(fl::vector<std::int64_t>{-3}, fraction).to_host() == floats{-3, 0.5F});
  for (const std::int64_t lost : {std::int64_t{16'777'217}, std::numeric_limits<std::int64_t>::max()})
    CHECK_MENTIONS(message_of([&] { fl::concat(fl::vector{lost}, fraction).to_host(); }), "common type");
  forget_errors();
}

TEST_CASE("a search compares items of two types by their values") {
  constexpr std::int64_t big = std::int64_t{1} << 60;
  constexpr std::int64_t most = std::numeric_limits<std::int64_t>::max();
  const fl::vector<std::int64_t> whole{-1, big - 1, big, big + 1, most};
  const fl::vector<double> reals{-1.5, 0x1p60, 0x1p63, not_a_number};
  const auto [signs, below, up_to, wide_signs] = fl::eval(
      fl::vector{-5, 2, 3, 9} | fl::lower_bound(fl::vector<unsigned>{2, 3'000'000'000}), reals | fl::lower_bound(whole),
      reals | fl::upper_bound(whole), fl::vector<std::uint64_t>{0, big + 1, most, ~0ULL} | fl::upper_bound(whole));
  CHECK(signs.to_host() == longs{0, 0, 1, 1});
  CHECK(below.to_host() == longs{0, 2, 5, 5});
  CHECK(up_to.to_host() == longs{0, 3, 5, 5});
  CHECK(wide_signs.to_host() == longs{1, 4, 5, 5});
}

TEST_CASE("a stencil's constant must fit its items") {
  const fl::vector<std::uint8_t> x{1, 2};
  const auto left = [&](const auto& fill) { return (x | fl::stencil(fl::edge::constant(fill), -1)).to_host(); };
  CHECK(std::get<0>(left(9.0)[0]) == 9);
  CHECK_MENTIONS(message_of([&] { left(0.5); }), "fl::edge::constant");
  CHECK_MENTIONS(message_of([&] { left(256); }), "fl::edge::constant");
  CHECK(std::get<0>(left(fl::scalar<int>(7))[0]) == 7);
  CHECK_MENTIONS(message_of([&] { left(fl::scalar<int>(-7)); }), "fl::edge::constant");
  forget_errors();
}

TEST_CASE("a histogram's ends keep their values, whatever the items' type") {
  constexpr std::uint64_t most = ~std::uint64_t{0};
  const fl::vector<std::uint64_t> positive{3, 8, most - 4};
  CHECK((positive | fl::histogram(2, -10, 10)).to_host() == longs{0, 2});
  CHECK((positive | fl::histogram(2, -10, -2)).to_host() == longs{0, 0});
  CHECK_MENTIONS(message_of([&] { positive | fl::histogram(2, -10, most); }), "too wide");

  const fl::vector<std::int64_t> mixed{-3, 8, (std::int64_t{1} << 60) - 1};
  CHECK((mixed | fl::histogram(2, -10, std::size_t{10})).to_host() == longs{1, 1});
  CHECK((mixed | fl::histogram(2, std::uint64_t{0}, most)).to_host() == longs{2, 0});
  CHECK((mixed | fl::histogram(2, 0.0, 0x1p61)).to_host() == longs{2, 0});
  CHECK((fl::vector{16'777'216.0F} | fl::histogram(1, 0, 16'777'217)).to_host() == longs{1});
}
