// Tuples, pairs, arrays and structs as elements.
#include <array>
#include <numeric>
#include <tuple>
#include <utility>

#include "checks.hpp"

namespace shapes {

struct point {
  float x;
  float y;
  bool operator==(const point&) const = default;
};

struct body {
  char tag;
  point at;
  std::pair<double, bool> extra;
  bool operator==(const body&) const = default;
};

struct alignas(16) padded {
  std::int16_t value;
  bool operator==(const padded&) const = default;
};

}  // namespace shapes

FUSELAGE_STRUCT(shapes::point, x, y);
FUSELAGE_STRUCT(shapes::body, tag, at, extra);
FUSELAGE_STRUCT(shapes::padded, value);

using shapes::body;
using shapes::point;

TEST_CASE("tuples and pairs nest") {
  using item = std::tuple<char, std::pair<double, std::tuple<bool, short>>, int>;
  const fl::vector<item> x{{'a', {1.5, {true, 2}}, 3}, {'b', {2.5, {false, 4}}, 5}};
  const auto turn = [](auto letter, auto inner, auto last) {
    return std::pair{inner.second, std::tuple{last + inner.first, letter}};
  };
  using turned = std::pair<std::tuple<bool, short>, std::tuple<double, char>>;
  CHECK((x | fl::map(turn)).to_host() == std::vector<turned>{{{true, 2}, {4.5, 'a'}}, {{false, 4}, {7.5, 'b'}}});
}

TEST_CASE("a functor with one parameter takes a tuple whole") {
  const auto second = [](auto both) { return std::get<1>(both); };
  CHECK((fl::zip(fl::iota<int>(2), 7) | fl::map(second)).to_host() == ints{7, 7});
}

TEST_CASE("structs nest, and their members can be assigned") {
  const fl::vector<body> bodies{{'a', {1, 2}, {3, true}}, {'b', {4, 5}, {6, false}}};
  const auto move = [offset = point{10, 20}](auto b) {
    b.at.x += offset.x;
    b.at.y = fl::select(b.extra.second, b.at.y + offset.y, b.at.y);
    return b;
  };
  CHECK((bodies | fl::map(move)).to_host() ==
        std::vector<body>{{'a', {11, 22}, {3, true}}, {'b', {14, 5}, {6, false}}});
  CHECK(bodies[1].at == point{4, 5});
}

TEST_CASE("structs can be filled, selected and reduced") {
  const fl::vector<point> points(1000, point{1, 2});
  const auto add = [](auto a, auto b) { return fl::make<point>(a.x + b.x, a.y + b.y); };
  CHECK((points | fl::reduce(point{5, 5}, add)).get() == point{1005, 2005});
  CHECK(fl::eval(fl::select(fl::iota(1000) == 1, points, point{0, 9}))[2] == point{0, 9});
}

TEST_CASE("padding is kept in its place") {
  const fl::vector<shapes::padded> x{{1}, {2}, {3}};
  CHECK((x | fl::reverse()).to_host() == std::vector<shapes::padded>{{3}, {2}, {1}});
}

TEST_CASE("store unzips a tuple into several outputs, converting each part") {
  fl::vector<double> first(2);
  fl::vector<point> second(2);
  const auto split = [](auto i) { return std::tuple{i, fl::make<point>(i + 1, i + 2)}; };
  fl::eval(fl::iota<int>(2) | fl::map(split) | fl::store(first, second));
  CHECK(first.to_host() == std::vector<double>{0, 1});
  CHECK(second.to_host() == std::vector<point>{{1, 2}, {2, 3}});
}

TEST_CASE("bools are bytes") {
  const std::vector<bool> flags{true, false, true};
  fl::vector<bool> x(flags);
  x = !x;
  CHECK(x.to_host() == std::vector{false, true, false});
}

TEST_CASE_TEMPLATE("elements of any size are copied and reduced", T, std::array<std::uint8_t, 3>, std::array<int, 3>,
                   std::array<std::int64_t, 128>) {
  std::vector<T> items(1300);
  T total{};
  for (std::size_t i = 0; i < items.size(); ++i) {
    std::iota(items[i].begin(), items[i].end(), i);
    for (std::size_t k = 0; k < total.size(); ++k) total[k] += items[i][k];
  }
  const auto add = [](auto a, const auto& b) {
    for (std::size_t k = 0; k < a.size(); ++k) a[k] += b[k];
    return a;
  };
  const fl::vector<T> x(items);
  CHECK((x | fl::reduce(add)).get() == total);
  std::reverse(items.begin(), items.end());
  CHECK((x | fl::reverse()).to_host() == items);
}
