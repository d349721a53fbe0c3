// Tuples as items, sorted into the cells of a grid.
#include <thrust/binary_search.h>
#include <thrust/device_vector.h>
#include <thrust/generate.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/unique.h>

#include "show.hpp"

using place = thrust::tuple<float, float>;

place next_place() {
  static unsigned drawn = 0;
  drawn += 2;
  return place(scrambled(drawn) % 64 / 64.0F, scrambled(drawn + 1) % 64 / 64.0F);
}

struct cell_of {
  unsigned side;
  __host__ __device__ explicit cell_of(unsigned cells) : side(cells) {}
  __host__ __device__ unsigned operator()(const place& at) const {
    return static_cast<unsigned>(thrust::get<1>(at) * side) * side + static_cast<unsigned>(thrust::get<0>(at) * side);
  }
};

int main() {
  thrust::host_vector<place> drawn(20000);
  thrust::generate(drawn.begin(), drawn.end(), next_place);
  thrust::device_vector<place> places = drawn;
  thrust::device_vector<unsigned> cells(places.size()), starts(16), ends(16);
  thrust::transform(places.begin(), places.end(), cells.begin(), cell_of(4));
  thrust::stable_sort_by_key(cells.begin(), cells.end(), places.begin());
  const thrust::counting_iterator<unsigned> each(0);
  thrust::lower_bound(cells.begin(), cells.end(), each, each + 16, starts.begin());
  thrust::upper_bound(cells.begin(), cells.end(), each, each + 16, ends.begin());
  show("starts", starts);
  show("ends", ends);

  const place some = places[starts[5]];
  std::cout << thrust::get<0>(some) << ' ' << thrust::get<1>(some) << '\n';
  thrust::sort(places.begin(), places.end());
  std::cout << thrust::unique(places.begin(), places.end()) - places.begin() << " distinct\n";
}
