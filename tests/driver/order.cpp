// Work that is under way on one stream, and what must wait for it.
#include <fuselage/stl.hpp>

#include "calls.hpp"

namespace {

const auto throws_bad_index = [](const auto& action) { return occurrences(message_of(action), "met index") == 1; };

}  // namespace

TEST_SUITE_BEGIN("order");

TEST_CASE("work on an imported tensor follows its producer's on the default stream") {
  const own_stream stream;
  fl::vector<int> y(4);
  fl::eval(stream.on(), (fl::vector<int>(4) + 1) | fl::store(y));
  fl::wait();
  CUstream producer = nullptr;
  SUBCASE("the legacy stream") {}
  SUBCASE("the thread's own default stream") { producer = CU_STREAM_PER_THREAD; }

  const device_memory theirs(8);
  fill_late(theirs.items, 4, producer);
  fl::eval(stream.on(), (fl::from_dlpack<int>(tensor_of(theirs.items, 4)) + 1) | fl::store(y));
  CHECK(y.to_host() == ints(4, filled + 1));

  fl::wait(stream.on());
  fill_late(theirs.items + 4, 4, producer);
  fl::copy_async(fl::from_dlpack<int>(tensor_of(theirs.items + 4, 4)), y, stream.on());
  CHECK(y.to_host() == ints(4, filled));

  fl::vector<int> pinned = fl::pinned<int>(4);
  fill_late(pinned.data(), 4, producer);
  CHECK(fl::from_dlpack<int>(tensor_of(pinned.data(), 4, {}, kDLCUDAHost)).to_host() == ints(4, filled));
}

TEST_CASE("an imported tensor is deleted after the work on it, and a borrowed one never waits") {
  const own_stream stream;
  fl::vector<int> y(4);
  auto theirs = std::make_shared<device_memory>(4);
  DLManagedTensor* tensor = tensor_of(theirs->items, 4, theirs);
  const std::weak_ptr<device_memory> watched = std::exchange(theirs, nullptr);
  fl::eval(stream.on(), (fl::vector<int>(4) + 1) | fl::store(y));
  {
    const stream_block block(stream.handle);
    fl::eval(stream.on(), (fl::borrow_dlpack<int>(tensor->dl_tensor) + 1) | fl::store(y));
    CHECK(block.holds());
  }
  CHECK_FALSE(watched.expired());
  fl::eval(stream.slow(), (fl::from_dlpack<int>(tensor) + 1) | fl::store(y));
  CHECK(CU(cuStreamQuery, 2000)(stream.handle) == CUDA_SUCCESS);
  CHECK(watched.expired());
}

TEST_CASE("each thread's default stream has its own errors") {
  forget_errors();
  const fl::vector<int> x{5, 6};
  const fl::stream own(CU_STREAM_PER_THREAD);
  const fl::vector<int> bad = fl::eval(own, x | fl::gather(x));
  bool other_throws = true;
  std::thread([&] { other_throws = throws_bad_index([&] { fl::wait(own); }); }).join();
  CHECK_FALSE(other_throws);
  CHECK(throws_bad_index([&] { fl::wait(own); }));
  CHECK_NOTHROW(fl::wait());
}

TEST_CASE("a new stream has none of the errors of a destroyed one, whose handle it may get") {
  forget_errors();
  const fl::vector<int> x{5, 6};
  const fl::vector<int> bad = fl::eval(own_stream().slow(), x | fl::gather(x));
  CHECK_NOTHROW(fl::wait(own_stream().on()));
  CHECK(throws_bad_index([&] { bad.to_host(); }));
  CHECK_NOTHROW(fl::wait(own_stream().on()));
  CHECK(throws_bad_index([] { fl::wait(); }));
}

TEST_CASE("each read of pinned memory waits for a copy into it") {
  const own_stream stream;
  fl::vector<int> staged = fl::pinned<int>(2);
  const fl::span by_address(staged.data(), 2);
  CHECK((staged | fl::sum()).get() == 0);
  int round = 0;
  const auto arriving = [&]() -> fl::vector<int>& {
    const fl::vector<int> x{0, ++round};
    fl::copy_async(x, staged, round % 2 == 0 ? stream.slow() : (hold_up(nullptr), fl::stream()));
    return staged;
  };
  CHECK(arriving().to_host()[1] == 1);
  CHECK(arriving()[1] == 2);
  CHECK((arriving() | fl::sum()).get() == 3);
  CHECK(fl::vector<int>(arriving()).data()[1] == 4);
  CHECK((arriving(), by_address.to_host()[1]) == 5);
  CHECK(fl::vector<int>(arriving(), fl::gpu())[1] == 6);
  CHECK(fl::stl::device_vector<int>(fl::vector<int>(arriving(), fl::cpu()))[1] == 7);

  fl::vector<int> plain(2, fl::cpu());
  fl::copy_async(arriving(), plain, stream.on());
  CHECK(plain.data()[1] == 8);
  DLManagedTensor* exported = fl::to_dlpack(arriving());
  CHECK(static_cast<int*>(exported->dl_tensor.data)[1] == 9);
  exported->deleter(exported);
}

TEST_CASE("each write to pinned memory waits for a copy from it or into it") {
  const own_stream stream;
  fl::vector<int> staged = fl::pinned<int>(2);
  const fl::vector<int> other({8, 9}, fl::cpu());
  fl::vector<int> x(2);
  const auto write = [&](int way) {
    if (way == 0) staged = {8, 9};
    if (way == 1) staged = other;
    if (way == 2) fl::copy_async(other, staged);
  };
  for (const int way : {0, 1, 2}) {
    CAPTURE(way);
    write(way);
    staged = {1, 2};
    fl::copy_async(staged, x, stream.slow());
    write(way);
    CHECK(x.to_host() == ints{1, 2});
    fl::copy_async(x, staged, stream.slow());
    write(way);
    fl::wait();
    CHECK(staged.to_host() == ints{8, 9});
  }
}

TEST_CASE("the host waits for no copy that it need not") {
  const own_stream stream;
  fl::vector<int> staged = fl::pinned<int>(6);
  const fl::span all(staged);
  fl::vector<int> x{3, 4};
  fl::copy_async(x, all.subspan(0, 2), stream.on());
  const stream_block block(stream.handle);
  for (int round = 0; round < 40; ++round) fl::copy_async(x, all.subspan(2, 2), stream.on());
  fl::copy_async(all.subspan(4, 2), x, stream.on());
  CHECK(staged[1] + staged[4] == 4);
  CHECK(block.holds());
}

TEST_CASE("an error goes with the items through copy_async, both ways") {
  const own_stream stream;
  const fl::vector<int> x{5, 6};
  fl::vector<int> y(2);
  for (const bool is_pinned : {true, false}) {
    CAPTURE(is_pinned);
    fl::vector<int> staged = is_pinned ? fl::pinned<int>(2) : fl::vector<int>(2, fl::cpu());
    fl::copy_async(fl::eval(stream.slow(), x | fl::gather(x)), staged, stream.on());
    fl::copy_async(staged, y, stream.on());
    CHECK(throws_bad_index([&] { y.to_host(); }));
    CHECK(throws_bad_index([&] { staged.to_host(); }));
    CHECK(throws_bad_index([&] { (staged | fl::sum()).get(); }));
    y = {0, 0};
    fl::copy_async(staged, y, stream.on());
    CHECK(throws_bad_index([&] { y.to_host(); }));

    fl::copy_async(fl::eval(stream.on(), x | fl::gather(x)), staged, stream.on());
    fl::copy_async(x, staged, stream.on());
    fl::copy_async(staged, y, stream.on());
    CHECK(staged.to_host() == ints{5, 6});
    CHECK(y.to_host() == ints{5, 6});
  }
  forget_errors();
}

#if CUDA_VERSION >= 12050
TEST_CASE("a stream of a green context runs scans and graphs, in order with the default stream") {
  CUdevResource all{};
  CUdevResource share{};
  unsigned shares = 1;
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  CUstream handle = nullptr;
  must(CU(cuDeviceGetDevResource, 12040)(0, &all, CU_DEV_RESOURCE_TYPE_SM));
  must(CU(cuDevSmResourceSplitByCount, 12040)(&share, &shares, &all, nullptr, 0, 8));
  must(CU(cuDevResourceGenerateDesc, 12040)(&description, &share, 1));
  must(CU(cuGreenCtxCreate, 12040)(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
  must(CU(cuGreenCtxStreamCreate, 12050)(&handle, green, CU_STREAM_NON_BLOCKING, 0));
  {
    constexpr int size = 1 << 18;
    const fl::stream on(handle);
    fl::vector<int> x(size);
    fl::vector<int> y(size);
    const auto work = [&] { fl::eval(on, x | fl::scan(fl::plus) | fl::store(y)); };
    work();
    hold_up(nullptr);
    x = x + 1;
    hold_up(handle);
    work();
    CHECK(y[size - 1] == size);
    const captured_graph graph(handle, work);
    fl::eval(on, (x + 1) | fl::store(x));
    graph.replay(on);
    CHECK(y[size - 1] == 2 * size);
  }
  must(CU(cuStreamDestroy, 4000)(handle));
  must(CU(cuGreenCtxDestroy, 12040)(green));
}
#endif

TEST_CASE("a stream of a context of the user's own is refused for that reason") {
  CUcontext theirs = nullptr;
  must(CU(cuCtxCreate, 3020)(&theirs, 0, 0));
  {
    const own_stream stream;
    const fl::vector<int> x{1};
    CHECK_MENTIONS(message_of([&] { fl::eval(stream.on(), x + 1); }), "a context from cuCtxCreate");
    CHECK((x + 1).to_host() == ints{2});
  }
  must(CU(cuCtxPopCurrent, 4000)(&theirs));
  must(CU(cuCtxDestroy, 4000)(theirs));
}

TEST_SUITE_END();
