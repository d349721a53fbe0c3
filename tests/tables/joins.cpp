// Lookup tables and joins.
#include "models.hpp"

namespace {

using stock_row = std::tuple<std::int64_t, int>;
using joined_rows = std::vector<std::tuple<std::int64_t, stock_row>>;

constexpr stock_row no_row{0, -1};

/// Key k of `keys` occurs up to `repeats` times, and the rows are shuffled.
std::vector<stock_row> stock_of(std::int64_t keys, int repeats) {
  std::vector<stock_row> rows;
  for (std::int64_t k = 0; k < keys; ++k) {
    for (int copy = 0; copy <= (k + repeats - 1) % repeats; ++copy)
      rows.emplace_back(static_cast<std::int64_t>(k * 0x2545f4914f6cdd1dU), static_cast<int>(rows.size()));
  }
  std::shuffle(rows.begin(), rows.end(), std::mt19937(repeats));
  return rows;
}

joined_rows joined_on_host(const longs& items, const std::vector<stock_row>& rows, bool keeps_all) {
  std::multimap<std::int64_t, stock_row> table;
  for (const stock_row& row : rows) table.emplace(std::get<0>(row), row);
  joined_rows pairs;
  for (const std::int64_t item : items) {
    const auto [first, last] = table.equal_range(item);
    for (auto at = first; at != last; ++at) pairs.emplace_back(item, at->second);
    if (keeps_all && first == last) pairs.emplace_back(item, no_row);
  }
  return pairs;
}

}  // namespace

TEST_CASE("each kind of join is right, on a lazy table and a built one") {
  for (const int repeats : {1, 3, 9}) {
    for (const auto& shape : {std::pair{0, 5}, {5, 0}, {1, 1}, {20'001, 3000}}) {
      const int size = shape.first;
      const int keys = shape.second;
      INFO(size, " items, ", keys, " keys, up to ", repeats, " times");
      const longs items = sparse_keys(size, 2 * keys + 1);
      const std::vector<stock_row> rows = stock_of(keys, repeats);
      const fl::vector<std::int64_t> x(items);
      const fl::lookup_table lazy(fl::vector<stock_row>(rows), first_part);
      const joined_rows inner = joined_on_host(items, rows, false);
      const joined_rows left = joined_on_host(items, rows, true);
      std::array<longs, 2> by_match;
      for (const std::int64_t item : items) {
        const auto has_key = [&](const stock_row& row) { return std::get<0>(row) == item; };
        by_match[std::any_of(rows.begin(), rows.end(), has_key) ? 1 : 0].push_back(item);
      }
      for (const auto& table : {lazy, fl::eval(lazy)}) {
        CHECK_SAME(x | fl::join(table, itself), inner);
        CHECK_SAME(x | fl::left_join(table, itself, no_row), left);
        CHECK_SAME(x | fl::semi_join(table, itself), by_match[1]);
        CHECK_SAME(x | fl::anti_join(table, itself), by_match[0]);
      }
    }
  }
}

TEST_CASE("both sides of a join may be filtered") {
  const auto is_odd = [](auto v) { return (v & 1) != 0; };
  for (const int repeats : {1, 4, 30}) {
    longs items = sparse_keys(9001, 700);
    std::vector<stock_row> rows = stock_of(500, repeats);
    const fl::lookup_table lazy(fl::vector<stock_row>(rows) | fl::filter([](auto, auto n) { return n % 5 != 0; }),
                                first_part);
    const auto x = fl::vector<std::int64_t>(items) | fl::filter(is_odd);
    std::erase_if(items, std::not_fn(is_odd));
    std::erase_if(rows, [](const stock_row& row) { return std::get<1>(row) % 5 == 0; });
    for (const auto& table : {lazy, fl::eval(lazy)})
      CHECK_SAME(x | fl::left_join(table, itself, no_row), joined_on_host(items, rows, true));
  }
}

TEST_CASE("several probes and the fold after them are one kernel") {
  const fl::vector<std::tuple<int, int>> orders{{1, 10}, {2, 20}, {3, 10}};
  const fl::vector<std::tuple<int, int>> customers{{10, 5}, {10, 6}, {30, 7}};
  const fl::vector<int> lines{1, 2, 3, 3, 4};
  const auto total_with = [&](const auto& by_order, const auto& by_customer) {
    return lines | fl::join(by_order, itself) |
           fl::join(by_customer, [](auto, auto order) { return std::get<1>(order); }) | fl::member<1>() |
           fl::member<1>() | fl::sum();
  };
  const fl::lookup_table by_order(orders, first_part);
  const fl::lookup_table by_customer(customers, first_part);
  const auto total = total_with(fl::eval(by_order), fl::eval(by_customer));
  CHECK(total.get() == 33);
  CHECK(kernel_count(total) == 1);
  CHECK(total_with(by_order, by_customer).get() == 33);

  // Where the matches must first be counted, the last kernel still makes both probes, and no joined row is stored.
  const fl::plan lazy = fl::explain(total_with(by_order, by_customer));
  const std::vector<std::string>& last = lazy.kernels().back().fused();
  CHECK(last.back() == "sum");
  CHECK(std::ranges::count(last, "find_segment") == 2);
}

TEST_CASE("a join compares keys by value") {
  const auto numbers = fl::eval(fl::lookup_table(fl::vector<std::uint8_t>{0, 255, 7}, itself));
  CHECK((fl::vector<int>{-1, 255, 256, 7, 263} | fl::semi_join(numbers, itself)).to_host() == ints{255, 7});
  CHECK((fl::vector<float>{7.5f, -0.0f, not_a_number} | fl::semi_join(numbers, itself)).to_host() == floats{0});

  const auto reals = fl::eval(fl::lookup_table(fl::vector<float>{0.0f, not_a_number, 0.1f}, itself));
  const fl::vector<double> wanted{-0.0, -std::nan("3"), 0.1, 0.1f};
  CHECK_SAME(wanted | fl::anti_join(reals, itself), std::vector<double>{0.1});

  const auto wide_key = [](auto v) { return std::tuple{v >> 4, fl::cast<double>(v & 3), fl::cast<char>(v & 12), -v}; };
  const fl::lookup_table evens(fl::iota(300) * 2, wide_key);
  CHECK((fl::iota(1000) | fl::semi_join(evens, wide_key) | fl::sum()).get() == 299 * 300);
}

TEST_CASE("a row comes back whole, wherever its key lies in it") {
  using row = std::tuple<float, std::int16_t, std::int64_t, int>;
  const std::vector<row> rows{{-0.0f, 7, 70, 1}, {2.5f, -3, 30, 2}};
  const fl::vector<row> stored(rows);
  const auto found_by = [&](const auto& keys, const auto& key_of) {
    return (keys | fl::join(fl::eval(fl::lookup_table(stored, key_of)), itself) | fl::member<1>()).to_host();
  };
  const auto pairs = fl::zip(fl::vector<int>{7, 7, -3}, fl::vector<double>{70, 30, 30});
  CHECK(found_by(pairs, [](auto, auto a, auto b, auto) { return std::tuple{a, b}; }) == rows);
  const auto swapped = fl::zip(fl::vector<int>{70, 30}, fl::vector<int>{7, -3});
  CHECK(found_by(swapped, [](auto, auto a, auto b, auto) { return std::tuple{b, a}; }) == rows);
  const std::vector<row> at_zero = found_by(fl::vector<float>{0}, [](auto a, auto, auto, auto) { return a; });
  CHECK(std::signbit(std::get<0>(at_zero.at(0))));
}

TEST_CASE("a lazy table sees its rows as they are, and a built one keeps its copy") {
  fl::vector<int> rows{1, 2};
  const fl::lookup_table lazy(rows, itself);
  const auto built = fl::eval(lazy);
  rows = rows + 1;
  const fl::vector<int> x{1, 2, 3};
  CHECK((x | fl::semi_join(lazy, itself)).to_host() == ints{2, 3});
  CHECK((x | fl::semi_join(built, itself)).to_host() == ints{1, 2});
}

TEST_CASE("keys that share a bucket are all found") {
  // Times the multiplier of scalar/key_words.cpp, this is 1. So the codes are the small numbers themselves.
  std::uint32_t inverse = 0x9e3779b9;
  for (int step = 0; step < 4; ++step) inverse *= 2 - 0x9e3779b9 * inverse;
  const auto colliding = [inverse](auto v) { return v * inverse; };
  const auto table = fl::eval(fl::lookup_table(fl::iota<unsigned>(20'000) * 2U, colliding));
  CHECK((fl::iota<unsigned>(50'000) | fl::semi_join(table, colliding) | fl::count()).get() == 20'000);
}

TEST_CASE("a join that does not fit gives its length" * doctest::test_suite("large")) {
  const fl::vector<int> same(3'000'000, 7);
  const fl::lookup_table lazy(same, itself);
  for (const auto& table : {lazy, fl::eval(lazy)}) {
    CHECK_MENTIONS(message_of<fl::out_of_memory>([&] { fl::eval(same | fl::join(table, itself)); }),
                   "9000000000000 items");
  }
  CHECK_MENTIONS(message_of([] { fl::lookup_table(fl::iota(std::int64_t{1} << 31), itself); }), "fewer than 2^31");
}
