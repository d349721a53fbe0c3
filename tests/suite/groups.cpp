// Histograms, reduce_by_index and expand.
#include <numeric>
#include <tuple>

#include "checks.hpp"

TEST_CASE("even bins count from the low end up to the high one") {
  for (const std::int64_t bins : {1, 7, 256, 9000, 100'000}) {
    for (const std::int64_t size : {0, 100, 100'003}) {
      CAPTURE(bins);
      const ints items = random_items(size, -600, 600);
      longs expected(bins);
      for (const int v : items) {
        if (v >= -500 && v < 511) ++expected[(v + 500) * bins / 1011];
      }
      CHECK(first_difference(fl::eval(fl::vector<int>(items) | fl::histogram(bins, -500, 511)).to_host(), expected) ==
            -1);
    }
  }
}

TEST_CASE("an item on an edge falls in the bin above it") {
  for (const int width : {1, 3, 7, 49, 107}) {
    const auto counts = fl::iota<float>(100 * width + 1) | fl::histogram(100, 0, 100 * width);
    CHECK(fl::eval(counts).to_host() == longs(100, width));
  }
  const fl::vector<float> odd{not_a_number, infinity, -infinity, -0.0F, 1.0F, std::nextafter(1.0F, 0.0F)};
  CHECK(fl::eval(odd | fl::histogram(3, 0.0F, 1.0F)).to_host() == longs{1, 0, 1});

  constexpr std::uint64_t third = ~std::uint64_t{0} / 3;
  const fl::vector<std::uint64_t> wide{0, third - 1, third, 2 * third - 1, 2 * third, 3 * third - 1, 3 * third};
  CHECK(fl::eval(wide | fl::histogram(3, 0U, 3 * third)).to_host() == longs{2, 2, 2});
}

TEST_CASE("given edges make uneven bins, and a filter fuses") {
  const fl::vector<float> x{-1, 0, 0.5F, 1, 9, 10, not_a_number, 3, 4};
  const fl::vector<double> edges{0, 1, 1, 10};
  const auto counts = x | fl::filter([](auto v) { return v != 3; }) | fl::histogram(edges);
  CHECK(kernel_count(counts) == 1);
  CHECK(fl::eval(counts).to_host() == longs{2, 0, 3});
  CHECK(fl::eval(x | fl::histogram(edges | fl::unique())).to_host() == longs{2, 4});
}

TEST_CASE("bins that make no sense are refused") {
  const auto x = fl::iota<float>(3);
  CHECK_MENTIONS(message_of([&] { return x | fl::histogram(0, 0, 1); }), "Ask for 1 to");
  CHECK_MENTIONS(message_of([&] { return x | fl::histogram(2, 1, 1); }), "low end below");
  CHECK_MENTIONS(message_of([&] { return x | fl::histogram(2, 0.0F, not_a_number); }), "low end below");
  CHECK_MENTIONS(message_of([&] { return x | fl::histogram(2, 0.0F, infinity); }), "too wide");
  CHECK_MENTIONS(message_of([&] { return x | fl::histogram(fl::vector<float>()); }), "no edges");
  CHECK_MENTIONS(message_of([&] { return x | fl::reduce_by_index(fl::iota(3), -1, 0, fl::plus); }), "Ask for 0 to");
  CHECK_THROWS_AS(x | fl::reduce_by_index(fl::iota(2), 3, 0, fl::plus), fl::size_mismatch);
}

TEST_CASE("reduce_by_index folds few groups or many, by atomics or in order") {
  const auto each_its_own = [](auto a, auto b) {
    return std::tuple{std::get<0>(a) + std::get<0>(b), fl::minimum(std::get<1>(a), std::get<1>(b)),
                      fl::maximum(std::get<2>(b), std::get<2>(a)), std::get<3>(a) & std::get<3>(b)};
  };
  for (const int groups : {1, 6, 3000, 70'000}) {
    CAPTURE(groups);
    const ints indices = random_items(50'000, 0, groups - 1, 3);
    const ints items = random_items(50'000);
    const std::tuple start{0.5, 90.0F, std::int64_t{-95}, 0xfffffffeU};
    std::vector expected(groups, start);
    std::vector composed(groups, std::tuple{1U, 2U});
    for (std::size_t i = 0; i < items.size(); ++i) {
      const int v = items[i];
      expected[indices[i]] = each_its_own(expected[indices[i]], decltype(start){v, v, v, v | 0xff00});
      composed[indices[i]] = compose(composed[indices[i]], std::tuple<unsigned, unsigned>{v | 1, v});
    }

    const fl::vector<int> x(items);
    const fl::vector<int> at(indices);
    const auto folded = fl::zip(x, x, x, x | 0xff00) | fl::reduce_by_index(at, groups, start, each_its_own);
    CHECK(kernel_count(folded) == 1);
    CHECK(first_difference(fl::eval(folded).to_host(), expected) == -1);
    const auto in_order = fl::zip(x | 1, x) | fl::reduce_by_index(at, groups, std::tuple{1U, 2U}, compose);
    CHECK(first_difference(fl::eval(in_order).to_host(), composed) == -1);
  }
}

TEST_CASE("an index outside the groups is an error") {
  const fl::vector<int> x{1, 2, 3};
  for (const std::int64_t stray : {std::int64_t{-1}, std::int64_t{2}, std::int64_t{1} << 32}) {
    const fl::vector<std::int64_t> at{0, stray, 1};
    CHECK_THROWS_AS(fl::eval(x | fl::reduce_by_index(at, 2, 0, fl::plus)).to_host(), fl::out_of_range);
    CHECK_THROWS_AS(fl::eval(x | fl::reduce_by_index(at, 2, 1, fl::multiplies)).to_host(), fl::out_of_range);
  }
  forget_errors();
}

TEST_CASE("expand repeats each item, however uneven the counts") {
  for (const std::int64_t size : {0, 1, 5, 20'000}) {
    ints counts = random_items(size, 0, 3);
    if (size > 1) counts[size / 2] = 1'200'000 / static_cast<int>(size);
    longs expected;
    for (std::int64_t i = 0; i < size; ++i) expected.insert(expected.end(), counts[i], i);
    const auto repeated = fl::iota(size) | fl::expand(fl::vector<int>(counts));
    CHECK(first_difference(fl::eval(repeated).to_host(), expected) == -1);
    CHECK((repeated | fl::sum()).get() == std::accumulate(expected.begin(), expected.end(), std::int64_t{0}));
  }
  const auto many = fl::iota(2) | fl::expand(fl::full(2, 1'500'000));
  CHECK((many | fl::sum()).get() == 1'500'000);
}

TEST_CASE("an expansion feeds any stage") {
  const fl::vector<int> x{3, 0, 1, 2};
  const auto repeated = x | fl::expand(x);
  CHECK(fl::eval(repeated | fl::scan(fl::plus)).to_host() == ints{3, 6, 9, 10, 12, 14});
  CHECK(fl::eval(repeated | fl::sort() | fl::unique()).to_host() == ints{1, 2, 3});
  CHECK((repeated | fl::expand(repeated) | fl::count()).get() == 14);
  CHECK(fl::eval(repeated | fl::per_row(2, [](auto row) { return row | fl::sum(); })).to_host() == longs{6, 4, 4});
}

TEST_CASE("a negative or impossible count is an error") {
  const fl::vector<int> x{1, 2, 3};
  const auto expanded = [&](std::int64_t count) {
    return fl::eval(x | fl::expand(fl::vector<std::int64_t>{1, count, count})).to_host();
  };
  CHECK_MENTIONS(message_of<fl::out_of_range>([&] { return expanded(-4); }), " is -4");
  CHECK_THROWS_AS(expanded(std::numeric_limits<std::int64_t>::max()), fl::out_of_memory);
  CHECK_THROWS_AS(x | fl::expand(fl::iota(2)), fl::size_mismatch);
  forget_errors();
}
