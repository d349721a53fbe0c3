// A class with no default constructor, behind iterators that convert what is read and written.
#include <thrust/device_vector.h>
#include <thrust/gather.h>
#include <thrust/iterator/transform_input_output_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/sequence.h>
#include <thrust/transform.h>

#include "show.hpp"

class amount {
 public:
  __host__ __device__ amount(int units, int scale) : units_(units), scale_(scale) {}
  __host__ __device__ int in(int scale) const { return units_ * scale / scale_; }
  __host__ __device__ friend amount operator+(const amount& a, const amount& b) {
    const int scale = a.scale_ * b.scale_;
    return {a.in(scale) + b.in(scale), scale};
  }

 private:
  int units_;
  int scale_;
};

struct to_amount {
  int scale;
  __host__ __device__ amount operator()(const int& units) const { return {units, scale}; }
};

struct to_units {
  int scale;
  __host__ __device__ int operator()(const amount& given) const { return given.in(scale); }
};

struct product {
  template <class Tuple>
  __host__ __device__ float operator()(const Tuple& both) const {
    return thrust::get<0>(both) * thrust::get<1>(both) / 4.0F;
  }
};

auto as_amounts(thrust::device_vector<int>& units, int scale) {
  return thrust::make_transform_input_output_iterator(units.begin(), to_amount{scale}, to_units{scale});
}

int main() {
  thrust::device_vector<int> tenths(6), quarters(6), cents(6);
  thrust::sequence(tenths.begin(), tenths.end(), 1);
  thrust::sequence(quarters.begin(), quarters.end(), 5, 2);
  thrust::transform(as_amounts(tenths, 10), as_amounts(tenths, 10) + 6, as_amounts(quarters, 4), as_amounts(cents, 100),
                    thrust::plus<amount>());
  show("cents", cents);

  const thrust::device_vector<int> picks{5, 0, 3};
  thrust::device_vector<float> products(3);
  thrust::gather(picks.begin(), picks.end(), thrust::make_zip_iterator(tenths.begin(), cents.begin()),
                 thrust::make_transform_output_iterator(products.begin(), product()));
  show("products", products);
}
