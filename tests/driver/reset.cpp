// After cudaDeviceReset.
#include <fuselage/stl.hpp>
#include <optional>

#include "calls.hpp"

TEST_SUITE_BEGIN("reset");

TEST_CASE("after a reset the library works again, and all that is old throws") {
  for (int round = 0; round < 2; ++round) {
    CAPTURE(round);
    fl::vector<int> x{1, 2};
    const fl::scalar<int> total = x | fl::sum();
    const fl::span by_address(x.data(), 2);
    const auto next = x + 1;
    fl::stl::device_vector<int> ported(2);
    fl::vector<int> staged = fl::pinned<int>(2);
    const auto producer = std::make_shared<int>();
    std::optional<fl::span<int>> imported = fl::from_dlpack<int>(tensor_of(x.data(), 2, producer));
    const fl::vector<int> on_cpu({3, 4}, fl::cpu());
    const fl::vector<int> unread_error = fl::eval(own_stream().on(), x | fl::gather(x));
    fl::copy_async(unread_error, staged, own_stream().on());
    auto dropped = std::make_unique<fl::vector<int>>(1000);

    reset_gpu();
    dropped.reset();
    if (round == 1) set_device(0);  // Someone else is the first to use the GPU again.
    const auto is_lost = [](const auto& use) { return occurrences(message_of(use), "its GPU was reset") == 1; };
    CHECK(is_lost([&] { staged.to_host(); }));
    CHECK(is_lost([&] { (staged | fl::sum()).get(); }));
    CHECK(is_lost([&] { x.to_host(); }));
    CHECK(is_lost([&] { x = {3, 4}; }));
    CHECK(is_lost([&] { fl::vector<int>{x}; }));
    CHECK(is_lost([&] { fl::eval(next); }));
    CHECK(is_lost([&] { total.get(); }));
    CHECK(is_lost([&] { by_address.to_host(); }));
    CHECK(is_lost([&] { imported->to_host(); }));
    CHECK(is_lost([&] { fl::to_dlpack(x); }));
    CHECK(is_lost([&] { fl::stl::reduce(ported.begin(), ported.end()); }));
    CHECK(is_lost([&] { ported[0] = 1; }));
    imported.reset();
    CHECK(producer.use_count() == 1);
    CHECK_NOTHROW(fl::wait());

    const own_stream stream;
    x = fl::vector<int>(on_cpu, fl::gpu());
    CHECK(is_lost([&] { fl::copy_async(x, staged); }));
    staged = fl::pinned<int>(2);
    fl::copy_async(fl::eval(stream.slow(), next), staged, stream.on());
    CHECK(staged.to_host() == ints{4, 5});
    CHECK((x | fl::sum()).get() == 7);
    CHECK_THROWS_AS((x | fl::gather(x)).to_host(), fl::out_of_range);
    const device_memory theirs(2);
    CHECK(fl::span(theirs.items, 2).to_host() == ints{0, 0});
  }
  forget_errors();
}

TEST_CASE("the user's allocator serves on after a reset, and is not handed addresses from before it") {
  const auto source = std::make_shared<plain_allocator>();
  fl::set_allocator(source);
  fl::vector<int> x(2);
  reset_gpu();
  x = fl::vector<int>{3, 4};
  CHECK(x.to_host() == ints{3, 4});
  CHECK(source->live == 2);
  fl::set_allocator(nullptr);
  x = fl::vector<int>();
  CHECK(source->live == 1);
}

TEST_CASE("the first call on a GPU may come during a capture") {
  reset_gpu();
  set_device(0);
  const own_stream stream(CU_STREAM_DEFAULT);
  const device_memory theirs(4);
  const captured_graph graph(stream.handle, [&] {
    const fl::span x(theirs.items, 4);
    fl::eval(stream.on(), (x + 1) | fl::store(x));
    fl::eval(stream.on(), x | fl::scan(fl::plus) | fl::store(x));
    fl::eval(stream.on(), x | fl::gather(fl::vector<int>{3, 2, 1, 0}) | fl::store(x));
  });
  graph.replay(stream.on());
  CHECK(fl::span(theirs.items, 4).to_host() == ints{4, 3, 2, 1});
}

TEST_SUITE_END();
