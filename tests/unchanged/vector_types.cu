// CUDA's vector types and halves, with the program's own operators.
#include <cuda_fp16.h>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>

#include "show.hpp"

__host__ __device__ inline float3 operator+(float3 a, float3 b) { return make_float3(a.x + b.x, a.y + b.y, a.z + b.z); }
__host__ __device__ inline bool operator<(const int2& a, const int2& b) { return a.y < b.y; }

struct alignas(16) pixel {
  float channels[4];
};

struct brightest {
  __device__ __half operator()(const pixel& given) const {
    int best = 0;
    for (int k = 1; k < 4; ++k) best = given.channels[k] > given.channels[best] ? k : best;
    return __float2half(given.channels[best]);
  }
};

int main() {
  thrust::device_vector<float3> forces(5000);
  thrust::tabulate(forces.begin(), forces.end(), [] __device__(int i) { return make_float3(i % 3, 1, -(i % 2)); });
  const float3 total = thrust::reduce(forces.begin(), forces.end(), make_float3(0, 0, 0));
  thrust::inclusive_scan(forces.begin(), forces.end(), forces.begin(), thrust::plus<float3>());
  std::cout << total.x << ' ' << total.y << ' ' << total.z << ' ' << float3(forces[999]).x << '\n';

  thrust::device_vector<int2> pairs(5000);
  thrust::tabulate(pairs.begin(), pairs.end(), [] __device__(int i) { return make_int2(i, scrambled(i) % 999); });
  thrust::stable_sort(pairs.begin(), pairs.end());
  std::cout << int2(pairs[2500]).x << '\n';

  thrust::device_vector<pixel> image(8);
  thrust::tabulate(image.begin(), image.end(), [] __device__(int i) {
    return pixel{{i * 0.5F, 2, 7.0F - i, i % 3 * 2.25F}};
  });
  thrust::device_vector<__half> peaks(8);
  thrust::transform(image.begin(), image.end(), peaks.begin(), brightest());
  for (const __half each : thrust::host_vector<__half>(peaks)) std::cout << __half2float(each) << ' ';
}
