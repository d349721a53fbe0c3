// Functors that hold iterators, and follow them.
#include <thrust/detail/raw_reference_cast.h>
#include <thrust/device_vector.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include "show.hpp"

template <class It>
class view {
 public:
  __host__ __device__ view(It first, It last) : first_(first), last_(last) {}
  __host__ __device__ auto size() const { return thrust::distance(first_, last_); }
  __host__ __device__ typename thrust::iterator_traits<It>::reference operator[](long i) const {
    return *thrust::next(first_, i);
  }
  __host__ __device__ auto reversed() const {
    return view<thrust::reverse_iterator<It>>(thrust::make_reverse_iterator(last_),
                                              thrust::make_reverse_iterator(first_));
  }

 private:
  It first_, last_;
};

template <class X, class Y>
struct blend {
  X x;
  Y y;
  __host__ __device__ void operator()(int i) const {
    y[i] = 2 * x.reversed()[i] + y[i];
    y[i] += x.size();
  }
};

template <class T>
__host__ __device__ void copy_item(T& from, T& to) {
  to = from;
}

template <class It>
struct shift_left {
  It from, to;
  __host__ __device__ void operator()(int i) {
    copy_item(thrust::raw_reference_cast(from[i + 1]), thrust::raw_reference_cast(*(to + i)));
  }
};

struct squared {
  __host__ __device__ float operator()(float v) const { return v * v; }
};

int main() {
  thrust::device_vector<float> x{1, 2, 3, 4}, y(4, 0.5F);
  const auto squares = thrust::make_transform_iterator(x.cbegin(), squared());
  const view from(squares, squares + 4);
  const view to(y.begin(), y.end());
  const thrust::counting_iterator<int> each(0);
  thrust::for_each(each, each + 4, blend<decltype(from), decltype(to)>{from, to});
  show("blended", y);
  thrust::for_each(each, each + 3, shift_left<decltype(x.begin())>{y.begin(), x.begin()});
  show("shifted", x);
}
