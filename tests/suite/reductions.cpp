#include <numeric>
#include <tuple>

#include "checks.hpp"

TEST_CASE_TEMPLATE("reductions match the standard library at every size and alignment", T, std::int8_t, int, float,
                   double) {
  const std::vector<T> items = random_items<T>(awkward_sizes.back() + 1);
  const fl::vector<T> whole(items);
  for (const std::int64_t offset : {0, 1}) {
    for (const std::int64_t size : awkward_sizes) {
      if (size == 0) continue;
      CAPTURE(offset);
      CAPTURE(size);
      const auto x = fl::span(whole).subspan(offset, size);
      const auto first = items.begin() + offset;
      const auto last = first + size;
      const auto [total, low, high, lowest, highest] =
          fl::eval(x | fl::sum(), x | fl::min(), x | fl::max(), x | fl::argmin(), x | fl::argmax());
      CHECK(total.get() == std::accumulate(first, last, 0.0));
      CHECK(low.get() == *std::min_element(first, last));
      CHECK(high.get() == *std::max_element(first, last));
      CHECK(lowest.get() == std::min_element(first, last) - first);
      CHECK(highest.get() == std::max_element(first, last) - first);
    }
  }
}

TEST_CASE("an operator need only be associative") {
  CHECK((fl::zip(fl::vector<int>{2, 3, 1}, fl::vector<int>{1, 0, 5}) | fl::reduce(compose)).get() == std::tuple{6, 8});
  longs sizes = awkward_sizes;
  sizes.push_back(5'000'011);
  for (const std::int64_t size : sizes) {
    CAPTURE(size);
    const auto b = random_items<unsigned>(size);
    std::tuple expected{3U, 4U};
    for (const unsigned item : b) expected = compose(expected, std::tuple{item * 2 + 1, item});
    const fl::vector<unsigned> x(b);
    CHECK((fl::zip(x * 2U + 1U, x) | fl::reduce(std::tuple{3U, 4U}, compose)).get() == expected);
  }
}

TEST_CASE("an operator never sees padding") {
  fl::vector<int> flagged(1);
  const auto watchful = [s = fl::span(flagged)](auto a, auto b) {
    fl::branch(a != 4 || b != 4, [&] { s[0] = 1; });
    return a;
  };
  for (const std::int64_t size : {1, 33, 100'003}) CHECK((fl::vector<int>(size, 4) | fl::reduce(watchful)).get() == 4);
  CHECK(flagged[0] == 0);
}

TEST_CASE("sums of integers and bools are 64-bit") {
  CHECK((fl::vector<bool>(300, true) | fl::sum()).get() == 300);
  CHECK((fl::vector<int>(3, INT32_MAX) | fl::sum()).get() == 3 * std::int64_t{INT32_MAX});
  CHECK((fl::vector<std::uint64_t>{UINT64_MAX} | fl::sum()).get() == UINT64_MAX);
}

TEST_CASE("reduce works in the operator's result type, from the common type") {
  CHECK((fl::vector<std::int64_t>{5'000'000'000, 1} | fl::reduce(0, fl::plus)).get() == 5'000'000'001);
  CHECK((fl::vector<std::uint8_t>{200, 100} | fl::reduce(fl::plus)).get() == 300);
  CHECK((fl::vector<int>{1, 2} | fl::reduce(0.5, fl::plus)).get() == 3.5);
}

TEST_CASE("a start value may be on the device") {
  const fl::vector<int> x{1, 2, 3};
  CHECK((x | fl::reduce(x | fl::max(), fl::multiplies)).get() == 18);
  CHECK((x | fl::reduce(fl::scalar<int>(10), fl::plus)).get() == 16);
}

TEST_CASE("extremes propagate NaN, and the first index wins a tie") {
  const auto check = [](const floats& items, float low, std::int64_t lowest, float high, std::int64_t highest) {
    const fl::vector<float> x(items);
    CHECK(identical((x | fl::min()).get(), low));
    CHECK(identical((x | fl::max()).get(), high));
    CHECK((x | fl::argmin()).get() == lowest);
    CHECK((x | fl::argmax()).get() == highest);
  };
  check({infinity, infinity}, infinity, 0, infinity, 0);
  check({not_a_number, 4, 2}, not_a_number, 0, not_a_number, 0);
  floats many(100'003, 1);
  check(many, 1, 0, 1, 0);
  many[70'001] = many[99'000] = not_a_number;
  check(many, not_a_number, 70'001, not_a_number, 70'001);
}

TEST_CASE("count, any and all") {
  const fl::vector<int> x{1, -2, 3};
  const auto positive = [](auto v) { return v > 0; };
  CHECK((x | fl::count()).get() == 3);
  CHECK((x | fl::count(positive)).get() == 2);
  CHECK((x | fl::any(positive)).get());
  CHECK_FALSE((x | fl::all(positive)).get());
  CHECK(((x > -5 && x < 5) | fl::all()).get());
  CHECK_FALSE(((x == 0) | fl::any()).get());
}

TEST_CASE("an empty sequence reduces to its start value, and throws without one") {
  const fl::vector<int> none;
  CHECK((none | fl::sum()).get() == 0);
  CHECK((none | fl::count()).get() == 0);
  CHECK((none | fl::reduce(7, fl::plus)).get() == 7);
  CHECK_FALSE((none | fl::any()).get());
  CHECK((none | fl::all()).get());
  CHECK_MENTIONS(message_of([&] { (none | fl::min()).get(); }), "empty");
  CHECK_THROWS_AS((none | fl::argmax()).get(), fl::error);
  const fl::scalar<int> unread = none | fl::reduce(fl::plus);
  CHECK_THROWS_AS(unread.get(), fl::error);
}

TEST_CASE("a float sum gives the same bits on every run, at any address") {
  floats items = random_items<float>(1'000'003);
  for (float& item : items) item = std::exp(item / 10);
  const fl::vector<float> x(items);
  const float first = (x | fl::sum()).get();
  CHECK(first == doctest::Approx(std::accumulate(items.begin(), items.end(), 0.0)));
  for (int run = 0; run < 20; ++run) CHECK((x | fl::sum()).get() == first);

  const fl::vector<float> shifted = fl::concat(fl::full(1, 0.0F), x);
  CHECK((fl::span(shifted).subspan(1) | fl::sum()).get() == first);
}
