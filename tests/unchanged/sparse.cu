// A sparse matrix in coordinates: sorted, added up and multiplied.
#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include "show.hpp"

using entry = thrust::tuple<int, int>;

struct row_major {
  __host__ __device__ bool operator()(const entry& a, const entry& b) const {
    return thrust::get<0>(a) != thrust::get<0>(b) ? thrust::get<0>(a) < thrust::get<0>(b)
                                                  : thrust::get<1>(a) < thrust::get<1>(b);
  }
};

struct times {
  __host__ __device__ double operator()(const thrust::tuple<float, double>& both) const {
    return thrust::get<0>(both) * thrust::get<1>(both);
  }
};

struct draw_entry {
  __host__ __device__ thrust::tuple<int, int, float> operator()(int i) const {
    return thrust::make_tuple(int(scrambled(i) % 8), int(scrambled(i + 7777) % 50), i % 4 + 0.5F);
  }
};

int main() {
  constexpr int count = 40000;
  thrust::device_vector<int> rows(count), columns(count), own_rows(400), own_columns(400);
  thrust::device_vector<float> values(count), totals(400);
  thrust::transform(thrust::make_counting_iterator(0), thrust::make_counting_iterator(count),
                    thrust::make_zip_iterator(rows.begin(), columns.begin(), values.begin()), draw_entry());
  const auto places = thrust::make_zip_iterator(rows.begin(), columns.begin());
  thrust::sort_by_key(places, places + count, values.begin(), row_major());
  const auto ends =
      thrust::reduce_by_key(places, places + count, values.begin(),
                            thrust::make_zip_iterator(own_rows.begin(), own_columns.begin()), totals.begin());
  const long kept = ends.second - totals.begin();

  thrust::device_vector<double> x(thrust::make_counting_iterator(1), thrust::make_counting_iterator(51)), y(8);
  const auto products = thrust::make_transform_iterator(
      thrust::make_zip_iterator(totals.begin(), thrust::make_permutation_iterator(x.begin(), own_columns.begin())),
      times());
  thrust::reduce_by_key(own_rows.begin(), own_rows.begin() + kept, products, thrust::make_discard_iterator(),
                        y.begin());
  std::cout << kept << " entries\n";
  show("y", y);
}
