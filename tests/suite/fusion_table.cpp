// What fuses through scans and filters, and what must not.
#include "checks.hpp"

namespace {

const auto odd = fl::filter([](auto v) { return v % 2 == 1; });
const auto squared = fl::map([](auto v) { return v * v; });
const auto running = fl::scan(fl::plus);
const auto totals = fl::map([](auto, auto total) { return total; });

template <class... X>
int occurrences_in_kernel(const std::string& part, const X&... x) {
  const std::string source = fl::explain(x...).kernels().at(0).cuda_source();
  return occurrences(source.substr(source.rfind("extern \"C\"")), part);
}

}  // namespace

TEST_CASE("these are one kernel") {
  const fl::vector<int> x(4096);
  fl::vector<int> out(4096);
  const auto groups = x | fl::reduce_by_key(x / 10, fl::plus);
  CHECK(kernel_count(x | odd | fl::sum()) == 1);
  CHECK(kernel_count(x | odd | squared | running | odd) == 1);
  CHECK(kernel_count(x | odd | squared | running | odd | fl::store_prefix(out)) == 1);
  CHECK(kernel_count(x | odd | squared | running | odd | fl::max()) == 1);
  CHECK(kernel_count(x | fl::reverse() | fl::gather(x) | running | running | fl::max()) == 1);
  CHECK(kernel_count(groups | totals) == 1);
  CHECK(kernel_count(groups | totals | odd) == 1);
  CHECK(kernel_count(groups | totals | running) == 1);
  CHECK(kernel_count(groups | totals | fl::max()) == 1);
  CHECK(kernel_count(x | odd | fl::unique()) == 1);
  CHECK(kernel_count(x | odd | fl::adjacent(fl::minus)) == 1);
  CHECK(kernel_count(x | odd, x | running, x | fl::sum()) == 1);
  CHECK(kernel_count(out | running | fl::store(out)) == 1);
  CHECK(kernel_count(out | odd | squared | fl::store_prefix(out)) == 1);
  CHECK(kernel_count(x | running | fl::reverse()) == 1);
  CHECK(kernel_count(x | fl::reverse() | running | fl::reverse() | fl::store(out)) == 1);
  CHECK(kernel_count(((x | fl::reverse() | running | fl::reverse()) - x) | squared | fl::store(out)) == 1);
  CHECK(kernel_count(x | fl::per_row(4096, [](auto row) { return (row | running) - (row | fl::max()); }) | fl::sum()) ==
        1);
}

TEST_CASE("a filter into a reduction does not compact, and independent scans share a look-back") {
  const fl::vector<int> x(8);
  CHECK(occurrences_in_kernel("grid.carry", x | odd | fl::sum()) == 0);
  CHECK(fl::explain(x | odd | fl::sum()).bytes_moved() == 8 * sizeof(int));
  CHECK(occurrences_in_kernel("grid.carry", (x | running) + (x | fl::scan(fl::maximum))) == 1);
  CHECK(occurrences_in_kernel("grid.carry", x | running | running) == 2);
  CHECK(occurrences_in_kernel("scan_with", x | running, x | fl::exclusive_scan(0, fl::plus)) == 1);
}

TEST_CASE("opposite filters share one scan") {
  const fl::vector<int> x(8);
  const fl::vector<float> y(8);
  const auto above = fl::filter([](auto v) { return v > 0; });
  const auto not_above = fl::filter([](auto v) { return !(v > 0); });
  const auto at_most = fl::filter([](auto v) { return v <= 0; });
  CHECK(occurrences_in_kernel("scan_with", y | above, y | not_above) == 1);
  CHECK(occurrences_in_kernel("scan_with", x | at_most, x | above) == 1);
  CHECK(occurrences_in_kernel("scan_with", y | above, y | at_most) == 2);  // A NaN passes neither.
}

TEST_CASE("opposite filters share one scan in the calls where they capture the same numbers") {
  const fl::vector<int> x{5, -2, 9, 0, 7, 3};
  const auto above = [&](int limit) { return x | fl::filter([=](auto v) { return v * 2 > limit; }); };
  const auto at_most = [&](int limit) { return x | fl::filter([=](auto v) { return v * 2 <= limit; }); };
  CHECK(occurrences_in_kernel("scan_with", above(6), at_most(6)) == 1);
  CHECK(occurrences_in_kernel("scan_with", above(6), at_most(10)) == 2);
  for (const int limit : {6, 10, 6}) {
    const auto [high, low] = fl::eval(above(6), at_most(limit));
    CHECK(high.to_host() == std::vector{5, 9, 7});
    CHECK(low.to_host() == (limit == 6 ? std::vector{-2, 0, 3} : std::vector{5, -2, 0, 3}));
  }
}

TEST_CASE("these must not fuse, and say why") {
  fl::vector<int> x(8);
  const auto cut = [](const auto& work) {
    const fl::plan plan = fl::explain(work);
    return plan.kernels().size() == 2 ? plan.kernels()[1].cut_reason()
                                      : std::to_string(plan.kernels().size()) + " kernels";
  };
  CHECK_MENTIONS(cut(x | running | fl::reverse() | running), "stored result of reverse");
  CHECK_MENTIONS(cut(x | running | fl::slice(1, 8)), "a scan gives its items only in order");
  CHECK_MENTIONS(cut(x | running | fl::gather(x)), "a scan gives its items only in order");
  CHECK_FALSE(cut(x | odd | fl::reverse()).ends_with("kernels"));
  CHECK_FALSE(cut(x | odd | fl::gather(x)).ends_with("kernels"));
  CHECK_FALSE(cut(x | odd | fl::slice(0, 1)).ends_with("kernels"));
  CHECK_MENTIONS(cut((x - (x | running | fl::max())) | running), "finished max");
  CHECK_MENTIONS(cut(x | fl::reverse() | odd | fl::store_prefix(x)), "overlaps");
  CHECK_MENTIONS(cut(x | running | fl::per_row(2, [](auto row) { return row | running; })), "tiles of another shape");
}

#if FUSELAGE_HAS_CUDA
TEST_CASE("two scans and a reduction do not spill" * doctest::test_suite("nvrtc")) {
  const auto wealth = fl::vector<float>(8) | running;
  CHECK(fl::explain(((wealth | fl::scan(fl::maximum)) - wealth) | fl::max())
            .kernels()[0]
            .resources("sm_90")
            .spill_bytes == 0);
}
#endif
