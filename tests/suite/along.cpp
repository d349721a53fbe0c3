// Pipelines along a tensor's axes.
#include <numeric>

#include "checks.hpp"

namespace {

using extents_3d = std::array<std::int64_t, 3>;

/// The positions of the items along `axis`, for each position on the other two.
std::vector<longs> lines_of(const extents_3d& extents, int axis) {
  const extents_3d strides{extents[1] * extents[2], extents[2], 1};
  const int outer = axis == 0 ? 1 : 0;
  const int inner = axis == 2 ? 1 : 2;
  std::vector<longs> lines;
  for (std::int64_t i = 0; i < extents[outer] * extents[inner]; ++i) {
    longs& line = lines.emplace_back(extents[axis]);
    for (std::int64_t k = 0; k < extents[axis]; ++k)
      line[k] = i / extents[inner] * strides[outer] + i % extents[inner] * strides[inner] + k * strides[axis];
  }
  return lines;
}

}  // namespace

TEST_CASE("folds and sorts run along each axis, long or short") {
  for (const extents_3d& extents : {extents_3d{3, 5, 7}, extents_3d{17'001, 1, 3}}) {
    const ints items = random_items(extents[0] * extents[1] * extents[2]);
    const fl::tensor<int, 3> cube(fl::shape<3>{extents}, items);
    for (int axis = 0; axis < 3; ++axis) {
      CAPTURE(axis);
      longs sums;
      ints running(items.size());
      ints in_order(items.size());
      for (const longs& line : lines_of(extents, axis)) {
        ints own;
        int sum = 0;
        for (const std::int64_t at : line) running[at] = sum += own.emplace_back(items[at]);
        sums.push_back(sum);
        std::sort(own.begin(), own.end());
        for (std::size_t k = 0; k < line.size(); ++k) in_order[line[k]] = own[k];
      }
      CHECK(first_difference((cube | fl::along(axis, fl::sum())).to_host(), sums) == -1);
      CHECK(first_difference((cube | fl::along(axis, fl::scan(fl::plus))).to_host(), running) == -1);
      if (items.size() < 1000 || axis == 0)
        CHECK(first_difference((cube | fl::along(axis - 3, fl::sort())).to_host(), in_order) == -1);
    }
  }
}

TEST_CASE("several axes are one sequence, in the order in which they are listed") {
  const auto cube = fl::iota<int>(8) | fl::reshape(fl::shape{2, 2, 2});
  const auto place = [](auto line) { return line | fl::enumerate() | fl::map([](auto i, auto) { return i; }); };
  CHECK((cube | fl::along(std::array{0, 2}, place)).to_host() == longs{0, 1, 0, 1, 2, 3, 2, 3});
  CHECK((cube | fl::along(std::array{2, 0}, place)).to_host() == longs{0, 2, 0, 2, 1, 3, 1, 3});
  CHECK((cube | fl::along(std::array{2, 1, 0}, place)).to_host() == longs{0, 4, 2, 6, 1, 5, 3, 7});
  CHECK((cube | fl::along(std::array{0, 1, 2}, fl::sum())).get() == 28);
  CHECK((cube | fl::along(std::array{0, 1}, fl::reverse())).to_host() == ints{6, 7, 4, 5, 2, 3, 0, 1});
  CHECK_THROWS_AS(cube | fl::along(std::array{0, 1}, fl::slice(0, 3)), fl::size_mismatch);
  CHECK_MENTIONS(message_of([&] { cube | fl::along(std::array{0, -3}, fl::sum()); }), "axis 0 occurs twice");
}

TEST_CASE("a result with one axis is a sequence") {
  const auto sums = fl::iota<int>(6) | fl::reshape(fl::shape{2, 3}) | fl::along(0, fl::sum());
  CHECK(sums.shape() == fl::shape{3});
  CHECK(fl::vector<int>(sums | fl::scan(fl::plus)).to_host() == ints{3, 8, 15});
  CHECK((sums | fl::along(0, fl::filter([](auto v) { return v > 3; }))).to_host() == longs{5, 7});
}

TEST_CASE("axes may be empty") {
  const fl::tensor<int, 2> none(fl::shape{2, 0});
  CHECK((none | fl::along(1, fl::sum())).to_host() == longs{0, 0});
  CHECK((none | fl::along(0, fl::max())).to_host().empty());
  CHECK_MENTIONS(message_of([&] { (none | fl::along(1, fl::max())).to_host(); }), "empty");
  for (const int axis : {0, 1}) {
    const auto running = fl::eval(none | fl::along(axis, fl::scan(fl::plus)));
    CHECK(running.shape() == none.shape());
    CHECK(running.empty());
  }
  CHECK((((none | fl::transpose()) + fl::iota<int>(2)) | fl::sum()).get() == 0);

  const auto m = fl::iota<int>(6) | fl::reshape(fl::shape{2, 3});
  CHECK((m | fl::along(0, fl::slice(1, 1))).shape() == fl::shape{0, 3});
  CHECK((m | fl::along(0, fl::slice(1, 1) | fl::reduce(7, fl::plus))).to_host() == ints{7, 7, 7});
  CHECK((m | fl::along(1, fl::count())).to_host() == longs{3, 3});
  forget_errors();
}

TEST_CASE("a line may be gathered from, joined and given a stencil") {
  const auto m = fl::vector<int>{3, 1, 2, 4, 6, 5} | fl::reshape(fl::shape{2, 3});
  const fl::vector<int> places{1, 1, 0, 1};
  CHECK((m | fl::along(1, fl::gather(places))).to_host() == ints{1, 1, 3, 1, 6, 6, 4, 6});
  CHECK((m | fl::along(0, fl::gather(places) | fl::sum())).to_host() == longs{15, 19, 17});
  CHECK((m | fl::along(1, [](auto row) { return row | fl::gather(row % 3); })).to_host() == ints{3, 1, 2, 6, 4, 5});
  CHECK((m | fl::along(1, fl::gather(fl::vector<int>()))).shape().extents[1] == 0);
  CHECK_MENTIONS(message_of<fl::out_of_range>([&] { (m | fl::along(0, fl::gather(places + 1))).to_host(); }), "2");

  const auto ranks = [](auto line) { return line | fl::lower_bound(line | fl::sort()); };
  const auto rank_of_sum = [](auto line) { return line | fl::sum() | fl::lower_bound(line); };
  CHECK_MENTIONS(message_of([&] { m | fl::along(1, rank_of_sum); }), "a search for a single value");
  CHECK((m | fl::along(1, ranks)).to_host() == longs{2, 0, 1, 0, 2, 1});

  const auto padded = [&](auto line) { return fl::concat(fl::full(1, 9), line - (line | fl::min())); };
  CHECK((m | fl::along(1, padded)).to_host() == ints{9, 2, 0, 1, 9, 0, 2, 1});
  CHECK((m | fl::along(0, padded)).to_host() == ints{9, 9, 9, 0, 0, 0, 1, 5, 3});

  const auto slope = [](auto edge) { return fl::stencil(edge, 1, 0) | fl::map(fl::minus); };
  CHECK((m | fl::along(1, slope(fl::edge::wrap))).to_host() == ints{-2, 1, 1, 2, -1, -1});
  CHECK((m | fl::along(1, slope(fl::edge::valid))).to_host() == ints{-2, 1, 2, -1});
  CHECK((m | fl::along(0, slope(fl::edge::clamp))).to_host() == ints{1, 5, 3, 0, 0, 0});
  CHECK((m | fl::along(0, fl::scan(fl::plus) | slope(fl::edge::constant(7)))).to_host() == ints{4, 6, 5, 0, 0, 0});
}

TEST_CASE("short rows and narrow columns are folded in turns, in chunks and whole" * doctest::test_suite("large")) {
  for (const extents_3d& extents : {extents_3d{200'001, 2, 3}, extents_3d{37, 1001, 5}, extents_3d{3001, 64, 4},
                                    extents_3d{2, 4099, 15}, extents_3d{9000, 8, 12}}) {
    const auto items = random_items<std::int16_t>(extents[0] * extents[1] * extents[2]);
    const fl::tensor<std::int16_t, 3> cube(fl::shape<3>{extents}, items);
    for (const int axis : {1, 2}) {
      INFO(cube.shape(), " along ", axis);
      longs sums;
      ints below_peak(items.size());
      for (const longs& line : lines_of(extents, axis)) {
        std::int64_t& sum = sums.emplace_back();
        int peak = items[line[0]];
        for (const std::int64_t at : line) {
          sum += items[at];
          peak = std::max<int>(peak, items[at]);
          below_peak[at] = peak - items[at];
        }
      }
      const auto drops = cube | fl::along(axis, [](auto line) { return (line | fl::scan(fl::maximum)) - line; });
      CHECK(first_difference((cube | fl::along(axis, fl::sum())).to_host(), sums) == -1);
      CHECK(first_difference(drops.to_host(), below_peak) == -1);
      CHECK((drops | fl::sum()).get() == std::accumulate(below_peak.begin(), below_peak.end(), std::int64_t{0}));
    }
  }
}

TEST_CASE("stencils along an axis are one kernel, as on the whole tensor") {
  const auto slope = [](auto edge, auto... offsets) { return fl::stencil(edge, offsets...) | fl::map(fl::minus); };
  const fl::tensor<int, 3> cube(fl::shape{5, 9, 64}, random_items(std::int64_t{5} * 9 * 64));
  const auto check = [&](auto edge) {
    for (int axis = 0; axis < 3; ++axis) {
      fl::offset<3> ahead{0, 0, 0};
      fl::offset<3> behind{0, 0, 0};
      ahead.steps[axis] = 1;
      behind.steps[axis] = -1;
      const auto once = slope(edge, 1, -1);
      const auto twice = cube | fl::along(axis, [&](const auto& line) {
                           const auto sloped = line | once;
                           return sloped | once;
                         });
      CHECK(twice.to_host() == (cube | slope(edge, ahead, behind) | slope(edge, ahead, behind)).to_host());
      CHECK(kernel_count(twice) == 1);
    }
  };
  check(fl::edge::wrap);
  check(fl::edge::valid);

  const auto m = fl::vector<int>{3, 1, 2, 4, 6, 5} | fl::reshape(fl::shape{2, 3});
  CHECK((m | fl::along(0, slope(fl::edge::wrap, 1, 0) | fl::scan(fl::plus))).to_host() == ints{1, 5, 3, 0, 0, 0});
}

TEST_CASE("pipelines down columns and along wide rows transpose nothing, and read once") {
  const auto bytes_each = [](const auto& work, std::int64_t items) { return fl::explain(work).bytes_moved() / items; };
  const fl::tensor<int, 2> m(fl::shape{200, 64});
  CHECK(kernel_count(m | fl::along(0, fl::scan(fl::plus) | fl::scan(fl::plus))) == 1);
  CHECK(bytes_each(m | fl::along(0, fl::sum()), m.size()) == 4);

  const fl::tensor<int, 2> wide(fl::shape{2, 100'003});
  const auto centred = wide | fl::along(1, [](auto row) { return row - (row | fl::max()); });
  if (!fl::default_device().is_gpu()) {
    REQUIRE(kernel_count(centred) == 1);
    CHECK(bytes_each(centred, wide.size()) == 8);
  }
}

TEST_CASE("a line that a view has emptied can meet the line's own total") {
  const fl::tensor<int, 2> x(fl::shape{2, 3}, ints{1, 2, 3, 4, 5, 6});
  const auto far = [](auto line) {
    return (line | fl::stencil(fl::edge::valid, 0, 5) | fl::map(fl::plus)) + (line | fl::max());
  };
  CHECK(fl::eval(x | fl::along(0, far)).shape() == fl::shape{0, 3});
  CHECK(fl::eval(x | fl::along(1, far)).shape() == fl::shape{2, 0});
}
