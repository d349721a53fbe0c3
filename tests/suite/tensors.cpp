// Tensors: their memory, views, broadcasting and stores.
#include <numeric>
#include <random>
#include <sstream>

#include "checks.hpp"

namespace {

fl::tensor_expr<int, 2> counting(std::int64_t rows, std::int64_t columns) {
  return fl::iota<int>(rows * columns) | fl::reshape(fl::shape{rows, columns});
}

std::string printed(const auto& x) {
  std::ostringstream text;
  text << x;
  return text.str();
}

/// Three axes in any order, each with gaps or none, and forwards or backwards.
struct random_layout {
  random_layout(const fl::shape<3>& of, std::mt19937& bits) : shape(of) {
    std::array order{0, 1, 2};
    std::shuffle(order.begin(), order.end(), bits);
    for (const int axis : order) {
      const std::int64_t step = room + static_cast<std::int64_t>(bits() % 2);
      room = step * shape.extents[axis];
      strides[axis] = bits() % 3 == 0 ? -step : step;
      first += strides[axis] < 0 ? room - step : 0;
    }
  }

  longs positions() const {
    longs all;
    for (std::int64_t i = 0; i < shape.extents[0]; ++i) {
      for (std::int64_t j = 0; j < shape.extents[1]; ++j) {
        for (std::int64_t k = 0; k < shape.extents[2]; ++k)
          all.push_back(first + i * strides[0] + j * strides[1] + k * strides[2]);
      }
    }
    return all;
  }

  fl::tensor_span<int, 3> in(fl::vector<int>& memory) const { return {memory.data() + first, shape, strides}; }

  fl::shape<3> shape;
  std::array<std::int64_t, 3> strides{};
  std::int64_t first = 0;
  std::int64_t room = 1;
};

}  // namespace

TEST_CASE("a tensor owns its items, and takes on the shape of what it is assigned") {
  fl::tensor<int, 2> m = counting(2, 3);
  const int* memory = m.data();
  const fl::tensor<int, 2> copy = m;
  m = m | fl::transpose();
  CHECK(m.data() == memory);
  CHECK(m.shape() == fl::shape{3, 2});
  m += fl::vector<int>{10, 20};
  CHECK(printed(m) == "[[10, 23], [11, 24], [12, 25]]");
  CHECK(copy.to_host() == ints{0, 1, 2, 3, 4, 5});

  fl::tensor<int, 2> moved = std::move(m);
  CHECK(m.shape() == fl::shape{0, 0});  // NOLINT(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  moved = counting(1, 2);
  CHECK(printed(moved) == "[[0, 1]]");
  CHECK(fl::tensor<float, 3>(fl::shape{1, 2, 1}).to_host() == floats{0, 0});
  CHECK_THROWS_AS((fl::tensor<int, 2>(fl::shape{2, 2}, {1, 2, 3})), fl::size_mismatch);

  fl::vector<int> flat(6);
  const auto [most, doubled] = fl::eval(copy | fl::flatten() | fl::store(flat), copy | fl::max(), copy * 2.0F);
  static_assert(std::is_same_v<decltype(doubled), const fl::tensor<float, 2>>);
  CHECK(most.get() == 5);
  CHECK(printed(doubled) == "[[0, 2, 4], [6, 8, 10]]");
}

TEST_CASE("maps, effects and whole reductions take a tensor as they take a sequence") {
  const auto m = counting(2, 3) | fl::transpose();
  CHECK((fl::zip(m, 1.5F) | fl::map([](auto a, auto b) { return a * b; })).to_host() == floats{0, 4.5, 1.5, 6, 3, 7.5});
  CHECK(fl::select(m > 2, fl::max(m, 4), -m).to_host() == ints{0, 4, -1, 4, -2, 5});
  CHECK(((m - (m | fl::max())) | fl::label("below")).shape() == fl::shape{3, 2});
  CHECK((m | fl::argmax()).get() == 5);
  CHECK((m | fl::find_first([](auto v) { return v == 1; })).get() == 2);
  CHECK((m | fl::count([](auto v) { return v > 1; })).get() == 4);
  fl::vector<int> seen(6);
  fl::eval(m | fl::for_each([to = fl::span(seen)](auto v) { to[v] += 1; }));
  CHECK(seen.to_host() == ints(6, 1));
}

TEST_CASE("views compose, at any rank") {
  const auto cube = fl::iota<int>(24) | fl::reshape(fl::shape{2, 3, 4});
  CHECK((cube | fl::permute(1, -1, 0) | fl::permute(2, 0, 1)).to_host() == cube.to_host());
  const auto corner = cube | fl::transpose() | fl::along(0, fl::slice(1, 4, 2)) | fl::along(1, fl::slice(2, 3));
  CHECK(printed(corner | fl::along(-1, fl::reverse())) == "[[[21, 9]], [[23, 11]]]");
  CHECK(printed(corner | fl::reshape(fl::shape{1, 4}) | fl::new_axis(-1)) == "[[[9], [21], [11], [23]]]");
  CHECK(kernel_count(corner | fl::sum()) == 1);

  const auto bits = fl::iota<int>(256) | fl::reshape(fl::shape{2, 2, 2, 2, 2, 2, 2, 2}) | fl::transpose();
  ints reversed_bits(256);
  for (unsigned i = 0; i < 256; ++i) reversed_bits[i] = static_cast<int>(fl::bit_reverse(i) >> 24);
  CHECK(bits.to_host() == reversed_bits);
  CHECK(printed(fl::indices(fl::shape{2, 1, 2})) == "[[[(0 0 0), (0 0 1)]], [[(1 0 0), (1 0 1)]]]");
}

TEST_CASE("a part of a sequence that is given a shape is transposed as memory is") {
  const fl::vector<int> x = fl::iota<int>(20'000);
  const auto turned = [](const auto& items) { return items | fl::reshape(fl::shape{2, 3}) | fl::transpose(); };
  CHECK(printed(turned(x | fl::slice(5, 11))) == "[[5, 8], [6, 9], [7, 10]]");
  CHECK(printed(turned(x | fl::slice(1, 13, 2) | fl::reverse()) | fl::along(0, fl::slice(1, 3))) == "[[9, 3], [7, 1]]");
  const auto square = x | fl::slice(16, 16 + 128 * 128) | fl::reshape(fl::shape{128, 128}) | fl::transpose();
  CHECK_MENTIONS(fl::explain(square).kernels()[0].cuda_source(), "fl::patches<");
}

TEST_CASE("tensors are joined along any axis") {
  const auto m = counting(2, 2);
  CHECK(printed(fl::concat(0, m, counting(1, 2))) == "[[0, 1], [2, 3], [0, 1]]");
  CHECK(printed(fl::concat(-1, m, counting(2, 0), counting(2, 1) * 0.5F)) == "[[0, 1, 0], [2, 3, 0.5]]");
  CHECK_MENTIONS(message_of<fl::size_mismatch>([&] { fl::concat(1, m, counting(3, 2)); }), "2 x 2 and 3 x 2");
}

TEST_CASE("shapes broadcast from the last axis") {
  const fl::vector<int> tens{10, 20};
  CHECK(printed((tens | fl::new_axis(1)) + fl::iota<int>(3)) == "[[10, 11, 12], [20, 21, 22]]");
  CHECK(((counting(2, 1) | fl::new_axis(0)) + (tens | fl::reshape(fl::shape{2, 1, 1}))).to_host() ==
        ints{10, 11, 20, 21});
  CHECK_MENTIONS(message_of<fl::size_mismatch>([&] { counting(2, 3) + tens; }), "shapes 2 x 3 and 2,");

  fl::tensor<int, 2> rows(fl::shape{2, 2});
  fl::eval(tens | fl::store(rows));
  CHECK(rows.to_host() == ints{10, 20, 10, 20});
  fl::tensor<int, 2> one_row(fl::shape{1, 2});
  CHECK_MENTIONS(message_of<fl::size_mismatch>([&] { fl::eval(rows | fl::store(one_row)); }),
                 "2 x 2 is stored in one of 1 x 2");
}

TEST_CASE("a length that only the device knows is checked there") {
  const auto odd = fl::iota<int>(8) | fl::filter([](auto v) { return v % 2 == 1; });
  CHECK(printed(odd | fl::reshape(fl::shape{2, 2}) | fl::transpose()) == "[[1, 5], [3, 7]]");
  CHECK((counting(2, 4) + odd).to_host() == ints{1, 4, 7, 10, 5, 8, 11, 14});
  CHECK(printed(odd | fl::slice(1, 3) | fl::new_axis(1)) == "[[3], [5]]");
  CHECK_THROWS_AS((odd | fl::reshape(fl::shape{1, 3})).to_host(), fl::size_mismatch);
  CHECK_THROWS_AS((odd | fl::reshape(fl::shape{2, 3})).to_host(), fl::error);
  CHECK_THROWS_AS(odd | fl::reshape(fl::shape{3, 3}), fl::size_mismatch);
  CHECK_MENTIONS(message_of([&] { odd | fl::new_axis(0); }), "only the device knows");
  forget_errors();
}

TEST_CASE("any strides are read and written, and overlapping views read the old items") {
  std::mt19937 bits(1);
  for (int round = 0; round < 24; ++round) {
    CAPTURE(round);
    const fl::shape shape{1 + bits() % 3, 2 + bits() % 4, round % 2 == 0 ? 7 : 132};
    const random_layout from(shape, bits);
    const random_layout to(shape, bits);
    const ints before = random_items(std::max(from.room, to.room), -999, 999, round);
    fl::vector<int> memory(before);
    fl::vector<int> apart(before);
    const longs read = from.positions();
    const longs written = to.positions();
    ints expected = before;
    for (std::size_t i = 0; i < read.size(); ++i) expected[written[i]] = before[read[i]] + 1;

    fl::eval((from.in(round % 3 == 0 ? memory : apart) + 1) | fl::store(to.in(memory)));
    CHECK(first_difference(memory.to_host(), expected) == -1);
  }
}

TEST_CASE("a span's slices are written through, several at once") {
  fl::tensor<int, 2> m(fl::shape{4, 3});
  const fl::tensor_span all(m);
  fl::eval(fl::zip(counting(2, 2), 9) |
           fl::store(all.slice(0, 0, 2).slice(1, 1, 3), all.slice(0, 2, 4).slice(1, 0, 3, 2)));
  CHECK(printed(m) == "[[0, 0, 1], [0, 2, 3], [9, 0, 9], [9, 0, 9]]");
  CHECK(all.slice(-1, 1, 1).to_host().empty());
  CHECK_THROWS_AS(all.slice(1, 0, 4), fl::out_of_range);
  CHECK_MENTIONS(message_of([&] { fl::eval(fl::zip(m, m) | fl::store(all, m)); }), "overlap");
}

TEST_CASE("an output may not repeat an item, though an input may") {
  fl::vector<int> memory{1, 2, 3, 4};
  const fl::tensor_span<int, 2> repeated(memory.data(), fl::shape{2, 3}, {0, 1});
  const fl::tensor_span<int, 2> windows(memory.data(), fl::shape{2, 3}, {1, 1});
  CHECK((repeated + windows).to_host() == ints{2, 4, 6, 3, 5, 7});
  for (const auto& out : {repeated, windows})
    CHECK_MENTIONS(message_of([&] { fl::eval(counting(2, 3) | fl::store(out)); }), "strides overlap");
  CHECK(memory.to_host() == ints{1, 2, 3, 4});
}

TEST_CASE("a functor's index is checked against its own axis") {
  fl::tensor<int, 2> m(fl::shape{2, 3});
  const fl::tensor_span cells(m);
  const auto mark_columns = [&](int count) {
    fl::eval(fl::iota<int>(count) | fl::for_each([=](auto column) { cells(0, column) = column + 1; }));
  };
  mark_columns(3);
  CHECK(m.to_host() == ints{1, 2, 3, 0, 0, 0});
  mark_columns(4);
  CHECK_MENTIONS(message_of<fl::out_of_range>([&] { m.to_host(); }), "index 3 in a sequence of 3");
  CHECK(fl::span(m.data(), 6).to_host() == ints{1, 2, 3, 0, 0, 0});
  forget_errors();

  const fl::tensor<int, 2> other(fl::shape{2, 3});
  const auto before_row =
      fl::full(1, -1) | fl::map([in = fl::tensor_span(other)](auto column) { return in(1, column); });
  CHECK_MENTIONS(message_of<fl::out_of_range>([&] { before_row.to_host(); }), "index -1 in a sequence of 3");
  forget_errors();
}

TEST_CASE("a span is indexed in a grid, a loop and a comparator too") {
  fl::tensor<int, 2> m(fl::shape{2, 3});
  const fl::tensor_span cells(m);
  fl::eval(fl::kernel(fl::grid{2, 3}, [=](auto thread) {
    cells(thread.block_index(), thread.local_index()) = fl::cast<int>(5 - thread.index());
  }));
  CHECK(m.to_host() == ints{5, 4, 3, 2, 1, 0});
  const auto row_sum = [=](auto row) {
    const auto add_next = [&](auto column, auto sum) { return std::tuple{column + 1, sum + cells(row, column)}; };
    return std::get<1>(fl::loop(
        std::tuple{0, 0}, [](auto column, auto) { return column < 3; }, add_next));
  };
  CHECK((fl::iota<int>(2) | fl::map(row_sum)).to_host() == ints{12, 3});
  const auto by_first_row = [=](auto a, auto b) { return cells(0, a) < cells(0, b); };
  CHECK((fl::iota<int>(3) | fl::sort(by_first_row)).to_host() == ints{2, 1, 0});
}

TEST_CASE("bad shapes, strides and axes get a clear error") {
  const auto m = counting(2, 3);
  int item = 0;
  constexpr std::int64_t large = std::int64_t{1} << 40;
  CHECK_MENTIONS(message_of([&] { m | fl::reshape(fl::shape{-2, -3}); }), "-2 x -3 is not a shape");
  CHECK_MENTIONS(message_of([&] { fl::indices(fl::shape{large, 0, large}); }), "is not a shape");
  CHECK_MENTIONS(message_of([&] { fl::iota(large) + (fl::iota(large) | fl::new_axis(1)); }), "is not a shape");
  CHECK_MENTIONS(message_of([&] { fl::tensor_span(&item, fl::shape{large, 1}, {-large, 1}); }), "items, not bytes");
  CHECK_MENTIONS(message_of<fl::out_of_range>([&] { m | fl::new_axis(3); }), "no axis 3 among 3");
  CHECK_MENTIONS(message_of<fl::out_of_range>([&] { m | fl::permute(0, -3); }), "no axis -3 among 2");
  CHECK_MENTIONS(message_of([&] { m | fl::permute(1, -1); }), "axis 1 occurs twice");
}

TEST_CASE("new extents and strides compile nothing") {
  const auto turned_sum = [](std::int64_t rows, std::int64_t columns) {
    const fl::vector<int> memory(rows * (columns + 2), 1);
    const fl::tensor_span<const int, 2> image(memory.data(), fl::shape{rows, columns}, {columns + 2, 1});
    return (((image | fl::transpose()) + fl::iota<int>(rows)) | fl::sum()).get();
  };
  CHECK(turned_sum(17, 5) == 5 * 17 * 9);
  const fl::counts before = fl::counters();
  CHECK(turned_sum(101, 70) == 70 * 101 * 51);
  CHECK(fl::counters().compiles + fl::counters().disk_hits == before.compiles + before.disk_hits);
}

TEST_CASE("a stencil takes a tensor's shape, and gives one") {
  const auto m = counting(3, 4);
  const auto difference = fl::map([](auto a, auto b) { return b - a; });
  const auto inner = m | fl::stencil(fl::edge::valid, fl::offset{0, -1}, fl::offset{1, 1}) | difference;
  CHECK(printed(inner) == "[[6, 6], [6, 6]]");
  const auto around = fl::stencil(fl::edge::wrap, std::array{fl::offset{0, -1}, fl::offset{0, 1}}) |
                      fl::map([](auto taps) { return taps[1] - taps[0]; });
  CHECK(printed(m | fl::transpose() | fl::along(0, fl::slice(0, 1)) | around) == "[[-4, 8, -4]]");
}
