// `fuse` and recorded programs beside the user's own streams, memory and graphs.
#include <fuselage/stl.hpp>

#include "calls.hpp"

namespace {

/// Two kernels, so a graph: x becomes its running sum, plus `step` times its total.
fl::program running_sums(fl::vector<int>& x, const fl::scalar<int>& step) {
  return fl::record([&] { x = (x | fl::scan(fl::plus)) + step * fl::cast<int>(x | fl::sum()); });
}

}  // namespace

TEST_SUITE_BEGIN("scopes");

TEST_CASE("a program runs on any stream, in order with the default one, and its scalars are set with no wait") {
  const own_stream stream;
  fl::vector<int> x{1, 2, 3};
  fl::scalar<int> step = 0;
  const fl::program advance = running_sums(x, step);
  advance(stream.slow());
  CHECK(x.to_host() == ints{1, 3, 6});
  {
    const stream_block block(stream.handle);
    advance(stream.on());
    step = 1;
    advance(stream.on());
    step = 2;
    CHECK(block.holds());
  }
  CHECK(x.to_host() == ints{16, 20, 30});
  CHECK_MENTIONS(message_of([&] { advance(fl::stream(nullptr, fl::cpu())); }), "is given a stream of cpu");
}

TEST_CASE("a program's error belongs to its stream, and to that run alone") {
  const own_stream stream;
  const fl::vector<int> table{5, 6};
  fl::vector<int> at{0, 2};
  fl::vector<int> out(2);
  const fl::program fetch = fl::record([&] { out = table | fl::gather(at) | fl::sort(); });
  const auto correct = (1 - fl::iota<int>(2)) | fl::store(at);
  fetch(stream.slow());
  fl::eval(stream.on(), correct);
  fetch(stream.on());
  CHECK_MENTIONS(message_of([&] { fl::wait(stream.on()); }), "index 2");
  CHECK(out.to_host() == ints{5, 6});
  fetch(stream.on());
  CHECK_NOTHROW(fl::wait(stream.on()));
}

TEST_CASE("a program with no loop can be part of the user's graph, and a scope defers nothing into one") {
  const own_stream stream;
  fl::vector<int> x{1, 2, 3};
  const fl::scalar<int> step = 0;
  const fl::program advance = running_sums(x, step);
  const fl::program halve =
      fl::record([&] { fl::repeat_while([&] { return (x | fl::max()) > 1; }, 9, [&] { x = x / 2; }); });
  const captured_graph graph(stream.handle, [&] {
    advance(stream.on());
    CHECK_MENTIONS(message_of([&] { halve(stream.on()); }), "cannot be captured");
    fl::fuse([&] { fl::eval(stream.on(), (x + 1) | fl::store(x)); });
  });
  CHECK(x.to_host() == ints{1, 2, 3});
  graph.replay(stream.on());
  graph.replay(stream.on());
  CHECK(x.to_host() == ints{3, 7, 14});
}

TEST_CASE("a scope's statements keep their streams") {
  const own_stream stream;
  fl::stl::device_vector<int> x(3, 1);
  const auto on = fl::stl::cuda::par_nosync.on(stream.handle);
  const auto scale = [&] {
    fl::stl::device_vector<int> twice(3);
    fl::stl::transform(on, x.begin(), x.end(), twice.begin(), [](auto v) { return v * 2; });
    fl::stl::device_vector<int> copied(3);
    fl::stl::copy(on, twice.begin(), twice.end(), copied.begin());
    fl::stl::copy(on, copied.begin(), copied.end(), x.begin());
  };
  fl::fuse(scale);
  const std::int64_t before = fl::counters().launches;
  {
    const stream_block block(stream.handle);
    fl::fuse(scale);
    CHECK(block.holds());
  }
  CHECK(fl::counters().launches == before + 1);
  CHECK(x == ints{4, 4, 4});
}

TEST_CASE("work that a scope runs late still goes before the next stream's") {
  const own_stream first;
  const own_stream second;
  fl::vector<int> x{1, 2, 3};
  fl::vector<int> staged = fl::pinned<int>(3);
  for (int round = 0; round < 2; ++round) {
    x = {1, 2, 3};
    fl::fuse([&] {
      hold_up(nullptr);
      x = x * 2;
      fl::copy_async(x, staged, second.on());
      fl::wait(second.on());
      CHECK(staged.to_host() == ints{2, 4, 6});

      fl::eval(first.slow(), (x + 1) | fl::store(x));
      fl::eval(second.on(), (x * 10) | fl::store(x));
    });
    CHECK(x.to_host() == ints{30, 50, 70});
  }
}

TEST_CASE("foreign memory is deferred if it was wrapped before the scope, and not if its pointer is in use there") {
  const device_memory theirs(3);
  const fl::span<int> before(theirs.items, 3);
  const auto first_item = [&] {
    int read = 0;
    must(CU(cuMemcpy, 4000)(address_of(&read), address_of(theirs.items), sizeof read));
    return read;
  };
  fl::fuse([&] {
    fl::eval((before + 1) | fl::store(before));
    CHECK(first_item() == 0);
    fl::flush();
    CHECK(first_item() == 1);

    fl::eval((before + 1) | fl::store(before));
    const auto inside = fl::stl::device_pointer_cast(theirs.items);
    CHECK(first_item() == 2);
    fl::stl::fill(inside, inside + 3, 7);
    CHECK(first_item() == 7);
  });
}

TEST_SUITE_END();
