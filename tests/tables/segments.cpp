// Reductions and sorts of segments and short rows, and searches in large tables.
#include "models.hpp"

namespace {

using affine = std::tuple<unsigned, unsigned>;

std::vector<longs> hard_offsets(std::int64_t size) {
  longs mostly_empty(40'000, size / 2);
  mostly_empty.front() = 0;
  mostly_empty.back() = size;
  return {uneven_offsets(size, 2),      uneven_offsets(size, 60),
          uneven_offsets(size, 9, 500), {0, size},
          even_offsets(size, size),     mostly_empty};
}

}  // namespace

TEST_CASE("segments of any lengths are reduced in order, in one kernel") {
  constexpr std::int64_t size = 150'001;
  std::vector<affine> items;
  for (const unsigned v : random_items<unsigned>(size, 1, 999)) items.emplace_back(2 * v + 1, v);
  const fl::vector<affine> x(items);
  std::vector<longs> all = hard_offsets(size);
  all.insert(all.end(), {{7}, {5, 5}, {100, 4000, size - 9}});
  for (const longs& offsets : all) {
    CAPTURE(offsets.size());
    const auto totals = x | fl::per_segment(fl::vector<std::int64_t>(offsets), [](auto own) {
                          return own | fl::reduce(affine{3, 4}, compose);
                        });
    CHECK_SAME(totals, for_segments(items, offsets, [](const auto& own) {
                 return std::vector{std::accumulate(own.begin(), own.end(), affine{3, 4}, compose)};
               }));
    CHECK(kernel_count(totals) == 1);
  }
}

TEST_CASE("a long segment's float sum is accurate") {
  const fl::vector<int> offsets{0, 3, 500'003};
  const floats sums =
      (fl::full(500'003, 0.1f) | fl::per_segment(offsets, [](auto own) { return own | fl::sum(); })).to_host();
  CHECK(sums[1] == doctest::Approx(50'000).epsilon(2e-6));
}

TEST_CASE("bad offsets are reported wherever they lie") {
  constexpr std::int64_t size = 60'000;
  const fl::vector<int> x(random_items(size));
  const longs good = uneven_offsets(size, 9);
  std::vector<longs> all{sparse_keys(9000, 9000), in_order(good, std::greater()), {-1}, {size + 1}};
  for (const std::size_t place : {std::size_t{0}, good.size() / 2, good.size() - 1}) {
    for (const std::int64_t bad : {std::int64_t{-1}, size + 1, std::numeric_limits<std::int64_t>::max()})
      all.emplace_back(good)[place] = bad;
  }
  for (const longs& offsets : all) {
    const auto throws = [&](const auto& f) {
      CHECK_THROWS_AS((x | fl::per_segment(fl::vector<std::int64_t>(offsets), f)).to_host(), fl::error);
    };
    if (offsets.size() > 1) throws([](auto own) { return own | fl::sum(); });
    if (offsets.size() > 1) throws([](auto own) { return own | fl::median(); });
    throws([](auto own) { return own | fl::sort(); });
  }
  forget_errors();
}

TEST_CASE("short segments are sorted stably, beside long ones") {
  constexpr std::int64_t size = 50'001;
  const auto by_tens = [](auto a, auto b) { return a / 10 < b / 10; };
  const ints items = random_items(size, 0, 99);
  const fl::vector<int> x(items);
  for (const longs& offsets : hard_offsets(size)) {
    CAPTURE(offsets.size());
    CHECK_SAME(
        x | fl::per_segment(fl::vector<std::int64_t>(offsets), [&](auto own) { return own | fl::sort(by_tens); }),
        for_segments(items, offsets, [&](const ints& own) { return in_order(own, by_tens); }));
  }
}

TEST_CASE("rows of any width are sorted stably, and no comparator loses an item") {
  const auto by_tens = [](auto a, auto b) { return a / 10 < b / 10; };
  for (const std::int64_t width : {1, 2, 5, 6, 17, 32, 33, 34, 100, 1057, 8448}) {
    CAPTURE(width);
    const ints items = random_items((20'000 / width + 1) * width, 0, 99);
    const fl::vector<int> x(items);
    const longs offsets = even_offsets(std::ssize(items), width);
    CHECK_SAME(x | fl::per_row(width, [&](auto row) { return row | fl::sort(by_tens); }),
               for_segments(items, offsets, [&](const ints& row) { return in_order(row, by_tens); }));
    if (width < 32) continue;
    const auto at_random = [](auto row) { return row | fl::sort([](auto a, auto b) { return (a ^ b) % 3 == 1; }); };
    const auto sorted = [](const ints& row) { return in_order(row); };
    CHECK(for_segments((x | fl::per_row(width, at_random)).to_host(), offsets, sorted) ==
          for_segments(items, offsets, sorted));
  }
}

TEST_CASE("many searches in a large table go through a tree") {
  for (const std::int64_t size : {131'073, 390'624, 390'625, 390'626}) {
    CAPTURE(size);
    const longs table = in_order(random_items<std::int64_t>(size, 0, 300'000));
    const longs needles = random_items<std::int64_t>(size + 5, -3, 300'003, 2);
    longs lower;
    longs upper;
    for (const std::int64_t needle : needles) {
      const auto [first, last] = std::equal_range(table.begin(), table.end(), needle);
      lower.push_back(first - table.begin());
      upper.push_back(last - table.begin());
    }
    const fl::vector<std::int64_t> x(needles);
    const fl::vector<std::int64_t> sorted(table);
    CHECK_SAME(x | fl::lower_bound(sorted), lower);
    CHECK_SAME(x | fl::upper_bound(sorted), upper);
    CHECK(fl::explain(x | fl::lower_bound(sorted)).dot().find("search_tree") != std::string::npos);
    if (size != 131'073) continue;

    for (const std::int64_t limit : {0, 1, 3, 1000}) {
      const auto kept = std::lower_bound(table.begin(), table.end(), limit) - table.begin();
      longs capped = lower;
      for (std::int64_t& place : capped) place = std::min(place, kept);
      CHECK_SAME(x | fl::lower_bound(sorted | fl::filter([limit](auto v) { return v < limit; })), capped);
    }
    const auto places = fl::eval(sorted | fl::lower_bound(x | fl::slice(0, size)));
    CHECK(((places >= 0 && places <= size) | fl::all()).get());
  }
}
