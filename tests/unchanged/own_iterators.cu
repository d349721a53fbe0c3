// Iterators that are written with iterator_adaptor and iterator_facade.
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/for_each.h>
#include <thrust/iterator/iterator_adaptor.h>
#include <thrust/iterator/iterator_facade.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include <iterator>
#include <sstream>

#include "show.hpp"

/// Takes the items from both ends in turn.
template <class It>
class inward_iterator : public thrust::iterator_adaptor<inward_iterator<It>, It> {
  using super = thrust::iterator_adaptor<inward_iterator<It>, It>;

 public:
  __host__ __device__ inward_iterator(It first, It last) : super(first), first_(first), last_(last) {}

 private:
  friend class thrust::iterator_core_access;

  __host__ __device__ typename super::reference dereference() const {
    const auto i = this->base() - first_;
    return i % 2 == 0 ? first_[i / 2] : last_[-1 - i / 2];
  }

  It first_, last_;
};

class squares
    : public thrust::iterator_facade<squares, long, thrust::any_system_tag, thrust::random_access_traversal_tag, long> {
 public:
  __host__ __device__ explicit squares(long root = 0) : root_(root) {}

 private:
  friend class thrust::iterator_core_access;

  __host__ __device__ long dereference() const { return root_ * root_; }
  __host__ __device__ bool equal(const squares& other) const { return root_ == other.root_; }
  __host__ __device__ void increment() { ++root_; }
  __host__ __device__ void decrement() { --root_; }
  __host__ __device__ void advance(std::ptrdiff_t by) { root_ += by; }
  __host__ __device__ std::ptrdiff_t distance_to(const squares& other) const { return other.root_ - root_; }

  long root_;
};

int main() {
  thrust::device_vector<int> x(squares(1), squares(10)), y(9);
  const inward_iterator<thrust::device_ptr<int>> inward(x.data(), x.data() + 9);
  thrust::copy(inward, inward + 9, y.begin());
  show("inward", y);
  thrust::transform(y.begin(), y.end(), squares(), inward, thrust::minus<int>());
  show("less squares", x);
  thrust::sort(inward, inward + 9);
  show("sorted inwards", x);
  thrust::for_each(inward, inward + 4, [] __host__ __device__(int& item) { item = 0; });
  show("ends cleared", x);
  std::cout << thrust::reduce(squares(), squares(100000)) << '\n';

  // These two build with no warning, though a stream's iterator is only for the host.
  std::ostringstream text;
  const auto negated = thrust::make_transform_iterator(y.begin(), thrust::negate<int>());
  thrust::copy(negated, negated + 1, std::ostream_iterator<int>(text));
  thrust::device_vector<thrust::tuple<float, float>> points(1);
  thrust::lower_bound(points.begin(), points.end(), points.begin(), points.end(), x.begin());
  if (text.str() != std::to_string(-int(y[0])) || x[0] != 0) return 1;
  static_assert(std::is_convertible_v<thrust::iterator_traversal<squares>::type, thrust::forward_traversal_tag>);
}
