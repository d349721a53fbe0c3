// Stencils of stencils, against loops that apply one stencil at a time.
// A pipeline is compiled once for each class of shapes, so each is tried on many shapes.
#include "host_arrays.hpp"
#include "random_graph/pipeline.hpp"

namespace arrays {
namespace {

/// Tiny extents, odd ones, multiples of 4 and 16, and those just past the width of a tile with its halo or without.
const std::vector<triple> chain_images{
    {1, 1, 1},    {1, 1, 2},    {1, 2, 1},     {1, 2, 2},     {1, 3, 3},     {1, 1, 129},  {1, 129, 1},  {1, 2, 257},
    {1, 257, 3},  {1, 3, 4},    {1, 4, 16},    {1, 7, 9},     {1, 16, 12},   {1, 33, 31},  {1, 64, 64},  {1, 17, 120},
    {1, 65, 121}, {1, 35, 124}, {1, 121, 128}, {1, 129, 129}, {1, 31, 132},  {1, 9, 144},  {1, 13, 241}, {1, 20, 256},
    {1, 67, 257}, {1, 5, 260},  {1, 257, 36},  {1, 11, 1025}, {1, 18, 1028}, {1, 6, 1040}, {1, 1025, 7}, {1, 1027, 48}};

/// These need fewer kernels: the widths are all odd, or all multiples of 16.
const std::vector<triple> odd_chain_images{{1, 2, 3},    {1, 7, 9},    {1, 65, 121}, {1, 129, 129},
                                           {1, 35, 257}, {1, 9, 1025}, {1, 1025, 7}, {1, 257, 31}};
const std::vector<triple> even_chain_images{{1, 2, 16},   {1, 121, 128}, {1, 33, 144},
                                            {1, 67, 272}, {1, 7, 1040},  {1, 1025, 32}};

const std::vector<triple> chain_volumes{{1, 1, 1},    {2, 2, 2},   {3, 3, 3},    {1, 9, 33},  {9, 1, 33},
                                        {9, 33, 1},   {5, 7, 9},   {4, 16, 16},  {17, 9, 36}, {6, 19, 121},
                                        {5, 10, 129}, {3, 5, 260}, {2, 3, 1025}, {129, 5, 7}, {3, 129, 12},
                                        {257, 2, 16}, {35, 34, 48}};

const longs chain_lengths{1,   2,   3,   4,   5,    9,    16,   31,   120,  121,  124,   128,    129,
                          132, 256, 257, 260, 1024, 1025, 1028, 4097, 8192, 8208, 16385, 100'003};

constexpr std::array all_edges{edge::clamp, edge::wrap, edge::constant, edge::valid};

/// Weighs each tap differently, so that the result changes if two are swapped.
template <class T>
struct weigh {
  auto operator()(const auto& total, const auto& tap) const {
    if constexpr (std::is_floating_point_v<T>) {
      return total * T(0.3) + tap;
    } else {
      return fl::cast<T>(total * 5U + tap);
    }
  }
};

/// Not linear, so that it matters whether it comes before an edge's constant is filled in, or after.
template <class T>
struct scramble {
  auto operator()(const auto& v) const {
    if constexpr (std::is_floating_point_v<T>) {
      return v / (v + T(1));
    } else {
      return fl::cast<T>((v ^ (v >> 3U)) + 1U);
    }
  }
};

/// The stencil, and then a map.
template <class T, std::size_t N, std::size_t Taps>
twin_array<T, N> operator>>(const twin_array<T, N>& x, const stencil<Taps>& taps) {
  const T fill = 77 + taps.offsets[0][2];  // Stages differ in their constants.
  host_array<T> host = stencil_on_host(x.host, taps, fill, weigh<T>{});
  for (T& item : host.items) item = scramble<T>{}(item);
  return {lazy_stencil(x.lazy, taps, fill, weigh<T>{}) | fl::map(scramble<T>{}), std::move(host)};
}

template <class T, std::size_t N>
twin_array<T, N> blend(twin_array<T, N> a, const twin_array<T, N>& b) {
  for (std::size_t i = 0; i < a.host.items.size(); ++i) a.host.items[i] = weigh<T>{}(a.host.items[i], b.host.items[i]);
  return {fl::zip(a.lazy, b.lazy) | fl::map(weigh<T>{}), std::move(a.host)};
}

stencil<3> across(edge rule, int left = -1, int right = 1) {
  return {rule, {{{0, 0, left}, {0, 0, 0}, {0, 0, right}}}};
}
stencil<3> down(edge rule) { return {rule, {{{0, -1, 0}, {0, 0, 0}, {0, 2, 0}}}}; }
stencil<3> slanted(edge rule) { return {rule, {{{0, -2, 3}, {0, 1, -4}, {0, 4, 1}}}}; }
stencil<3> through(edge rule) { return {rule, {{{-1, 0, 1}, {0, 1, -1}, {2, -1, 0}}}}; }
stencil<4> star(edge rule) { return {rule, {{{0, 0, -1}, {0, 0, 1}, {0, -1, 0}, {0, 1, 0}}}}; }
stencil<6> star_3d(edge rule) {
  return {rule, {{{0, 0, -1}, {0, 0, 1}, {0, -1, 0}, {0, 1, 0}, {-1, 0, 0}, {1, 0, 0}}}};
}

/// Calls `check` with a random array of each shape.
template <class T, std::size_t N>
void for_each_input(const std::vector<triple>& shapes, const layout_rule& rule,
                    const std::function<void(const twin_array<T, N>&)>& check) {
  for (const triple& extents : shapes) {
    INFO(to_text(extents), ", ", std::string(rule.name));
    strided_array<T, N> input(extents, rule);
    check(input.twin());
  }
}

template <class T, std::size_t N>
void check_stored(const twin_array<T, N>& x, const layout_rule& rule) {
  strided_array<T, N>(x.host.extents, rule, 2).check_store(x);
}

std::vector<triple> chain_rows() {
  std::vector<triple> rows;
  for (const std::int64_t length : chain_lengths) rows.push_back({1, 1, length});
  return rows;
}

using image = twin_array<unsigned, 2>;

image short_chain(const image& x) { return x >> across(edge::wrap) >> down(edge::clamp); }

void check_reductions_after(const image& x, bool is_one_evaluation) {
  const auto coarse = [](auto v) { return v >> 22U; };  // The greatest occurs several times, and the first must win.
  const random_graph::composition<unsigned> in_order;
  const auto sum = x.lazy | fl::sum();
  const auto best = x.lazy | fl::map(coarse) | fl::argmax();
  const auto folded = x.lazy | fl::reduce(3U, in_order);
  const auto [got_sum, got_best, got_folded] =
      is_one_evaluation ? fl::eval(sum, best, folded) : std::tuple{fl::eval(sum), fl::eval(best), fl::eval(folded)};
  const std::vector<unsigned>& items = x.host.items;
  const auto is_less = [&](unsigned a, unsigned b) { return coarse(a) < coarse(b); };
  const std::tuple got{got_sum.get(), got_best.get(), got_folded.get()};
  CHECK(std::get<0>(got) == std::accumulate(items.begin(), items.end(), std::uint64_t{0}));
  CHECK(std::get<1>(got) == std::max_element(items.begin(), items.end(), is_less) - items.begin());
  CHECK(std::get<2>(got) == std::accumulate(items.begin(), items.end(), 3U, in_order));
}

void check_scan_and_filter_after(const image& x) {
  const random_graph::composition<unsigned> in_order;
  std::vector<unsigned> running = x.host.items;
  std::partial_sum(running.begin(), running.end(), running.begin(), in_order);
  CHECK(first_difference((x.lazy | fl::flatten() | fl::scan(in_order)).to_host(), running) == -1);

  const auto is_kept = [](auto v) { return v % 3U == 0U; };
  std::vector<unsigned> kept;
  std::copy_if(x.host.items.begin(), x.host.items.end(), std::back_inserter(kept), is_kept);
  CHECK(first_difference((x.lazy | fl::flatten() | fl::filter(is_kept)).to_host(), kept) == -1);
}

/// The first output is also the second's input.
void check_two_outputs(const image& x) {
  const image middle = blend(x >> across(edge::clamp), x >> down(edge::wrap));
  const image last = middle >> star(edge::constant);
  const auto [got_middle, got_last] = fl::eval(middle.lazy, last.lazy);
  check_values(image{got_middle, middle.host});
  check_values(image{got_last, last.host});
}

void check_in_place(const std::vector<triple>& shapes, const layout_rule& rule) {
  for (const triple& extents : shapes) {
    INFO(to_text(extents), ", ", std::string(rule.name));
    strided_array<unsigned, 2> both(extents, rule);
    both.check_store(short_chain(both.twin()));
  }
}

}  // namespace

TEST_CASE("each stencil of a chain keeps its own edge rule, on any shape") {
  for (const layout_rule& rule : {dense, unaligned}) {
    for_each_input<unsigned, 2>(chain_images, rule, [&](const auto& x) {
      check_stored(x >> star(edge::clamp) >> slanted(edge::wrap) >> star(edge::constant), rule);
    });
  }
}

TEST_CASE("four steps that each reuse their source give the bits of separate steps") {
  for_each_input<float, 2>(chain_images, dense, [](auto u) {
    for (int step = 0; step < 4; ++step) u = blend(u, u >> star(edge::clamp));
    check_values(u);
  });
}

TEST_CASE("valid edges shrink a pitched image of bytes, down to nothing") {
  for_each_input<std::uint8_t, 2>(chain_images, pitched, [](const auto& x) {
    check_stored(x >> across(edge::valid, -1, 3) >> star(edge::clamp) >> down(edge::valid), pitched);
  });
}

TEST_CASE("a chain runs in one dimension") {
  for (const layout_rule& rule : {dense, unaligned}) {
    for_each_input<std::uint16_t, 1>(chain_rows(), rule, [&](const auto& x) {
      const auto y = x >> across(edge::wrap, -4, 2) >> across(edge::constant);
      check_stored(blend(y, y >> across(edge::clamp, -3, 4)) >> across(edge::valid), rule);
    });
  }
}

TEST_CASE("a chain runs in three dimensions") {
  for_each_input<std::uint64_t, 3>(chain_volumes, dense, [](const auto& x) {
    check_values(blend(x, x >> star_3d(edge::wrap)) >> through(edge::clamp));
  });
}

TEST_CASE("a chain's offsets may exceed the extents many times") {
  for_each_input<unsigned, 2>(odd_chain_images, dense, [](const auto& x) {
    const std::array<triple, 3> far{{{0, -9, 130}, {0, 0, -1}, {0, 40, -17}}};
    check_values(x >> stencil<3>{edge::clamp, far} >> stencil<3>{edge::wrap, far});
  });
}

TEST_CASE("two stencils share a source, and a chain has two outputs") {
  for_each_input<unsigned, 2>(even_chain_images, dense, check_two_outputs);
}

TEST_CASE("a chain's items may be tuples") {
  using item = std::tuple<std::uint8_t, double>;
  const auto weigh_both = [](const auto& a, const auto& b) {
    return std::tuple{weigh<std::uint8_t>{}(std::get<0>(a), std::get<0>(b)),
                      weigh<double>{}(std::get<1>(a), std::get<1>(b))};
  };
  for_each_input<std::uint8_t, 2>(odd_chain_images, dense, [&](const auto& bytes) {
    const auto widen = [](auto v) { return std::tuple{v, v * 0.25}; };
    twin_array<item, 2> x{bytes.lazy | fl::map(widen), {bytes.host.extents, {}}};
    for (const std::uint8_t v : bytes.host.items) x.host.items.push_back(widen(v));
    const item fill{9, -2.5};
    for (const stencil<3>& taps : {slanted(edge::wrap), down(edge::constant)})
      x = {lazy_stencil(x.lazy, taps, fill, weigh_both), stencil_on_host(x.host, taps, fill, weigh_both)};
    check_values(x);
  });
}

TEST_CASE("reductions after a chain see each item once, in row-major order") {
  for_each_input<unsigned, 2>(odd_chain_images, dense, [](auto& x) { check_reductions_after(short_chain(x), true); });
}

TEST_CASE("a scan and a filter follow a chain") {
  for_each_input<unsigned, 2>(odd_chain_images, dense, [](auto& x) { check_scan_and_filter_after(short_chain(x)); });
}

TEST_CASE("a chain that is stored over its input reads the old items") { check_in_place(even_chain_images, dense); }

TEST_CASE("any edge rule follows any other" * doctest::test_suite("large")) {
  for (const edge first : all_edges) {
    for (const edge second : all_edges) {
      INFO("edge rules ", first, " and ", second);
      for_each_input<unsigned, 2>(chain_images, dense,
                                  [&](const auto& x) { check_values(x >> slanted(first) >> star(second)); });
      for_each_input<std::uint64_t, 3>({{2, 3, 3}, {5, 7, 9}, {6, 19, 129}, {67, 9, 35}}, dense,
                                       [&](const auto& x) { check_values(x >> through(first) >> through(second)); });
    }
  }
}

TEST_CASE_TEMPLATE("five stencils run on items of any size" * doctest::test_suite("large"), T, std::uint8_t,
                   std::uint16_t, std::uint64_t) {
  for (const layout_rule& rule : {dense, unaligned}) {
    for_each_input<T, 2>(chain_images, rule, [&](const auto& x) {
      const auto y = x >> across(edge::wrap) >> down(edge::clamp);
      check_stored(blend(y, y >> slanted(edge::constant) >> down(edge::wrap)) >> across(edge::clamp, -4, 4), rule);
    });
  }
}

TEST_CASE("a chain reads and writes any layout" * doctest::test_suite("large")) {
  for (const std::vector<triple>& shapes : {odd_chain_images, even_chain_images}) {
    for (const layout_rule& rule : {pitched_unaligned, odd_pitch, column_major, upside_down, mirrored}) {
      for_each_input<unsigned, 2>(shapes, rule, [&](const auto& x) { check_stored(short_chain(x), rule); });
      check_in_place(shapes, rule);
    }
    for (const layout_rule& rule : {one_row, one_column})
      for_each_input<unsigned, 2>(shapes, rule, [](const auto& x) { check_values(short_chain(x)); });
  }
}

TEST_CASE("an item's neighbour can be read in the kernel of a chain, a transpose or a scan of columns") {
  const fl::shape square{64, 64};
  const fl::vector<int> x(random_items(std::int64_t{64} * 64));
  const auto rise = [](auto, auto previous, auto item) { return item - previous; };
  const auto rises = fl::detail::with_previous("rise", fl::span(x), rise) | fl::reshape(square);
  const fl::tensor<int, 2> stored = rises;
  const auto step = fl::stencil(fl::edge::clamp, fl::offset<2>{-1, 0}, fl::offset<2>{0, 1}) | fl::map(fl::plus);
  const auto check = [&](const auto& stage) {
    const auto other = x | fl::reshape(square) | stage;
    CHECK((rises + other).to_host() == (stored + other).to_host());
  };
  check(step | step);
  check(fl::transpose());
  check(fl::along(0, fl::scan(fl::plus)));
}

TEST_CASE("what follows a chain does so on any shape" * doctest::test_suite("large")) {
  std::vector<triple> shapes = chain_images;
  shapes.insert(shapes.end(), {{1, 1030, 1027}, {1, 1025, 1040}});
  for_each_input<unsigned, 2>(shapes, dense, [](const auto& x) {
    const image y = short_chain(x);
    check_reductions_after(y, false);
    check_scan_and_filter_after(y);
    check_two_outputs(x);
  });
  check_in_place(shapes, dense);
}

}  // namespace arrays
