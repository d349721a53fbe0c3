// A zip of iterators that point outside their vector, where the functor takes care not to read.
#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/reduce.h>
#include <thrust/tabulate.h>
#include <thrust/transform.h>

#include "show.hpp"

struct erode {
  int width, height, reach;

  template <class Tuple>
  __host__ __device__ int operator()(const Tuple& around) {
    const int x = thrust::get<5>(around) % width;
    const int y = thrust::get<5>(around) / width;
    int least = thrust::get<0>(around);
    if (x >= reach) least = min(least, thrust::get<1>(around));
    if (x + reach < width) least = min(least, thrust::get<2>(around));
    if (y >= reach) least = min(least, thrust::get<3>(around));
    if (y + reach < height) least = min(least, thrust::get<4>(around));
    return least;
  }
};

int main() {
  const int width = 2048, height = 1024;
  thrust::device_vector<int> image(width * height), next(width * height);
  thrust::tabulate(image.begin(), image.end(), [] __host__ __device__(int i) { return scrambled(i) % 1000; });
  for (int reach = 512; reach > 0; reach /= 8) {
    const auto centre = image.begin();
    const auto taps = thrust::make_zip_iterator(centre, centre - reach, centre + reach, centre - reach * width,
                                                centre + reach * width, thrust::counting_iterator<int>(0));
    thrust::transform(taps, taps + image.size(), next.begin(), erode{width, height, reach});
    image.swap(next);
    std::cout << reach << ": " << thrust::reduce(image.begin(), image.end(), 0L) << '\n';
  }
}
