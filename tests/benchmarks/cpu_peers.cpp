#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/extrema.h>
#include <thrust/inner_product.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/transform.h>
#include <thrust/transform_reduce.h>

#include <chrono>
#include <thread>

#include "functors.hpp"
#include "peers.hpp"

peers tuned_peers(const arrays& data) {
  const int n = data.size;
  const float* x = data.x;
  float* out = data.out;

  // Where no faster form was found, the plain one stands.
  peers rows = plain_peers(data);
  rows["copy"] = [=] { thrust::copy(thrust::device, x, x + n, out); };
  rows["chain4"] = [=] { thrust::transform(thrust::device, x, x + n, out, chain4()); };
  rows["stats"] = [=] {
    keep(thrust::transform_reduce(thrust::device, x, x + n, to_stats(), no_stats, merge_stats()));
  };
  rows["drawdown"] = [=, spare = data.spare] {
    thrust::inclusive_scan(thrust::device, x, x + n, spare);
    thrust::inclusive_scan(thrust::device, spare, spare + n, out, larger());
    keep(thrust::inner_product(thrust::device, out, out + n, spare, 0.0F, larger(), cuda::std::minus<>()));
  };
  rows["stencil7"] = [=, indices = thrust::counting_iterator<int>(0)] {
    thrust::transform(thrust::device, indices, indices + (n - 2 * stencil_plane), out + stencil_plane,
                      seven_by_index{x + stencil_plane});
  };
  return rows;
}

double time_once(const action& run) {
  const auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

std::string describe_peers() {
  return std::to_string(std::thread::hardware_concurrency()) + " CPU threads, Thrust " +
         std::to_string(THRUST_VERSION) + " with OpenMP";
}
