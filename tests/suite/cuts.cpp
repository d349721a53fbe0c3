// Where fusing would repeat work, the planner stores a value if that costs less.
#include "checks.hpp"

namespace {

const auto three_taps = fl::stencil(fl::edge::clamp, -1, 0, 1);
const auto smoothed = three_taps | fl::map([](auto a, auto b, auto c) { return a + 2 * b + c; });

ints smoothed_on_host(const ints& items) {
  ints result(items.size());
  for (std::size_t i = 0; i < items.size(); ++i)
    result[i] = items[i == 0 ? 0 : i - 1] + 2 * items[i] + items[std::min(i + 1, items.size() - 1)];
  return result;
}

/// A sequence of any length that takes no memory, and whose values the planner cannot foresee.
fl::expr<int> indices_below(int bound, std::int64_t count) {
  return fl::iota<int>(count) | fl::shuffle(1) | fl::map([bound](auto i) { return i % bound; });
}

}  // namespace

TEST_CASE("between two stencils that cannot be chained the narrow result is stored, and not the taps") {
  const fl::vector<int> x(1000);
  const auto far =
      fl::stencil(fl::edge::clamp, -100, 0, 100) | fl::map([](auto a, auto b, auto c) { return a + b + c; });
  const fl::plan plan = fl::explain(x | far | far | far);
  REQUIRE(plan.kernels().size() == 3);
  CHECK(plan.bytes_moved() == 3 * fl::explain(x | far).bytes_moved());
  CHECK_MENTIONS(plan.kernels()[1].cut_reason(), "Computing it 3 times would cost");
}

TEST_CASE("a chain of stencils reads and writes once, and a long one is cut into a few") {
  const ints items = random_items(1000, -9, 9);
  const fl::vector<int> x(items);
  const auto thrice = x | smoothed | smoothed | smoothed;
  CHECK(kernel_count(thrice) == 1);
  CHECK(kernel_count(thrice | fl::sum()) == 1);
  CHECK(fl::explain(thrice).bytes_moved() == 2 * 1000 * sizeof(int));
  CHECK(thrice.to_host() == smoothed_on_host(smoothed_on_host(smoothed_on_host(items))));

  fl::expr<int> many = x;
  for (int step = 0; step < 60; ++step) many = many | smoothed;
  CHECK(kernel_count(many) > 1);
  CHECK(kernel_count(many) < 10);

  const auto up_and_down = fl::stencil(fl::edge::wrap, fl::offset{-1, 0, 0}, fl::offset{0, 1, 1}) | fl::map(fl::minus);
  CHECK(kernel_count(x | fl::reshape(fl::shape{10, 10, 10}) | up_and_down | up_and_down) == 1);
}

TEST_CASE("a map that may fail is not computed in a chain's halo") {
  const fl::vector<int> table{1, 0};
  const auto pick = fl::stencil(fl::edge::clamp, 0, 1) | fl::map([](auto, auto next) { return next; });
  const auto looked_up = table | fl::gather(fl::vector<int>{0, 1, 1, 0} | pick) | pick;
  CHECK(kernel_count(looked_up) == 2);
  CHECK(looked_up.to_host() == ints{0, 1, 1, 1});
}

TEST_CASE("a stencil fuses with a light producer, and stores the narrowest value of a heavy one") {
  const fl::vector<float> x(1000);
  CHECK(kernel_count((x * x + 1.0F) | smoothed) == 1);
  const auto heavy = fl::sin(fl::exp(fl::cos(x)));
  const fl::plan plan = fl::explain(fl::cast<double>(heavy) | smoothed);
  REQUIRE(plan.kernels().size() == 2);
  CHECK(plan.kernels()[0].bytes_moved() == 2 * 1000 * sizeof(float));
}

TEST_CASE("a table of several inputs is stored if it is read at many scattered positions") {
  const fl::vector<int> a = fl::iota<int>(1000);
  const fl::vector<int> b = a % 7;
  CHECK(kernel_count((a - b) | fl::gather(indices_below(1000, 100)) | fl::sum()) == 1);
  CHECK(kernel_count((a + 1) | fl::gather(indices_below(1000, 1 << 30)) | fl::sum()) == 1);

  // The same key has both plans, and each call gets its own.
  for (const std::int64_t rounds : {1, 1000, 2, 2000}) {
    const auto total = (a - b) | fl::gather(indices_below(1000, 1000 * rounds)) | fl::sum();
    CHECK(kernel_count(total) == (rounds < 1000 ? 1 : 2));
    const std::int64_t before = fl::counters().launches;
    CHECK(total.get() == rounds * (499'500 - 2997));
    CHECK(fl::counters().launches - before == (rounds < 1000 ? 1 : 2));
  }
}

TEST_CASE("an item that is never asked for is not stored, if it might fail") {
  const fl::vector<int> a{5, 6};
  const fl::vector<int> places{1, 99};
  const auto first_only = ((a | fl::gather(places)) + a) | fl::gather(indices_below(1, 1 << 20));
  CHECK((first_only | fl::sum()).get() == 11 << 20);
}

TEST_CASE("a sort fuses with a light producer, and stores a heavy one") {
  const fl::vector<float> x{3, 1, 2};
  CHECK(kernel_count((x * x + x) | fl::sort()) == 1);
  CHECK(kernel_count(fl::sin(fl::exp(x)) | fl::sort()) == 2);
  CHECK(kernel_count(fl::sin(fl::exp(x)) | fl::slice(0, 2) | fl::sort()) == 2);
  CHECK(kernel_count(x | fl::gather(fl::cast<int>(x) - 1) | fl::sort()) == 2);
  CHECK((x | fl::gather(fl::cast<int>(x) - 1) | fl::sort()).to_host() == floats{1, 2, 3});
}

TEST_CASE("a cut after a scan takes the narrowest edge, and stores nothing twice") {
  const ints items = random_items(1000);
  const fl::vector<int> x(items);
  const auto running = fl::scan(fl::plus);
  const auto in_rows = x | fl::per_row(10, [&](auto row) { return row | running; });
  const auto moves = [](const auto& work) { return fl::explain(work).bytes_moved() / 1000; };
  CHECK(moves(fl::cast<std::int64_t>(in_rows) | running) == 4 + 4 + 4 + 8);
  CHECK(kernel_count(in_rows | fl::filter([](auto v) { return v > 0; })) == 2);
  CHECK(kernel_count(in_rows | fl::unique()) == 2);
  CHECK(kernel_count(in_rows | fl::adjacent(fl::minus)) == 2);
  CHECK(kernel_count(in_rows | fl::scan_by_key(in_rows / 64, fl::plus)) == 2);

  const auto sums = x | running;
  const auto by_sign = sums | fl::scan_by_key(sums >> 31, fl::plus);
  CHECK(kernel_count(by_sign) == 2);
  ints expected(items.size());
  int sum = 0;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const bool goes_on = i > 0 && (sum < 0) == (sum + items[i] < 0);
    expected[i] = (sum += items[i]) + (goes_on ? expected[i - 1] : 0);
  }
  CHECK(by_sign.to_host() == expected);
}

TEST_CASE("adjacent items of a stencil come from its narrow result") {
  const fl::vector<int> x(1000);
  const fl::plan plan = fl::explain(x | smoothed | fl::adjacent(fl::minus));
  REQUIRE(plan.kernels().size() == 2);
  CHECK(plan.kernels()[0].bytes_moved() == fl::explain(x | smoothed).bytes_moved());
}

TEST_CASE("what two kernels need is stored if it is dear to compute, and comes from memory") {
  const fl::vector<int> x{5, 0, 2, 1, 1, 3};
  const auto less_least = [](const auto& items) { return items - (items | fl::min()); };
  CHECK(kernel_count(less_least(x * x + 1)) == 2);
  CHECK(kernel_count(less_least(fl::sin(fl::exp(fl::cos(fl::tan(fl::log(fl::iota<float>(9) / 3.0F))))))) == 2);
  const fl::plan plan = fl::explain(less_least(x | fl::gather(x)));
  REQUIRE(plan.kernels().size() == 3);
  CHECK_MENTIONS(plan.kernels()[1].cut_reason(), "Computing it in 2 kernels would cost");
  CHECK(less_least(x | fl::gather(x)).to_host() == ints{3, 5, 2, 0, 0, 1});
}

TEST_CASE("filtered keys that follow from the items are compacted with them") {
  const auto kept = fl::vector<int>{11, -1, 12, 25, -2, 27, 31} | fl::filter([](auto v) { return v > 0; });
  const auto totals = kept | fl::reduce_by_key(kept >> 3, fl::plus) | fl::map([](auto, auto total) { return total; });
  const fl::plan plan = fl::explain(totals);
  REQUIRE(plan.kernels().size() == 2);
  CHECK(plan.kernels()[0].bytes_moved() == fl::explain(kept).bytes_moved());
  CHECK(totals.to_host() == ints{23, 83});
}

TEST_CASE("a filtered sequence that several rounds of scans lead to is compacted once, and not scanned twice") {
  const auto kept = fl::vector<int>{3, -1, 1, 4, -2, 2} | fl::filter([](auto v) { return v > 0; });
  const auto twice = kept | fl::scan(fl::plus) | fl::scan(fl::plus);
  const auto below_most = (twice | fl::max()) - twice;
  const fl::plan plan = fl::explain(below_most);
  REQUIRE(plan.kernels().size() == 2);
  CHECK(occurrences(plan.kernels()[1].cuda_source(), "grid.carry(") == 0);
  CHECK_MENTIONS(plan.kernels()[1].cut_reason(), "Repeating its 2 rounds of scans");
  CHECK(below_most.to_host() == ints{22, 18, 10, 0});
}

TEST_CASE("what misses a GPU's cache is kept out of a sort's last pass, and out of a gather's gaps" *
          doctest::test_suite("large")) {
  // The sizes suit the cache of sm_90, for which `explain` plans on the CPU.
  const auto check_cut = [](const auto& work, const char* reason) {
    if (!fl::default_device().is_gpu()) CHECK_MENTIONS(fl::explain(work).kernels().back().cut_reason(), reason);
  };
  const fl::vector<int> large = fl::iota<int>(1 << 25) | fl::reverse();
  const auto small = fl::span(large).subspan(0, 1000);
  const auto beside_sorted = [](const auto& x) { return (x | fl::sort()) + x; };
  CHECK(kernel_count(beside_sorted(small)) == 1);
  check_cut(beside_sorted(large), "the sort's last pass");
  CHECK(((beside_sorted(large) == (1 << 25) - 1) | fl::all()).get());

  const auto from_evens = [](const auto& x) { return x | fl::slice(0, x.size(), 2) | fl::gather(x % (x.size() / 2)); };
  CHECK(kernel_count(from_evens(small)) == 1);
  check_cut(from_evens(large), "With no gaps");
  CHECK(((from_evens(large) == (1 << 25) - 1 - 2 * (large % (1 << 24))) | fl::all()).get());
}
