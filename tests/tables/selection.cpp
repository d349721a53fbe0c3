// `nth`, `median`, `quantiles` and `top_k`.
#include "../suite/host_arrays.hpp"
#include "models.hpp"

namespace {

using doubles = std::vector<double>;

/// Enough for the device to try a sample.
std::int64_t sampled_size() { return fl::default_device().is_gpu() ? 1 << 20 : 1 << 17; }

doubles quantiles_on_host(const ints& given, const doubles& fractions) {
  const ints items = in_order(given);
  doubles found;
  for (const double fraction : fractions) {
    const double place = fraction * (static_cast<double>(items.size()) - 1);
    const auto low = static_cast<std::size_t>(std::max(place, 0.0));
    const std::size_t high = std::min(low + 1, items.size() - 1);
    found.push_back(items.empty() ? std::nan("")
                                  : items[low] + (items[high] - items[low]) * (place - std::floor(place)));
  }
  return found;
}

ints top_on_host(const ints& items, std::size_t count) {
  ints best = in_order(items, std::greater());
  best.resize(std::min(best.size(), count));
  return best;
}

/// The first is random. The last has its largest items just where algorithms/brackets.cpp samples, for any stride.
std::vector<ints> hard_orders(std::int64_t size) {
  const ints random = random_items(size, -1'000'000, 1'000'000);
  std::vector<ints> all{random,        in_order(random),         in_order(random, std::greater()),
                        ints(size, 4), random_items(size, 0, 2), random};
  for (int shift = 3; shift < 12; ++shift) {
    for (std::int64_t k = 0; k < size >> shift; ++k) {
      std::uint64_t mixed = (k + 1) * 0x9e3779b97f4a7c15U;
      mixed = (mixed ^ mixed >> 29) * 0xbf58476d1ce4e5b9U;
      all.back()[(k << shift) + (mixed >> (64 - shift))] = 2'000'000 + static_cast<int>(k);
    }
  }
  return all;
}

const doubles eighths{0.875, 0, 0.5, 1};

const auto take_median = [](auto row) { return row | fl::median(); };
const auto take_spread = [](auto row) { return row | fl::quantiles(eighths); };
const auto take_best = [](auto row) { return row | fl::top_k(5); };

doubles median_of(const ints& row) { return quantiles_on_host(row, {0.5}); }
doubles spread_of(const ints& row) { return quantiles_on_host(row, eighths); }
ints best_of(const ints& row) { return top_on_host(row, 5); }

void check_lines(const ints& items, std::int64_t width, const longs& uneven) {
  INFO(items.size(), " items, rows of ", width);
  const fl::vector<int> x(items);
  const longs even = even_offsets(std::ssize(items), width);
  CHECK_SAME(x | fl::per_row(width, take_median), for_segments(items, even, median_of));
  CHECK_SAME(x | fl::per_row(width, take_spread), for_segments(items, even, spread_of));
  CHECK_SAME(x | fl::per_row(width, take_best), for_segments(items, even, best_of));
  const fl::vector<std::int64_t> offsets(uneven);
  CHECK_SAME(x | fl::per_segment(offsets, take_median), for_segments(items, uneven, median_of));
  CHECK_SAME(x | fl::per_segment(offsets, take_spread), for_segments(items, uneven, spread_of));
  CHECK_SAME(x | fl::per_segment(offsets, take_best), for_segments(items, uneven, best_of));
}

}  // namespace

TEST_CASE("selections from a few items") {
  for (const std::int64_t size : {1, 2, 5, 1000}) {
    const ints items = random_items(size);
    const fl::vector<int> x(items);
    CHECK((x | fl::nth(size / 2)).get() == in_order(items)[size / 2]);
    CHECK((x | fl::median()).get() == quantiles_on_host(items, {0.5})[0]);
    CHECK_SAME(x | fl::quantiles(eighths), quantiles_on_host(items, eighths));
  }
  doubles many(65);
  for (int k = 0; k < 65; ++k) many[k] = k / 64.0;
  const ints items = random_items(777);
  CHECK_SAME(fl::vector<int>(items) | fl::quantiles(many), quantiles_on_host(items, many));
  CHECK_SAME(fl::vector<int>(items) | fl::quantiles(fl::vector<double>(many)), quantiles_on_host(items, many));
}

TEST_CASE("selections are right for any order of many items" * doctest::test_suite("large")) {
  const std::int64_t size = sampled_size() + 37;
  for (const ints& items : hard_orders(size)) {
    const fl::vector<int> x(items);
    const ints sorted = in_order(items);
    for (const std::int64_t rank : {std::int64_t{0}, size / 3, size - 1})
      CHECK((x | fl::nth(rank)).get() == sorted[rank]);
    CHECK_SAME(x | fl::quantiles(eighths), quantiles_on_host(items, eighths));
    CHECK_SAME(x | fl::top_k(5000), top_on_host(items, 5000));

    ints odd = items;
    std::erase_if(odd, [](int v) { return v % 2 == 0; });
    const double median = (x | fl::filter([](auto v) { return v % 2 != 0; }) | fl::median()).get();
    CHECK(identical(median, quantiles_on_host(odd, {0.5})[0]));
  }
}

TEST_CASE("a median of many items sorts few of them" * doctest::test_suite("large")) {
  constexpr std::int64_t size = 1 << 24;
  const fl::vector<int> x(fl::iota<int>(size) | fl::shuffle(3));
  double median = 0;
  // The filter has room for all. A sort would take twice that again.
  CHECK(allocated_by([&] { median = (x | fl::median()).get(); }) < 6 * size);
  CHECK(median == (size - 1) / 2.0);
}

TEST_CASE("of equal items, nth gives the one that a stable sort would" * doctest::test_suite("large")) {
  const auto by_tens = [](auto a, auto b) { return a / 10 > b / 10; };
  const ints items = random_items(sampled_size(), 0, 59);
  const ints sorted = in_order(items, by_tens);
  for (const std::int64_t rank : {0, 12'345, 100'000})
    CHECK((fl::vector<int>(items) | fl::nth(rank, by_tens)).get() == sorted[rank]);

  const int any = (fl::vector<int>(items) | fl::nth(5, [](auto a, auto b) { return (a ^ b) % 3 == 1; })).get();
  CHECK((any >= 0 && any < 60));
}

TEST_CASE("a NaN or no items make a median NaN, and infinities stay") {
  floats items = random_items<float>(100'000);
  items[17] = not_a_number;
  CHECK(std::isnan((fl::vector<float>(items) | fl::median()).get()));
  const float most = std::numeric_limits<float>::max();
  const std::vector<std::pair<floats, float>> cases{{{}, not_a_number},
                                                    {{1, not_a_number, 2}, not_a_number},
                                                    {{infinity, infinity}, infinity},
                                                    {{1, infinity}, infinity},
                                                    {{1, 2, infinity}, 2},
                                                    {{most, most}, most},
                                                    {{-most, most}, 0}};
  for (const auto& [given, median] : cases) CHECK(identical((fl::vector<float>(given) | fl::median()).get(), median));
}

TEST_CASE("a bad rank or fraction is named") {
  const fl::vector<int> x{3, 1, 2};
  CHECK_MENTIONS(message_of<fl::out_of_range>([&] { x | fl::nth(-1); }), "position -1");
  CHECK_MENTIONS(
      message_of<fl::out_of_range>([&] { (x | fl::filter([](auto v) { return v > 1; }) | fl::nth(2)).get(); }),
      "position 2 of 2 items");
  CHECK_MENTIONS(message_of<fl::out_of_range>([&] { fl::quantiles({0.5, 50}); }), "the fraction 50");
  CHECK_MENTIONS(message_of<fl::out_of_range>([&] {
                   (x | fl::quantiles(fl::vector<double>{0, -1})).to_host();
                 }),
                 "fraction 1");
  CHECK_MENTIONS(message_of([] { fl::quantiles(doubles(257)); }), "fl::vector<double>");
  CHECK((x | fl::quantiles(doubles{})).size() == 0);
  forget_errors();
}

TEST_CASE("selections from rows, columns and segments") {
  check_lines(random_items(3000), 100, uneven_offsets(2990, 12));

  const ints items = random_items(std::int64_t{30} * 7);
  const auto matrix = fl::vector<int>(items) | fl::reshape(fl::shape{30, 7});
  const ints columns = transposed(items, 7);
  CHECK_SAME(matrix | fl::along(0, take_median) | fl::flatten(),
             for_segments(columns, even_offsets(210, 30), median_of));
  CHECK_SAME(matrix | fl::along(0, take_best) | fl::flatten(),
             transposed(for_segments(columns, even_offsets(210, 30), best_of), 5));
}

TEST_CASE("columns of any height give their ranks, and are read once") {
  const auto by_tens = [](auto a, auto b) { return a / 10 > b / 10; };
  const doubles quartiles{0.25, 0.75};
  for (const auto& shape : std::vector<std::array<std::int64_t, 3>>{
           {2, 27, 70}, {3, 3, 131}, {1, 700, 11}, {2, 1500, 9}, {2, 9000, 5}, {1, 40'001, 2}}) {
    const std::int64_t height = shape[1];
    CAPTURE(height);
    const std::vector<ints> orders = hard_orders(shape[0] * height * shape[2]);
    for (const ints& items : {orders[0], orders[1], orders[4]}) {
      const fl::vector<int> x(items);
      const auto cube = x | fl::reshape(fl::shape{shape[0], height, shape[2]});
      const auto check = [&]<class T>(const auto& pipeline, std::int64_t results,
                                      const std::function<std::vector<T>(ints)>& f) {
        const auto found = cube | fl::along(1, pipeline) | fl::flatten();
        CHECK_SAME(found, arrays::along_on_host<T>(arrays::host_array<int>{shape, items}, 1, results, f).items);
        if (height > 500) CHECK(fl::explain(found).bytes_moved() < x.size() * 4 * 11 / 10);
      };
      check.operator()<double>(take_median, 1, median_of);
      check.operator()<int>(take_best, std::min<std::int64_t>(height, 5), best_of);
      check.operator()<double>(fl::quantiles(quartiles), 2,
                               [&](const ints& line) { return quantiles_on_host(line, quartiles); });
      check.operator()<int>(fl::nth(height / 3, by_tens), 1,
                            [&](const ints& line) { return ints{in_order(line, by_tens)[height / 3]}; });
    }
  }
}

TEST_CASE("many ranks of tall columns need no transposed copy" * doctest::test_suite("large")) {
  const doubles five{0.125, 0.25, 0.5, 0.75, 1};
  for (const auto& shape : std::vector<std::array<std::int64_t, 3>>{{2, 31, 17'000}, {1, 3, 350'001}}) {
    const std::int64_t height = shape[2];
    CAPTURE(height);
    for (const ints& lines : hard_orders(shape[0] * shape[1] * height)) {
      const fl::vector<int> x(fl::vector<int>(lines) | fl::reshape(fl::shape{shape[0], shape[1], height}) |
                              fl::permute(0, 2, 1) | fl::flatten());
      const auto check = [&](const auto& stage, const auto& on_host) {
        const auto found = x | fl::reshape(fl::shape{shape[0], height, shape[1]}) | fl::along(1, stage);
        CHECK_SAME(found | fl::permute(0, 2, 1) | fl::flatten(),
                   for_segments(lines, even_offsets(x.size(), height), on_host));
        const fl::plan plan = fl::explain(found);
        for (std::size_t k = 0; k + 1 < plan.kernels().size(); ++k)
          CHECK(std::ranges::count(plan.kernels()[k].fused(), "transpose") == 0);
      };
      check(fl::quantiles(five), [&](const ints& line) { return quantiles_on_host(line, five); });
      check(fl::top_k(300), [](const ints& line) { return top_on_host(line, 300); });
    }
  }
}

TEST_CASE("a column's median is NaN only if it has one, and a bad comparator gives one of its items") {
  for (const int height : {1001, 3000, 9000}) {
    CAPTURE(height);
    const auto places = fl::iota<int>(3 * height) | fl::reshape(fl::shape{height, 3});
    const auto values = places | fl::map([](auto i) {
                          return fl::select(i == 3001 || (i % 3 == 2 && i > 99), not_a_number, fl::cast<float>(i));
                        });
    CHECK_SAME(values | fl::along(0, take_median) | fl::flatten(),
               (floats{1.5F * (height - 1), not_a_number, not_a_number}));
    const auto at_random = fl::nth(500, [](auto a, auto b) { return (a ^ b) % 3 == 1; });
    CHECK_SAME((places | fl::along(0, at_random) | fl::flatten()) % 3, (ints{0, 1, 2}));
  }
}

TEST_CASE("a GPU takes any number of ranks from short rows and columns in one read") {
  doubles many(33);
  for (int k = 0; k < 33; ++k) many[k] = k / 32.0;
  constexpr std::int64_t length = 2100;
  const ints items = random_items(length * 5);
  const longs even = even_offsets(length * 5, length);
  const fl::vector<int> rows(items);
  const fl::vector<int> columns(transposed(items, length));
  const auto check = [&](const auto& stage, const auto& on_host) {
    const auto expected = for_segments(items, even, on_host);
    const auto of_rows = rows | fl::per_row(length, [&](auto row) { return row | stage; });
    const auto of_columns = columns | fl::reshape(fl::shape{length, 5}) | fl::along(0, stage) | fl::flatten();
    CHECK_SAME(of_rows, expected);
    CHECK_SAME(of_columns, transposed(expected, std::ssize(expected) / 5));
    if (fl::default_device().is_gpu())
      CHECK(std::max(fl::explain(of_rows).bytes_moved(), fl::explain(of_columns).bytes_moved()) <
            rows.size() * 4 * 3 / 2);
  };
  check(fl::quantiles(many), [&](const ints& line) { return quantiles_on_host(line, many); });
  check(fl::top_k(150), [](const ints& line) { return top_on_host(line, 150); });
}

TEST_CASE("columns that a block cannot narrow down" * doctest::test_suite("large")) {
  constexpr int height = 1 << 21;
  const auto places = fl::iota<unsigned>(3 * height) | fl::reshape(fl::shape{height, 3});
  for (const unsigned odd : {1U, 2654435761U}) {
    const auto values = places / 3U * odd % unsigned{height} + places % 3U;
    CHECK_SAME(values | fl::along(0, take_median) | fl::flatten(),
               (fl::iota<double>(3) + (height - 1) / 2.0).to_host());
    CHECK_SAME(values | fl::along(0, fl::top_k(2)) | fl::flatten(),
               (std::vector<unsigned>{height - 1, height, height + 1, height - 2, height - 1, height}));
  }
}

TEST_CASE("selections from long rows and segments, in any order" * doctest::test_suite("large")) {
  const std::int64_t size = 2 * sampled_size();
  for (const ints& items : hard_orders(size)) {
    check_lines(items, size / 4, {9, 9, 12, size / 3, size / 3, size - 100});
    check_lines(items, size, {5, size});
  }
}

TEST_CASE("segments of any mix of lengths are read once, and none is sorted" * doctest::test_suite("large")) {
  longs offsets{3};
  for (const std::int64_t length :
       {0, 1, 2, 26, 27, 52, 53, 832, 833, 1900, 6657, 9000, 90'000, 0, 200'000, 5, 3'100'000, 700})
    offsets.push_back(offsets.back() + length);
  const fl::vector<std::int64_t> on_device(offsets);
  const auto by_tens = [](auto a, auto b) { return a / 10 > b / 10; };
  const auto take_many = [&](auto row) { return row | fl::top_k(128, by_tens); };
  const auto many_of = [&](const ints& row) {
    ints best = in_order(row, by_tens);
    best.resize(std::min<std::size_t>(best.size(), 128));
    return best;
  };
  const ints random = random_items(offsets.back() + 2, -100'000, 100'000);
  for (const ints& items : {random, in_order(random)}) {
    const fl::vector<int> x(items);
    CHECK_SAME(x | fl::per_segment(on_device, take_spread), for_segments(items, offsets, spread_of));
    CHECK_SAME(x | fl::per_segment(on_device, take_many), for_segments(items, offsets, many_of));
    CHECK(allocated_by([&] { fl::eval(x | fl::per_segment(on_device, take_median)); }) < 2 * x.size());
  }

  const auto at_random = [](auto row) { return row | fl::top_k(9, [](auto a, auto b) { return (a ^ b) % 3 == 1; }); };
  const ints any = (fl::iota<int>(offsets.back()) | fl::per_segment(on_device, at_random)).to_host();
  CHECK(std::ranges::all_of(any, [&](int v) { return v >= 3 && v < offsets.back(); }));
  const fl::vector<int> overlapping{0, 900'000, 0, 900'000, 0, 900'000};
  CHECK_THROWS_AS((fl::iota<int>(900'000) | fl::per_segment(overlapping, take_median)).to_host(), fl::error);
  CHECK_THROWS_AS((fl::iota<int>(900'000) | fl::per_segment(overlapping, take_spread)).to_host(), fl::error);
  CHECK_THROWS_AS((fl::iota<int>(900'000) | fl::per_segment(overlapping, take_best)).to_host(), fl::error);
  forget_errors();
}

TEST_CASE("a row's ranks are found whether it fits a block or not, in one kernel") {
  const auto by_tens = [](auto a, auto b) { return a / 10 > b / 10; };
  for (const std::int64_t width : {832, 4096, 8192, 40'000}) {
    CAPTURE(width);
    const longs even = even_offsets(2 * width, width);
    for (const ints& items : hard_orders(2 * width)) {
      const fl::vector<int> x(items);
      CHECK_SAME(x | fl::per_row(width, take_spread), for_segments(items, even, spread_of));
      CHECK_SAME(x | fl::per_row(width, take_best), for_segments(items, even, best_of));
      const auto third = x | fl::per_row(width, [&](auto row) { return row | fl::nth(width / 3, by_tens); });
      CHECK_SAME(third,
                 for_segments(items, even, [&](const ints& row) { return ints{in_order(row, by_tens)[width / 3]}; }));
      CHECK(fl::explain(third).bytes_moved() < x.size() * 4 * 11 / 10);
    }
    const auto at_random = [](auto row) { return row | fl::nth(500, [](auto a, auto b) { return (a ^ b) % 3 == 1; }); };
    const ints any = (fl::iota<int>(2 * width) | fl::per_row(width, at_random)).to_host();
    CHECK((any[0] / width == 0 && any[1] / width == 1));
  }
}

TEST_CASE("rows that one sample cannot narrow down" * doctest::test_suite("large")) {
  constexpr int width = 1 << 20;
  const std::int64_t rows = fl::default_device().is_gpu() ? 64 : 2;
  const auto places = fl::iota<unsigned>(rows * width);
  for (const unsigned odd : {1U, 2654435761U}) {
    const auto medians = (places * odd % unsigned{width} + places / unsigned{width}) | fl::per_row(width, take_median);
    CHECK_SAME(medians, (fl::iota<double>(rows) + (width - 1) / 2.0).to_host());
  }
}

TEST_CASE_TEMPLATE("a NaN makes only its own segment's median NaN", T, fl::half, double) {
  constexpr int size = 250'000;
  const auto values = fl::iota<int>(size) | fl::map([](auto i) {
                        return fl::cast<T>(fl::select(i == 9000, not_a_number, fl::cast<float>(i % 5)));
                      });
  const fl::vector<T> x(values);
  // The NaN lies in a segment for a block, for the whole grid, for a thread and for a warp.
  for (const ints& offsets : {ints{0, 5000, 5000, 50'000, 100'000}, ints{0, 5000, 5000, size - 5, size},
                              ints{8990, 8995, 8995, 9005, 9010}, ints{8500, 8900, 8900, 9100, 9500}}) {
    CHECK_SAME(fl::cast<float>(x | fl::per_segment(fl::vector<int>(offsets), take_median)),
               (floats{2, not_a_number, not_a_number, 2}));
    const auto take_two = [](auto row) { return row | fl::quantiles({0.5, 1.0}); };
    CHECK_SAME(fl::cast<float>(x | fl::per_segment(fl::vector<int>(offsets), take_two)),
               (floats{2, 4, not_a_number, not_a_number, not_a_number, not_a_number, 2, 4}));
  }
}

TEST_CASE("a selection may be stored over its rows") {
  constexpr std::int64_t width = 40;
  const ints items = random_items(width * 1000);
  fl::vector<int> x(items);
  fl::eval(x | fl::reverse() | fl::per_row(width, [](auto row) { return row | fl::top_k(width); }) | fl::store(x));
  CHECK_SAME(x, for_segments(ints(items.rbegin(), items.rend()), even_offsets(x.size(), width),
                             [](const ints& row) { return top_on_host(row, width); }));
}

TEST_CASE("a row's pipeline goes on after a selection") {
  const fl::vector<int> x{9, 1, 7, 3, 5, 11, 2, 4};
  const fl::vector<int> offsets{0, 1, 1, 5, 8};
  const auto centred = [](auto row) { return row - (row | fl::median()); };
  const auto best_two = [](auto row) { return row | fl::top_k(2) | fl::sum(); };
  const auto over_least = [](auto row) { return (row | fl::top_k(2)) - (row | fl::reduce(99, fl::minimum)); };
  CHECK((x | fl::per_row(4, centred)).to_host() == doubles{4, -4, 2, -2, 0.5, 6.5, -2.5, -0.5});
  CHECK((x | fl::per_segment(offsets, centred)).to_host() == doubles{0, -3, 3, -1, 1, 7, -2, 0});
  CHECK((x | fl::per_row(4, best_two)).to_host() == longs{16, 16});
  CHECK((x | fl::per_segment(offsets, best_two)).to_host() == longs{9, 0, 12, 15});
  CHECK((x | fl::per_segment(offsets, over_least)).to_host() == ints{0, 6, 4, 9, 2});
  CHECK((x | fl::per_row(4, [](auto row) { return row | fl::top_k(0); })).size() == 0);
  CHECK_THROWS_AS((x | fl::per_segment(offsets, [](auto row) { return row | fl::nth(0); })).to_host(),
                  fl::out_of_range);
  CHECK_THROWS_AS(x | fl::per_segment(offsets, [](auto row) { return row + (row | fl::top_k(2)); }), fl::error);
  forget_errors();
}
