// Range classes that build iterators from a nested functor.
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/fill.h>
#include <thrust/functional.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/reduce.h>

#include "show.hpp"

template <class It>
class cyclic_range {
 public:
  using difference = typename thrust::iterator_traits<It>::difference_type;

  struct wrap {
    difference step, length;
    wrap(difference by, difference size) : step(by), length(size) {}
    __host__ __device__ difference operator()(const difference& i) const { return i * step % length; }
  };

  using indices = thrust::transform_iterator<wrap, thrust::counting_iterator<difference>>;
  using iterator = thrust::permutation_iterator<It, indices>;

  cyclic_range(It first, It last, difference step, difference count)
      : first_(first), wrap_(step, last - first), count_(count) {}
  iterator begin() const { return iterator(first_, indices(thrust::counting_iterator<difference>(0), wrap_)); }
  iterator end() const { return begin() + count_; }

 private:
  It first_;
  wrap wrap_;
  difference count_;
};

template <class T>
struct clamp_to {
  T low, high;
  __host__ __device__ T operator()(T x) const { return x < low ? low : x > high ? high : x; }
};

int main() {
  thrust::device_vector<int> x{10, 20, 30, 40, 50, 60, 70};
  using It = thrust::device_vector<int>::iterator;
  const cyclic_range<It> tiled(x.begin(), x.end(), 1, 10), thirds(x.begin(), x.end(), 3, 4);
  thrust::copy(tiled.begin(), tiled.end(), std::ostream_iterator<int>(std::cout, " "));
  thrust::fill(thirds.begin(), thirds.end(), -1);
  show("\nfilled", x);

  using clamped = thrust::transform_iterator<clamp_to<int>, It>;
  const clamped first(x.begin(), clamp_to<int>{0, 55});
  const thrust::transform_iterator<thrust::negate<int>, clamped> negated(first, thrust::negate<int>());
  show("negated", negated, negated + 7);
  std::cout << thrust::reduce(first, first + 7) << ' ' << first[5] << '\n';
}
