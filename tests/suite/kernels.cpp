// kernel and kernel_chain: explicit grids, shared memory, barriers and atomics.
#include <numeric>

#include "checks.hpp"

FUSELAGE_FUNCTOR(
    raw_fill, float* data; __device__ float operator()(char*) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      return data[i] = i;
    });

FUSELAGE_FUNCTOR(
    raw_block_sum, float* sums; __device__ void operator()(char* smem, float previous) {
      auto* partial = reinterpret_cast<float*>(smem);
      __shared__ float offset;
      if (threadIdx.x == 0) offset = gridDim.x;
      partial[threadIdx.x] = previous;
      for (unsigned width = blockDim.x / 2; width > 0; width /= 2) {
        __syncthreads();
        if (threadIdx.x < width) partial[threadIdx.x] += partial[threadIdx.x + width];
      }
      if (threadIdx.x == 1) sums[blockIdx.x] = offset;
      __syncthreads();
      if (threadIdx.x == 0) sums[blockIdx.x] += partial[0];
    });

FUSELAGE_FUNCTOR(
    raw_add, int* data; int operator()(fl::thread thread, int a, int b)
        const { return data[thread.index()] += a * b + thread.local_index(); });

namespace {

std::string kernel_text(const fl::effect& work) {
  const std::string source = fl::explain(work).kernels()[0].cuda_source();
  return source.substr(source.find("extern \"C\" __global__"));
}

}  // namespace

TEST_CASE("each thread knows its place, and the grid's figures compile nothing") {
  using place = std::tuple<std::int64_t, int, int, int, int>;
  std::int64_t compiles = 0;
  for (const auto& [blocks, threads] : {std::pair{3, 5}, {1100, 33}, {0, 7}, {1, 256}}) {
    fl::vector<place> seen(blocks * threads + 1);
    fl::eval(fl::kernel({.blocks = blocks, .threads = threads}, [out = fl::span(seen)](auto thread) {
      out[thread.index()] = std::tuple{thread.index(), thread.local_index(), thread.block_index(), thread.block_size(),
                                       thread.block_count()};
    }));
    std::vector<place> expected(blocks * threads + 1);
    for (int i = 0; i < blocks * threads; ++i) expected[i] = {i, i % threads, i / threads, threads, blocks};
    CHECK(first_difference(seen.to_host(), expected) == -1);
    if (blocks == 3) compiles = fl::counters().compiles;
  }
  CHECK(fl::counters().compiles == compiles);
}

TEST_CASE("a thread past a span's end is an error, and writes nothing") {
  fl::vector<int> data(12);
  fl::eval(fl::kernel({.blocks = 3, .threads = 4},
                      [s = fl::span(data).subspan(0, 11)](auto thread) { s[thread.index()] = 1; }));
  CHECK_MENTIONS(message_of<fl::out_of_range>([&] { data.to_host(); }), "index 11 in a sequence of 11");
  forget_errors();
  CHECK(fl::span(data.data(), 12).to_host().back() == 0);
}

TEST_CASE("values cross barriers, and shared arrays start as zeros in each block") {
  constexpr int threads = 1024;
  const ints items = random_items(3 * threads);
  const fl::vector<int> x(items);
  fl::vector<int> result(x.size());
  const fl::shared<std::pair<int, double>> ring(threads);
  const fl::shared<int> total(1);
  const auto load = [=, in = fl::span(x)](auto thread) {
    const auto own = in[thread.index()];
    ring[thread.local_index()].first += own;
    fl::atomic_add(total[0], own);
    return std::tuple{own, own > 0};
  };
  const auto take = [=](auto thread, auto own, auto positive) {
    return std::tuple{fl::select(positive, own, 0), ring[(thread.local_index() + 1) % threads].first + 0};
  };
  const auto put = [=](auto thread, auto kept) {
    ring[thread.local_index()].second = std::get<1>(kept);
    return std::get<0>(kept);
  };
  const auto finish = [=, out = fl::span(result)](auto thread, auto own) {
    out[thread.index()] = own + total[0] + ring[(thread.local_index() + 1) % threads].second;
  };
  fl::eval(fl::kernel_chain({.blocks = 3, .threads = threads}, load, fl::barrier, take, put, fl::barrier, fl::barrier,
                            finish));

  ints expected;
  for (int i = 0; i < 3 * threads; ++i) {
    const auto block = items.begin() + i / threads * threads;
    expected.push_back(std::max(items[i], 0) + std::accumulate(block, block + threads, 0) + block[(i + 2) % threads]);
  }
  CHECK(first_difference(result.to_host(), expected) == -1);
}

TEST_CASE("a store stays in a register only while nothing else can have touched its item") {
  fl::vector<int> data{0, 0, 0, 0, 0, 0};
  const fl::span<int> s = data;
  const fl::span<int> shifted = s.subspan(1);
  const auto work = fl::kernel({.threads = 1}, [=, same = 0](auto) {
    const fl::val<int> zero = fl::literal(0);
    const fl::val<int> other = same;
    s[zero] = 1;
    s[other] = 2;
    s[1] = s[zero] * 10;  // 20, through another index
    const fl::val<int> two = fl::literal(2);
    s[two] = 3;
    shifted[1] += 1;
    s[two] *= 2;  // 8, through another span
    const fl::val<int> three = fl::literal(3);
    s[three] = 5;
    fl::loop(
        zero, [](auto k) { return k < 3; }, [&](auto k) { return s[three] += 1, k + 1; });
    s[4] = s[three] + 0;  // 8, through a loop
    const fl::val<int> five = fl::literal(5);
    s[five] = 7;
    fl::branch(other > 0, [&] { s[five] = 9; });
    fl::atomic_add(s[five], 1);
    s[zero] = s[five] + 0;  // 8, through a branch and an atomic
  });
  fl::eval(work);
  CHECK(data.to_host() == ints{8, 20, 8, 8, 8, 8});

  // The check on this index stays, and there is still no load and one store.
  const auto set = [=](auto thread) { s[thread.index() + fl::literal(1)] = 1; };
  const auto add = [=](auto thread) { s[thread.index() + fl::literal(1)] += 2; };
  const auto merged = fl::kernel({.threads = 2}, set, add, add);
  CHECK(occurrences(kernel_text(merged), "out[") == 1);
  fl::eval(merged);
  CHECK(data.to_host() == ints{8, 5, 5, 8, 8, 8});
}

TEST_CASE("functors of a hand-rolled chain run unchanged") {
  fl::vector<float> data(5 * 64);
  fl::vector<float> sums(5);
  fl::eval(fl::kernel_chain({.blocks = 5, .threads = 64, .shared_bytes = 64 * sizeof(float)}, raw_fill{data.data()},
                            raw_block_sum{sums.data()}));
  CHECK(data[319] == 319);
  CHECK(sums.to_host() == floats{2021, 6117, 10213, 14309, 18405});
}

TEST_CASE("traced and source functors see each other's stores") {
  fl::vector<int> data(4);
  fl::vector<int> copy(4);
  const auto first = [s = fl::span(data)](auto thread) { return s[thread.index()] = 100, std::tuple{2, 3}; };
  const auto last = [s = fl::span(data), out = fl::span(copy)](auto thread, auto v) {
    out[thread.index()] = s[thread.index()] + v;
  };
  fl::eval(fl::kernel_chain({.blocks = 2, .threads = 2}, first, raw_add{data.data()}, last));
  CHECK(copy.to_host() == ints{212, 214, 212, 214});
}

TEST_CASE_TEMPLATE("atomics lose no update", T, int, std::uint64_t, float) {
  fl::vector<T> cells{5000, 0, 0, 0, 0, 0, 0, 7, 0, 0};
  const fl::span<T> s = cells;
  const fl::shared<T> highest(1);
  const auto update = [=](auto thread) {
    const auto own = fl::cast<T>(thread.index() + 1);
    fl::atomic_min(s[0], own);
    fl::atomic_max(highest[0], own);
    fl::atomic_add(s[3], fl::atomic_exchange(s[2], own));
    fl::atomic_add(s[5], fl::atomic_compare_exchange(s[4], 0, 9) == 0);
    if constexpr (std::is_integral_v<T>) {
      fl::atomic_and(s[7], own | 4);
      fl::atomic_or(s[8], own);
      fl::atomic_xor(s[9], own);
    }
  };
  fl::eval(
      fl::kernel({.blocks = 40, .threads = 100}, update, fl::barrier, [=](auto) { fl::atomic_max(s[1], highest[0]); }));
  const std::vector<T> got = cells.to_host();
  CHECK(std::tuple(got[0], got[1], got[2] + got[3], got[4], got[5]) ==
        std::tuple(T(1), T(4000), T(8'002'000), T(9), T(1)));
  if constexpr (std::is_integral_v<T>) CHECK(std::tuple(got[7], got[8], got[9]) == std::tuple(T(4), T(4095), T(4000)));
}

TEST_CASE("a grid or shared size past the limit is refused") {
  fl::vector<int> data(1);
  const auto write = [s = fl::span(data)](auto) { s[0] = 1; };
  const auto refusal_of = [&](const fl::grid& grid) { return message_of([&] { fl::eval(fl::kernel(grid, write)); }); };
  CHECK_MENTIONS(refusal_of({.threads = 1025}), "1025 threads in a block. Give from 1 to 1024");
  CHECK_MENTIONS(refusal_of({.threads = 0}), "0 threads");
  CHECK_MENTIONS(refusal_of({.blocks = std::int64_t{1} << 31}), "2147483648 blocks");
  CHECK_MENTIONS(refusal_of({.blocks = -1}), "-1 blocks");
  CHECK_MENTIONS(refusal_of({.shared_bytes = -1}), "-1 bytes of shared memory");
  CHECK_MENTIONS(refusal_of({.shared_bytes = 1 << 20}), "needs 1048576 bytes of shared memory");
  CHECK(data[0] == 0);
  CHECK(refusal_of({.threads = 1, .shared_bytes = 56 << 10}) == "nothing was thrown");
  CHECK(data[0] == 1);

  CHECK_MENTIONS(message_of([] { fl::shared<int>(std::int64_t{1} << 40); }), "shared array");
  const fl::shared<int> tile(4);
  CHECK_MENTIONS(message_of([&] { fl::eval(data | fl::map([=](auto v) { return tile[v]; })); }), "outside fl::kernel");
}

TEST_CASE("a grid is evaluated along with other work") {
  fl::vector<int> data{1, 2, 3, 4};
  const auto clear = fl::kernel({.threads = 4}, [s = fl::span(data)](auto thread) { s[thread.index()] = 0; });
  const auto [doubled, total] = fl::eval(clear, data * 2, data | fl::sum());
  CHECK(doubled.to_host() == ints{2, 4, 6, 8});
  CHECK(total.get() == 10);
  CHECK(data.to_host() == ints{0, 0, 0, 0});
}
