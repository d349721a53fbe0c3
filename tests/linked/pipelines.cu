#include <doctest/doctest.h>
#include <thrust/device_vector.h>
#include <thrust/transform.h>

#include <numeric>
#include <sstream>

#include "libraries.hpp"

namespace fl = fuselage;
using doctest::Contains;

__device__ int bias = 0;
__constant__ int gain;
__device__ const int primes[] = {2, 3, 5, 7};

namespace {

using ints = std::vector<int>;

struct step {
  int by;
  __host__ __device__ int operator()(int v) const { return v + by; }
};

struct is_odd {
  __host__ __device__ bool operator()(int v) const { return v % 2 != 0; }
};

/// The map v → scale * v + shift. Composing these does not commute.
class affine {
 public:
  affine() = default;
  __host__ __device__ affine(unsigned scale, unsigned shift) : scale_(scale), shift_(shift) {}
  __host__ __device__ unsigned at(unsigned v) const { return scale_ * v + shift_; }
  __host__ __device__ affine then(const affine& next) const { return {next.scale_ * scale_, next.at(shift_)}; }

 private:
  unsigned scale_ = 1;
  unsigned shift_ = 0;
};

struct to_affine {
  __host__ __device__ affine operator()(int v) const { return {2U * v + 1, 7U * v}; }
};
struct composed {
  __host__ __device__ affine operator()(const affine& a, const affine& b) const { return a.then(b); }
};
struct by_last_digit {
  __host__ __device__ bool operator()(int a, int b) const { return a % 10 < b % 10; }
};

struct position_from {
  const int* first;
  __host__ __device__ int operator()(const int& item) const { return static_cast<int>(&item - first); }
};

struct only_on_gpu {
  __device__ int operator()(int v) const { return __popc(v) + primes[v & 3]; }
};
struct reads_bias {
  __device__ int operator()(int v) const { return v + bias; }
};
struct reads_gain {
  __device__ int operator()(int v) const { return v * gain; }
};

struct product {
  __host__ __device__ float operator()(float v) const { return v * v; }
};
struct less_one {
  __host__ __device__ float operator()(float v) const { return v - 1; }
};

FUSELAGE_FUNCTOR(
    negated, int operator()(int v) const { return -v; });

template <class X>
auto items(const X& x) {
  return fl::eval(x).to_host();
}

bool is_on_gpu() { return fl::default_device().is_gpu(); }

fl::expr<int> through_device_lambda(const fl::vector<int>& x, int by) {
  return x | fl::map([by] __device__(int v) { return v * by; });
}

}  // namespace

TEST_CASE("linked, traced and source functors share one kernel") {
  const fl::vector<int> x{1, 2, 3, 4, 5};
  const auto chain = x | fl::map(step{2}) | fl::filter(is_odd{}) | fl::map([](auto v) { return v * 10; }) |
                     fl::map(negated{}) | fl::scan(fl::plus);
  CHECK(items(chain) == ints{-30, -80, -150});

  const fl::plan planned = fl::explain(chain);
  REQUIRE(planned.kernels().size() == 1);
  CHECK(planned.kernels()[0].linked() == std::vector<std::string>{"step", "is_odd"});
  std::ostringstream text;
  text << planned;
  CHECK(text.str().find("links: is_odd") != std::string::npos);
}

TEST_CASE("a linked functor is inlined") {
  const fl::vector<int> x(1 << 20);
  const fl::planned_kernel kernel = fl::explain(x | fl::map(step{2})).kernels().at(0);
  const std::string ptx = kernel.ptx("sm_90");
  CHECK(ptx.find("add.s32") != std::string::npos);
  CHECK(ptx.find("call.uni") == std::string::npos);
  CHECK(ptx.find(".local") == std::string::npos);
  CHECK(kernel.resources("sm_90").registers > 0);
  CHECK(kernel.resources("sm_90").spill_bytes == 0);
}

TEST_CASE("a linked functor's members are arguments, and compile nothing") {
  const fl::vector<int> x{1, 2};
  CHECK(items(x | fl::map(step{1})) == ints{2, 3});
  const auto before = fl::counters().compiles;
  CHECK(items(x | fl::map(step{50})) == ints{51, 52});
  CHECK(fl::counters().compiles == before);
}

TEST_CASE("functors of one name from three files and two libraries fuse") {
  const fl::vector<int> x{1, 2, 3};
  const fl::expr<int> chain = from_shared_library(from_static_library(x | fl::map(step{1})));
  CHECK(items(chain) == ints{2, 5, 8});
  const fl::plan planned = fl::explain(chain);
  REQUIRE(planned.kernels().size() == 1);
  CHECK(planned.kernels()[0].linked().size() == 3);
  CHECK(planned.kernels()[0].ptx("sm_90").find("call.uni") == std::string::npos);
}

TEST_CASE("a class with private members is folded in order, and a linked comparator sorts") {
  ints given(50'000);
  std::iota(given.begin(), given.end(), 0);
  const fl::vector<int> x(given);
  affine whole;
  for (const int v : given) whole = whole.then(to_affine{}(v));
  const auto maps = x | fl::map(to_affine{});
  CHECK((maps | fl::reduce(affine{}, composed{})).get().at(3) == whole.at(3));
  CHECK(items(maps | fl::scan(composed{})).back().at(3) == whole.at(3));

  std::stable_sort(given.begin(), given.end(), by_last_digit{});
  CHECK(items(x | fl::sort(by_last_digit{})) == given);
}

TEST_CASE("linked functors work on rows, and in a recorded program") {
  fl::vector<int> x{1, 2, 3, 4, 5, 6};
  CHECK(items(x | fl::per_row(3, [](auto row) { return row | fl::map(step{1}) | fl::sum(); })) ==
        std::vector<std::int64_t>{9, 18});
  const fl::program advance = fl::record([&] { x = x | fl::map(step{10}); });
  advance();
  advance();
  CHECK(x.to_host() == ints{21, 22, 23, 24, 25, 26});
}

TEST_CASE("a reference is the item itself") {
  thrust::device_vector<int> x(1000, 7);
  thrust::device_vector<int> places(1000);
  thrust::transform(x.begin(), x.end(), places.begin(), position_from{x.data().get()});
  CHECK(thrust::equal(places.begin(), places.end(), thrust::counting_iterator<int>(0)));
}

TEST_CASE("calls inside fuse are one kernel, with the bits of separate ones") {
  thrust::device_vector<float> plain{1.0F + 0x1p-12F, 3};
  thrust::device_vector<float> fused = plain;
  const auto calls = [](thrust::device_vector<float>& x) {
    thrust::transform(x.begin(), x.end(), x.begin(), product{});
    thrust::transform(x.begin(), x.end(), x.begin(), less_one{});
  };
  calls(plain);
  const auto before = fl::counters().launches;
  fl::fuse([&] { calls(fused); });
  CHECK(fl::counters().launches == before + 1);
  CHECK(fused == plain);
  CHECK(fused[0] == 0x1p-11F);
}

TEST_CASE("a __device__ or __constant__ variable is refused") {
  const fl::vector<int> x{1};
  CHECK_THROWS_WITH_AS(items(x | fl::map(reads_bias{})), Contains("variable bias"), fl::error);
  CHECK_THROWS_WITH_AS(items(x | fl::map(reads_gain{})), Contains("variable gain"), fl::error);
}

TEST_CASE("a functor that is only __device__ runs on a GPU, and is refused on the CPU") {
  const fl::vector<int> x{3, 6};
  if (is_on_gpu()) {
    CHECK(items(x | fl::map(only_on_gpu{})) == ints{9, 7});
    CHECK(items(through_device_lambda(x, 5)) == ints{15, 30});
  } else {
    CHECK_THROWS_WITH_AS(items(x | fl::map(only_on_gpu{})), Contains("only_on_gpu is only __device__"), fl::error);
    CHECK_THROWS_WITH_AS(items(through_device_lambda(x, 5)), Contains("only __device__"), fl::error);
  }
}
