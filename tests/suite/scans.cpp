#include <array>
#include <numeric>
#include <tuple>

#include "checks.hpp"

TEST_CASE_TEMPLATE("scans match the standard library at every size and alignment", T, std::int8_t, float,
                   std::int64_t) {
  using result = decltype(T() + T());
  const std::vector<T> items = random_items<T>(awkward_sizes.back() + 1);
  const fl::vector<T> whole(items);
  for (const std::int64_t size : awkward_sizes) {
    CAPTURE(size);
    const std::int64_t offset = size % 2;
    const auto x = fl::span(whole).subspan(offset, size);
    std::vector<result> inclusive(size);
    std::vector<result> exclusive(size);
    std::inclusive_scan(items.begin() + offset, items.begin() + offset + size, inclusive.begin(), std::plus<>(),
                        result());
    std::exclusive_scan(items.begin() + offset, items.begin() + offset + size, exclusive.begin(), result(7));
    const auto [with, without] = fl::eval(x | fl::scan(fl::plus), x | fl::exclusive_scan(result(7), fl::plus));
    CHECK(first_difference(with.to_host(), inclusive) == -1);
    CHECK(first_difference(without.to_host(), exclusive) == -1);
  }
}

TEST_CASE("a scan keeps its order across groups of tiles, in place") {
  for (const std::int64_t size : {32 * 512 + 1, 33 * 1024, 64 * 1024 - 1, 300'001}) {
    CAPTURE(size);
    std::vector<std::tuple<unsigned, unsigned>> items;
    for (const unsigned item : random_items<unsigned>(size)) items.emplace_back(item * 2 + 1, item);
    fl::vector x = fl::vector<std::tuple<unsigned, unsigned>>(items);
    x = x | fl::scan(std::tuple{3U, 4U}, compose);
    std::inclusive_scan(items.begin(), items.end(), items.begin(), compose, std::tuple{3U, 4U});
    CHECK(first_difference(x.to_host(), items) == -1);
  }
}

TEST_CASE_TEMPLATE("a scan runs backwards at every size and alignment", T, std::uint8_t, int) {
  const auto wrapping_sum = [](auto a, auto b) { return fl::cast<T>(a + b); };
  const std::vector<T> items = random_items<T>(awkward_sizes.back());
  const fl::vector<T> whole(items);
  for (const std::int64_t size : awkward_sizes) {
    CAPTURE(size);
    const auto x = fl::span(whole).subspan(0, size);
    std::vector<T> expected(size + 2, 9);
    std::inclusive_scan(items.rend() - size, items.rend(), expected.rbegin() + 1, wrapping_sum);
    fl::vector<T> out = fl::full(size + 2, T{9});
    const auto suffixes = x | fl::reverse() | fl::scan(wrapping_sum) | fl::reverse();
    fl::eval(suffixes | fl::store(fl::span(out).subspan(1, size)));
    CHECK(first_difference(out.to_host(), expected) == -1);

    std::vector<T> later(size);
    std::transform(items.begin(), items.begin() + size, expected.begin() + 1, later.begin(),
                   [](T own, T all) { return static_cast<T>(all - own); });
    CHECK(first_difference(fl::cast<T>(suffixes - x).to_host(), later) == -1);
  }
}

TEST_CASE("a reversed scan serves every kind of user") {
  fl::vector<int> x{1, 2, 3, 4};
  const auto sums = x | fl::scan(fl::plus);
  const auto back = sums | fl::reverse();
  const auto [once, again, with_forward, total] = fl::eval(back, back, back * sums, (back + x) | fl::sum());
  CHECK(once.to_host() == ints{10, 6, 3, 1});
  CHECK(again.to_host() == ints{10, 6, 3, 1});
  CHECK(with_forward.to_host() == ints{10, 18, 18, 10});
  CHECK(total.get() == 30);
  CHECK((back | fl::enumerate() | fl::map(fl::multiplies)).to_host() == longs{0, 6, 6, 3});
  CHECK((back + fl::iota<int>(4)).to_host() == ints{10, 7, 5, 4});
  CHECK((back | fl::slice(1, 3)).to_host() == ints{6, 3});
  CHECK((x | fl::per_row(2, [](auto row) { return row | fl::scan(fl::plus); }) | fl::reverse()).to_host() ==
        ints{7, 3, 3, 1});
  const auto wide = back | fl::map([](auto v) { return std::tuple{v, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, v * 1.0}; });
  CHECK(std::get<8>(wide.to_host()[1]) == 6);
  x = back;
  CHECK(x.to_host() == ints{10, 6, 3, 1});
}

TEST_CASE("a scan works in the common type, from a start that may be on the device") {
  const fl::vector<std::int64_t> x{5'000'000'000, 1, 1};
  CHECK((x | fl::exclusive_scan(0, fl::plus)).to_host() == longs{0, 5'000'000'000, 5'000'000'001});
  CHECK((x | fl::scan(x | fl::min(), fl::plus)).to_host() == longs{5'000'000'001, 5'000'000'002, 5'000'000'003});
}

TEST_CASE("a scan's operator never sees padding or a dropped item") {
  fl::vector<int> flagged(1);
  const auto watchful = [s = fl::span(flagged)](auto a, auto b) {
    fl::branch(a != 4 || b != 4, [&] { s[0] = 1; });
    return a;
  };
  const auto fours = fl::select(fl::iota(100'003) % 7 == 3, 4, 5) | fl::filter([](auto v) { return v == 4; });
  CHECK((fours | fl::scan(watchful) | fl::sum()).get() == 4 * 14'286);
  CHECK((fl::vector<int>(100'003, 4) | fl::scan(watchful) | fl::min()).get() == 4);
  CHECK(flagged[0] == 0);
}

TEST_CASE("float scans give the same bits on every run") {
  const fl::vector<float> x(150'001, 0.3F);
  const auto plain = x | fl::scan(fl::plus);
  const auto keyed = x | fl::scan_by_key(fl::full(x.size(), 1), fl::plus);
  const auto first = fl::zip(plain, keyed).to_host();
  CHECK(std::get<0>(first.back()) == doctest::Approx(45'000.3).epsilon(1e-3));
  for (int run = 0; run < 5; ++run) CHECK(fl::zip(plain, keyed).to_host() == first);
}

TEST_CASE("loops, gathers and effects may follow a scan") {
  fl::vector<int> table{5, 6, 7};
  fl::vector<int> seen(3);
  const auto positions = fl::full(3000, 1) | fl::exclusive_scan(0, fl::plus);
  const auto digits = [](auto v) {
    return std::get<1>(fl::loop(
        std::tuple{v, 0}, [](auto rest, auto) { return rest > 0; },
        [](auto rest, auto n) {
          return std::tuple{rest / 10, n + 1};
        }));
  };
  const auto count = fl::for_each([s = fl::span(seen)](auto v) { fl::atomic_add(s[v % 3], 1); });
  const auto [length, total] = fl::eval(positions | fl::map(digits) | fl::sum(),
                                        table | fl::gather(positions % 3) | fl::sum(), positions | count);
  CHECK(length.get() == 9 + 2 * 90 + 3 * 900 + 4 * 2000);
  CHECK(total.get() == 18'000);
  CHECK(seen.to_host() == ints{1000, 1000, 1000});
}

TEST_CASE("a long chain of scans is split") {
  fl::expr<unsigned> x = fl::vector<unsigned>(3000, 1);
  std::vector<unsigned> expected(3000, 1);
  for (int round = 0; round < 9; ++round) {
    x = x | fl::scan(fl::plus);
    std::partial_sum(expected.begin(), expected.end(), expected.begin());
  }
  CHECK(kernel_count(x) == 3);
  CHECK(x.to_host() == expected);
}

namespace {

template <class T>
void check_scan_and_filter() {
  std::vector<T> items(3000);
  for (std::size_t i = 0; i < items.size(); ++i) std::iota(items[i].begin(), items[i].end(), i);
  const auto add = [](auto a, const auto& b) {
    for (std::size_t k = 0; k < a.size(); ++k) a[k] += b[k];
    return a;
  };
  const auto result = fl::vector<T>(items) | fl::scan(add) | fl::filter([](const auto& v) { return v[0] % 2 == 0; });
  std::partial_sum(items.begin(), items.end(), items.begin(), add);
  std::erase_if(items, [](const T& v) { return v[0] % 2 != 0; });
  CHECK(first_difference(result.to_host(), items) == -1);
}

}  // namespace

TEST_CASE_TEMPLATE("elements of any size are scanned and filtered", T, std::array<std::uint8_t, 3>,
                   std::array<std::int64_t, 2>, std::array<int, 21>) {
  check_scan_and_filter<T>();
}

TEST_CASE("so are those of 1 KiB" * doctest::test_suite("large")) {
  check_scan_and_filter<std::array<std::int64_t, 128>>();
}

namespace {

/// Just too large for a GPU's registers. Its first two numbers are an affine map, which does not commute.
using large_item = std::array<unsigned, 65>;

constexpr auto join_large = [](auto a, const auto& b) {
  a[1] = a[1] * b[0] + b[1];
  a[0] = a[0] * b[0];
  a[64] += b[64];
  return a;
};

constexpr auto large_item_at = [](auto i) {
  std::array<decltype(i), 65> made;
  made.fill(i);
  made[0] = 2U * i + 1U;
  return made;
};

constexpr auto summary_of = [](const auto& item) { return item[0] ^ item[1] ^ (item[32] + item[64]); };

/// Scans that start again every `period` items, by a key or as rows.
void check_large_scans(unsigned size, unsigned period, bool as_rows) {
  std::vector<unsigned> expected(size);
  large_item running{};
  for (unsigned i = 0; i < size; ++i) {
    running = i % period == 0 ? large_item_at(i) : join_large(running, large_item_at(i));
    expected[i] = summary_of(running);
  }
  const auto positions = fl::iota<unsigned>(size);
  const auto items = positions | fl::map(large_item_at);
  const fl::expr<large_item> scanned =
      as_rows ? items | fl::per_row(period, [](auto row) { return row | fl::scan(join_large); })
              : items | fl::scan_by_key(positions / period, join_large);
  CHECK(first_difference((scanned | fl::map(summary_of)).to_host(), expected) == -1);
}

}  // namespace

TEST_CASE("scans of elements that are too large for registers keep their order, and start again") {
  for (const unsigned period : {1'000'000, 700}) check_large_scans(26'001, period, false);
  for (const unsigned width : {3, 200}) check_large_scans(1200, width, true);
}

TEST_CASE("they do so over thousands of tiles" * doctest::test_suite("large")) {
  for (const unsigned period : {9'000'000, 1'400'001}) check_large_scans(3'000'001, period, false);
}

TEST_CASE("keyed scans start again at each run") {
  const fl::vector<int> keys{11, 12, 25, 25, 12};
  const fl::vector<int> values{1, 2, 3, 4, 5};
  const auto same_tens = [](auto a, auto b) { return a / 10 == b / 10; };
  using groups = std::vector<std::tuple<int, int>>;
  CHECK((values | fl::scan_by_key(keys, fl::plus, same_tens)).to_host() == ints{1, 3, 3, 7, 5});
  CHECK((values | fl::exclusive_scan_by_key(keys, 100, fl::plus)).to_host() == ints{100, 100, 100, 103, 100});
  CHECK((values | fl::reduce_by_key(keys, fl::plus, same_tens)).to_host() == groups{{11, 3}, {25, 7}, {12, 5}});
  CHECK((keys | fl::unique(same_tens)).to_host() == ints{11, 25, 12});
  CHECK((values | fl::scan_by_key(fl::zip(keys / 10, values / 4), fl::plus)).to_host() == ints{1, 3, 3, 4, 5});
  CHECK((fl::vector<int>() | fl::reduce_by_key(fl::vector<int>(), fl::plus)).to_host().empty());
  CHECK_THROWS_AS(values | fl::reduce_by_key(fl::iota(4), fl::plus), fl::size_mismatch);
}

TEST_CASE("a run keeps its first key, though the others equal it") {
  const auto groups = (fl::full(2, 1) | fl::reduce_by_key(fl::vector<float>{-0.0F, 0.0F}, fl::plus)).to_host();
  REQUIRE(groups.size() == 1);
  CHECK(std::signbit(std::get<0>(groups[0])));
}

TEST_CASE_TEMPLATE("keyed scans keep their order at every size and width", T, std::uint8_t, std::uint16_t, unsigned,
                   std::uint64_t) {
  using affine = std::tuple<T, T>;
  const auto narrow = [](auto f, auto g) {
    const auto [a, b] = compose(std::tuple{std::get<0>(f) + 0U, std::get<1>(f) + 0U}, g);
    return std::tuple{fl::cast<T>(a), fl::cast<T>(b)};
  };
  for (const std::int64_t size : awkward_sizes) {
    CAPTURE(size);
    const ints draws = random_items(size, 0, 200);
    ints keys(size);
    std::vector<affine> items(size);
    std::vector<affine> expected(size);
    for (std::int64_t i = 0; i < size; ++i) {
      const bool goes_on = i > 0 && draws[i] != 0;
      keys[i] = goes_on ? keys[i - 1] : static_cast<int>(i);
      items[i] = {draws[i] * 2 + 1, i};
      expected[i] =
          goes_on ? affine(compose(std::tuple<std::uint64_t, std::uint64_t>(expected[i - 1]), items[i])) : items[i];
    }
    const auto scanned = fl::vector<affine>(items) | fl::scan_by_key(fl::vector<int>(keys), narrow);
    CHECK(first_difference(scanned.to_host(), expected) == -1);
  }
}

TEST_CASE("runs may be longer than any tile") {
  const auto keys = fl::iota<int>(200'000) / 70'000;
  CHECK((fl::full(200'000, 1) | fl::reduce_by_key(keys, fl::plus)).to_host() ==
        std::vector<std::tuple<int, int>>{{0, 70'000}, {1, 70'000}, {2, 60'000}});
}

TEST_CASE("a reduction of a scan keeps its order over thousands of tiles" * doctest::test_suite("large")) {
  constexpr unsigned size = 30'000'001;
  const auto sums = fl::iota<unsigned>(size) | fl::scan(fl::plus);
  std::tuple expected{1U, 0U};
  for (unsigned i = 0, sum = 0; i < size; ++i) {
    sum += i;
    expected = compose(expected, std::tuple{sum | 1U, i});
  }
  CHECK((fl::zip(sums | 1U, fl::iota<unsigned>(size)) | fl::reduce(compose)).get() == expected);
}

TEST_CASE("a scan's count is 64-bit" * doctest::test_suite("large")) {
  constexpr std::int64_t step = std::int64_t{1} << 30;
  const auto multiples = fl::filter([](auto i) { return (i & (step - 1)) == 0; });
  CHECK((fl::iota(2 * step + 4) | multiples).to_host() == longs{0, step, 2 * step});
  if (!fl::default_device().is_gpu()) return;
  const fl::vector<std::uint8_t> ones(4 * step + 9, 1);
  CHECK((ones | fl::scan(0L, fl::plus) | multiples).to_host() == longs{step, 2 * step, 3 * step, 4 * step});
  const fl::vector<std::uint8_t> all = ones | fl::filter([](auto v) { return v == 1; });
  CHECK(all.size() == ones.size());
  CHECK((all | fl::sum()).get() == ones.size());
}
