// Stencils against plain loops, and gathers and scatters with several indices.
#include <array>
#include <optional>

#include "checks.hpp"

namespace {

enum class past_edge { clamp, wrap, constant, valid };

constexpr int edge_value = 77;

template <std::size_t N>
using coordinates = std::array<std::int64_t, N>;

/// Mixes the taps so that their order matters.
constexpr auto digest_taps = [](auto taps) {
  auto total = fl::cast<unsigned>(taps[0]);
  for (std::size_t k = 1; k < taps.size(); ++k) total = total * 31U + taps[k];
  return total;
};

template <class T, std::size_t N, std::size_t K>
std::vector<unsigned> stencil_on_host(const std::vector<T>& items, const coordinates<N>& extents, past_edge edge,
                                      const std::array<fl::offset<N>, K>& offsets) {
  std::vector<unsigned> results;
  for (std::int64_t i = 0; i < std::ssize(items); ++i) {
    std::array<T, K> taps{};
    bool all_inside = true;
    for (std::size_t k = 0; k < K; ++k) {
      std::int64_t position = 0;
      std::int64_t stride = 1;
      bool is_inside = true;
      for (std::size_t axis = N; axis-- > 0; stride *= extents[axis]) {
        const std::int64_t extent = extents[axis];
        const std::int64_t at = i / stride % extent + offsets[k].steps[axis];
        is_inside &= at >= 0 && at < extent;
        position += stride * (edge == past_edge::wrap ? (at % extent + extent) % extent
                                                      : std::clamp<std::int64_t>(at, 0, extent - 1));
      }
      taps[k] = is_inside || edge != past_edge::constant ? items[position] : edge_value;
      all_inside &= is_inside;
    }
    if (all_inside || edge != past_edge::valid) results.push_back(digest_taps(taps));
  }
  return results;
}

template <class X, std::size_t N, std::size_t K>
fl::expr<unsigned> stencil_digest(const X& x, const fl::shape<N>& of, past_edge edge,
                                  const std::array<fl::offset<N>, K>& offsets) {
  const auto with = [&](const auto& rule) { return x | fl::stencil(of, rule, offsets) | fl::map(digest_taps); };
  if (edge == past_edge::constant) return with(fl::edge::constant(edge_value));
  return with(edge == past_edge::clamp ? fl::edge::clamp : edge == past_edge::wrap ? fl::edge::wrap : fl::edge::valid);
}

template <class T, std::size_t N, std::size_t K>
void check_stencil(std::initializer_list<past_edge> edges, std::initializer_list<fl::shape<N>> shapes,
                   const std::array<fl::offset<N>, K>& offsets) {
  for (const fl::shape<N>& of : shapes) {
    std::int64_t size = 1;
    for (const std::int64_t extent : of.extents) size *= extent;
    const std::vector<T> items = random_items<T>(size, 0, 255);
    for (const past_edge edge : edges) {
      INFO(size, " items in rows of ", of.extents.back(), ", edge ", static_cast<int>(edge));
      CHECK(first_difference(stencil_digest(fl::vector(items), of, edge, offsets).to_host(),
                             stencil_on_host(items, of.extents, edge, offsets)) == -1);
    }
  }
}

constexpr std::initializer_list<past_edge> every_edge{past_edge::clamp, past_edge::wrap, past_edge::constant,
                                                      past_edge::valid};
constexpr std::array<fl::offset<2>, 4> lopsided{{{-1, 3}, {0, -1}, {2, 0}, {0, 1}}};

}  // namespace

TEST_CASE("stencils in one dimension, with steps within a packet and past the ends") {
  check_stencil<int, 1, 6>(every_edge, {0, 1, 2, 7, 517, 1024, 1025, 20'003}, {{-512, -3, 0, 1, 2, 7}});
}

TEST_CASE("stencils in two dimensions, with rows that hold whole packets and rows that do not") {
  check_stencil<int, 2>(every_edge, {{0, 4}, {1, 4}, {5, 12}, {700, 4}, {9, 1028}, {1, 1}, {301, 7}, {6, 777}},
                        lopsided);
}

TEST_CASE("stencils in three dimensions, and of bytes and doubles") {
  constexpr std::array<fl::offset<3>, 5> cross{{{-1, 0, 0}, {1, 1, 1}, {0, -2, -1}, {0, 0, 0}, {0, 1, 3}}};
  check_stencil<std::uint8_t, 3>({past_edge::wrap, past_edge::valid}, {{1, 1, 16}, {4, 5, 528}}, cross);
  check_stencil<double, 3>({past_edge::clamp}, {{2, 3, 4}, {5, 6, 268}, {7, 9, 41}}, cross);
}

TEST_CASE("a stencil fuses with what comes before and after it") {
  const fl::shape of{40, 260};
  const ints items = random_items(40 * 260 + 1, 0, 99);
  const fl::vector<int> x(items);
  ints doubled(items.begin() + 1, items.end());
  for (int& item : doubled) item *= 2;
  const std::vector<unsigned> expected = stencil_on_host(doubled, of.extents, past_edge::constant, lopsided);
  const auto y = stencil_digest((x * 2) | fl::slice(1, x.size()), of, past_edge::constant, lopsided);

  const auto peaks = y | fl::filter([](auto v) { return v % 3U == 0U; }) | fl::scan(fl::maximum);
  CHECK(kernel_count(peaks) == 1);
  std::vector<unsigned> rising;
  for (const unsigned item : expected) {
    if (item % 3 == 0) rising.push_back(rising.empty() ? item : std::max(rising.back(), item));
  }
  CHECK(first_difference(peaks.to_host(), rising) == -1);

  const auto picked = y | fl::gather(fl::vector<int>{0, 259, 5000, 10'399});
  CHECK(kernel_count(picked) == 1);
  CHECK(picked.to_host() == std::vector{expected[0], expected[259], expected[5000], expected[10'399]});
}

TEST_CASE_TEMPLATE("a stencil feeds a reduction that keeps its order, whatever its rows' width", T, std::uint8_t, int) {
  constexpr std::array<fl::offset<2>, 1> down_right{{{1, 1}}};
  for (const fl::shape of : {fl::shape{700, 7}, fl::shape{500, 12}, fl::shape{100, 48}}) {
    CAPTURE(of.extents[1]);
    const std::vector<T> items = random_items<T>(of.extents[0] * of.extents[1], 0, 255);
    std::tuple expected{1U, 0U};
    for (const unsigned item : stencil_on_host(items, of.extents, past_edge::wrap, down_right))
      expected = compose(expected, std::tuple{3U, item});
    const auto steps = stencil_digest(fl::vector(items), of, past_edge::wrap, down_right) | fl::map([](auto item) {
                         return std::tuple{3U, item};
                       });
    CHECK((steps | fl::reduce(compose)).get() == expected);
  }
}

TEST_CASE("a stencil may overwrite its input, and follow another") {
  fl::vector<int> x{1, 2, 4, 8, 16};
  const auto slope = fl::stencil(fl::edge::wrap, 1, 0) | fl::map(fl::minus);
  CHECK(kernel_count(x | slope | slope) == 1);
  x = x | slope | slope;
  CHECK(x.to_host() == ints{1, 2, 4, -23, 16});
}

TEST_CASE("a stencil takes a length that only the device knows") {
  const fl::vector<int> x{1, -1, 2, 4, -1, 8};
  const auto kept = x | fl::filter([](auto v) { return v > 0; });
  const auto pairs = [&](const auto& edge, int step) {
    return (kept | fl::stencil(edge, 0, step) | fl::map(fl::plus)).to_host();
  };
  CHECK(pairs(fl::edge::constant(kept | fl::max()), 1) == ints{3, 6, 12, 16});
  CHECK(pairs(fl::edge::valid, -2) == ints{5, 10});
  CHECK(pairs(fl::edge::valid, 5).empty());

  const auto below = [&](int rows) {
    return (kept | fl::stencil(fl::shape{rows, 2}, fl::edge::wrap, fl::offset{1, 0})).to_host();
  };
  CHECK(below(2) == std::vector<std::tuple<int>>{4, 8, 1, 2});
  CHECK_MENTIONS(message_of<fl::size_mismatch>([&] { below(1); }), "4 and 2 items");
  forget_errors();
}

TEST_CASE("27 taps take one pointer, and their shape compiles nothing") {
  std::array<fl::offset<3>, 27> cube;
  for (int k = 0; k < 27; ++k) cube[k] = {k / 9 - 1, k / 3 % 3 - 1, k % 3 - 1};
  const auto digest_of = [&](const fl::shape<3>& of) {
    return fl::explain(stencil_digest(fl::vector<int>(4096), of, past_edge::clamp, cube));
  };
  const fl::plan plan = digest_of({16, 16, 16});
  CHECK(plan.kernels()[0].argument_bytes() <= 80);
  CHECK(plan.bytes_moved() == 2 * 4096 * 4);
  CHECK(plan.kernels()[0].cuda_source() == digest_of({2, 8, 256}).kernels()[0].cuda_source());
}

TEST_CASE("a stencil refuses a shape or offset that does not fit") {
  const fl::vector<int> x(6);
  const auto over = [&](const fl::shape<2>& of) {
    return message_of<fl::size_mismatch>([&] { x | fl::stencil(of, fl::edge::clamp, fl::offset{0, 1}); });
  };
  CHECK_MENTIONS(over({2, 4}), "shape is 2 x 4, and it is given 6 items");
  CHECK_MENTIONS(over({-2, -3}), "-2 x -3");
  CHECK_MENTIONS(over({(std::int64_t{1} << 62) + 1, 6 - 2}), "multiply");
  CHECK_MENTIONS(message_of([&] { x | fl::stencil(fl::edge::clamp, 1 << 30); }), "below 2^30");
  CHECK_MENTIONS(message_of([&] {
                   x | fl::per_row(
                           3, [](auto row) { return row | fl::stencil(fl::shape{3}, fl::edge::clamp, fl::offset{1}); });
                 }),
                 "a stencil with a shape cannot be used on a row");
}

TEST_CASE("multi_gather and multi_scatter keep the nesting of their indices") {
  using item = std::pair<int, float>;
  const fl::vector<item> x{{0, 0.5}, {1, 1.5}, {2, 2.5}, {3, 3.5}, {4, 4.5}, {5, 5.5}, {6, 6.5}, {7, 7.5}};
  const auto nested = fl::map([](auto i) {
    return std::tuple{i, std::pair{fl::cast<std::uint8_t>(i + 1), std::array{i + 2L, i + 3L}}};
  });
  const auto from = fl::vector<int>{4, 0} | nested;
  const auto taken = x | fl::multi_gather(from);
  CHECK((taken.to_host()[0] == std::tuple{x[4], std::pair{x[5], std::array{x[6], x[7]}}}));

  fl::vector<item> y(8);
  fl::eval(taken | fl::multi_scatter(fl::vector<int>{0, 4} | nested, y));
  for (int i = 0; i < 8; ++i) CHECK(y[i] == x[(i + 4) % 8]);

  CHECK_MENTIONS(message_of<fl::out_of_range>([&] { (x | fl::multi_gather(fl::vector<int>{5} | nested)).to_host(); }),
                 "index 8");
  forget_errors();
}
