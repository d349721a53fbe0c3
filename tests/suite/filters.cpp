// Filters, and lengths that only the device knows.
#include "checks.hpp"

namespace {

const auto positives = fl::filter([](auto v) { return v > 0; });

}  // namespace

TEST_CASE_TEMPLATE("a filter keeps order at every size and selectivity", T, std::int8_t, int, double) {
  for (const std::int64_t size : awkward_sizes) {
    for (const int least : {-101, 0, 98, 100}) {
      if (size > 5000 && least != 0 && size != awkward_sizes.back()) continue;
      std::vector<T> items = random_items<T>(size);
      const auto kept = fl::vector<T>(items) | fl::filter([least](auto v) { return v > least; });
      std::erase_if(items, [&](T v) { return v <= least; });
      CHECK_MESSAGE(first_difference(kept.to_host(), items) == -1, size, " items above ", least);
    }
  }
}

TEST_CASE_TEMPLATE("a filter and a row read their input backwards", T, std::int8_t, int) {
  for (const std::int64_t size : awkward_sizes) {
    CAPTURE(size);
    std::vector<T> items = random_items<T>(size);
    const auto backwards = fl::vector<T>(items) | fl::reverse();
    std::reverse(items.begin(), items.end());
    if (size % 16 == 0) {
      const auto peaks = backwards | fl::per_row(16, [](auto row) { return row | fl::scan(fl::maximum); });
      std::vector<T> expected = items;
      for (std::int64_t i = 1; i < size; ++i)
        expected[i] = i % 16 == 0 ? items[i] : std::max(expected[i - 1], items[i]);
      CHECK(first_difference(peaks.to_host(), expected) == -1);
    }
    std::erase_if(items, [](T v) { return v <= 0; });
    CHECK(first_difference((backwards | positives).to_host(), items) == -1);
    for (T& item : items) item = static_cast<T>(item - 1);
    CHECK(first_difference(fl::cast<T>((backwards | positives) - 1).to_host(), items) == -1);
  }
}

TEST_CASE("filters of one sequence share a kernel, and may keep bools") {
  const ints items = random_items(20'001);
  const fl::vector<int> x(items);
  const auto rare = fl::filter([](auto v) { return v < -95; });
  const auto is_odd = fl::map([](auto v) { return v % 2 != 0; });
  CHECK(kernel_count(x | positives, x | rare, x | positives | is_odd) == 1);
  const auto [high, low, odd] = fl::eval(x | positives, x | rare, x | positives | is_odd);

  ints expected = items;
  std::erase_if(expected, [](int v) { return v >= -95; });
  CHECK(first_difference(low.to_host(), expected) == -1);
  expected = items;
  std::erase_if(expected, [](int v) { return v <= 0; });
  CHECK(first_difference(high.to_host(), expected) == -1);
  for (int& item : expected) item %= 2;
  CHECK(first_difference(fl::cast<int>(odd).to_host(), expected) == -1);
}

TEST_CASE("a functor never sees a dropped item") {
  fl::vector<int> table{10, 20};
  fl::vector<int> calls(1);
  const auto at = fl::vector<int>{1, 999, 0, -5} | fl::filter([](auto i) { return i >= 0 && i < 2; });
  CHECK((table | fl::gather(at)).to_host() == ints{20, 10});
  fl::eval(at | fl::for_each([s = fl::span(calls)](auto) { fl::atomic_add(s[0], 1); }), at | fl::scatter(at, table));
  CHECK(calls[0] == 2);
  CHECK(table.to_host() == ints{0, 1});
}

TEST_CASE("a reduction beside a filter still takes the first of equal items") {
  ints items(50'000, 5);
  for (std::size_t i = 700; i < items.size(); i += 37) items[i] = 1;
  const fl::vector<int> x(items);
  const auto [kept, first, total] =
      fl::eval(x | fl::filter([](auto v) { return v < 3; }), x | fl::argmin(), x | fl::sum());
  CHECK(first.get() == 700);
  CHECK(total.get() == 5 * x.size() - 4 * kept.size());
}

TEST_CASE("positions after a filter count the survivors") {
  const auto x = fl::vector<int>{-9, 5, 0, 3, 8} | positives;
  CHECK((x | fl::enumerate() | fl::map(fl::multiplies)).to_host() == longs{0, 3, 16});
  CHECK((x | fl::argmin()).get() == 1);
  CHECK((x | fl::find_first([](auto v) { return v == 8; })).get() == 2);
  CHECK((x | fl::find_first([](auto v) { return v == 0; })).get() == 3);
  CHECK((x | fl::count()).get() == 3);
  CHECK(x.size() == 3);
}

TEST_CASE("views take a filtered sequence") {
  const auto x = fl::vector<int>{-9, 5, 0, 3, 8} | positives;
  CHECK((x | fl::reverse()).to_host() == ints{8, 3, 5});
  CHECK((x | fl::slice(1, 3)).to_host() == ints{3, 8});
  CHECK(fl::concat(x, fl::full(1, 7), x).to_host() == ints{5, 3, 8, 7, 5, 3, 8});
  CHECK((x | fl::gather(fl::vector<int>{2, 0})).to_host() == ints{8, 5});
  CHECK_THROWS_AS((x | fl::gather(fl::vector<int>{3})).to_host(), fl::out_of_range);
  CHECK_MENTIONS(message_of<fl::out_of_range>([&] { (x | fl::slice(0, 4)).to_host(); }), "3 items");
}

TEST_CASE("nothing may survive") {
  const auto none = fl::vector<int>{-1, -2} | positives;
  CHECK((none | fl::scan(fl::plus) | fl::unique() | fl::reverse()).to_host().empty());
  CHECK((none | fl::adjacent(fl::minus) | fl::sum()).get() == 0);
  CHECK_THROWS_AS((none | fl::max()).get(), fl::error);
  CHECK((fl::vector<int>() | fl::adjacent(fl::minus)).to_host().empty());
  CHECK((fl::vector<int>{1} | fl::adjacent(fl::minus)).to_host().empty());
}

TEST_CASE("a filtered vector's length stays on the device") {
  const fl::vector<int> x{-9, 5, 0, 3, 8};
  const auto before = fl::counters().waits;
  fl::vector<int> kept = x | positives;
  const int* memory = kept.data();
  kept = kept * kept;
  const auto doubled = kept + kept;
  const fl::scalar<std::int64_t> total = doubled | fl::scan(fl::plus) | fl::reverse() | fl::sum();
  CHECK(fl::counters().waits == before);
  CHECK(total.get() == 50 + 68 + 196);
  CHECK(kept.data() == memory);

  CHECK(kept.size() == 3);
  CHECK(doubled.to_host() == ints{50, 18, 128});
  CHECK(fl::vector<int>(kept).to_host() == ints{25, 9, 64});
  kept = fl::vector<int>{1, 2, 3};
  CHECK(doubled.to_host() == ints{2, 4, 6});
  kept = fl::concat(x, x) | positives;
  CHECK_THROWS_AS(fl::eval(doubled), fl::size_mismatch);
}

TEST_CASE("lengths that only the device knows are checked there") {
  const fl::vector<int> x{-9, 5, 0, 3};
  const auto two = x | positives;
  CHECK((two + fl::vector<int>{10, 20}).to_host() == ints{15, 23});
  CHECK((two + (x | fl::filter([](auto v) { return v <= 0; }))).to_host() == ints{-4, 3});
  CHECK_MENTIONS(message_of<fl::size_mismatch>([&] { (two + x).to_host(); }), "2 and 4");
  CHECK_MENTIONS(message_of<fl::size_mismatch>([&] { ((two + fl::vector<int>{1}) | fl::sum()).get(); }), "2 and 1");

  fl::vector<int> right(2);
  fl::vector<int> wrong(3);
  fl::eval(two | fl::store(right));
  fl::eval(two | fl::store(wrong));
  CHECK(right.to_host() == ints{5, 3});
  CHECK_THROWS_AS(wrong.to_host(), fl::size_mismatch);
}

TEST_CASE("store_prefix gives the count, and stays within its outputs") {
  fl::vector<int> memory(5000, -1);
  const fl::span front(memory.data(), 3000);
  CHECK((fl::iota<int>(3) | fl::store_prefix(front)).get() == 3);
  CHECK(memory[3] == -1);
  CHECK_MENTIONS(
      message_of<fl::size_mismatch>([&] { (fl::iota<int>(4501) | positives | fl::store_prefix(front)).get(); }),
      "4500 items for an output of 3000");
  CHECK(memory[2999] == 3000);
  CHECK(memory[3000] == -1);
}

TEST_CASE("searches find the first match wherever it is") {
  constexpr std::int64_t size = 1'000'003;
  for (const std::int64_t first : {std::int64_t{0}, std::int64_t{4097}, std::int64_t{700'001}, size - 1, size}) {
    CAPTURE(first);
    const auto matches = fl::iota(size) >= first;
    CHECK((matches | fl::find_first()).get() == first);
    CHECK((matches | fl::any()).get() == (first < size));
    CHECK(((!matches) | fl::all()).get() == (first == size));
  }
}

TEST_CASE("and in an input so long that a thread searches it in stretches" * doctest::test_suite("large")) {
  constexpr std::int64_t size = 40'000'003;
  for (const std::int64_t first : {16'383, 16'384, 49'151, 49'152, 20'000'000, 40'000'002, 40'000'003}) {
    CAPTURE(first);
    CHECK(((fl::iota(size) >= first) | fl::find_first()).get() == first);
  }
}

TEST_CASE("a search stops early" * doctest::test_suite("large")) {
  // Reading all of these would take a CPU hours.
  const auto endless = fl::iota(std::int64_t{1} << 42);
  CHECK((endless | fl::find_first([](auto i) { return i % 1'000'003 == 1'000'002; })).get() == 1'000'002);
}
