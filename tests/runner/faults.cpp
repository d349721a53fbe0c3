// The library on machines that go wrong. A driver is opened once, so each machine gets a process of its own.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fuselage/stl.hpp>
#include <thread>

#include "driver.hpp"
#include "tests/driver/calls.hpp"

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

/// On the first GPU. Its creation is never made to fail.
fl::stream some_stream(fl::device where = fl::gpu()) {
  static CUstream handle = [] {
    const std::int64_t failing = std::exchange(runner::settings().failing_call, -1);
    const std::int64_t before = runner::used().calls;
    CUstream made = nullptr;
    CU(cuStreamCreate, 2000)(&made, CU_STREAM_NON_BLOCKING);
    runner::settings().failing_call = failing < before ? failing : failing + runner::used().calls - before;
    return made;
  }();
  return fl::stream(handle, where);
}

/// Uses memory, scratch, slots, a sort and a stream. Gives 0 if all is right.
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

TEST_CASE("a GPU with no memory pools runs everything, and gets its memory back") {
  const auto tour = [] {
    const std::int64_t errors = errors_in_a_tour();
    const std::string before = summary();
    return std::to_string(errors + errors_in_a_tour()) + (summary() == before ? " errors, level" : " errors, leaked");
  };
  CHECK(on_machine({.has_memory_pools = false}, tour) == "0 errors, level");
}

TEST_CASE("the errors that cuda.h calls final are sticky, and no others") {
  const auto message = [](int code) { return on_machine({.waiting_gives = code}, [] { return fl::wait(), ""; }); };
  for (const int code : {214, 226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911}) {
    CAPTURE(code);
    CHECK_MENTIONS(message(code), "This error is sticky");
  }
  for (const int code : {1, 2, 701, 703, 720, 809, 900, 999}) {
    CAPTURE(code);
    CHECK(occurrences(message(code), "CUDA error " + std::to_string(code)) - occurrences(message(code), "sticky") == 1);
  }
}

TEST_CASE("stl follows the current device, unless the environment names one") {
  const auto places = [](const char* setting) {
    return on_machine({.gpus = 3}, [&] {
      setenv("FUSELAGE_DEVICE", setting, 1);
      const auto place = [](const auto& pointer) { return fl::span(pointer.get(), 1).where().name() + " "; };
      const fl::stl::device_vector<int> first(1);
      set_device(1);
      fl::stl::device_vector<int> second(1);
      std::string found = place(first.data()) + place(second.data()) + place(fl::stl::device_malloc<int>(1));
      std::thread([&] { found += place(fl::stl::device_vector<int>(1).data()); }).join();
      set_device(0);
      second.resize(9);
      return found + place(second.data()) + fl::vector<int>(1).where().name();
    });
  };
  CHECK(places("") == "gpu:0 gpu:1 gpu:1 gpu:0 gpu:1 gpu:0");
  CHECK(places("gpu") == places(""));
  CHECK(places("gpu:2") == "gpu:2 gpu:2 gpu:2 gpu:2 gpu:2 gpu:2");
  CHECK(places("cpu") == "cpu cpu cpu cpu cpu cpu");

  const auto with_no_data = [] {
    set_device(1);
    const own_stream stream;
    const fl::stl::counting_iterator<int> zero(0);
    return std::to_string(fl::stl::reduce(fl::stl::cuda::par.on(stream.handle), zero, zero + 5));
  };
  CHECK(on_machine({.gpus = 2}, with_no_data) == "10");
}

TEST_CASE("a copy between two GPUs goes on a stream of either, after the work that is there") {
  for (const int owner : {0, 1}) {
    const auto copy = [&] {
      const fl::vector<int> from(1, fl::gpu(0));
      fl::vector<int> to(1, fl::gpu(1));
      set_device(owner);
      const own_stream stream;
      fill_late(from.data(), 1, stream.handle);
      fl::copy_async(from, to, fl::stream(stream.handle, fl::gpu(owner)));
      return std::to_string(to[0] - filled);
    };
    CHECK(on_machine({.gpus = 2}, copy) == "0");
  }
}

TEST_CASE("work on host memory does not start CUDA, so the child of a fork can") {
  const auto on_host = [](const char* setting) {
    return on_machine({}, [&] {
      setenv("FUSELAGE_DEVICE", setting, 1);
      ints items{1, 2, 3};
      const fl::vector<int> copy(fl::span<const int>{items}, fl::cpu());
      fl::stl::copy(fl::stl::device, copy.data(), copy.data() + 2, items.data() + 1);
      const std::string found = std::to_string(items[2]) + (runner::used().is_started ? ", started, " : ", idle, ");
      return found + on_machine({}, [] { return std::to_string(fl::vector<int>({7}, fl::gpu())[0]); });
    });
  };
  CHECK(on_host("cpu") == "2, idle, 7");
  CHECK(on_host("") == "2, idle, 7");
}

TEST_CASE("once anyone has started CUDA, its memory is known, and a child has the CPU") {
  const auto foreign = [] {
    setenv("FUSELAGE_DEVICE", "cpu", 1);
    set_device(0);
    const device_memory theirs(1);
    return fl::span(theirs.items, 1).where().name() + ", " + on_machine({}, [] {
             ints items{4};
             return std::to_string(fl::span(items).to_host()[0]) + ", " +
                    message_of([] { fl::vector<int>(1, fl::gpu()); });
           });
  };
  const std::string found = on_machine({}, foreign);
  CHECK_MENTIONS(found, "gpu:0, 4, gpu:0 cannot be used");
  CHECK_MENTIONS(found, "does not survive a fork");
}

TEST_CASE("a reset gives back the memory of old vectors, whenever they go") {
  const auto reset_between = [] {
    auto before_restart = std::make_unique<fl::vector<char>>(1000);
    auto after_restart = std::make_unique<fl::vector<char>>(200);
    CU(cuDevicePrimaryCtxReset, 11000)(0);
    before_restart.reset();
    const fl::vector<char> later(30);
    const std::string first = std::to_string(runner::used().bytes);
    after_restart.reset();
    return first + " " + std::to_string(runner::used().bytes);
  };
  CHECK(on_machine({}, reset_between) == "230 30");
}

TEST_CASE("an error on a stream goes to that stream's wait, once, and to what is computed from it") {
  const auto report = [] {
    const fl::vector<int> x{5, 6};
    const auto throws = [](const auto& action) { return occurrences(message_of(action), "met index") > 0 ? "x" : "-"; };
    const fl::vector<int> bad = fl::eval(some_stream(), x | fl::gather(x));
    set_device(0);
    const own_stream other;
    const fl::stream elsewhere(other.handle);
    const fl::vector<int> derived = fl::eval(elsewhere, bad + 1);
    std::string seen = throws([&] { fl::wait(elsewhere); });
    seen += throws([&] { fl::wait(some_stream()); });
    seen += throws([&] { fl::wait(some_stream()); });
    seen += throws([&] { derived.to_host(); });
    return seen += throws([&] { fl::wait(); });
  };
  CHECK(on_machine({}, report) == "-x-x-");
}
