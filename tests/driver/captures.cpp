// Calls during a graph capture. Each works, or says that it cannot, and `captured_graph` finds the capture whole.
#include <fuselage/stl.hpp>
#include <optional>

#include "calls.hpp"

namespace {

/// A blocking stream's capture also bars the legacy stream.
CUstream_flags either_kind() {
  CUstream_flags flags = CU_STREAM_NON_BLOCKING;
  SUBCASE("on a non-blocking stream") {}
  SUBCASE("on a blocking stream") { flags = CU_STREAM_DEFAULT; }
  return flags;
}

/// The driver reports a graph's end from a thread of its own, some time after it.
bool is_released_soon(const std::weak_ptr<void>& watched) {
  for (int round = 0; round < 5000 && (fl::wait(), !watched.expired()); ++round)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return watched.expired();
}

/// Allocates, launches, reads and frees, on the default stream and on another. Gives 0 if all is right.
std::int64_t errors_beside_a_capture() {
  const own_stream other;
  fl::vector<int> staged = fl::pinned<int>(2);
  const fl::vector<int> swap{1, 0};
  fl::vector<int> x{3, 4};
  for (int round = 0; round < 600; ++round) x = x | fl::gather(swap);
  fl::copy_async(fl::eval(other.on(), x + 1), staged, other.on());
  fl::wait(other.on());
  fl::from_dlpack<int>(fl::to_dlpack(x));
  return std::abs(staged[1] - 5) + std::abs((x | fl::sum()).get() - 7) + fl::stl::device_vector<int>(3)[2];
}

}  // namespace

TEST_SUITE_BEGIN("captures");

TEST_CASE("what a capture uses may be destroyed during it, and lasts as long as the graph") {
  const own_stream stream(either_kind());
  const fl::stream on = stream.on();
  fl::vector<int> x{1, 2, 3};
  fl::vector<int> y(3);
  auto theirs = std::make_shared<device_memory>(3);
  const std::weak_ptr<void> watched = theirs;
  DLManagedTensor* tensor = tensor_of(theirs->items, 3, theirs);
  theirs = nullptr;
  {
    const captured_graph graph(stream.handle, [&] {
      const fl::span<int> imported = fl::from_dlpack<int>(tensor);
      fl::vector<int> between(3);
      fl::vector<int> staged = fl::pinned<int>(3);
      fl::stl::device_vector<int> ported(3);
      fl::copy_async(fl::vector<int>({2, 3}, fl::cpu()), fl::span(x).subspan(1), on);
      fl::eval(on, (x + 1) | fl::store(imported));
      fl::eval(on, imported | fl::scan(fl::plus) | fl::store(between));
      fl::copy_async(between, staged, on);
      fl::copy_async(staged, fl::span(ported), on);
      fl::copy_async(fl::span(ported).subspan(0, 2), fl::span(ported).subspan(1), on);
      fl::eval(on, (fl::span(ported) + 1) | fl::store(y));
    });
    const std::vector<fl::vector<int>> next_in_that_memory(4, fl::vector<int>{7, 7, 7});
    const std::vector<fl::vector<int>> next_on_cpu(4, fl::vector<int>({7, 7}, fl::cpu()));
    for (const int first : {1, 10}) {
      x = {first, 0, 0};
      fl::wait();
      graph.replay(on);
      CHECK(y.to_host() == ints{first + 2, first + 2, first + 5});
    }
    for (const fl::vector<int>& other : next_in_that_memory) CHECK(other.to_host() == ints{7, 7, 7});
    CHECK_FALSE(watched.expired());
  }
  CHECK(is_released_soon(watched));
}

TEST_CASE("what a capture does not use is freed at once, by whoever allocated it") {
  const own_stream stream(either_kind());
  fl::vector<int> x{1, 2};
  const auto source = std::make_shared<plain_allocator>();
  fl::set_allocator(source);
  std::optional<fl::vector<int>> earlier(4);
  auto theirs = std::make_shared<device_memory>(3);
  std::optional<fl::span<int>> imported = fl::from_dlpack<int>(tensor_of(theirs->items, 3, theirs));
  const std::weak_ptr<void> watched = std::exchange(theirs, nullptr);
  const captured_graph graph(stream.handle, [&] {
    fl::eval(stream.on(), (x + 1) | fl::store(x));
    earlier.reset();
    imported.reset();
    CHECK(fl::vector<int>(5)[4] == 0);
    fl::set_allocator(nullptr);
  });
  CHECK(source->live == 0);
  CHECK(watched.expired());
  graph.replay(stream.on());
  CHECK(x.to_host() == ints{2, 3});
}

TEST_CASE("other work goes on beside a capture, in any thread, and stays out of the graph") {
  const own_stream stream(either_kind());
  fl::vector<int> x{1, 2};
  const captured_graph graph(stream.handle, [&] {
    CHECK(errors_beside_a_capture() == 0);
    fl::eval(stream.on(), (x + 1) | fl::store(x));
    std::thread([&] {
      set_device(0);
      CHECK_NOTHROW(CHECK(errors_beside_a_capture() == 0));
      CHECK_NOTHROW(CHECK(x.to_host() == ints{1, 2}));
    }).join();
  });
  CHECK(graph.nodes() == 1);
  graph.replay(stream.on());
  CHECK(x.to_host() == ints{2, 3});
}

TEST_CASE("default-stream work keeps its order before, during and after a capture, and precedes a replay") {
  const own_stream stream(either_kind());
  const own_stream other;
  fl::vector<int> x(2);
  fl::vector<int> y(2);
  fl::vector<int> z(2);
  x = x + 1;
  fl::eval(other.on(), (x + 1) | fl::store(y));
  hold_up(nullptr);
  x = x + 1;
  fl::eval(other.slow(), (x + 1) | fl::store(z));
  const captured_graph graph(stream.handle, [&] {
    CHECK(z[0] == 3);
    fl::eval(other.slow(), (z + 1) | fl::store(z));
    x = z + 1;
    fl::eval(stream.on(), (x + 1) | fl::store(y));
  });
  graph.replay(stream.on());
  CHECK(y.to_host() == ints{6, 6});

  const device_memory theirs(2);
  fill_late(theirs.items, 2, nullptr);
  const auto import = [&] { return fl::from_dlpack<int>(tensor_of(theirs.items, 2)); };
  captured_graph(stream.handle, [&] { fl::eval(stream.on(), (import() + 1) | fl::store(y)); }).replay(other.on());
  CHECK(y.to_host() == ints(2, filled + 1));
}

TEST_CASE("a call that cannot be captured says so, and adds nothing to the graph") {
  const own_stream stream(either_kind());
  const fl::stream on = stream.on();
  fl::vector<int> x{1, 2};
  fl::vector<int> staged = fl::pinned<int>(2);
  fl::stl::device_vector<int> v(2);
  const captured_graph graph(stream.handle, [&] {
    fl::eval(on, (x + 1) | fl::store(x));
    fl::copy_async(x, staged, on);
    CHECK_MENTIONS(message_of([&] { fl::eval(on, x + 1); }), "cannot give a new result");
    CHECK_MENTIONS(message_of([&] { fl::stl::reduce(fl::stl::cuda::par.on(on), v.begin(), v.end()); }), "new result");
    CHECK_MENTIONS(message_of([&] { fl::wait(on); }), "being captured");
    CHECK_MENTIONS(message_of([&] { fl::wait(); }), "being captured");
    CHECK_MENTIONS(message_of([&] { fl::stl::sequence(fl::stl::cuda::par.on(on), v.begin(), v.end()); }), "par_nosync");

    CHECK_MENTIONS(message_of([&] { x.to_host(); }), "has yet to write");
    CHECK_MENTIONS(message_of([&] { staged[0]; }), "has yet to write");
    CHECK_MENTIONS(message_of([&] { (x | fl::sum()).get(); }), "has yet to write");
    CHECK_MENTIONS(message_of([&] { x = x + 1; }), "Give it the captured stream");
    CHECK_MENTIONS(message_of([&] { x = {0, 0}; }), "has yet to write");
    CHECK_MENTIONS(message_of([&] { fl::vector<int>{x}; }), "has yet to write");
    CHECK_MENTIONS(message_of([&] { fl::to_dlpack(x); }), "has yet to write");
  });
  CHECK(graph.nodes() == 2);
  graph.replay(on);
  CHECK(staged.to_host() == ints{2, 3});
}

TEST_CASE("a capture that something else has invalidated is named as the cause") {
  const own_stream stream;
  fl::vector<int> x{1, 2};
  CUgraph graph = nullptr;
  must(CU(cuStreamBeginCapture, 10010)(stream.handle, CU_STREAM_CAPTURE_MODE_GLOBAL));
  fl::eval(stream.on(), (x + 1) | fl::store(x));
  CHECK(CU(cuStreamSynchronize, 2000)(stream.handle) != CUDA_SUCCESS);
  CHECK_MENTIONS(message_of([&] { fl::eval(stream.on(), (x + 1) | fl::store(x)); }), "An earlier call has invalidated");
  CHECK(CU(cuStreamEndCapture, 10000)(stream.handle, &graph) == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  CHECK(x.to_host() == ints{1, 2});
}

TEST_CASE("an error from the run before a capture does not outlive the graph's overwrite") {
  const own_stream stream;
  const fl::vector<int> x{5, 6};
  fl::vector<int> at{9, 9};
  fl::vector<int> y(2);
  const auto work = [&] { fl::eval(stream.on(), x | fl::gather(at) | fl::store(y)); };
  work();
  forget_errors();
  const captured_graph graph(stream.handle, work);
  CHECK_THROWS_AS(graph.replay(stream.on()), fl::out_of_range);
  at = {1, 0};
  fl::wait();
  graph.replay(stream.on());
  CHECK(y.to_host() == ints{6, 5});
}

TEST_SUITE_END();
