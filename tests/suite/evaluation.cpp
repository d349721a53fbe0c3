// Ownership, overlap, and what an evaluation costs.
#include <numeric>
#include <optional>
#include <utility>

#include "checks.hpp"

TEST_CASE("an expression sees its vector as it is at each eval") {
  fl::vector<int> s{1, 2};
  const auto e = s * 2;
  const fl::span view(s);
  const fl::vector<int> copy = s;
  SUBCASE("assigned an expression") { s = s + 1; }
  SUBCASE("assigned host items") { s = {2, 3}; }
  SUBCASE("assigned a temporary") { s = fl::vector<int>{2, 3}; }
  SUBCASE("assigned a copy") {
    const fl::vector<int> other{2, 3};
    s = other;
  }
  SUBCASE("stored to") { fl::eval((s + 1) | fl::store(view)); }
  CHECK(e.to_host() == ints{4, 6});
  CHECK(view.to_host() == ints{2, 3});
  CHECK(copy.to_host() == ints{1, 2});
}

TEST_CASE("expressions and spans keep their vector alive, and follow it when it moves") {
  std::optional<fl::vector<int>> x(fl::vector<int>{1, 2});
  const auto e = *x + 1;
  const fl::span view(*x);
  {
    fl::vector<int> moved = std::move(*x);
    moved *= 10;
  }
  x.reset();
  CHECK(e.to_host() == ints{11, 21});
  CHECK(view.to_host() == ints{10, 20});
}

TEST_CASE("an expression or span throws once its vector has another length") {
  fl::vector<int> x{1, 2};
  const auto e = x * 2;
  const fl::span view(x);
  x = {1, 2, 3};
  CHECK_THROWS_AS(fl::eval(e), fl::size_mismatch);
  CHECK_THROWS_AS(view.to_host(), fl::size_mismatch);
}

TEST_CASE("assigning the same length writes in place") {
  fl::vector<int> x{1, 2, 3};
  const int* before = x.data();
  x = x | fl::reverse();
  x += 1;
  CHECK(x.data() == before);
  CHECK(x.to_host() == ints{4, 3, 2});
  x = x | fl::slice(0, 2);
  CHECK(x.to_host() == ints{4, 3});
}

TEST_CASE("expressions read the values from before the stores, whatever overlaps") {
  for (const int size : {4, 1 << 22}) {
    ints items(size);
    std::iota(items.begin(), items.end(), 1);
    fl::vector<int> a(items);
    SUBCASE("rotation") {
      a = fl::concat(a | fl::slice(2, size), a | fl::slice(0, 2));
      std::rotate(items.begin(), items.begin() + 2, items.end());
    }
    SUBCASE("shift between spans") {
      fl::eval(fl::span(a).subspan(0, size - 1) | fl::store(fl::span(a.data() + 1, size - 1)));
      std::shift_right(items.begin(), items.end(), 1);
    }
    SUBCASE("scatter onto its input") {
      fl::eval(a | fl::scatter(size - a, a));
      std::reverse(items.begin(), items.end());
    }
    SUBCASE("a later kernel reads what an earlier one stores to") {
      const auto rest = fl::eval((a * 0) | fl::store(a), (a | fl::max()) - a);
      CHECK(rest[0] == size - 1);
      items.assign(size, 0);
    }
    CHECK(first_difference(a.to_host(), items) == -1);
  }
}

TEST_CASE("two stores can swap") {
  fl::vector<int> a{1, 2};
  fl::vector<int> b{3, 4};
  fl::eval(a | fl::store(b), b | fl::store(a));
  CHECK(a.to_host() == ints{3, 4});
  CHECK(b.to_host() == ints{1, 2});
}

TEST_CASE("a plan made for separate vectors is not reused for the same one") {
  fl::vector<int> a = fl::iota<int>(50'000);
  fl::vector<int> b(a.size());
  const auto flip = [](const fl::vector<int>& from, fl::vector<int>& to) {
    fl::eval(from | fl::reverse() | fl::store(to));
  };
  flip(a, b);
  flip(a, a);
  CHECK(a.to_host() == b.to_host());
}

TEST_CASE("a scalar stays on the device, and can be updated from itself") {
  fl::vector<int> x(50'000, 1);
  fl::scalar<int> level(5);
  fl::eval((x + level) | fl::store(x), (level + 1) | fl::store(level));
  level += x | fl::max();
  CHECK((x | fl::min()).get() == 6);
  CHECK(level.get() == 12);
}

TEST_CASE("separate outputs may differ in length") {
  const auto [two, three] = fl::eval(fl::iota<int>(2), fl::iota<int>(3));
  CHECK(two.to_host() == ints{0, 1});
  CHECK(three.to_host() == ints{0, 1, 2});
}

TEST_CASE("only reading waits") {
  fl::vector<float> x(1000, 2);
  const auto before = fl::counters().waits;
  x = x / (x | fl::sum());
  const fl::scalar<float> largest = x | fl::max();
  CHECK(fl::counters().waits == before);
  CHECK(largest.get() == 0.001F);
  CHECK(fl::counters().waits == before + 1);
}

TEST_CASE("a pipeline allocates its outputs and under 1% more") {
  const fl::vector<float> x(1 << 20, 1);
  const auto before = fl::counters().allocated_bytes;
  const auto y = fl::sqrt(x * 2.0F + 1.0F) | fl::reverse();
  const auto [items, total] = fl::eval(y, y | fl::sum());
  const std::int64_t output = items.size() * std::int64_t{sizeof(float)};
  CHECK(fl::counters().allocated_bytes - before >= output);
  CHECK(fl::counters().allocated_bytes - before < output + output / 100);
}

TEST_CASE("a new value, length or address compiles nothing") {
  const auto run = [](int size, int k) {
    const fl::vector<int> x(ints(size, k));
    return (((x | fl::slice(k, size)) * k / k + k) | fl::sum()).get();
  };
  CHECK(run(100, 4) == 96 * 8);
  const auto before = fl::counters();
  CHECK(run(70'001, 9) == 69'992 * 18);
  CHECK(run(1, 1) == 0);
  CHECK(run(5, 0) == 0);
  CHECK(fl::counters().compiles == before.compiles);
  CHECK(fl::counters().disk_hits == before.disk_hits);
  CHECK(fl::counters().memory_hits == before.memory_hits + 3);
}

TEST_CASE("a span of host memory is worked on in place, by the CPU") {
  ints items{1, 2, 3};
  const fl::span s(items);
  CHECK(s.where() == fl::cpu());
  fl::eval((s * s) | fl::store(s));
  CHECK(items == ints{1, 4, 9});
}

TEST_CASE("vectors are copied between devices") {
  const fl::vector<int> here({1, 2}, fl::cpu());
  const fl::vector<int> there(here, fl::default_device());
  CHECK(there.where() == fl::default_device());
  const fl::vector<int> back(fl::eval(there + 1), fl::cpu());
  CHECK((back + here).to_host() == ints{3, 5});
  CHECK(fl::eval(fl::cpu(), fl::iota(2)).where() == fl::cpu());
  if (there.where().is_gpu()) CHECK_MENTIONS(message_of([&] { fl::eval(here + there); }), "Copy the data");
}

TEST_CASE("a functor whose host numbers change from call to call is refused") {
  fl::vector<int> x(4);
  int next = 0;
  const auto counting = [&](auto v) { return v + next++; };
  const auto writing = [&, to = fl::span(x)](auto) { to[0] = next++; };
  CHECK_MENTIONS(message_of([&] { x | fl::map(counting); }), "host state");
  CHECK_MENTIONS(message_of([&] { x | fl::filter(counting); }), "host state");
  CHECK_MENTIONS(message_of([&] { x | fl::adjacent([&](auto, auto v) { return counting(v); }); }), "host state");
  CHECK_MENTIONS(message_of([&] { fl::eval(x | fl::for_each(writing)); }), "host state");
  CHECK_MENTIONS(message_of([&] { fl::eval(fl::kernel({}, writing)); }), "host state");
}
