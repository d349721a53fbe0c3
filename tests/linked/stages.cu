// Linked functors in each kind of stage that takes a functor.
#include <doctest/doctest.h>

#include <fuselage/fuselage.hpp>

namespace fl = fuselage;

namespace {

using ints = std::vector<int>;

struct rise {
  __host__ __device__ int operator()(int left, int right) const { return right - left; }
};
struct larger {
  __host__ __device__ int operator()(int a, int b) const { return a < b ? b : a; }
};
struct last_digit {
  __host__ __device__ int operator()(int v) const { return v % 10; }
};
struct by_last_digit {
  __host__ __device__ bool operator()(int a, int b) const { return a % 10 < b % 10; }
};
struct mark {
  int* marks;
  __host__ __device__ void operator()(int v) const { marks[v % 10] = v; }
};
struct mark_at_thread {
  int* marks;
  __host__ __device__ void operator()(const fl::thread& own, int v) const { marks[own.index()] = v; }
};

/// Its kernels must also link for a GPU, whether or not there is one.
template <class X>
auto items(const X& x) {
  for (const fl::planned_kernel& kernel : fl::explain(x).kernels()) CHECK(kernel.resources("sm_90").registers > 0);
  return fl::eval(x).to_host();
}

}  // namespace

TEST_CASE("linked functors on neighbours") {
  const fl::vector<int> x{1, 4, 9, 2};
  CHECK(items(x | fl::stencil(fl::edge::clamp, -1, 1) | fl::map(rise{})) == ints{3, 8, -2, -7});
  CHECK(items(x | fl::adjacent(rise{})) == ints{3, 5, -7});
  CHECK(items(x | fl::sliding(2, larger{})) == ints{4, 9, 9});
}

TEST_CASE("linked functors along an axis") {
  const fl::vector<int> x{1, 7, 5, 2, 3, 9};
  CHECK(items(x | fl::reshape(fl::shape{3, 2}) | fl::along(0, fl::scan(larger{})) | fl::flatten()) ==
        ints{1, 7, 5, 7, 5, 9});
}

TEST_CASE("linked functors as keys and comparators") {
  const fl::vector<int> x{13, 21, 42, 33};
  CHECK(items(x | fl::sort_by(last_digit{})) == ints{21, 42, 13, 33});
  CHECK(items(x | fl::top_k(2, by_last_digit{})) == ints{21, 42});
  CHECK(items(x | fl::group_by(x | fl::map(last_digit{}), larger{}) | fl::member<1>()) == ints{21, 42, 33});
  const fl::vector<int> rows{3, 52};
  CHECK(items(x | fl::semi_join(fl::lookup_table(rows, last_digit{}), last_digit{})) == ints{13, 42, 33});
}

TEST_CASE("linked functors in for_each, chain, invoke and kernel") {
  const fl::vector<int> x{12, 20};
  fl::vector<int> marks(3);
  fl::eval(x | fl::for_each(mark{marks.data()}));
  CHECK(marks.to_host() == ints{20, 0, 12});
  CHECK(items(x | fl::map(fl::chain(last_digit{}, [](auto v) { return fl::invoke(rise{}, 1, v); }))) == ints{1, -1});
  fl::eval(fl::kernel_chain(
      fl::grid{1, 2}, [](auto) { return fl::literal(31); }, mark_at_thread{marks.data()}));
  CHECK(marks.to_host() == ints{31, 31, 12});
}
