// examples/demo.cpp's computation in Thrust, for comparing build times.
#include <thrust/device_vector.h>
#include <thrust/tabulate.h>
#include <thrust/transform_reduce.h>

#include <iostream>

int main() {
  constexpr int strips = 1'000'000;
  thrust::device_vector<double> x(strips);
  thrust::tabulate(x.begin(), x.end(), [] __host__ __device__(int i) { return (i + 0.5) / strips; });
  const auto height = [] __host__ __device__(double v) { return sqrt(1 - v * v); };
  std::cout << thrust::transform_reduce(x.begin(), x.end(), height, 0.0, cuda::std::plus<>()) * 4 / strips << '\n';
}
