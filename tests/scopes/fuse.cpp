// fl::fuse: what is deferred, what is never stored, and what makes the work run.
#include <unistd.h>

#include <array>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <thread>

#include "counting.hpp"

FUSELAGE_FUNCTOR(
    read_backwards, fuselage::stl::device_ptr<int> first; int operator()(int i) const { return first[2 - i]; });
FUSELAGE_FUNCTOR(
    scaled_by, int by; int operator()(int v) const { return v * by; });

namespace {

constexpr int long_size = 1 << 16;
constexpr std::int64_t long_bytes = long_size * sizeof(int);

const auto twice = [](auto v) { return v * 2; };
const auto successor = [](auto v) { return v + 1; };

}  // namespace

TEST_CASE("a chain of calls is one kernel, and its temporaries take no memory") {
  const stl::device_vector<int> x(long_size, 3);
  stl::device_vector<int> out(long_size);
  const fl::counts spent = spent_by([&] {
    fl::fuse([&] {
      stl::device_vector<int> first(x.size());
      stl::transform(x.begin(), x.end(), first.begin(), twice);
      stl::device_vector<int> second = first;
      stl::for_each(second.begin(), second.end(), [](auto& v) { v += 1; });
      stl::replace(second.begin(), second.end(), 7, 8);
      stl::fill(out.begin(), out.end(), -1);
      stl::swap_ranges(first.begin(), first.end(), second.begin());
      stl::transform(first.begin(), first.end(), second.begin(), out.begin(), stl::multiplies<int>());
    });
  });
  CHECK(on_host(out) == ints(long_size, 48));
  CHECK(spent.launches == 1);
  CHECK(spent.waits == 1);
  CHECK(spent.allocated_bytes == 0);
}

TEST_CASE("a vector that is written in parts, or read by index, still takes no memory") {
  const fl::vector<int> x = fl::iota<int>(long_size);
  const stl::device_vector<int> places{5, 0, long_size - 1};
  stl::device_vector<int> picked(3);
  const fl::counts spent = spent_by([&] {
    fl::fuse([&] {
      fl::vector<int> shifted(long_size);
      fl::eval(fl::span(x).subspan(0, long_size - 1) | fl::store(fl::span(shifted).subspan(1)));
      const stl::device_vector<int> table = shifted * 2;
      stl::gather(places.begin(), places.end(), table.begin(), picked.begin());
    });
  });
  CHECK(on_host(picked) == ints{8, 0, 2 * (long_size - 2)});
  CHECK(spent.allocated_bytes < long_bytes);
}

TEST_CASE("a filtered result stays lazy") {
  const fl::vector<int> x = fl::iota<int>(long_size);
  fl::scalar<std::int64_t> total;
  const fl::counts spent = spent_by([&] {
    fl::fuse([&] {
      fl::vector<int> kept = x | fl::filter([](auto v) { return v < 4; });
      kept = kept * 10;
      total = kept | fl::sum();
    });
  });
  CHECK(total.get() == 60);
  CHECK(spent.waits == 0);
  CHECK(spent.allocated_bytes < long_bytes);
  const fl::vector<int> odd =
      fl::fuse([&] { return fl::vector<int>(x | fl::filter([](auto v) { return v % 2 == 1; })); });
  CHECK(odd.size() == long_size / 2);
  CHECK(odd[1] == 3);
}

TEST_CASE("a read on the host runs only what it depends on") {
  fl::vector<int> x{1, 2, 3};
  fl::vector<int> y{4, 5, 6};
  const fl::counts spent = spent_by([&] {
    fl::fuse([&] {
      y = y * 100;
      x = x * 2;
      CHECK(x[2] == 6);
      y = x + 1;
    });
  });
  CHECK(y.to_host() == ints{3, 5, 7});
  CHECK(spent.launches == 2);
}

TEST_CASE("a temporary that the host reads again and again is stored in the end") {
  const fl::vector<int> x = fl::iota<int>(long_size);
  fl::fuse([&] {
    const fl::vector<int> odd = x % 2;
    const auto read = [&] { CHECK((odd | fl::sum()).get() == long_size / 2); };
    CHECK(spent_by(read).allocated_bytes < long_bytes);
    CHECK(spent_by([&] { read(), read(), read(); }).allocated_bytes >= long_bytes);
    CHECK(spent_by(read).allocated_bytes < long_bytes);
  });
}

TEST_CASE("an upload drops the stores that it overwrites") {
  const ints items = random_items(100);
  stl::device_vector<int> made;
  const fl::counts spent = spent_by([&] {
    fl::fuse([&] {
      made = stl::device_vector<int>(items.size());
      stl::copy(items.begin(), items.end(), made.begin());
    });
  });
  CHECK(on_host(made) == items);
  CHECK(spent.launches == 0);
}

TEST_CASE("a raw pointer sees all earlier statements, and all later ones at once") {
  fl::vector<int> x{1, 2, 3};
  fl::fuse([&] {
    x = x * 2;
    stl::device_vector<int> made(3, 7);
    const auto first = made.begin();
    CHECK(spent_by([&] { x.data(); }).launches == 1);
    int* raw = stl::raw_pointer_cast(made.data());
    CHECK(stl::device_pointer_cast(raw) == first);
    CHECK(made.end() - first == 3);
    CHECK(fl::span(raw, 3).to_host() == ints{7, 7, 7});
    CHECK(spent_by([&] { stl::transform(first, first + 3, first, successor); }).launches == 1);
    CHECK(spent_by([&] { x = x + 1; }).launches == 1);
  });
  CHECK(x.to_host() == ints{3, 5, 7});
}

TEST_CASE("flush runs everything, for a pointer that was taken before the scope") {
  fl::vector<int> x({1, 2, 3}, fl::cpu());
  const int* raw = x.data();
  fl::fuse([&] {
    x = x * 2;
    CHECK(raw[2] == 3);
    fl::flush();
    CHECK(raw[2] == 6);
  });
  CHECK(spent_by(fl::flush).launches == 0);
}

TEST_CASE("work on the host's own arrays is never deferred") {
  fl::vector<int> total(3, fl::cpu());
  fl::fuse([&] {
    for (int round = 1; round <= 3; ++round) {
      std::array<int, 3> own{round, round, 1};
      total = total + fl::span(own);
      fl::eval(total | fl::store(fl::span(own)));
      CHECK(own[2] == round);
    }
  });
  CHECK(total.to_host() == ints{6, 6, 3});
}

TEST_CASE("a source functor's pointers see the statements before it") {
  stl::device_vector<int> out(3);
  fl::fuse([&] {
    stl::device_vector<int> table(3);
    stl::sequence(table.begin(), table.end(), 10);
    const read_backwards lookup{table.data()};
    stl::transform(stl::counting_iterator<int>(0), stl::counting_iterator<int>(3), out.begin(), lookup);
    stl::fill(table.begin(), table.end(), 0);
  });
  CHECK(on_host(out) == ints{12, 11, 10});

  const auto scale = [&] { stl::transform(out.begin(), out.end(), out.begin(), scaled_by{3}); };
  CHECK(spent_by([&] { fl::fuse([&] { scale(), scale(); }); }).launches == 1);
  CHECK(on_host(out) == ints{108, 99, 90});
}

TEST_CASE("iterators outlive their scope, and memory outlives its vector") {
  stl::device_vector<int> kept;
  stl::device_vector<int> out(3);
  const auto first = fl::fuse([&] {
    kept.assign(3, 4);
    {
      const stl::device_vector<int> uploaded = ints{1, 2, 3};
      stl::transform(uploaded.begin(), uploaded.end(), out.begin(), twice);
    }
    const stl::device_vector<int> other = ints{9, 9, 9};
    return kept.begin();
  });
  CHECK(on_host(out) == ints{2, 4, 6});
  CHECK(first == kept.begin());
  CHECK(stl::reduce(first, kept.end()) == 12);
}

TEST_CASE("an exception leaves the statements before it done") {
  fl::vector<int> x{1, 2, 3};
  const auto fail = [&] {
    x = x * 2;
    fl::fuse([&] { x = x + 1; });
    throw std::logic_error("the user's own");
  };
  CHECK(message_of<std::logic_error>([&] { fl::fuse(fail); }) == "the user's own");
  CHECK(x.to_host() == ints{3, 5, 7});
  CHECK_MENTIONS(message_of([&] { fl::fuse([&] { x = x + fl::iota<int>(2); }); }), "3 and 2 items");
}

TEST_CASE("an error on the device follows its vector, and an algorithm's is thrown by the scope") {
  const fl::vector<int> x{1, 2, 3};
  const fl::vector<int> bad{0, 7, 1};
  fl::vector<int> a(3);
  fl::vector<int> b(3);
  fl::fuse([&] {
    a = x | fl::gather(bad);
    std::swap(a, b);
  });
  CHECK_MENTIONS(message_of<fl::out_of_range>([&] { b.to_host(); }), "index 7");
  CHECK(a.to_host() == ints(3));
  fl::fuse([&] { a = b + 1; });
  CHECK_THROWS_AS(a.to_host(), fl::out_of_range);
  fl::fuse([&] {
    b = x;
    fl::eval(fl::full(1, 9) | fl::store(fl::span(b).subspan(1, 1)));
  });
  CHECK(b.to_host() == ints{1, 9, 3});

  stl::device_vector<int> out(3);
  const auto gathered = x | fl::gather(bad);
  CHECK_THROWS_AS(fl::fuse([&] { stl::copy(gathered.begin(), gathered.end(), out.begin()); }), fl::out_of_range);
  forget_errors();
}

TEST_CASE("vectors whose work failed to start say so") {
  fl::vector<int> x{1, 2, 3};
  fl::vector<char> huge;
  const auto fail = [&] {
    x = x * 2;
    huge = fl::vector<char>(std::int64_t{1} << 48);
  };
  CHECK_THROWS_AS(fl::fuse(fail), fl::out_of_memory);
  CHECK_MENTIONS(message_of([&] { x.to_host(); }), "failed to start");
  CHECK_MENTIONS(message_of([&] { huge.data(); }), "has no memory");
  x = fl::iota<int>(3);
  CHECK(x.to_host() == ints{0, 1, 2});
}

TEST_CASE("scopes nest, give their body's result, and belong to their thread") {
  fl::vector<int> x{1, 2, 3};
  fl::vector<int> y{1, 2, 3};
  const fl::vector<int>& same = fl::fuse([&]() -> fl::vector<int>& {
    CHECK(spent_by([&] { fl::fuse([&] { x = x * 2; }); }).launches == 0);
    CHECK(spent_by([&] { std::thread([&] { y = y * 2; }).join(); }).launches == 1);

    const fl::vector<int> unstored = x + 1;
    std::thread([&] { CHECK_MENTIONS(message_of([&] { unstored.to_host(); }), "another thread"); }).join();
    return x;
  });
  CHECK(&same == &x);
  CHECK(x.to_host() == y.to_host());
}

TEST_CASE("statements with other options run apart") {
  fl::vector<float> x{1, 4};
  const fl::counts spent = spent_by([&] {
    fl::fuse([&] {
      x = x * 4;
      fl::vector<float> negated(2);
      fl::eval(-x | fl::store(negated), fl::fast_math);
      fl::eval((negated + 1) | fl::store(x), fl::fast_math);
    });
  });
  CHECK(x.to_host() == floats{-3, -15});
  CHECK(spent.launches == 2);
  CHECK(spent.allocated_bytes == 0);
}

TEST_CASE("the log shows each plan, and why it ran") {
  fl::vector<int> x{1, 2, 3};
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  const int usual = dup(STDERR_FILENO);
  dup2(fileno(file.get()), STDERR_FILENO);
  setenv("FUSELAGE_LOG", "all", 1);
  fl::fuse([&] {
    x = x | fl::scan(fl::plus);
    x = x + (x | fl::max()).get();
  });
  unsetenv("FUSELAGE_LOG");
  dup2(usual, STDERR_FILENO);
  close(usual);

  std::string text(1 << 16, ' ');
  std::rewind(file.get());
  text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  CHECK_MENTIONS(text, "as the host reads a value: 1 kernel");
  CHECK_MENTIONS(text, "fuses: scan");
  CHECK_MENTIONS(text, "as the scope ends: 1 kernel");
}

TEST_CASE("10^5 statements run in batches that compile once") {
  constexpr int rounds = 33'334;
  fl::vector<unsigned> x{1, 2};
  const fl::counts spent = spent_by([&] {
    fl::fuse([&] {
      for (unsigned round = 0; round < rounds; ++round) {
        fl::vector<unsigned> next(2);
        next = x * 3U;
        x = next + round;
      }
    });
  });
  std::vector<unsigned> expected{1, 2};
  for (unsigned round = 0; round < rounds; ++round) {
    for (unsigned& item : expected) item = item * 3 + round;
  }
  CHECK(x.to_host() == expected);
  CHECK(spent.compiles <= 2);
  CHECK(spent.launches > rounds / 50);
  CHECK(spent.launches < rounds / 10);
  CHECK(spent.allocated_bytes == 0);
}

TEST_CASE("vectors that have died do not pile up" * doctest::test_suite("large")) {
  const ints items(40 << 20, 1);
  fl::vector<int> total(1);
  fl::fuse([&] {
    const auto add = [&] { total = total + (fl::vector<int>(items) | fl::slice(0, 1)); };
    CHECK(spent_by([&] { add(), add(); }).launches == 0);
    CHECK(spent_by(add).launches == 1);
  });
  CHECK(total[0] == 3);
}

TEST_CASE("a functor may capture a scalar") {
  const fl::vector<int> x{3, 1, 2};
  fl::scalar<int> limit = 2;
  const auto above = x | fl::filter([&](auto v) { return v >= limit; });
  CHECK(above.to_host() == ints{3, 2});
  limit = 3;
  CHECK(above.to_host() == ints{3});

  const auto least = x | fl::min();
  CHECK((x | fl::map([=](auto v) { return fl::select(v == least, limit, fl::max(v * limit, least + 6)); })).to_host() ==
        ints{9, 3, 7});
  CHECK((x | fl::sort([&](auto a, auto b) { return a % limit < b % limit; })).to_host() == ints{3, 1, 2});
  CHECK((x | fl::scan([&](auto a, auto b) { return (a + b) % limit; })).to_host() == ints{3, 1, 0});

  const fl::scalar<std::tuple<int, int>> line = std::tuple{10, 1};
  const auto on_line = [&](auto v) {
    const auto [slope, offset] = line.value();
    return slope * v + offset;
  };
  CHECK((x | fl::map(on_line)).to_host() == ints{31, 11, 21});

  stl::device_vector<int> items{1, 2};
  stl::for_each(items.begin(), items.end(), [&](auto& v) { v *= limit; });
  CHECK(on_host(items) == ints{3, 6});
}
