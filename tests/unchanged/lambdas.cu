// Lambdas that are only __device__, and do not state their results.
#include <thrust/adjacent_difference.h>
#include <thrust/copy.h>
#include <thrust/count.h>
#include <thrust/device_vector.h>
#include <thrust/generate.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/partition.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>
#include <thrust/unique.h>
#include <thrust/zip_function.h>

#include "show.hpp"

template <class T>
T dot(const thrust::device_vector<T>& a, const thrust::device_vector<T>& b) {
  return thrust::inner_product(
      a.begin(), a.end(), b.begin(), T(0), [] __device__(T x, T y) -> T { return x + y; },
      [] __device__(T x, T y) -> T { return x * y; });
}

static void run(int modulus) {
  thrust::device_vector<int> x(24), y(24);
  thrust::tabulate(x.begin(), x.end(), [=] __device__(int i) { return scrambled(i) % modulus; });
  thrust::generate(y.begin(), y.end(), [modulus] __device__() { return modulus; });
  thrust::transform(x.begin(), x.end(), y.begin(), y.begin(), [] __device__(auto a, auto b) { return a * 0.5 + b; });
  show("y", y);
  std::cout << dot(x, y) << ' ' << thrust::count_if(x.begin(), x.end(), [] __device__(int v) -> bool { return v & 4; })
            << ' '
            << thrust::transform_reduce(
                   x.begin(), x.end(), [] __device__(int v) -> double { return v * 0.25; }, 0.0, thrust::plus<double>())
            << '\n';

  thrust::stable_sort(x.begin(), x.end(), [] __device__(int a, int b) { return a % 5 > b % 5; });
  show("sorted", x);
  thrust::inclusive_scan(x.begin(), x.end(), y.begin(), [] __device__(int a, int b) -> int { return max(a, b); });
  thrust::adjacent_difference(y.begin(), y.end(), y.begin(),
                              [] __device__(int now, int before) { return now ^ before; });
  show("changes", y);
  thrust::stable_partition(x.begin(), x.end(), [] __device__(const int& v) { return v % 2 == 0; });
  x.erase(thrust::unique(x.begin(), x.end(), [] __device__(int a, int b) { return a % 5 == b % 5; }), x.end());
  show("firsts", x);

  const auto halves = thrust::make_transform_iterator(x.begin(), [] __device__(int v) -> float { return v / 2.0F; });
  show("halves", halves, halves + x.size());
  const auto both = thrust::make_zip_iterator(x.begin(), y.begin());
  thrust::transform(both, both + x.size(), y.begin(),
                    thrust::make_zip_function([] __device__(int a, int b) { return a - b; }));
  show("differences", y);
}

int main() { run(30); }
