// fl::record and fl::repeat_while.
#include <numeric>
#include <optional>

#include "counting.hpp"

FUSELAGE_FUNCTOR(
    look_up_backwards, const int* first; int operator()(int i) const { return first[2 - i]; });

TEST_CASE("a replay plans, compiles and allocates nothing, and does not wait") {
  const ints items = random_items(50'000);
  fl::vector<int> x(items);
  fl::scalar<std::int64_t> total;
  const fl::program step = fl::record([&] {
    const fl::vector<int> sorted = x | fl::sort();
    x = sorted | fl::scan(fl::maximum) | fl::reverse();
    total = total + (x | fl::sum());
  });
  const fl::counts spent = spent_by([&] { step(), step(), step(); });
  CHECK((spent.compiles == 0 && spent.allocated_bytes == 0 && spent.waits == 0));
  ints expected = items;
  std::ranges::sort(expected, std::greater());
  CHECK(x.to_host() == expected);
  CHECK(total.get() == 3 * std::accumulate(items.begin(), items.end(), 0));
  CHECK(fl::explain(step).kernels().size() >= 3);
}

TEST_CASE("a program keeps its vectors alive, and can be precompiled") {
  fl::vector<int> out(3);
  fl::program add;
  add();
  {
    const fl::vector<int> x{1, 2, 3};
    const stl::device_vector<int> y{10, 20, 30};
    add = fl::record([&] { out = out + x + fl::span(y); });
  }
  const fl::vector<int> in_their_place{0, 0, 0};
  add(), add();
  CHECK(out.to_host() == ints{22, 44, 66});
  CHECK(fl::precompile({"cpu"}, add) >= 1);
}

TEST_CASE("what the body takes from the host is a constant") {
  ints items{1, 2, 3};
  stl::device_vector<int> out(3);
  const fl::program fill = fl::record([&] {
    stl::device_vector<int> own = items;
    own[1] = 5;
    stl::scatter(own.begin(), own.end(), stl::device_vector<int>{2, 0, 1}.begin(), out.begin());
    stl::transform(out.begin(), out.end(), own.begin(), out.begin(), stl::plus<int>());
  });
  items.assign(3, 0);
  fill(), fill();
  CHECK(on_host(out) == ints{6, 8, 4});
}

TEST_CASE("a program follows its variables to other memory, but not to another length") {
  fl::vector<int> a{1, 2};
  fl::vector<int> b{10, 20};
  const fl::program add = fl::record([&] { b = a + 1; });
  for (int round = 0; round < 4; ++round) add(), std::swap(a, b);
  CHECK(a.to_host() == ints{5, 6});
  a = fl::vector<int>{7, 8};
  add();
  CHECK(b.to_host() == ints{8, 9});

  a = fl::iota<int>(3);
  CHECK_MENTIONS(message_of<fl::size_mismatch>(add), "had exactly 2 items when a program was recorded, and now has 3");
  a = std::move(b);
  CHECK_MENTIONS(message_of(add), "moved into another");

  fl::vector<int> none;
  const fl::program count = fl::record([&] { a = fl::full(2, static_cast<int>(none.size())); });
  none = {1};
  CHECK_MENTIONS(message_of(count), "had exactly 0 items");

  stl::device_vector<int> items(4, 1);
  const fl::program sum_up = fl::record([&] { stl::inclusive_scan(items.begin(), items.end(), items.begin()); });
  items.pop_back();
  CHECK_THROWS_AS(sum_up(), fl::size_mismatch);
}

TEST_CASE("a swap in the body is a swap in each run, and copies nothing") {
  fl::vector<int> now{1, 2};
  fl::vector<int> next(2);
  const fl::program step = fl::record([&] {
    next = (now | fl::reverse()) * 2;
    std::swap(now, next);
  });
  CHECK(now.to_host() == ints{1, 2});
  CHECK(spent_by([&] { step(), step(), step(); }).launches == 3);
  CHECK(now.to_host() == ints{16, 8});
  CHECK(next.to_host() == ints{4, 8});
}

TEST_CASE("a run gives a vector the length that the body gave it") {
  fl::vector<int> x{1, 2, 3, 4};
  fl::vector<int> doubled;
  std::optional<fl::vector<int>> large;
  fl::scalar<int> limit = 2;
  const fl::program both = fl::record([&] {
    doubled = x * 2;
    large.emplace(x | fl::filter([&](auto v) { return v > limit; }));
  });
  CHECK((doubled.empty() && large->empty()));
  both();
  CHECK(doubled.to_host() == ints{2, 4, 6, 8});
  CHECK(large->to_host() == ints{3, 4});
  limit = 0;
  CHECK(spent_by(both).allocated_bytes == 0);
  CHECK(large->to_host() == ints{1, 2, 3, 4});

  const fl::program thin = fl::record([&] { x = (x | fl::filter([](auto v) { return v > 1; })) - 1; });
  thin(), thin();
  CHECK(x.to_host() == ints{1, 2});
  x = {5, 1, 7};
  thin();
  CHECK(x.to_host() == ints{4, 6});
  x = fl::iota<int>(5);
  CHECK_MENTIONS(message_of(thin), "had room for 4 items");
}

TEST_CASE("what a program cannot hold is refused, and changes nothing") {
  fl::vector<int> x{1, 2, 3};
  stl::device_vector<int> d{1, 2, 3};
  const auto refusal = [](const auto& body) { return message_of([&] { fl::record(body); }); };
  CHECK_MENTIONS(refusal([&] { return x = x * 2, x[0]; }), "the host reads a value");
  CHECK_MENTIONS(refusal([&] { return stl::reduce(d.begin(), d.end()); }), "the host reads a value");
  CHECK_MENTIONS(refusal([&] { return on_host(d); }), "the host reads a value");
  CHECK_MENTIONS(refusal([&] { return x = x | fl::filter([](auto v) { return v > 1; }), x.size(); }), "the host reads");
  CHECK_MENTIONS(refusal([] { fl::wait(); }), "waits");
  CHECK_MENTIONS(refusal([&] { return x.data(); }), "a raw pointer");
  CHECK_MENTIONS(refusal([&] { x = x | fl::expand(x); }), "no bound");
  CHECK_MENTIONS(refusal([&] { fl::repeat_while([&] { return (x | fl::max()) > 0; }, -1, [] {}); }), "Give 0 or more");
  CHECK_MENTIONS(refusal([&] { fl::repeat_while([&] { return (x | fl::max()) > 0; }, 2, [&] { d.push_back(1); }); }),
                 "from 3 items to 4");
  CHECK(x.to_host() == ints{1, 2, 3});
  CHECK(on_host(d) == ints{1, 2, 3});
}

TEST_CASE("a vector that a source functor points into must stay where it is") {
  fl::vector<int> table{4, 5, 6};
  fl::vector<int> out(3);
  const int* first = table.data();
  const fl::program read = fl::record([&] {
    table = table + 1;
    out = fl::iota<int>(3) | fl::map(look_up_backwards{first});
  });
  read(), read();
  CHECK(out.to_host() == ints{8, 7, 6});
  table = fl::vector<int>(3);
  CHECK_MENTIONS(message_of(read), "a source functor points into it");
}

TEST_CASE("loops nest, stop at their limit, and may take no round") {
  fl::scalar<int> outer = 0;
  fl::scalar<int> inner = 0;
  fl::scalar<int> total = 0;
  fl::scalar<int> end = 4;
  const fl::program triangle = fl::record([&] {
    outer = 0;
    fl::repeat_while([&] { return outer < end; }, 6,
                     [&] {
                       outer = outer + 1;
                       inner = 0;
                       fl::repeat_while([&] { return inner < outer; }, 100, [&] { inner += 1, total += 1; });
                     });
  });
  triangle();
  CHECK(total.get() == 10);
  end = 0;
  triangle();
  CHECK(total.get() == 10);
  end = 1000;
  triangle();
  CHECK(total.get() == 31);

  fl::repeat_while([&] { return total > 0; }, 0, [&] { total = 0; });
  fl::fuse([&] {
    total += 1;
    fl::repeat_while([&] { return total % 2 == 0; }, 100, [&] { total /= 2; });
    total += 1;
  });
  CHECK(total.get() == 2);
}

TEST_CASE("filtered lengths change from round to round") {
  const fl::vector<int> all = fl::iota<int>(20'000) + 2;
  fl::vector<int> left;
  fl::vector<int> primes;
  const fl::program sieve = fl::record([&] {
    left = all;
    primes = fl::vector<int>();
    fl::repeat_while([&] { return (left | fl::min()) < 30; }, 100,
                     [&] {
                       const fl::scalar<int> least = left | fl::min();
                       primes = all | fl::filter([&](auto v) { return v <= least && (v < 4 || v % 2 != 0); }) |
                                fl::filter([](auto v) { return v < 6 || (v % 3 != 0 && v % 5 != 0); });
                       const fl::vector<int> rest = left | fl::filter([&](auto v) { return v % least != 0; });
                       left = rest;
                     });
  });
  for (int run = 0; run < 2; ++run) {
    sieve();
    CHECK(primes.to_host() == ints{2, 3, 5, 7, 11, 13, 17, 19, 23, 29});
    CHECK((left[0] == 31 && left[1] == 37));
  }
}

TEST_CASE("a vector that outgrows all room in a loop is an error") {
  fl::vector<int> x{1};
  const auto grow = [&](int rounds) {
    x = {1};
    fl::repeat_while([&] { return (x | fl::sum()) > 0; }, rounds, [&] { x = fl::concat(x, x); });
  };
  grow(3);
  CHECK(x.to_host() == ints(8, 1));
  grow(50);
  CHECK_THROWS_AS(x.to_host(), fl::size_mismatch);

  // What runs meanwhile sees only the items that fit.
  fl::vector<std::int64_t> length(1);
  const fl::span<std::int64_t> unaffected(length.data(), 1);
  fl::eval(fl::full(1, x | fl::count()) | fl::store(unaffected));
  CHECK(length[0] == 16);
  forget_errors();
}

TEST_CASE("an error on the device ends a loop, and is thrown at the next read") {
  const fl::vector<int> table{1, 2, 3};
  fl::vector<int> at{0};
  fl::vector<int> rounds(1);
  const fl::span<int> counted(rounds.data(), 1);
  const fl::program walk = fl::record([&] {
    fl::repeat_while([&] { return (at | fl::max()) >= 0; }, 1'000'000'000,
                     [&] {
                       at = table | fl::gather(at);
                       fl::eval((counted + 1) | fl::store(counted));
                     });
  });
  walk();
  CHECK_MENTIONS(message_of<fl::out_of_range>([&] { at.to_host(); }), "index 3");
  CHECK(rounds[0] == 4);
  CHECK(table.to_host() == ints{1, 2, 3});

  at = {-1};
  fl::eval(fl::full(1, 0) | fl::store(counted));
  walk();
  CHECK(at.to_host() == ints{-1});
  forget_errors();
}

TEST_CASE("an error in an input goes on to what a program writes, until that is computed from sound ones") {
  fl::vector<int> x = fl::iota<int>(2) | fl::gather(fl::vector<int>{0, 5});
  fl::vector<int> y(2);
  const fl::program copy = fl::record([&] {
    y = x | fl::sort();
    fl::flush();
    y = y + 1;
  });
  copy();
  CHECK_THROWS_AS(y.to_host(), fl::out_of_range);
  x = {2, 1};
  copy();
  CHECK(y.to_host() == ints{2, 3});
  forget_errors();
}

TEST_CASE("a program runs inside a scope, and as part of another program") {
  fl::vector<int> x{3, 1, 2};
  fl::vector<int> spare(3);
  const fl::program step = fl::record([&] {
    const fl::vector<int> sorted = x | fl::sort();
    fl::flush();
    spare = sorted * 2;
    std::swap(x, spare);
  });
  fl::fuse([&] {
    x = x + 1;
    step();
    x = x + 1;
  });
  CHECK(x.to_host() == ints{5, 7, 9});
  const fl::program until_large =
      fl::record([&] { fl::repeat_while([&] { return (x | fl::min()) < 30; }, 100, step); });
  until_large();
  CHECK(x.to_host() == ints{40, 56, 72});
  CHECK(spare.to_host() == ints{20, 28, 36});
}

TEST_CASE("a tensor's statements are recorded too") {
  fl::tensor<int, 2> m(fl::shape{2, 2}, {1, 2, 3, 4});
  const fl::program step = fl::record([&] {
    const fl::tensor<int, 2> turned = m | fl::transpose();
    m = turned + (turned | fl::along(0, fl::sum()));
  });
  step();
  CHECK(m.to_host() == ints{4, 10, 5, 11});
}
