// Every way to write to memory follows the same rules, filtered or not.
#include "checks.hpp"

namespace {

const auto keep_odd = fl::filter([](auto v) { return v % 2 != 0; });

}  // namespace

TEST_CASE("the outputs of a filtered store may not overlap") {
  const fl::vector<int> x{1, 2, 3};
  const auto pairs = fl::zip(x, 10 * x) | fl::filter([](auto v, auto) { return v % 2 != 0; });
  fl::vector<int> two(2);
  CHECK_MENTIONS(message_of([&] { fl::eval(pairs | fl::store(two, two)); }), "overlap");
  CHECK_MENTIONS(message_of([&] { fl::eval(pairs | fl::store_prefix(two, two)); }), "overlap");

  fl::vector<int> all(5);
  const fl::span<int> room = all;
  CHECK_MENTIONS(message_of([&] { fl::eval(pairs | fl::store(room.subspan(1, 2), room.subspan(0, 2))); }), "overlap");
  CHECK((pairs | fl::store_prefix(room, room.subspan(2))).get() == 2);
  CHECK(all.to_host() == ints{1, 3, 10, 30, 0});
  CHECK_MENTIONS(message_of([&] { (pairs | fl::store_prefix(room, room.subspan(1))).get(); }), "overlap after 1");
  forget_errors();
}

TEST_CASE("outputs that lie apart may both overlap the input") {
  fl::vector<int> x{1, 2, 3, 4};
  const fl::span<int> all = x;
  fl::eval(fl::zip(x | fl::slice(0, 4, 2), x | fl::slice(1, 4, 2)) | fl::store(all.subspan(0, 2), all.subspan(2)));
  CHECK(x.to_host() == ints{1, 3, 2, 4});
}

TEST_CASE("of two writes to one vector the last wins, and both read the old values") {
  fl::vector<int> out(2);
  const fl::span<int> to = out;
  const auto twice = fl::concat(out, out * 2);
  const auto marking = fl::iota<int>(2) | fl::map([=](auto i) { return to[i] = 7; });
  const auto check = [&](const ints& expected, const auto&... writes) {
    out = {1, 3};
    const auto results = fl::eval(writes..., out | fl::sum(), out | fl::max());
    CHECK(out.to_host() == expected);
    CHECK(std::get<std::tuple_size_v<decltype(results)> - 2>(results).get() == 4);
  };
  const fl::effect plain = (out + 10) | fl::store(out);
  const fl::effect filtered = (twice + 20) | keep_odd | fl::store(out);
  check({21, 23}, plain, filtered);
  check({11, 13}, filtered, plain);
  check({1, 3}, (out + 10) | fl::scatter(fl::iota(2), out), twice | keep_odd | fl::store_prefix(out));
  check({7, 7}, plain, marking);
}

TEST_CASE("a filtered store that overwrites a whole vector clears its error") {
  const fl::vector<int> x{1, 2, 3};
  fl::vector<int> failed = x | fl::gather(fl::vector{0, 9});
  CHECK_THROWS_AS(failed.to_host(), fl::out_of_range);
  fl::eval(x | keep_odd | fl::store(failed));
  CHECK(failed.to_host() == ints{1, 3});
  forget_errors();
}
