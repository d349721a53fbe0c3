// Merges, set operations and searches, against <algorithm>.
#include <array>
#include <iterator>
#include <tuple>

#include "checks.hpp"

namespace {

using tagged = std::pair<int, int>;
constexpr auto by_key = [](auto a, auto b) { return a.first < b.first; };

/// Each has a tag of its own, so that it shows which of some equal items was taken.
std::vector<tagged> sorted_tags(std::int64_t size, int keys, int side) {
  ints drawn = random_items(size, 0, keys, side);
  std::sort(drawn.begin(), drawn.end());
  std::vector<tagged> items;
  for (const int key : drawn) items.emplace_back(key, items.size() * 2 + side);
  return items;
}

/// `standard` is the algorithm that `combine` stands for.
template <class Combine, class Standard>
void check_combination(const Combine& combine, const Standard& standard) {
  const std::vector<std::array<int, 3>> cases{{0, 0, 1},          {0, 7, 3},       {9, 0, 3},
                                              {1900, 1940, 900},  {1900, 2453, 0}, {20'000, 30'001, 25'000},
                                              {30'000, 9000, 40}, {3, 50'000, 1},  {40'000, 40'000, 2}};
  for (const auto& [first_size, second_size, keys] : cases) {
    const int total = first_size + second_size;
    CAPTURE(total);
    const std::vector<tagged> a = sorted_tags(first_size, keys, 0);
    const std::vector<tagged> b = sorted_tags(second_size, keys, 1);
    std::vector<tagged> expected;
    standard(a, b, std::back_inserter(expected), by_key);
    const fl::vector<tagged> found = combine(fl::vector<tagged>(a), fl::vector<tagged>(b), by_key);
    CHECK(first_difference(found.to_host(), expected) == -1);
  }
}

std::vector<tagged> unsorted_tags(std::int64_t size, int side) {
  std::vector<tagged> items = sorted_tags(size, 20'000, side);
  // Wholly, or only within a tile.
  std::shuffle(items.begin(), size % 2 == 0 ? items.end() : items.begin() + 500, std::mt19937(size));
  return items;
}

}  // namespace

TEST_CASE("merges and set operations take the items that the standard library takes") {
  check_combination(fl::merge, std::ranges::merge);
  check_combination(fl::set_union, std::ranges::set_union);
  check_combination(fl::set_intersection, std::ranges::set_intersection);
  check_combination(fl::set_difference, std::ranges::set_difference);
  check_combination(fl::set_symmetric_difference, std::ranges::set_symmetric_difference);
}

TEST_CASE("unsorted items are merged in some order, and stay within their memory") {
  for (const std::int64_t size : {1000, 40'000, 40'001}) {
    std::vector<tagged> all = unsorted_tags(size, 0);
    const std::vector<tagged> more = unsorted_tags(size, 1);
    const fl::vector<tagged> a(all);
    const fl::vector<tagged> b(more);
    all.insert(all.end(), more.begin(), more.end());
    std::sort(all.begin(), all.end());

    std::vector<tagged> merged = fl::eval(fl::merge(a, b, by_key)).to_host();
    std::sort(merged.begin(), merged.end());
    CHECK(first_difference(merged, all) == -1);
    const std::vector<tagged> kept = fl::eval(fl::set_difference(a, b, by_key)).to_host();
    CHECK(std::ssize(kept) <= size);
    CHECK(
        std::all_of(kept.begin(), kept.end(), [&](tagged v) { return std::binary_search(all.begin(), all.end(), v); }));
    CHECK((a | fl::lower_bound(b, by_key) | fl::all([=](auto at) { return at >= 0 && at <= size; })).get());
  }
}

TEST_CASE("a set operation fuses its producers, its consumer and its count") {
  const auto twos = fl::iota<int>(30'000) * 2;
  const auto sixes = fl::set_intersection(twos, fl::iota(20'000) * 3);
  fl::vector<std::int64_t> out(10'001);
  const auto written = (sixes / 6) | fl::store_prefix(out);
  CHECK(kernel_count(written) == 1);
  CHECK(written.get() == 10'000);
  CHECK(out[9999] == 9999);
  CHECK(out[10'000] == 0);
  CHECK(kernel_count(sixes | fl::count()) == 1);
  CHECK((sixes | fl::count()).get() == 10'000);
  CHECK(((sixes + (sixes | fl::count())) | fl::max()).get() == 59'994 + 10'000);

  const fl::span few = fl::span(out).subspan(0, 5);
  CHECK_THROWS_AS((sixes | fl::store_prefix(few)).get(), fl::size_mismatch);
  forget_errors();
}

TEST_CASE("merges take filters, their own output, and the natural order of floats") {
  fl::vector<float> x{not_a_number, 5, -0.0F, 0.0F, 7, 0.0F, not_a_number};
  const fl::span all(x);
  const auto numbers = all.subspan(0, 3) | fl::filter([](auto v) { return !fl::isnan(v); });
  const auto merged = fl::merge(numbers, all.subspan(4, 3), fl::greater);
  CHECK((merged | fl::store_prefix(x)).get() == 5);
  CHECK(first_difference(x.to_host(), floats{7, 5, -0.0F, 0.0F, not_a_number, 0.0F, not_a_number}) == -1);
}

TEST_CASE("large items are merged by their positions") {
  using wide = std::array<int, 12>;
  const fl::vector<wide> a{wide{1, 5}, wide{2, 0, 7}, wide{3}};
  const fl::vector<wide> b{wide{1, 4}, wide{2, 0, 7}};
  CHECK(fl::eval(fl::set_union(a, b)).to_host() == std::vector{wide{1, 4}, wide{1, 5}, wide{2, 0, 7}, wide{3}});
}

TEST_CASE("searches give the standard library's bounds") {
  const ints needles = random_items(3000, -110, 110, 5);
  const fl::vector<int> x(needles);
  for (const std::int64_t size : {0, 1, 2, 1000}) {
    ints items = random_items(size);
    std::sort(items.begin(), items.end(), std::greater<>());
    longs lower;
    longs upper;
    for (const int needle : needles) {
      const auto [first, last] = std::equal_range(items.begin(), items.end(), needle, std::greater<>());
      lower.push_back(first - items.begin());
      upper.push_back(last - items.begin());
    }
    const fl::vector<int> sorted(items);
    const auto [low, high] =
        fl::eval(x | fl::lower_bound(sorted, fl::greater), x | fl::upper_bound(sorted, fl::greater));
    CHECK(low.to_host() == lower);
    CHECK(high.to_host() == upper);
  }
  const auto below_key = [](auto item, auto key) { return item.first < key; };
  const fl::vector<tagged> pairs{{1, 9}, {4, 8}, {6, 7}};
  CHECK((x | fl::count() | fl::map([](auto n) { return n / 600; }) | fl::lower_bound(pairs, below_key)).get() == 2);
}
