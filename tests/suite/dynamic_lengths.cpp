// Lengths that only the device knows: their bounds stay out of sight, and empty ones are no trouble.
#include <functional>
#include <sstream>

#include "checks.hpp"

TEST_CASE("an empty reduction is an error only if something reads it") {
  const auto below_top = [](auto part) { return part - (part | fl::max()); };
  const fl::vector<int> x{1, 2, 3, 4};
  const fl::vector<int> offsets{0, 2, 2, 4};
  CHECK((x | fl::per_segment(offsets, below_top)).to_host() == ints{-1, 0, -1, 0});
  CHECK_MENTIONS(
      message_of([&] { (x | fl::per_segment(offsets, [](auto part) { return part | fl::max(); })).to_host(); }),
      "empty");

  const fl::vector<int> nothing;
  const auto dropped = x | fl::filter([](auto v) { return v > 9; });
  CHECK(below_top(nothing).to_host().empty());
  CHECK(below_top(dropped).to_host().empty());
  CHECK((below_top(dropped) | fl::sum()).get() == 0);
  const auto less_most_dropped = [&](const fl::vector<int>& y) { return (y - 2 * (dropped | fl::max())).to_host(); };
  CHECK(less_most_dropped(nothing).empty());
  CHECK_MENTIONS(message_of([&] { less_most_dropped(x); }), "empty");
  CHECK_MENTIONS(message_of([&] {
                   const auto top = nothing | fl::max();
                   std::get<1>(fl::eval(nothing - top, top)).get();
                 }),
                 "empty");
  forget_errors();
}

TEST_CASE("a plan gives no figure for an expansion's length") {
  const fl::vector<int> k{1, 2};
  const fl::plan planned = fl::explain(k | fl::expand(k));
  CHECK(planned.bytes_moved() < 100'000);
  std::ostringstream text;
  text << planned;
  CHECK_MENTIONS(text.str(), "unknown length");
  CHECK_MENTIONS(message_of([&] { k | fl::expand(k) | fl::slice(-1, 1); }), "not within the sequence");
}

TEST_CASE("any number of expansions can be joined") {
  const fl::vector<int> k{1, 2};
  const fl::expr<int> part = k | fl::expand(k);
  fl::expr<int> all = part;
  for (int doubling = 0; doubling < 6; ++doubling) all = fl::concat(all, all);
  ints expected;
  for (int copy = 0; copy < 64; ++copy) expected.insert(expected.end(), {1, 2, 2});
  CHECK(all.to_host() == expected);
}

TEST_CASE("an expansion that is too long to count is an error") {
  const fl::vector<std::int64_t> counts{std::int64_t{1} << 60};
  CHECK_MENTIONS(message_of([&] { (counts | fl::expand(counts)).size(); }), "2^56 items");
}

TEST_CASE("a stage that rows or segments do not take is refused by its own name") {
  const fl::vector<int> x(8);
  const fl::vector<int> offsets{0, 8};
  const auto check = [&](const std::string& name, const std::function<fl::expr<int>(fl::expr<int>)>& stage) {
    const bool rows_take_it =
        name == "slice" || name == "reverse" || name == "gather" || name == "concat" || name == "stencil";
    if (!rows_take_it)
      CHECK(message_of([&] { x | fl::per_row(4, stage); }).substr(0, name.size() + 7) == name + " cannot");
    CHECK(message_of([&] { x | fl::per_segment(offsets, stage); }).substr(0, name.size() + 7) == name + " cannot");
  };
  using row = const fl::expr<int>&;
  check("distinct", [](row r) { return r | fl::distinct(); });
  check("slice", [](row r) { return r | fl::slice(0, 2); });
  check("reverse", [](row r) { return r | fl::reverse(); });
  check("shuffle", [](row r) { return r | fl::shuffle(1); });
  check("expand", [](row r) { return r | fl::expand(r); });
  check("gather", [](row r) { return r | fl::gather(r); });
  check("filter", [](row r) { return r | fl::filter(fl::logical_not); });
  check("unique", [](row r) { return r | fl::unique(); });
  check("adjacent", [](row r) { return r | fl::adjacent(fl::minus); });
  check("concat", [](row r) { return fl::concat(r, r); });
  check("set_union", [](row r) { return fl::set_union(r, r); });
  check("scan_by_key", [](row r) { return r | fl::scan_by_key(r, fl::plus); });
  check("reduce_by_key", [](row r) { return r | fl::reduce_by_key(r, fl::plus) | fl::map(fl::plus); });
  check("reduce_by_index", [](row r) { return r | fl::reduce_by_index(r, 2, 0, fl::plus); });
  check("histogram", [](row r) { return fl::cast<int>(r | fl::histogram(2, 0, 2)); });
  check("stencil", [](row r) { return r | fl::stencil(fl::edge::clamp, 0, 1) | fl::map(fl::plus); });
}

TEST_CASE("size() of a filtered expression runs its effects, each time") {
  fl::vector<int> calls(1);
  const auto counting = [to = fl::span(calls)](auto v) {
    fl::atomic_add(to[0], 1);
    return v > 0;
  };
  const auto positive = fl::iota<int>(3) | fl::filter(counting);
  CHECK(positive.size() + positive.size() == 4);
  CHECK(calls[0] == 6);
}

TEST_CASE("memory stays near the length when filtered parts are joined again and again") {
  const auto split = [](const auto& x) {
    return fl::concat(x | fl::filter([](auto v) { return v % 2 == 0; }),
                      x | fl::filter([](auto v) { return v % 2 != 0; }));
  };
  ints expected = random_items(1000);
  fl::vector<int> v = expected;
  fl::expr<int> unevaluated = fl::eval(v);
  std::stable_partition(expected.begin(), expected.end(), [](int item) { return item % 2 == 0; });
  for (int round = 0; round < 32; ++round) {
    const std::int64_t before = fl::counters().allocated_bytes;
    v = split(v);
    REQUIRE(fl::counters().allocated_bytes - before < 200'000);
    unevaluated = split(unevaluated);
  }
  CHECK(v.to_host() == expected);

  const std::int64_t before = fl::counters().allocated_bytes;
  CHECK(unevaluated.to_host() == expected);
  CHECK(fl::counters().allocated_bytes - before < 2'000'000);
}

TEST_CASE("beside a row's single value, a sequence must be as long as the row") {
  const fl::vector<int> x{1, 2, 3, 4};
  const fl::vector<int> weights{1, 10};
  const auto weighted = [&](auto row) { return (weights * (row | fl::max())) | fl::sum(); };
  CHECK((x | fl::per_row(2, weighted)).to_host() == longs{22, 44});
  CHECK_MENTIONS(message_of([&] { x | fl::per_row(4, weighted); }), "another length");
  CHECK_MENTIONS(message_of([&] { x | fl::per_segment(fl::vector<int>{0, 4}, weighted); }), "another length");
}
