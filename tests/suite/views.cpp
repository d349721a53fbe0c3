// Maps and views at every size and alignment.
#include <functional>
#include <numeric>

#include "checks.hpp"

TEST_CASE_TEMPLATE("a map writes all of its range and nothing else", T, std::uint8_t, std::int16_t, float,
                   std::int64_t) {
  constexpr std::int64_t margin = 16;
  const std::vector<T> items = random_items<T>(awkward_sizes.back() + margin, 0, 100);
  const fl::vector<T> x(items);
  for (const std::int64_t size : awkward_sizes) {
    for (const auto& offsets : {std::pair{0, 0}, {1, 0}, {0, 1}, {3, 3}}) {
      const auto [from, to] = offsets;
      std::vector<T> expected(size + margin, T(111));
      fl::vector<T> out(expected);
      fl::eval((fl::span(x).subspan(from, size) + 1) | fl::store(fl::span(out).subspan(to, size)));
      std::transform(items.begin() + from, items.begin() + from + size, expected.begin() + to,
                     [](T v) { return T(v + 1); });
      CHECK_MESSAGE(first_difference(out.to_host(), expected) == -1, size, " items from ", offsets.first, " to ",
                    offsets.second);
    }
  }
}

TEST_CASE("outputs too large for the cache are whole, at any alignment" * doctest::test_suite("large")) {
  constexpr int size = 9'000'003;
  fl::vector<int> out(size + 1);
  for (const int offset : {0, 1}) {
    const auto to = fl::span(out).subspan(offset, size);
    fl::eval(fl::iota<int>(size) | fl::store(to));
    CHECK(((to == fl::iota<int>(size)) | fl::all()).get());
  }
}

TEST_CASE("inputs of different widths share a kernel") {
  const auto bytes = random_items<std::int8_t>(5003);
  const auto doubles = random_items<double>(5003, -9, 9, 2);
  std::vector<double> expected(bytes.size());
  std::transform(bytes.begin(), bytes.end(), doubles.rbegin(), expected.begin(), std::multiplies<>());
  CHECK((fl::vector<std::int8_t>(bytes) * (fl::vector<double>(doubles) | fl::reverse())).to_host() == expected);
}

TEST_CASE("empty input works everywhere") {
  fl::vector<int> none;
  const fl::vector<int> some{1, 2};
  CHECK((none + none).to_host().empty());
  CHECK((none | fl::reverse() | fl::slice(0, 0) | fl::enumerate()).to_host().empty());
  CHECK((some | fl::gather(none)).to_host().empty());
  CHECK(fl::concat(none, some, none).to_host() == ints{1, 2});
  CHECK_NOTHROW(fl::eval(none | fl::store(none), none | fl::scatter(none, none)));
  CHECK(fl::span<int>().to_host().empty());
}

TEST_CASE("a slice must lie within its sequence") {
  const fl::vector<int> x{1, 2, 3};
  CHECK_THROWS_AS(x | fl::slice(0, 4), fl::out_of_range);
  CHECK_THROWS_AS(x | fl::slice(-1, 2), fl::out_of_range);
  CHECK_THROWS_AS(x | fl::slice(0, 2, 0), fl::error);
  CHECK_THROWS_AS(fl::span(x).subspan(2, 2), fl::out_of_range);
  CHECK_THROWS_AS(x[3], fl::out_of_range);
  CHECK_THROWS_AS(fl::iota(-1), fl::error);
  CHECK((x | fl::slice(1, 3, INT64_MAX)).to_host() == ints{2});
}

namespace {

twin<unsigned> grow(const twin<unsigned>& x, const twin<unsigned>& other, std::mt19937& bits) {
  const std::int64_t size = std::ssize(x.items);
  std::vector<unsigned> items;
  switch (size == 0 ? 0 : bits() % 6) {
    case 0:
      items = x.items;
      items.insert(items.end(), other.items.begin(), other.items.end());
      return {fl::concat(x.lazy, other.lazy), items};
    case 1:
      return {x.lazy | fl::reverse(), {x.items.rbegin(), x.items.rend()}};
    case 2: {
      const auto first = static_cast<std::int64_t>(bits() % (size / 2 + 1));
      const auto step = static_cast<std::int64_t>(1 + bits() % 2);
      for (std::int64_t i = first; i < size; i += step) items.push_back(x.items[i]);
      return {x.lazy | fl::slice(first, size, step), items};
    }
    case 3:
      for (const unsigned item : other.items) items.push_back(x.items[item % size]);
      return {x.lazy | fl::gather(other.lazy % size), items};
    case 4: {
      const unsigned total = std::accumulate(other.items.begin(), other.items.end(), 0U);
      for (const unsigned item : x.items) items.push_back(item ^ total);
      return {x.lazy ^ (other.lazy | fl::reduce(0U, fl::plus)), items};
    }
    default: {
      const std::int64_t both = std::min(size, std::ssize(other.items));
      for (std::int64_t i = 0; i < both; ++i) items.push_back(x.items[i] * 3 + other.items[i]);
      return {(x.lazy | fl::slice(0, both)) * 3U + (other.lazy | fl::slice(0, both)), items};
    }
  }
}

}  // namespace

TEST_CASE("random graphs of views match a plain evaluation, also when stored over their input") {
  for (unsigned seed = 0; seed < 25; ++seed) {
    CAPTURE(seed);
    std::mt19937 bits(seed);
    std::vector<unsigned> items =
        random_items<unsigned>(awkward_sizes[bits() % awkward_sizes.size()], 0, 1'000'000, seed);
    fl::vector<unsigned> x(items);
    std::vector<twin<unsigned>> made{{x, items}};
    for (int step = 0; step < 5; ++step) made.push_back(grow(made.back(), made[bits() % made.size()], bits));

    const twin<unsigned>& stored = made[bits() % made.size()];
    const std::int64_t size = std::min(stored.lazy.size(), x.size());
    const auto result =
        fl::eval(stored.lazy | fl::slice(0, size) | fl::store(fl::span(x).subspan(x.size() - size)), made.back().lazy);
    std::copy_n(stored.items.begin(), size, items.end() - size);
    CHECK(first_difference(result.to_host(), made.back().items) == -1);
    CHECK(first_difference(x.to_host(), items) == -1);
  }
}
