// A class template as the state of a reduction and of a scan.
#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/scan.h>
#include <thrust/transform_reduce.h>
#include <thrust/transform_scan.h>

#include "show.hpp"

template <class T>
struct summary {
  T count, least, most, total, squares;
  T mean() const { return total / count; }
};

template <class T>
struct of_one {
  __host__ __device__ summary<T> operator()(const T& x) const { return {1, x, x, x, x * x}; }
};

template <class T>
struct of_both {
  __host__ __device__ summary<T> operator()(const summary<T>& a, const summary<T>& b) const {
    return {a.count + b.count, thrust::min(a.least, b.least), thrust::max(a.most, b.most), a.total + b.total,
            a.squares + b.squares};
  }
};

template <class T>
void report(int size) {
  thrust::host_vector<T> drawn(size);
  for (int i = 0; i < size; ++i) drawn[i] = scrambled(i) % 20;
  const thrust::device_vector<T> x = drawn;
  const summary<T> all =
      thrust::transform_reduce(x.begin(), x.end(), of_one<T>(), summary<T>{0, 99, -99, 0, 0}, of_both<T>());
  std::cout << all.count << ' ' << all.least << ' ' << all.most << ' ' << all.mean() << ' ' << all.squares << '\n';

  thrust::device_vector<summary<T>> running(size);
  thrust::transform_inclusive_scan(x.begin(), x.end(), running.begin(), of_one<T>(), of_both<T>());
  std::cout << static_cast<summary<T>>(running[size / 2]).mean() << '\n';
}

int main() {
  report<float>(30000);
  report<double>(1000003);
}
