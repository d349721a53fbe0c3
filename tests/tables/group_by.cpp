// `group_by` and `distinct`.
#include <set>

#include "models.hpp"

struct shop_day {
  std::int16_t shop;
  std::int64_t day;
  bool is_open;

  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 takes the 0 in a defaulted comparison for a pointer
  friend auto operator<=>(const shop_day&, const shop_day&) = default;
};
FUSELAGE_STRUCT(shop_day, shop, day, is_open);

namespace {

/// Enough for either device to try a hash table.
constexpr std::int64_t hashed_size = 270'001;

}  // namespace

TEST_CASE("sums by key are right for any number of groups") {
  for (const std::int64_t size : {std::int64_t{0}, std::int64_t{1}, std::int64_t{5000}, hashed_size}) {
    const ints items = random_items(size);
    const fl::vector<int> x(items);
    for (const std::int64_t groups : {1, 7, 1000, 20'000, 1 << 30}) {
      for (const bool skewed : {false, true}) {
        INFO(size, " items, ", groups, " groups, skewed: ", skewed);
        const longs keys = sparse_keys(size, groups, skewed);
        CHECK_SAME(x | fl::group_by(fl::vector<std::int64_t>(keys), fl::plus),
                   grouped_on_host(keys, items, std::plus()));
      }
    }
  }
}

TEST_CASE("no key is reserved, and keys that are made to collide are still grouped") {
  const ints items = random_items(hashed_size);
  const auto check = [&](const longs& keys) {
    CHECK_SAME(fl::vector<int>(items) | fl::group_by(fl::vector<std::int64_t>(keys), fl::plus),
               grouped_on_host(keys, items, std::plus()));
  };
  // These constants are those of skeletons/hash/device/table.hpp.
  constexpr std::uint64_t word_mask = 0xa54ff53a5f1d36f1;
  for (const std::uint64_t special : {std::uint64_t{0}, ~std::uint64_t{0}, std::uint64_t{1} << 63, word_mask}) {
    longs keys = sparse_keys(hashed_size, 100);
    keys[77] = keys[hashed_size - 1] = static_cast<std::int64_t>(special);
    check(keys);
  }

  const auto inverse = [](std::uint64_t odd) {
    std::uint64_t found = odd;
    for (int step = 0; step < 5; ++step) found *= 2 - odd * found;
    return found;
  };
  longs colliding(hashed_size);
  for (std::int64_t i = 0; i < hashed_size; ++i) {
    std::uint64_t word = (i % 5000 + 1) * inverse(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 29 ^ word >> 58) * inverse(0xd1342543de82ef95);
    colliding[i] = static_cast<std::int64_t>(word ^ word >> 32 ^ word_mask);
  }
  check(colliding);
}

TEST_CASE("signed zeros are one key, and so are NaNs") {
  for (const std::int64_t size : {std::int64_t{6}, hashed_size / 6 * 6 + 6}) {
    const floats cycle{-0.0f, not_a_number, 0.0f, -not_a_number, std::nanf("7"), -infinity};
    floats keys(size);
    for (std::int64_t i = 0; i < size; ++i) keys[i] = cycle[i % 6];
    const fl::vector<float> x(keys);
    const auto groups = fl::eval(fl::full(size, std::int64_t{1}) | fl::group_by(x, fl::plus));
    CHECK_SAME(groups | fl::member<0>(), (floats{-infinity, 0.0f, not_a_number}));
    CHECK((groups | fl::member<1>()).to_host() == longs{size / 6, size / 3, size / 2});
    CHECK_SAME(fl::cast<float>(fl::cast<fl::half>(x) | fl::distinct()), (floats{-infinity, 0.0f, not_a_number}));
  }
}

TEST_CASE("a struct is a key, a filter fuses, and totals go member by member") {
  const ints numbers = random_items(hashed_size, -40, 40);
  std::vector<shop_day> keys;
  std::vector<std::tuple<double, int, unsigned>> items;
  for (const int v : numbers) {
    if (v % 3 == 0) continue;
    keys.push_back({static_cast<std::int16_t>(v / 8), std::int64_t{v % 4} << 40, v % 2 == 0});
    items.emplace_back(v * 0.5, v, 1U << (v & 7));
  }
  const auto kept = fl::vector<int>(numbers) | fl::filter([](auto v) { return v % 3 != 0; });
  const auto key =
      kept | fl::map([](auto v) { return fl::make<shop_day>(v / 8, fl::cast<std::int64_t>(v % 4) << 40, v % 2 == 0); });
  const auto combine = fl::memberwise(fl::plus, fl::minimum, fl::bit_or);
  const auto groups = fl::zip(kept * 0.5, kept, 1U << (kept & 7)) | fl::group_by(key, combine);
  CHECK(groups.to_host() == grouped_on_host(keys, items, combine));
  const std::set<shop_day> all(keys.begin(), keys.end());
  CHECK((key | fl::distinct()).to_host() == std::vector<shop_day>(all.begin(), all.end()));

  const auto none = fl::vector<int>(numbers) | fl::filter([](auto v) { return v > 99; });
  CHECK((none | fl::distinct()).size() == 0);
}

TEST_CASE("an operator that does not commute meets a group's items in order") {
  const std::vector<unsigned> numbers = random_items<unsigned>(hashed_size, 1, 99);
  const longs keys = sparse_keys(hashed_size, 300, true);
  std::vector<std::tuple<unsigned, unsigned>> items;
  items.reserve(numbers.size());
  for (const unsigned v : numbers) items.emplace_back(2 * v + 1, v);
  const fl::vector<std::tuple<unsigned, unsigned>> x(items);
  CHECK((x | fl::group_by(fl::vector<std::int64_t>(keys), compose)).to_host() == grouped_on_host(keys, items, compose));
}

TEST_CASE("float sums by key are accurate, and repeat their bits on request") {
  const fl::vector<std::int64_t> keys(sparse_keys(hashed_size, 3));
  const auto counts = (fl::full(hashed_size, 1) | fl::group_by(keys, fl::plus) | fl::member<1>()).to_host();
  const auto tenths = fl::full(hashed_size, 0.1f) | fl::group_by(keys, fl::plus) | fl::member<1>();
  const auto halves = fl::full(hashed_size, fl::half(0.125f)) | fl::group_by(keys, fl::plus) | fl::member<1>();
  for (const floats& sums : {tenths.to_host(), fl::eval(tenths, fl::reproducible).to_host()}) {
    for (int k = 0; k < 3; ++k) CHECK(sums[k] == doctest::Approx(counts[k] * 0.1).epsilon(1e-5));
  }
  CHECK(static_cast<float>(halves.to_host()[0]) == doctest::Approx(counts[0] / 8.0).epsilon(1e-3));

  const fl::vector<double> x(fl::exp(fl::vector<double>(random_items<double>(hashed_size, -30, 30))));
  const auto by_key = x | fl::group_by(keys, fl::plus);
  const auto by_index = x | fl::reduce_by_index(keys & 3, 4, 0.0, fl::plus);
  const auto [first_by_key, first_by_index] = fl::eval(by_key, by_index, fl::reproducible);
  const auto [next_by_key, next_by_index] = fl::eval(by_key, by_index, fl::reproducible);
  CHECK(first_by_key.to_host() == next_by_key.to_host());
  CHECK(first_by_index.to_host() == next_by_index.to_host());
  for (const auto& kernel : fl::explain(by_key, by_index, fl::reproducible).kernels())
    CHECK(occurrences(kernel.cuda_source(), "atomic_add(") == 0);
}

TEST_CASE("groups of a stored filter, in place, and with keys of another length") {
  const ints numbers = random_items(hashed_size, 0, 500);
  fl::vector<int> x(numbers);
  x = x | fl::filter([](auto v) { return v < 3; });
  x = x | fl::distinct();
  CHECK(x.to_host() == ints{0, 1, 2});
  CHECK_THROWS_AS(fl::iota(4) | fl::group_by(fl::iota(5), fl::plus), fl::size_mismatch);
  CHECK_MENTIONS(message_of([] { fl::iota(4) | fl::per_row(2, [](auto row) { return row | fl::distinct(); }); }),
                 "distinct cannot be used on a row");
}

TEST_CASE("named operators and `member` take tuples, pairs, arrays and structs") {
  CHECK(fl::plus(std::pair{1, 2.5}, std::pair{2, 1}) == std::pair{3, 3.5});
  CHECK(fl::maximum(std::array{1, 5}, std::array{2, 3}) == std::array{2, 5});
  const fl::vector<int> x{3, -1, 2};
  CHECK((fl::zip(x, fl::zip(x * 2, x)) | fl::reduce(fl::minimum)).get() == std::tuple{-1, std::tuple{-2, -1}});
  const fl::vector<shop_day> days{{1, 20, false}, {4, 10, true}};
  const auto folded = days | fl::reduce(fl::memberwise(fl::plus, fl::minimum, fl::logical_or));
  CHECK(folded.get() == shop_day{5, 10, true});
  CHECK((folded | fl::member<1>()).get() == 10);
}

TEST_CASE("memory follows the survivors" * doctest::test_suite("large")) {
  constexpr std::int64_t size = 80 << 20;
  const fl::vector<char> text(fl::iota(size) | fl::map([](auto i) {
                                const auto mixed = fl::cast<unsigned>(i / 2) * 2654435761U >> 28;
                                return fl::cast<char>(fl::select(i % 6 == 0, ' ', 'a' + mixed));
                              }));
  const auto words = text | fl::enumerate() | fl::filter([](auto, auto c) { return c == ' '; }) |
                     fl::map([bytes = fl::span(text)](auto at, auto) {
                       const auto is_letter = [&](auto i, auto) {
                         return i < bytes.size() && bytes[fl::minimum(i, bytes.size() - 1)] != ' ';
                       };
                       const auto step = [&](auto i, auto word) { return std::tuple{i + 1, word * 256 + bytes[i]}; };
                       return std::get<1>(fl::loop(std::tuple{at + 1, std::int64_t{0}}, is_letter, step));
                     });
  const auto ones = words | fl::map([](auto) { return 1; });
  const auto sorted = words | fl::sort();
  std::vector<std::tuple<std::int64_t, int>> by_hash;
  std::vector<std::tuple<std::int64_t, int>> by_sort;
  CHECK(allocated_by([&] { by_hash = (ones | fl::group_by(words, fl::plus)).to_host(); }) < 8 * size);
  CHECK(allocated_by([&] {
          by_sort = (sorted | fl::map([](auto) { return 1; }) | fl::reduce_by_key(sorted, fl::plus)).to_host();
        }) < 8 * size);
  CHECK(by_hash.size() > 10);
  CHECK(by_hash == by_sort);
}

TEST_CASE("few groups take no room for a sort of the items" * doctest::test_suite("large")) {
  constexpr std::int64_t size = 1 << 23;
  for (const bool skewed : {false, true}) {
    const fl::vector<std::int64_t> keys(sparse_keys(size, 50'000, skewed));
    std::int64_t total = 0;
    const auto counts = fl::full(size, std::int64_t{1}) | fl::group_by(keys, fl::plus) | fl::member<1>();
    CHECK(allocated_by([&] { total = (counts | fl::sum()).get(); }) < 20 * size);
    CHECK(total == size);
  }
}
