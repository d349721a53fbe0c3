// Functors that write through the references of a zip.
#include <thrust/device_vector.h>
#include <thrust/for_each.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/remove.h>
#include <thrust/sequence.h>
#include <thrust/zip_function.h>

#include "show.hpp"

struct multiply_add {
  template <class Tuple>
  __host__ __device__ void operator()(Tuple row) {
    thrust::get<3>(row) = thrust::get<0>(row) + thrust::get<1>(row) * thrust::get<2>(row);
  }
};

struct order_pair {
  __host__ __device__ void operator()(float& a, float& b) const {
    if (b < a) thrust::swap(a, b);
  }
};

struct by_name {
  __host__ __device__ void operator()(thrust::tuple<float&, float&> both) const {
    thrust::get<1>(both) += thrust::get<0>(both);
  }
};

template <class T>
struct is_far {
  template <class Tuple>
  __host__ __device__ bool operator()(const Tuple& at) const {
    const T x = thrust::get<0>(at), y = thrust::get<1>(at);
    return x * x + y * y > 400;
  }
};

int main() {
  thrust::device_vector<float> a{3, 4, 0, 8, 2}, b{6, 1, 2, 1, 8}, c(5), d(5);
  thrust::sequence(c.begin(), c.end(), 2.0F, 0.5F);
  const auto rows = thrust::make_zip_iterator(thrust::make_tuple(a.begin(), b.begin(), c.begin(), d.begin()));
  thrust::for_each(rows, rows + 5, multiply_add());
  show("d", d);

  const auto pairs = thrust::make_zip_iterator(a.begin(), b.begin());
  thrust::for_each(pairs, pairs + 5, thrust::make_zip_function(order_pair()));
  thrust::for_each_n(pairs, 5, by_name());
  show("a", a);
  show("b", b);

  const auto points = thrust::make_zip_iterator(b.begin(), d.begin());
  d.resize(thrust::remove_if(points, points + 5, is_far<float>()) - points);
  show("near", d);
}
