// The table stages with source functors, effects and unusual elements.
#include "models.hpp"

FUSELAGE_FUNCTOR(
    counted_remainder, int* calls; int operator()(int v) const {
      atomicAdd(calls, 1);
      return v % 7;
    });

namespace {

enum class suit : std::uint8_t { clubs, hearts };

}  // namespace

TEST_CASE("a source functor before a table stage runs once an item" * doctest::test_suite("large")) {
  constexpr int size = 280'000;
  fl::vector<int> calls(1);
  const counted_remainder remainder{calls.data()};
  const auto x = fl::iota<int>(size);
  const auto ran_once = [&] {
    const int counted = calls[0];
    calls = calls * 0;
    return counted == size;
  };
  CHECK((x | fl::map(remainder) | fl::distinct()).to_host() == ints{0, 1, 2, 3, 4, 5, 6});
  CHECK(ran_once());
  CHECK((x | fl::map(remainder) | fl::median()).get() == 3);
  CHECK(ran_once());
  CHECK((x | fl::map(remainder) | fl::sliding(7, fl::plus) | fl::min()).get() == 21);
  CHECK(ran_once());
  const fl::lookup_table twice(fl::vector<int>{2, 2}, itself);
  for (const auto& table : {twice, fl::eval(twice)}) {
    CHECK((x | fl::join(table, remainder) | fl::member<1>() | fl::sum()).get() == size / 7 * 4);
    CHECK(ran_once());
  }
}

TEST_CASE("source functors are operators and comparators") {
  const auto later = FUSELAGE_LAMBDA([](int, int b) { return b; });
  const auto by_magnitude = FUSELAGE_LAMBDA([](int a, int b) { return a * a < b * b; });
  const fl::vector<int> x{-5, 2, 4, -1};
  CHECK((x | fl::group_by(x > 0, later)).to_host() == std::vector<std::tuple<bool, int>>{{false, -1}, {true, 4}});
  CHECK((x | fl::nth(3, by_magnitude)).get() == -5);
  CHECK((x | fl::sliding(3, later)).to_host() == ints{4, -1});
}

TEST_CASE("enums, 128-bit integers and large rows" * doctest::test_suite("large")) {
  __extension__ using wide = __int128;
  const auto numbers = fl::iota<int>(270'000);
  const auto keys = numbers | fl::map([](auto v) {
                      return std::tuple{fl::cast<suit>(v % 2), -(fl::cast<wide>(v % 4) << 70)};
                    });
  const wide unit = wide{1} << 70;
  CHECK(((keys | fl::distinct()).to_host() ==
         std::vector<std::tuple<suit, wide>>{
             {suit::clubs, -2 * unit}, {suit::clubs, 0}, {suit::hearts, -3 * unit}, {suit::hearts, -unit}}));

  const auto large = fl::iota(100) | fl::map([](auto v) {
                       std::array<fl::val<std::int64_t>, 20> row;
                       row.fill(v % 10);
                       return row;
                     });
  const auto last = fl::member<19>();
  CHECK((large | fl::distinct() | last | fl::sum()).get() == 45);
  CHECK((large | fl::join(fl::lookup_table(large, itself), itself) | fl::member<1>() | last | fl::sum()).get() == 4500);
  CHECK((large | fl::nth(55) | last).get() == 5);
  CHECK((large | fl::sliding(10, fl::plus) | last | fl::max()).get() == 45);
}

TEST_CASE("a table stage reads through a tensor's view and a stencil") {
  const fl::vector<int> x(random_items(600));
  const fl::vector<int> offsets{0, 3, 40, 600};
  const auto check = [&](const fl::expr<int>& lazy) {
    const fl::vector<int> stored = lazy;
    const auto check_stage = [&](const auto& stage) { CHECK_SAME(lazy | stage, (stored | stage).to_host()); };
    check_stage(fl::per_segment(offsets, [](auto own) { return own | fl::sum(); }));
    check_stage(fl::per_segment(offsets, [](auto own) { return own | fl::sort(); }));
    check_stage(fl::per_row(10, [](auto own) { return own | fl::sort(); }));
    check_stage(fl::sliding(20, fl::maximum));
  };
  check(x | fl::reshape(fl::shape{20, 30}) | fl::transpose() | fl::flatten());
  check(x | fl::stencil(fl::shape{20, 30}, fl::edge::wrap, fl::offset{1, 1}) | fl::member<0>());
}

TEST_CASE("a table stage may store over its input") {
  fl::vector<int> x{4, 1, 4, 9, 2};
  const fl::vector<int> offsets{0, 2, 5};
  x = x | fl::per_segment(offsets, [](auto own) { return own | fl::sort(); });
  CHECK(x.to_host() == ints{1, 4, 2, 4, 9});
  fl::eval(x | fl::sliding(2, fl::plus) | fl::store(fl::span(x).subspan(1)));
  CHECK(x.to_host() == ints{1, 5, 6, 6, 13});
  fl::eval(x | fl::per_segment(offsets, [](auto own) { return own | fl::reduce(fl::plus); }) |
           fl::store(fl::span(x).subspan(3)));
  CHECK(x.to_host() == ints{1, 5, 6, 6, 25});
  fl::eval(x | fl::left_join(fl::lookup_table(x + 1, itself), itself, 0) | fl::member<1>() | fl::store(x));
  CHECK(x.to_host() == ints{0, 0, 6, 6, 0});
}

TEST_CASE("a small sample precompiles a table and a group for any length" * doctest::test_suite("large")) {
  const std::vector<std::string> target{"cpu"};
  const auto table_of = [](std::int64_t size) { return fl::lookup_table(fl::iota<short>(size), fl::negate); };
  const auto groups_of = [](std::int64_t size) { return fl::iota<short>(size) | fl::distinct(); };
  CHECK(fl::precompile(target, table_of(3)) >= std::ssize(fl::explain(table_of(3)).kernels()));
  fl::precompile(target, groups_of(3));
  const std::int64_t before = fl::counters().compiles;
  fl::eval(table_of(30'000), fl::cpu());
  CHECK(fl::eval(groups_of(300'000), fl::cpu()).size() == 65'536);
  CHECK(fl::counters().compiles == before);
}
