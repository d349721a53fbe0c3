// Complex numbers as items, and inside functors.
#include <thrust/complex.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>

#include "show.hpp"

using number = thrust::complex<double>;

struct escape_time {
  __host__ __device__ int operator()(number c) const {
    number z;
    int steps = 0;
    for (; steps < 30 && thrust::norm(z) < 4; ++steps) z = z * z + c;
    return steps;
  }
};

struct mix {
  __host__ __device__ number operator()(const number& z) const {
    number sum = exp(z) / (2.0 - z) + thrust::sqrt(-z) * conj(z);
    sum += thrust::polar(thrust::abs(z), 0.5) + thrust::pow(z, 1.5) + thrust::log(z);
    sum -= thrust::tanh(z) + thrust::asin(z) * thrust::acosh(z) + thrust::atan(z);
    sum.imag(sum.imag() + thrust::arg(z));
    return sum;
  }
};

int main() {
  thrust::device_vector<number> plane(64);
  thrust::tabulate(plane.begin(), plane.end(),
                   [] __host__ __device__(int i) { return number(i % 8 * 0.3 - 1.55, i / 8 * 0.3 - 1.01); });
  thrust::device_vector<int> times(64);
  thrust::transform(plane.begin(), plane.end(), times.begin(), escape_time());
  show("times", times);
  std::cout << thrust::reduce(plane.begin(), plane.begin() + 5, number(1), thrust::multiplies<number>()) << ' '
            << mix()(plane[9]) << '\n';
  thrust::transform(plane.begin(), plane.end(), plane.begin(), mix());
  show("mixed", plane.begin() + 7, plane.begin() + 12);
}
