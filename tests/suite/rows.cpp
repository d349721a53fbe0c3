// per_row and per_segment.
#include <numeric>
#include <tuple>

#include "checks.hpp"

namespace {

/// Scans, reduces and broadcasts, with an operator that does not commute.
const auto mix = [](auto row) {
  const auto steps = fl::zip(row * 2U + 1U, row);
  const auto offset = fl::map([](auto, auto b) { return b; });
  return (steps | fl::scan(compose) | offset) ^ (steps | fl::reduce(std::tuple{1U, 5U}, compose) | offset);
};

std::vector<unsigned> mix_on_host(std::vector<unsigned> items, const longs& offsets) {
  for (std::size_t k = 0; k + 1 < offsets.size(); ++k) {
    std::tuple running{1U, 0U};
    for (auto i = offsets[k]; i < offsets[k + 1]; ++i) {
      running = compose(running, std::tuple{items[i] * 2 + 1, items[i]});
      items[i] = std::get<1>(running);
    }
    for (auto i = offsets[k]; i < offsets[k + 1]; ++i) items[i] ^= std::get<1>(compose(std::tuple{1U, 5U}, running));
  }
  return items;
}

std::vector<std::uint64_t> sums_on_host(const std::vector<unsigned>& items, const longs& offsets) {
  std::vector<std::uint64_t> sums;
  for (std::size_t k = 0; k + 1 < offsets.size(); ++k)
    sums.push_back(std::accumulate(items.begin() + offsets[k], items.begin() + offsets[k + 1], std::uint64_t{0}));
  return sums;
}

const auto total = [](auto row) { return row | fl::sum(); };

}  // namespace

TEST_CASE("rows of any width") {
  for (const std::int64_t width : {1, 3, 4, 32, 100, 1024, 4096, 4097, 8192, 8193, 16'384, 16'385, 20'000}) {
    for (const std::int64_t rows : {std::int64_t{0}, 30'000 / width + 2}) {
      CAPTURE(width);
      CAPTURE(rows);
      const auto items = random_items<unsigned>(rows * width, 0, 1'000'000);
      longs offsets(rows + 1);
      for (std::int64_t k = 0; k <= rows; ++k) offsets[k] = k * width;
      const fl::vector<unsigned> x(items);
      CHECK(first_difference((x | fl::per_row(width, mix)).to_host(), mix_on_host(items, offsets)) == -1);
      CHECK(first_difference((x | fl::per_row(width, total)).to_host(), sums_on_host(items, offsets)) == -1);
    }
  }
}

TEST_CASE("rows of many millions" * doctest::test_suite("large")) {
  constexpr std::int64_t width = 40'000'001;
  CHECK((fl::iota(2 * width) | fl::per_row(width, total)).to_host() ==
        longs{width * (width - 1) / 2, width * (3 * width - 1) / 2});
}

TEST_CASE("segments may be empty or very uneven") {
  const auto items = random_items<unsigned>(40'000, 0, 1'000'000);
  longs offsets{0, 0, 1, 1, 1, 255, 256, 30'000};
  offsets.insert(offsets.end(), 3000, 30'001);
  for (std::int64_t at = 30'002; at < 40'000; at += at % 5 + 1) offsets.push_back(at);
  offsets.insert(offsets.end(), {40'000, 40'000});
  const fl::vector<unsigned> x(items);
  const fl::vector<std::int64_t> at(offsets);
  CHECK(first_difference((x | fl::per_segment(at, mix)).to_host(), mix_on_host(items, offsets)) == -1);
  CHECK(first_difference((x | fl::per_segment(at, total)).to_host(), sums_on_host(items, offsets)) == -1);
  CHECK((fl::vector<int>() | fl::per_segment(fl::vector<int>{0, 0}, total)).to_host() == longs{0});
  CHECK((fl::iota<int>(5) | fl::per_segment(fl::vector<int>{1, 3, 4}, total)).to_host() == longs{3, 3});
}

TEST_CASE("within a row, positions and counts are the row's") {
  const fl::vector<int> x{5, 9, 1, 8, 2, 2};
  const auto best = [](auto row) { return row | fl::argmax(); };
  const auto mean = [](auto row) { return (row | fl::sum()) / (row | fl::count()); };
  const fl::vector<int> offsets{0, 1, 6};
  CHECK((x | fl::per_row(3, best)).to_host() == longs{1, 0});
  CHECK((x | fl::per_row(3, mean)).to_host() == longs{5, 4});
  CHECK((x | fl::per_segment(offsets, best)).to_host() == longs{0, 0});
  CHECK((x | fl::per_segment(offsets, mean)).to_host() == longs{5, 4});
  CHECK(kernel_count(x | fl::per_row(3, best)) == 1);
}

TEST_CASE("rows' results go straight into an output that nothing else uses") {
  fl::vector<std::int64_t> x{5, 9, 1, 8, 2, 2};
  fl::vector<std::int64_t> out(4);
  const auto sums = x | fl::per_row(3, total);
  const auto inner = fl::span(out).subspan(1, 2);
  CHECK(kernel_count(sums | fl::store(inner)) == 1);
  fl::eval(sums | fl::store(inner));
  CHECK(out.to_host() == longs{0, 15, 12, 0});

  // Here the output's old items are read, and then it is part of the rows.
  const auto greatest = [](auto row) { return row | fl::max(); };
  const fl::vector<std::int64_t> old = fl::eval(x | fl::per_row(3, greatest) | fl::store(inner), inner * 2);
  CHECK(old.to_host() == longs{30, 24});
  CHECK(out.to_host() == longs{0, 9, 8, 0});
  const auto last = fl::span(x).subspan(3, 2);
  CHECK(kernel_count(sums | fl::store(last)) == 2);
  fl::eval(sums | fl::store(last));
  CHECK(x.to_host() == longs{5, 9, 1, 15, 12, 2});
}

TEST_CASE("a row may meet values from outside") {
  const fl::vector<int> matrix{1, 2, 3, 4, 5, 6};
  const fl::vector<int> weights{10, 1};
  const auto product =
      matrix | fl::per_row(2, [&](auto row) { return ((row * weights) | fl::sum()) + (weights | fl::max()); });
  CHECK(product.to_host() == longs{22, 44, 66});
}

TEST_CASE("wide rows may be none, with a reduction after them") {
  for (const std::int64_t width : {20'000, 131'072}) {
    const auto running = fl::per_row(width, [](auto row) { return row | fl::scan(fl::plus); });
    CHECK((fl::vector<int>() | running | fl::sum()).get() == 0);
    CHECK((fl::vector<int>(width, 1) | running | fl::sum()).get() == width * (width + 1) / 2);
  }
}

TEST_CASE("a vector beside rows, and each row's total, reach every item") {
  for (const std::int64_t width : {7, 12, 16'385, 16'388}) {
    CAPTURE(width);
    const ints items = random_items(3 * width);
    const ints weights = random_items(width, -100, 100, 2);
    const fl::vector<int> beside(weights);
    const auto weighted = [&](auto row) { return row * beside - (row | fl::reduce(fl::plus)); };
    ints expected;
    for (auto row = items.begin(); row != items.end(); row += width) {
      const int sum = std::accumulate(row, row + width, 0);
      for (std::int64_t k = 0; k < width; ++k) expected.push_back(row[k] * weights[k] - sum);
    }
    CHECK(first_difference((fl::vector<int>(items) | fl::per_row(width, weighted)).to_host(), expected) == -1);
  }
}

TEST_CASE("a vector beside rows reaches items past 2^32") {
  constexpr std::int64_t width = 1'000'003;
  constexpr std::int64_t rows = 4400;
  const auto columns = fl::iota(width);
  const auto row_starts = fl::iota(rows * width) | fl::per_row(width, [&](auto row) { return row - columns; });
  CHECK((row_starts | fl::slice(rows * width - 2, rows * width)).to_host() == longs(2, (rows - 1) * width));
}

TEST_CASE("a row can be sliced and reversed, and the parts meet one another's totals") {
  // The slice fits a block in the first two, and the whole row only in the first.
  for (const std::int64_t width : {6, 20'000, 40'000}) {
    CAPTURE(width);
    const ints items = random_items(3 * width);
    const auto mixed = [&](auto row) {
      const auto odd = row | fl::slice(1, width, 2);
      const auto even_sums_backwards = row | fl::scan(fl::plus) | fl::slice(0, width, 2) | fl::reverse();
      return odd + even_sums_backwards - ((row | fl::max()) + (odd | fl::min()));
    };
    ints expected;
    for (auto row = items.begin(); row != items.end(); row += width) {
      ints sums(width);
      std::partial_sum(row, row + width, sums.begin());
      int least = row[1];
      for (std::int64_t k = 1; k < width; k += 2) least = std::min(least, row[k]);
      const int offset = *std::max_element(row, row + width) + least;
      for (std::int64_t k = 1; k < width; k += 2) expected.push_back(row[k] + sums[width - 1 - k] - offset);
    }
    CHECK(first_difference((fl::vector<int>(items) | fl::per_row(width, mixed)).to_host(), expected) == -1);
  }

  const auto kept = fl::iota<int>(9) | fl::filter([](auto v) { return v != 4; });
  const auto ends = [](auto row) { return (row | fl::slice(2, 4)) * fl::vector<int>{1, 10}; };
  CHECK((kept | fl::per_row(4, ends)).to_host() == ints{2, 30, 7, 80});
  CHECK_THROWS_AS(kept | fl::per_row(4, [](auto row) { return row + (row | fl::slice(0, 2)); }), fl::size_mismatch);
}

TEST_CASE("rows combine with filters and scans on either side") {
  const auto x = fl::iota<int>(9) | fl::filter([](auto v) { return v % 3 != 0; }) | fl::scan(fl::plus);
  const auto centred = [](auto row) { return row - (row | fl::min()); };
  CHECK((x | fl::per_row(2, centred) | fl::scan(fl::plus)).to_host() == ints{0, 2, 2, 7, 7, 15});
  CHECK((x | fl::per_row(3, total)).to_host() == longs{11, 58});
  CHECK((x | fl::per_segment(fl::vector<int>{0, 1, 6}, total)).to_host() == longs{1, 68});
  CHECK_MENTIONS(message_of<fl::size_mismatch>([&] { (x | fl::per_row(4, total)).to_host(); }),
                 "6 items do not make whole rows of 4");
}

TEST_CASE("bad rows and offsets get a clear error") {
  const fl::vector<int> x{1, 2, 3, 4};
  const auto with_offsets = [&](const ints& offsets, auto f) {
    return message_of([&] { (x | fl::per_segment(fl::vector<int>(offsets), f)).to_host(); });
  };
  CHECK_MENTIONS(message_of<fl::size_mismatch>([&] { x | fl::per_row(3, total); }),
                 "4 items do not make whole rows of 3");
  CHECK_MENTIONS(message_of([&] { x | fl::per_row(0, total); }), "positive");
  CHECK_MENTIONS(with_offsets({0, 3, 2, 4}, total), "offset 2 is 2");
  CHECK_MENTIONS(with_offsets({0, 1'000'000}, total), "offset 1 is 1000000");
  CHECK_MENTIONS(with_offsets({-1, 4}, total), "offset 0 is -1");
  CHECK_MENTIONS(with_offsets({}, total), "no offsets");
  CHECK_MENTIONS(with_offsets({0, 3}, [](auto row) { return row + 1; }), "outside every segment");
  CHECK_MENTIONS(with_offsets({0, 0, 4}, [](auto row) { return row | fl::max(); }), "empty");
  CHECK_MENTIONS(with_offsets({0, 4}, [](auto row) { return row | fl::reverse(); }), "reverse cannot be used on a row");
  CHECK_MENTIONS(with_offsets({0, 4}, [](auto row) { return row | fl::slice(0, 1); }), "slice cannot be used on a row");
  CHECK_MENTIONS(message_of([&] { x | fl::per_row(2, [](auto row) { return row | fl::unique(); }); }),
                 "cannot be used on a row");
  CHECK_MENTIONS(message_of([&] { x | fl::per_row(2, [](auto row) { return row + (row | fl::sum()).get(); }); }),
                 "outside its per_row");
}

TEST_CASE("keys that are a position over a width are reduced as rows, and any others as runs") {
  struct keying {
    int size;
    int first;
    int width;
    bool is_rows;
  };
  constexpr int most = std::numeric_limits<int>::max();
  for (const keying each : {keying{6000, 0, 3, true},
                            {6000, 4000, 2000, true},
                            {6000, 0, 1, true},
                            {6001, 0, 3, false},
                            {6000, 1, 3, false},
                            {6000, -3000, 3, false},
                            {6000, 0, -3, false},
                            {6000, most - 1, 2, false},
                            {0, 0, 3, false}}) {
    INFO(each.size, " items from ", each.first, " over ", each.width);
    const auto [size, first, width, is_rows] = each;
    const ints items = random_items(size);
    const auto keys = (first + fl::iota<int>(size)) / width;
    const auto ends = fl::zip(fl::vector<int>(items), 1) | fl::reduce_by_key(keys, compose);
    CHECK((occurrences(fl::explain(ends).dot(), "tails") == 0) == is_rows);
    const fl::vector<int> stored_keys = keys;
    const auto expected = (fl::zip(fl::vector<int>(items), 1) | fl::reduce_by_key(stored_keys, compose)).to_host();
    CHECK(ends.to_host() == expected);
  }

  const auto wrapping = fl::iota<std::uint8_t>(1024) / 256;
  CHECK((fl::full(1024, 1) | fl::reduce_by_key(wrapping, fl::plus) | fl::member<1>()).to_host() == ints{1024});
  const auto sums = fl::full(12, 1) | fl::reduce_by_key(fl::iota(12) / 4, fl::plus) | fl::member<1>();
  CHECK((sums | fl::slice(1, 3)).to_host() == ints{4, 4});
  CHECK_MENTIONS(message_of([&] { (sums | fl::slice(0, 12)).to_host(); }), "not within 3 items");
  forget_errors();
}

TEST_CASE("a filter of what rows give keeps to the rows") {
  const fl::vector<int> x{1, 1, 1, 1, 1, 1};
  const auto odd = fl::filter([](auto v) { return v % 2 == 1; });
  const auto kept = x | fl::per_row(3, [](auto row) { return row | fl::scan(fl::plus); }) | odd;
  CHECK(kept.to_host() == ints{1, 3, 1, 3});
  CHECK((kept | fl::scan(fl::plus)).to_host() == ints{1, 4, 5, 8});
  CHECK((kept | fl::argmax()).get() == 1);
  fl::vector<int> out(6);
  CHECK((kept | fl::store_prefix(out)).get() == 4);
  CHECK(out.to_host() == ints{1, 3, 1, 3, 0, 0});
}
