// Filters that store over their own input, and pairs that part it.
#include <atomic>
#include <numeric>
#include <thread>

#include "checks.hpp"

namespace {

bool compacts_in_place(const fl::vector<std::int16_t>& original, const fl::vector<std::int16_t>& expected) {
  fl::vector<std::int16_t> x = original;
  const std::int64_t count = (x | fl::filter([](auto v) { return v % 3 != 0; }) | fl::store_prefix(x)).get();
  return count == expected.size() && ((fl::span(x).subspan(0, count) == expected) | fl::all()).get();
}

int failures_in_place(std::int64_t size, int threads, int runs) {
  std::vector<std::int16_t> items = random_items<std::int16_t>(size, 0, 30'000);
  const fl::vector<std::int16_t> original(items);
  std::erase_if(items, [](int v) { return v % 3 == 0; });
  const fl::vector<std::int16_t> expected(items);
  std::atomic<int> failures = 0;
  std::vector<std::jthread> workers(threads);
  for (std::jthread& worker : workers) {
    worker = std::jthread([&] {
      for (int run = 0; run < runs; ++run) failures += compacts_in_place(original, expected) ? 0 : 1;
    });
  }
  workers.clear();
  return failures;
}

}  // namespace

TEST_CASE("compaction may be in place") { CHECK(failures_in_place(50'000, 1, 1) == 0); }

TEST_CASE("and is right under load" * doctest::test_suite("large")) {
  CHECK(failures_in_place(5'000'000, 8, fl::default_device().is_gpu() ? 125 : 2) == 0);
}

TEST_CASE("compaction in place takes no memory for items, at every size") {
  for (const std::int64_t size : awkward_sizes) {
    CAPTURE(size);
    ints items = random_items(size);
    fl::vector<int> x(items);
    const std::int64_t before = fl::counters().allocated_bytes;
    const std::int64_t count = ((x | fl::filter([](auto v) { return v > -90; })) * 2 | fl::store_prefix(x)).get();
    if (size > 5000) CHECK(fl::counters().allocated_bytes - before < size);
    ints expected;
    for (const int item : items) {
      if (item > -90) expected.push_back(item * 2);
    }
    CHECK(count == std::ssize(expected));
    expected.insert(expected.end(), items.begin() + std::ssize(expected), items.end());
    CHECK(first_difference(x.to_host(), expected) == -1);
  }
}

TEST_CASE("a tile lets later ones store before its items have arrived, but not if they store over those") {
  constexpr int size = 1'000'003;
  const fl::vector<int> marks = fl::iota<int>(size) % 3;
  fl::vector<int> x = fl::iota<int>(size);
  fl::vector<int> other(size);
  const auto kept = fl::zip(x, marks) | fl::filter([](auto, auto mark) { return mark != 0; }) |
                    fl::map([](auto item, auto) { return item; });
  const auto publishes_early = [&](fl::vector<int>& out) {
    const fl::plan plan = fl::explain(kept | fl::store_prefix(out));
    REQUIRE(plan.kernels().size() == 1);
    return occurrences(plan.kernels()[0].cuda_source(), "grid.publish_early(") == 1;
  };
  CHECK(publishes_early(other));
  CHECK_FALSE(publishes_early(x));
  for (fl::vector<int>* out : {&other, &x}) {
    const std::int64_t count = (kept | fl::store_prefix(*out)).get();
    const auto rank = fl::iota<int>(count);
    CHECK(count == size - (size + 2) / 3);
    CHECK(((fl::span(*out).subspan(0, count) == rank + rank / 2 + 1) | fl::all()).get());
  }
}

TEST_CASE("beside a compaction in place, all else reads the old items") {
  constexpr int size = 100'003;
  const auto odd = fl::filter([](auto v) { return v % 2 != 0; });
  const auto holds_odds = [](const fl::vector<int>& x) {
    return ((fl::span(x).subspan(0, size / 2) == fl::iota<int>(size / 2) * 2 + 1) | fl::all()).get();
  };
  fl::vector<int> x = fl::iota<int>(size);
  SUBCASE("in the same kernel") {
    const auto [count, greatest, copy] = fl::eval(x | odd | fl::store_prefix(x), x | fl::argmax(), x + 0);
    CHECK(greatest.get() == size - 1);
    CHECK(((copy == fl::iota<int>(size)) | fl::all()).get());
  }
  SUBCASE("in a later one") {
    const auto count = x | odd | fl::store_prefix(x);
    CHECK((((x + count) == fl::iota(size) + size / 2) | fl::all()).get());
  }
  SUBCASE("at other positions") {
    fl::eval(x | fl::filter([all = fl::span(x)](auto v) { return all[v] % 2 != 0; }) | fl::store_prefix(x));
  }
  SUBCASE("with more values than a tile can keep") {
    const auto widened = fl::map([](auto v) {
      const auto power = [&](double k) { return fl::pow(v * 1.0, k); };
      return std::tuple{v,          power(0.1), power(0.2), power(0.3), power(0.4),
                        power(0.5), power(0.6), power(0.7), power(0.8), power(0.9)};
    });
    const auto [count, wide] = fl::eval(x | odd | fl::store_prefix(x), x | odd | widened);
    CHECK(std::get<0>(wide.to_host().back()) == size - 2);
  }
  CHECK(holds_odds(x));
}

TEST_CASE_TEMPLATE("opposite filters part their items at every size and selectivity", T, std::int8_t, double) {
  // The first pair of filters has captures, and so two scans. The second shares one.
  const auto item = fl::map([](auto, auto v) { return v; });
  for (const std::int64_t size : awkward_sizes) {
    for (const int least : {-101, 0, 98, 100}) {
      if (size > 5000 && least != 0) continue;
      INFO(size, " items above ", least);
      std::vector<T> items = random_items<T>(size);
      const fl::vector<T> x(items);
      const auto is_high = [least](auto v) { return v > least; };
      const auto [low, high] = fl::eval(x | fl::filter([&](auto v) { return !is_high(v); }), x | fl::filter(is_high));
      const fl::vector<T> shifted = x > least;
      const auto [zeros, ones] =
          fl::eval(fl::zip(shifted, x) | fl::filter([](auto flag, auto) { return flag == 0; }) | item,
                   fl::zip(shifted, x) | fl::filter([](auto flag, auto) { return flag != 0; }) | item);
      CHECK(zeros.to_host() == low.to_host());
      CHECK(ones.to_host() == high.to_host());
      const auto middle = std::stable_partition(items.begin(), items.end(), is_high);
      CHECK(first_difference(high.to_host(), {items.begin(), middle}) == -1);
      CHECK(first_difference(low.to_host(), {middle, items.end()}) == -1);
    }
  }
}

TEST_CASE("opposite filters number their own survivors") {
  const fl::vector<int> x = fl::vector<int>{7, 4, 1, 2, 9, 6, 0, 8} | fl::filter([](auto v) { return v < 8; });
  const auto numbered = fl::enumerate() | fl::map([](auto i, auto v) { return 10 * i + v; });
  const auto even = x | fl::filter([](auto v) { return v % 2 == 0; }) | numbered;
  const auto odd = x | fl::filter([](auto v) { return v % 2 != 0; }) | numbered;
  const auto [evens, odds] = fl::eval(even, odd);
  CHECK(evens.to_host() == longs{4, 12, 26, 30});
  CHECK(odds.to_host() == longs{7, 11});
  const auto [total, rest] = fl::eval(even | fl::sum(), odd);
  CHECK(total.get() == 72);
  CHECK(rest.to_host() == longs{7, 11});
}

TEST_CASE("and do so where the other keeps nothing for long") {
  const auto x = fl::iota<int>(20'000);
  static constexpr auto is_late = [](auto v) { return v >= 19'990; };
  const auto early = x | fl::filter([](auto v) { return !is_late(v); });
  const auto [late, shifts] = fl::eval(x | fl::filter(is_late), early | fl::enumerate() | fl::map(fl::minus));
  CHECK(late.size() == 10);
  CHECK(first_difference(shifts.to_host(), longs(19'990, 0)) == -1);
}
