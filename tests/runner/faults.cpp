// The library on machines that go wrong. A driver is opened once, so each machine gets a process of its own.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fuselage/stl.hpp>

#include "driver.hpp"
#include "tests/suite/checks.hpp"

namespace {

/// What `body` gives on that machine, or the message of what it throws.
template <class Body>
std::string on_machine(const runner::machine& chosen, const Body& body) {
  constexpr std::size_t room = 4096;
  auto* text = static_cast<char*>(mmap(nullptr, room, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  if (fork() == 0) {
    runner::settings() = chosen;
    std::string answer;
    const std::string thrown = message_of([&] { answer = body(); });
    (answer.empty() ? thrown : answer).copy(text, room - 1);
    _exit(0);
  }
  int status = 0;
  ::wait(&status);
  std::string answer = status == 0 ? text : "the process died";
  munmap(text, room);
  return answer;
}

fl::stream some_stream(fl::device where = fl::gpu()) {
  static char handle = 0;
  return fl::stream(reinterpret_cast<CUstream_st*>(&handle), where);
}

/// Uses memory, scratch, slots, a routine and a stream. Gives 0 if all is right.
std::int64_t errors_in_a_tour() {
  const fl::vector<int> x({3, -1, 2}, fl::gpu());
  const auto sums = fl::eval(some_stream(), x | fl::filter([](auto v) { return v > 0; }) | fl::scan(fl::plus));
  fl::vector<int> pinned = fl::pinned<int>(2, fl::gpu());
  fl::copy_async(sums, pinned, some_stream());
  fl::wait(some_stream());
  return std::abs(pinned[1] - 5) + std::abs((x | fl::sort() | fl::min()).get() + 1);
}

std::string summary() {
  return std::to_string(runner::used().handles) + " handles, " + std::to_string(runner::used().bytes) + " bytes";
}

}  // namespace

TEST_CASE("each call of the driver fails in turn: the error is clear, the library goes on, and nothing leaks") {
  const auto tour_twice = [] {
    std::int64_t errors = 0;
    const std::string thrown = message_of([&] { errors = errors_in_a_tour(); });
    if (thrown != "nothing was thrown" && occurrences(thrown, "CUDA error") == 0) return "unclear: " + thrown;
    runner::settings().failing_call = -1;
    errors += errors_in_a_tour();
    return std::to_string(errors) + " errors, " + std::to_string(fl::counters().compiles) + " compiles, " + summary();
  };
  const int calls = std::stoi(on_machine({}, [] { return std::to_string(errors_in_a_tour() + runner::used().calls); }));
  const std::string expected = on_machine({}, tour_twice);
  CHECK_MENTIONS(expected, "0 errors, 0 compiles");
  CHECK(calls > 100);
  constexpr int starting_calls = 3;
  for (int failing = 0; failing < calls; ++failing) {
    CAPTURE(failing);
    const std::string found = on_machine({.failing_call = failing}, tour_twice);
    if (failing < starting_calls) {
      CHECK_MENTIONS(found, "the driver found no GPU");
    } else {
      CHECK(found == expected);
    }
  }
}

TEST_CASE("with an old driver or GPU, or with none, the default is the CPU and a GPU is refused with the remedy") {
  const auto try_both = [] {
    const std::string total = std::to_string((fl::iota(5) | fl::sum()).get());
    return total + " on " + fl::default_device().name() + ", " + message_of([] { fl::gpu(); });
  };
  CHECK_MENTIONS(on_machine({.driver_version = 11080}, try_both),
                 "10 on cpu, gpu:0 cannot be used: the NVIDIA driver is older");
  CHECK_MENTIONS(on_machine({.architecture = 70}, try_both), "10 on cpu, gpu:0 cannot be used: the GPU is sm_70");
  CHECK_MENTIONS(on_machine({.gpus = 0}, try_both), "10 on cpu, gpu:0 cannot be used: the driver lists 0");
}

TEST_CASE("a GPU that is newer than NVRTC runs its kernels") {
  CHECK(on_machine({.architecture = 990}, [] { return std::to_string(errors_in_a_tour()); }) == "0");
}

TEST_CASE("work runs on the GPU that has its data, and two in one graph are refused") {
  const auto on_two = [](const auto& body) {
    return on_machine({.gpus = 2}, [&] {
      return body(fl::vector<int>({1, 2}, fl::gpu(0)), fl::vector<int>({3, 4}, fl::gpu(1)));
    });
  };
  CHECK(on_two([](const auto& a, const auto& b) {
          const fl::vector<int> sums = fl::vector<int>(a, b.where()) + fl::span(b.data(), 2);
          return sums.where().name() + " " + std::to_string(sums[1] + (a | fl::sum()).get());
        }) == "gpu:1 9");
  CHECK_MENTIONS(on_two([](const auto& a, const auto& b) { return fl::eval(a + b).where().name(); }),
                 "an evaluation on gpu:0 was given data on gpu:1");
  CHECK_MENTIONS(on_two([](const auto&, const auto& b) { return fl::eval(some_stream(b.where()), -b).where().name(); }),
                 "the stream belongs to another GPU");
}

TEST_CASE("after running out of device memory, all that fits still works") {
  const auto squeeze = [] {
    fl::vector<int> x(1 << 18);
    const std::int64_t before = runner::used().bytes;
    const std::string thrown = message_of<fl::out_of_memory>([&] { x = x | fl::reverse(); });
    return thrown + (runner::used().bytes == before ? " Level, " : " Leaked, ") + std::to_string(errors_in_a_tour());
  };
  CHECK_MENTIONS(on_machine({.memory_bytes = 3 << 19}, squeeze),
                 "cannot allocate 1048576 bytes, and has 524288 bytes free");
  CHECK_MENTIONS(on_machine({.memory_bytes = 3 << 19}, squeeze), "Level, 0");
}

TEST_CASE("a capture refuses what needs the host") {
  const auto captured = [](const auto& body) {
    return on_machine({.is_capturing = true}, [&] {
      fl::stl::device_vector<int> v(3);
      return body(v), std::string("done");
    });
  };
  const auto on = [] { return fl::stl::cuda::par_nosync.on(some_stream()); };
  CHECK(captured([&](auto& v) { fl::stl::sort(on(), v.begin(), v.end()); }) == "done");
  CHECK_MENTIONS(captured([&](auto& v) { fl::stl::reduce(on(), v.begin(), v.end()); }), "cannot give a new result");
  CHECK_MENTIONS(captured([](auto& v) { fl::eval(some_stream(), -fl::span(v)); }), "cannot give a new result");
  CHECK_MENTIONS(captured([](auto&) { fl::wait(some_stream()); }), "being captured");
}

TEST_CASE("an error on a stream goes to that stream's wait, once, and to what is computed from it") {
  const auto report = [] {
    const fl::vector<int> x{5, 6};
    const auto throws = [](const auto& action) { return occurrences(message_of(action), "met index") > 0 ? "x" : "-"; };
    const fl::vector<int> bad = fl::eval(some_stream(), x | fl::gather(x));
    static char other = 0;
    const fl::stream elsewhere(reinterpret_cast<CUstream_st*>(&other));
    const fl::vector<int> derived = fl::eval(elsewhere, bad + 1);
    std::string seen = throws([&] { fl::wait(elsewhere); });
    seen += throws([&] { fl::wait(some_stream()); });
    seen += throws([&] { fl::wait(some_stream()); });
    seen += throws([&] { derived.to_host(); });
    return seen += throws([&] { fl::wait(); });
  };
  CHECK(on_machine({}, report) == "-x-x-");
}
