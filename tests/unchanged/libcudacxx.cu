// libcu++'s tuples and functors in the place of Thrust's.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>

#include "show.hpp"

using span = cuda::std::tuple<int, int>;

struct width_of {
  __host__ __device__ int operator()(const span& ends) const {
    return cuda::std::get<1>(ends) - cuda::std::get<0>(ends);
  }
};

struct ordered {
  template <class Tuple>
  __host__ __device__ span operator()(Tuple ends) const {
    return cuda::std::make_tuple(min(cuda::std::get<0>(ends), cuda::std::get<1>(ends)),
                                 max(thrust::get<0>(ends), thrust::get<1>(ends)));
  }
};

struct hull {
  __host__ __device__ span operator()(span a, span b) const {
    const auto [low, high] = a;
    return {cuda::minimum<>{}(low, thrust::get<0>(b)), cuda::maximum<>{}(high, thrust::get<1>(b))};
  }
};

int main() {
  thrust::device_vector<int> a{4, 0, 9, 3, 0, 6}, b{1, 5, 2, 8, 7, 6}, out(6);
  const auto ends = thrust::make_zip_iterator(cuda::std::make_tuple(a.begin(), b.begin()));
  out.erase(thrust::copy_if(thrust::counting_iterator<int>(0), thrust::counting_iterator<int>(6), a.begin(),
                            out.begin(), cuda::std::identity{}),
            out.end());
  show("nonzero", out);
  const span all = thrust::transform_reduce(ends, ends + 6, ordered(), span(5, 5), hull());
  std::cout << width_of()(all) << ' '
            << thrust::inner_product(a.begin(), a.end(), b.begin(), 0, cuda::std::plus<int>(),
                                     cuda::std::not_equal_to<int>())
            << '\n';

  thrust::transform(ends, ends + 6, ends, ordered());
  thrust::device_vector<span> spans(ends, ends + 6);
  thrust::sort(spans.begin(), spans.end());
  thrust::transform(spans.begin(), spans.end(), a.begin(), width_of());
  show("widths", a);
  thrust::transform(ends, ends + 6, b.begin(), width_of());
  thrust::sort(b.begin(), b.end(), cuda::std::greater<>());
  thrust::inclusive_scan(a.begin(), a.end(), a.begin(), cuda::maximum<int>());
  show("highest", a);
  show("descending", b);
  const auto thirds = thrust::make_transform_iterator(
      b.begin(), cuda::proclaim_return_type<int>([] __device__(int v) { return v / 3; }));
  show("thirds", thirds, thirds + cuda::std::distance(b.begin(), b.end()));
}
