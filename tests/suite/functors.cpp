// What a traced functor can do: control flow, and reading and writing through spans.
#include <tuple>

#include "checks.hpp"

TEST_CASE("the same functor runs on the host and in a kernel") {
  const auto collatz_steps = [](auto start) {
    const auto step = [](auto v, auto steps) {
      return std::tuple{fl::branch(
                            v % 2 == 0, [&] { return v / 2; }, [&] { return 3 * v + 1; }),
                        steps + 1};
    };
    return std::get<1>(fl::loop(
        std::tuple{start, 0}, [](auto v, auto) { return v > 1; }, step));
  };
  ints expected(20'000);
  for (int i = 0; i < std::ssize(expected); ++i) expected[i] = collatz_steps(i);
  CHECK(expected[27] == 111);
  CHECK((fl::iota<int>(std::ssize(expected)) | fl::map(collatz_steps)).to_host() == expected);
}

TEST_CASE("a loop updates its variables together, and loops nest") {
  const auto fibonacci = [](auto n) {
    const auto step = [](auto k, auto a, auto b) { return std::tuple{k + 1, b, a + b}; };
    return std::get<1>(fl::loop(
        std::tuple{0, 0, 1}, [&](auto k, auto, auto) { return k < n; }, step));
  };
  const auto total_below = [&](auto n) {
    const auto step = [&](auto k, auto total) { return std::tuple{k + 1, total + fibonacci(k)}; };
    return std::get<1>(fl::loop(
        std::tuple{0, 0}, [&](auto k, auto) { return k < n; }, step));
  };
  CHECK((fl::iota<int>(8) | fl::map(total_below)).to_host() == ints{0, 0, 1, 2, 4, 7, 12, 20});
}

TEST_CASE("branch evaluates one side, and select both") {
  fl::vector<int> table{10, 20};
  const fl::vector<int> at{1, 5};
  const auto guarded = [s = fl::span(table)](auto i) {
    return fl::branch(
        i < 2, [&] { return s[i]; }, [] { return -1; });
  };
  const auto unguarded = [s = fl::span(table)](auto i) { return fl::select(i < 2, s[i], -1); };
  CHECK((at | fl::map(guarded)).to_host() == ints{20, -1});
  CHECK_THROWS_AS((at | fl::map(unguarded)).to_host(), fl::out_of_range);
}

TEST_CASE("assigning an outer variable inside branch or loop throws while tracing") {
  const fl::vector<int> x{1};
  const auto in_branch = [](auto v) {
    auto result = v;
    fl::branch(v > 0, [&] { result = v + 1; });
    return result;
  };
  const auto in_loop = [](auto v) {
    auto total = v;
    fl::loop(
        v, [](auto k) { return k < 9; },
        [&](auto k) {
          total += k;
          return k + 1;
        });
    return total;
  };
  CHECK_MENTIONS(message_of([&] { x | fl::map(in_branch); }), "eturn the");
  CHECK_MENTIONS(message_of([&] { x | fl::map(in_loop); }), "eturn the");
  CHECK((x + 1).to_host() == ints{2});
}

TEST_CASE("a traced value is useless outside its functor") {
  const fl::vector<int> x{1};
  std::vector<fl::val<int>> kept;
  x | fl::map([&](auto v) { return kept.emplace_back(v); });
  CHECK_THROWS_AS(x | fl::map([&](auto v) { return v + kept[0]; }), fl::error);
  CHECK_THROWS_AS(kept[0] + 1, fl::error);
}

TEST_CASE("an item of a span acts as a reference") {
  fl::vector<int> x{1, 2, 3};
  const auto once = [&](auto f) {
    fl::eval(fl::iota(1) | fl::for_each([&, s = fl::span(x)](auto) { f(s); }));
    return x.to_host();
  };
  SUBCASE("copying loads") {
    CHECK(once([](auto s) {
            auto t = s[0];
            s[0] = s[1];
            s[1] = t;
          }) == ints{2, 1, 3});
  }
  SUBCASE("a copy writes no memory") {
    CHECK(once([](auto s) {
            auto t = s[0];
            t += 5;
            s[2] = t;
          }) == ints{1, 2, 6});
  }
  SUBCASE("a reference sees later stores") {
    CHECK(once([](auto s) {
            auto&& r = s[0];
            s[0] = 7;
            s[1] = r;
            r += 1;
          }) == ints{8, 7, 3});
  }
  SUBCASE("overlapping spans see each other's stores") {
    CHECK(once([](auto s) {
            const auto rest = s.subspan(1);
            s[0] = rest[0];
            s[1] = 9;
            s[2] = rest[0];
          }) == ints{2, 9, 9});
  }
}

TEST_CASE("a functor with effects runs exactly once an item") {
  fl::vector<int> calls(1);
  const auto counted = [s = fl::span(calls)](auto v) {
    fl::atomic_add(s[0], 1);
    return v;
  };
  const auto x = fl::iota<int>(10) | fl::map(counted);
  SUBCASE("in for_each") { fl::eval(fl::iota(10) | fl::for_each(counted)); }
  SUBCASE("read twice") { CHECK((x + (x | fl::reverse())).to_host() == ints(10, 9)); }
  SUBCASE("read in part") { CHECK((x | fl::slice(2, 4)).to_host() == ints{2, 3}); }
  SUBCASE("read by two kernels") { CHECK(((x - (x | fl::max())) | fl::sum()).get() == -45); }
  SUBCASE("only counted") { CHECK((x | fl::count()).get() == 10); }
  CHECK(calls[0] == 10);
}

TEST_CASE_TEMPLATE("atomic_add loses no update", T, int, std::int64_t, float, double) {
  fl::vector<T> bins(3);
  fl::eval(fl::iota(90'000) | fl::for_each([s = fl::span(bins)](auto i) { fl::atomic_add(s[i % 3], 1); }));
  CHECK(bins.to_host() == std::vector<T>(3, 30'000));
}

TEST_CASE("stages are values") {
  const auto energy = fl::map([](auto v) { return v * v; }) | fl::sum();
  const auto of = [&](const fl::expr<int>& x) -> fl::scalar_expr<std::int64_t> { return x | energy; };
  CHECK(of(fl::vector<int>{1, 2}).get() == 5);
  CHECK((of(fl::iota<int>(3)) | fl::map(fl::negate)).get() == -5);
}

TEST_CASE("a stateless functor that reads a changing global stays right") {
  static int amount = 0;
  const fl::vector<int> x{1};
  for (amount = 1; amount < 3; ++amount)
    CHECK((x | fl::map([](auto v) { return v + amount; })).to_host() == ints{1 + amount});
}
