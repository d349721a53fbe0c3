// A functor that changes the host's state is called once for each item, or refused.
#include <cstdlib>
#include <fuselage/stl.hpp>
#include <numeric>

#include "tests/suite/checks.hpp"

namespace stl = fl::stl;

namespace {

// clang-format off
FUSELAGE_FUNCTOR(count_up, int next; int operator()() { return next++; });
// clang-format on

}  // namespace

TEST_CASE_TEMPLATE("a generator of plain values is called once for each item, in order", Vector, stl::host_vector<int>,
                   stl::device_vector<int>) {
  Vector v(4);
  int next = 0;
  stl::generate(v.begin(), v.end(), [&] { return next++; });
  CHECK(v == ints{0, 1, 2, 3});
  stl::generate(v.begin(), v.begin(), [&] { return next++; });
  CHECK(next == 4);

  CHECK(stl::generate_n(v.begin(), 4, [own = 0]() mutable { return (own++ < 3 ? 0 : 1) + 0.5; }) == v.end());
  CHECK(v == ints{0, 0, 0, 1});
  stl::generate(v.rbegin(), v.rend(), [&] { return next++; });
  CHECK(v == ints{7, 6, 5, 4});
  stl::generate(v.begin(), v.end(), [&] { return ++next * 0; });
  CHECK(v == ints(4));
  CHECK(next == 12);

  stl::generate(v.begin(), v.end(), count_up{3});
  CHECK(v == ints{3, 4, 5, 6});

  ints expected(4);
  const auto draw = [] { return std::rand(); };
  std::srand(3);
  std::generate(expected.begin(), expected.end(), draw);
  std::srand(3);
  stl::generate(v.begin(), v.end(), draw);
  CHECK(v == expected);

  std::generate(expected.begin(), expected.end(), std::minstd_rand(5));
  stl::generate(v.begin(), v.end(), stl::default_random_engine(5));
  CHECK(v == expected);
}

TEST_CASE("a generator that acts on the device is still traced") {
  fl::vector<int> calls(1);
  stl::device_vector<int> v(50);
  stl::generate(v.begin(), v.end(), [s = fl::span(calls)] { return fl::atomic_add(s[0], 1), 7; });
  CHECK(v == ints(50, 7));
  CHECK(calls.to_host() == ints{50});
}

TEST_CASE("a traced functor whose host numbers change is refused") {
  stl::device_vector<int> v(100, 1);
  stl::device_vector<int> out(100);
  int next = 0;
  std::mt19937 bits;
  const auto counting = [&](auto x) { return x + next++; };
  const auto is_refused = [&](const auto& call) {
    // A later call is refused like the first.
    for (int round = 0; round < 2; ++round) CHECK_MENTIONS(message_of(call), "host state");
    CHECK(v == ints(100, 1));
    CHECK(out == ints(100));
  };
  is_refused([&] { stl::transform(v.begin(), v.end(), out.begin(), counting); });
  is_refused([&] { stl::transform(v.begin(), v.end(), out.rbegin(), counting); });
  is_refused([&] { stl::tabulate(out.begin(), out.end(), [](auto) { return std::rand(); }); });
  is_refused([&] { stl::tabulate(out.begin(), out.end(), [own = 0](auto) mutable { return own++; }); });
  is_refused([&] { stl::for_each(v.begin(), v.end(), [own = 0](auto& x) mutable { x = own++; }); });
  is_refused([&] {
    stl::for_each(v.begin(), v.end(), [&](auto& x) {
      if (next++ % 5 == 4) x = 0;
    });
  });
  is_refused([&] { stl::count_if(v.begin(), v.end(), [&](auto) { return bits() % 2 == 0; }); });
  is_refused([&] { stl::copy_n(stl::make_transform_iterator(v.begin(), counting), 100, out.begin()); });
  is_refused([&] { stl::copy_n(v.begin(), 100, stl::make_transform_output_iterator(out.begin(), counting)); });
  is_refused([&] { stl::generate(out.begin(), out.end(), [&] { return fl::val<int>(next++); }); });

  next = 5;
  stl::transform(v.begin(), v.begin(), out.begin(), counting);
  stl::transform(v.begin(), v.begin() + 1, out.begin(), counting);
  CHECK(out[0] == 6);
  CHECK(next == 6);
}

TEST_CASE("a for_each that only changes the host is called once for each item") {
  const stl::device_vector<int> v(1000);
  int calls = 0;
  stl::for_each(v.begin(), v.end(), [&](auto) { ++calls; });
  CHECK(calls == 1000);
}

TEST_CASE("a functor's captures may change between calls, and a warm call traces it once") {
  stl::device_vector<int> v(100);
  int traces = 0;
  for (int step = 1; step <= 3; ++step) {
    traces = 0;
    stl::transform(v.begin(), v.end(), v.begin(), [&](auto x) { return ++traces, x + step; });
  }
  CHECK(v == ints(100, 6));
  CHECK(traces == 1);
}
