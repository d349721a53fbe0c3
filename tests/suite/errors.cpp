// Bad input gets a clear error, and nothing is lost.
#include <malloc.h>

#include <thread>

#include "checks.hpp"

TEST_CASE("different lengths are named, and nothing is written") {
  fl::vector<int> two{1, 2};
  const fl::vector<int> five{1, 2, 3, 4, 5};
  for (const std::string& message : {message_of<fl::size_mismatch>([&] { fl::eval(two + five); }),
                                     message_of<fl::size_mismatch>([&] { fl::eval(five | fl::store(two)); }),
                                     message_of<fl::size_mismatch>([&] { fl::eval(five | fl::scatter(two, two)); })}) {
    CHECK_MENTIONS(message, "2");
    CHECK_MENTIONS(message, "5");
  }
  CHECK(two.to_host() == ints{1, 2});
}

TEST_CASE_TEMPLATE("an index out of range touches no memory", Index, std::int8_t, int, unsigned, std::int64_t,
                   std::uint64_t) {
  ints host{10, 20, 30, 40};
  for (const Index bad : {Index(-1), Index(2), std::numeric_limits<Index>::max()}) {
    const fl::vector<Index> at{0, bad};
    fl::vector<int> memory(host);
    const fl::span middle(memory.data() + 1, 2);
    CHECK_THROWS_AS((middle | fl::gather(at)).to_host(), fl::out_of_range);
    fl::eval(fl::full(2, 7) | fl::scatter(at, middle));
    CHECK_THROWS_AS(middle.to_host(), fl::out_of_range);
    CHECK(memory.to_host() == ints{10, 7, 30, 40});
  }
}

TEST_CASE("the error names the index and the length, even where no memory is read") {
  const std::string message =
      message_of<fl::out_of_range>([] { (fl::iota(20) | fl::gather(fl::vector<int>{999})).to_host(); });
  CHECK_MENTIONS(message, "999");
  CHECK_MENTIONS(message, "20 items");
}

TEST_CASE("unchecked drops the checks") {
  const auto picked = fl::vector<int>{10, 20} | fl::gather(fl::vector<int>{1});
  CHECK(fl::eval(fl::unchecked, picked).to_host() == ints{20});
  CHECK(fl::explain(fl::unchecked, picked).kernels()[0].argument_bytes() <
        fl::explain(picked).kernels()[0].argument_bytes());
}

TEST_CASE("an error belongs to its outputs and to what is computed from them") {
  forget_errors();
  const fl::vector<int> x{10, 20};
  fl::vector<int> bad = x | fl::gather(fl::vector<int>{0, 999});
  const fl::vector<int> copy = bad;
  const auto [derived, unrelated] = fl::eval(bad + 1, x + 1);

  std::int64_t total = 0;
  std::thread([&] { total = (x | fl::sum()).get(); }).join();
  CHECK(total == 30);
  CHECK(unrelated.to_host() == ints{11, 21});
  CHECK_THROWS_AS(bad.to_host(), fl::out_of_range);
  CHECK_THROWS_AS(bad[0], fl::out_of_range);
  CHECK_THROWS_AS(copy.to_host(), fl::out_of_range);
  CHECK_THROWS_AS(derived.to_host(), fl::out_of_range);
  CHECK_THROWS_AS((bad | fl::sum()).get(), fl::out_of_range);

  CHECK_THROWS_AS(fl::wait(), fl::out_of_range);
  CHECK_NOTHROW(fl::wait());

  bad += 1;
  fl::eval(fl::full(1, 5) | fl::store(fl::span(bad).subspan(1)));
  CHECK_THROWS_AS(bad.to_host(), fl::out_of_range);
  SUBCASE("overwritten by a kernel") { bad = x + 0; }
  SUBCASE("overwritten from the host") { bad = {10, 20}; }
  CHECK(bad.to_host() == ints{10, 20});
}

TEST_CASE("an error is carried through thousands of evaluations with no wait") {
  const fl::vector<int> swap{1, 0};
  fl::vector<int> good{1, 2};
  fl::vector<int> bad = good | fl::gather(swap * 5);
  for (int i = 0; i < 3000; ++i) {
    good = good | fl::gather(swap);
    bad = bad | fl::gather(swap);
  }
  CHECK(good.to_host() == ints{1, 2});
  CHECK_THROWS_AS(bad.to_host(), fl::out_of_range);
}

TEST_CASE("an error in a filtered vector, whose length is lost with it, ends with any assignment") {
  const fl::vector<int> x{10, 20};
  const fl::vector<int> other{1, 2};
  fl::vector<int> p = x | fl::gather(x) | fl::filter([](auto v) { return v > 0; });
  const fl::device where = p.where();
  const auto taken_before = p + 1;
  CHECK_THROWS_AS(p.size(), fl::out_of_range);
  SUBCASE("of a list") { p = {1, 2}; }
  SUBCASE("of a std::vector") { p = ints{1, 2}; }
  SUBCASE("of a vector") { p = other; }
  SUBCASE("of a vector on the CPU") {
    const fl::vector<int> on_cpu(other, fl::cpu());
    p = on_cpu;
  }
  SUBCASE("of a span") { p = fl::span<const int>(other); }
  SUBCASE("of an expression") { p = other + 0; }
  SUBCASE("by a move") { p = fl::vector<int>{1, 2}; }
  CHECK(p.to_host() == ints{1, 2});
  CHECK(p.where() == where);
  CHECK_MENTIONS(message_of<fl::size_mismatch>([&] { fl::eval(taken_before); }), "Take it again");
  forget_errors();
}

TEST_CASE("the host's memory stays level while results that may have failed are used with no wait") {
  const fl::vector<int> x{0, 0};
  const auto used_bytes = [] { return static_cast<std::int64_t>(mallinfo2().uordblks); };
  const auto growth = [&](const auto& step) {
    fl::vector<int> u = x | fl::gather(x);
    fl::vector<int> v = x | fl::gather(x);
    const fl::vector<int> w = x | fl::gather(x);
    step(u, v, w);
    const std::int64_t before = used_bytes();
    for (int round = 0; round < 10'000; ++round) step(u, v, w);
    const std::int64_t grown = used_bytes() - before;
    CHECK(u.to_host() == ints{0, 0});
    return grown;
  };
  constexpr std::int64_t level = 500'000;  // A record for each call would take over 1 MB.
  CHECK(growth([](auto& u, auto& v, auto&) { u = u + v; }) < level);
  CHECK(growth([](auto& u, auto& v, auto& w) { u = u + v, u = u + w, v = v + u; }) < level);
  CHECK(growth([](auto& u, auto& v, auto& w) {
          fl::copy_async(fl::span(v).subspan(1), fl::span(u).subspan(1));
          fl::copy_async(fl::span<const int>(w).subspan(1), fl::span(u).subspan(1));
        }) < level);
}

TEST_CASE("running out of memory gives the figures, and the library goes on") {
  fl::vector<int> x{1, 2};
  const std::string message = message_of<fl::out_of_memory>([&] { x = fl::iota<int>(std::int64_t{1} << 48); });
  CHECK_MENTIONS(message, "1125899906842624 bytes");
  CHECK_MENTIONS(message, "bytes free");
  CHECK_THROWS_AS(fl::vector<double>(std::int64_t{1} << 61), fl::out_of_memory);
  CHECK_THROWS_AS(fl::vector<int>(-1), fl::error);
  CHECK((x + 1).to_host() == ints{2, 3});
}

TEST_CASE("a span refuses a null or misaligned address") {
  const ints items(4);
  const auto* off_by_one = reinterpret_cast<const int*>(reinterpret_cast<const char*>(items.data()) + 1);
  CHECK_MENTIONS(message_of([] { fl::span(static_cast<int*>(nullptr), 1); }), "null");
  CHECK_MENTIONS(message_of([&] { fl::span(off_by_one, 1); }), "align");
}

TEST_CASE("the outputs of one store may not overlap") {
  fl::vector<int> x{1, 2, 3};
  const fl::span s(x);
  CHECK_MENTIONS(
      message_of([&] { fl::eval(fl::zip(fl::iota<int>(2), 0) | fl::store(s.subspan(0, 2), s.subspan(1, 2))); }),
      "overlap");
  CHECK(x.to_host() == ints{1, 2, 3});
}

TEST_CASE("a GPU that is not there is refused") {
  CHECK_MENTIONS(message_of([] { fl::gpu(fl::gpu_count()); }), "cannot be used");
  CHECK_THROWS_AS(fl::gpu(-1), fl::error);
}
