// A policy of the program's own, given directly and through retag.
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/retag.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include "show.hpp"

namespace audit {

struct policy : thrust::device_execution_policy<policy> {};

template <class It, class F>
It for_each(policy, It first, It last, F f) {
  std::cout << "for_each of " << last - first << '\n';
  return thrust::for_each(thrust::device, first, last, f);
}

}  // namespace audit

struct triple {
  __host__ __device__ void operator()(int& v) const { v *= 3; }
};

int main() {
  thrust::device_vector<int> x{4, 1, 3};
  thrust::for_each(audit::policy(), x.begin(), x.end(), triple());
  thrust::for_each(thrust::reinterpret_tag<audit::policy>(x.begin()),
                   thrust::reinterpret_tag<audit::policy>(x.begin() + 2), triple());
  thrust::sort(thrust::retag<thrust::device_system_tag>(x.begin()), thrust::retag<thrust::device_system_tag>(x.end()));
  show("x", x);
}
