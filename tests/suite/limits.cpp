// Long sequences, large graphs and many threads.
#include <malloc.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <functional>
#include <latch>
#include <thread>

#include "checks.hpp"

namespace {

std::int64_t host_bytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

/// Deep recursion would overflow this thread's stack.
void on_small_stack(std::function<void()> action) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{512} << 10);
  pthread_t thread{};
  const auto start = [](void* given) -> void* {
    CHECK_NOTHROW((*static_cast<std::function<void()>*>(given))());
    return nullptr;
  };
  REQUIRE(pthread_create(&thread, &attributes, start, &action) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

}  // namespace

TEST_CASE("positions are 64-bit" * doctest::test_suite("large")) {
  constexpr std::int64_t size = (std::int64_t{1} << 31) + 4;
  constexpr std::int64_t step = std::int64_t{1} << 30;
  const auto positions = fl::iota(size);
  CHECK((positions | fl::slice(0, size, step)).to_host() == longs{0, step, 2 * step});
  CHECK((positions | fl::map([](auto i) { return fl::select((i & (step - 1)) == 0, i, 0); }) | fl::sum()).get() ==
        3 * step);
}

TEST_CASE("byte offsets are 64-bit" * doctest::test_suite("large") *
          doctest::skip(host_bytes() < std::int64_t{16} << 30)) {
  constexpr std::int64_t size = (std::int64_t{1} << 30) + 2;
  fl::vector<std::uint32_t> x(size);
  fl::eval(fl::iota<std::uint32_t>(size) | fl::scatter(fl::iota(size) | fl::reverse(), x));
  x += 1U;
  CHECK(x[0] == size);
  CHECK(x[size - 1] == 1);
  CHECK((x | fl::argmin()).get() == size - 1);
}

TEST_CASE("the CPU refuses a scan of over 2^40 items at once") {
  const auto total = fl::iota((std::int64_t{1} << 40) + 1) | fl::scan(fl::plus) | fl::max();
  CHECK_MENTIONS(message_of([&] { fl::eval(fl::cpu(), total); }), "more than 2^40 items");
}

TEST_CASE("a long chain is split into kernels") {
  on_small_stack([] {
    fl::expr<int> e = fl::vector<int>{0, 5};
    for (int i = 0; i < 20'000; ++i) e = e + 1;
    const fl::plan split = fl::explain(e);
    CHECK(split.kernels().size() > 1);
    for (const fl::planned_kernel& each : split.kernels()) CHECK(each.argument_bytes() <= 4096);
    CHECK(e.to_host() == ints{20'000, 20'005});
#if FUSELAGE_HAS_CUDA
    CHECK(split.kernels()[0].resources().spill_bytes == 0);
#endif
  });
}

TEST_CASE("graphs of 10^4 and 10^5 nodes are planned on a small stack, with kernels in proportion" *
          doctest::test_suite("large")) {
  on_small_stack([] {
    const fl::vector<int> x{0, 5};
    const auto kernels_for = [&](int nodes, const auto& step) {
      fl::expr<int> e = x;
      for (int i = 0; i < nodes; i += 2) e = step(e);
      return static_cast<double>(kernel_count(e));
    };
    const auto check = [&](const auto& step) {
      CHECK(kernels_for(100'000, step) / kernels_for(10'000, step) == doctest::Approx(10).epsilon(0.2));
    };
    check([&](const auto& e) { return e + x; });
    check([](const auto& e) { return -e | fl::reverse(); });
    check([](const auto& e) { return -e | fl::scan(fl::plus); });
    check([](const auto& e) { return e ^ (e | fl::max()); });
  });
}

TEST_CASE("a million evaluations keep memory level" * doctest::test_suite("large")) {
  fl::vector<int> x{0, 0, 0};
  const fl::vector<int> order{2, 0, 1};
  const auto run = [&](int count) {
    for (int i = 0; i < count; ++i)
      x = (x | fl::gather(order)) + 1;  // It has a temporary and a check, and never waits.
    fl::wait();
    return mallinfo2().uordblks;
  };
  forget_errors();
  const std::size_t settled = run(100'000);
  const fl::counts before = fl::counters();
  CHECK(run(900'000) < settled + (4 << 20));
  CHECK(x.to_host() == ints(3, 1'000'000));
  CHECK(fl::counters().compiles == before.compiles);
  CHECK(fl::counters().launches == before.launches + 2 * 900'000);
}

TEST_CASE("a graph that shares nodes at every level does not blow up") {
  fl::expr<unsigned> e = fl::vector<unsigned>{1, 2};
  for (int i = 0; i < 30; ++i) e = e + (e | fl::reverse());
  CHECK(e.to_host() == std::vector{3U << 29, 3U << 29});
}

TEST_CASE("many inputs are split over kernels") {
  fl::expr<int> total = fl::full(3, 0);
  for (int i = 0; i < 600; ++i) total = total + fl::vector<int>(ints(3, i));
  CHECK(kernel_count(total) > 1);
  CHECK(total.to_host() == ints(3, 600 * 599 / 2));
}

TEST_CASE("a graph of over a million nodes is refused" * doctest::test_suite("large")) {
  on_small_stack([] {
    fl::expr<int> e = fl::vector<int>{0};
    const auto grow_and_run = [&] {
      for (int i = 0; i < 1'000'001; ++i) e = -e;
      fl::eval(e);
    };
    CHECK_MENTIONS(message_of(grow_and_run), "more than 1000000 nodes");
  });
}

TEST_CASE("threads evaluate at once, and build a kernel once") {
  constexpr int count = 16;
  const fl::vector<int> x(ints(40'000, 1));
  const fl::counts before = fl::counters();
  std::latch start(count);
  std::atomic<int> right = 0;
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int k = 0; k < count; ++k) {
    threads.emplace_back([&, k] {
      start.arrive_and_wait();
      for (int run = 0; run < 5; ++run)
        right += ((x * fl::literal(7919) + k) | fl::sum()).get() == x.size() * (7919 + k) ? 1 : 0;
    });
  }
  threads.clear();
  CHECK(right == 5 * count);
  CHECK(fl::counters().compiles + fl::counters().disk_hits == before.compiles + before.disk_hits + 1);
}
