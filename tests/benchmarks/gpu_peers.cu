#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/iterator/zip_iterator.h>

#include <bit>
#include <cub/cub.cuh>
#include <memory>

#include "plain_peers.cpp"  // The same calls, here for the GPU.
#include "scratch.cuh"
#include "sweep.hpp"

namespace {

const thrust::counting_iterator<int> indices(0);

struct row_start {
  int width;
  PEER int operator()(int row) const { return row * width; }
};

struct difference {
  template <class Pair>
  PEER float operator()(Pair both) const {
    return cuda::std::get<0>(both) - cuda::std::get<1>(both);
  }
};

struct compose {
  PEER affine operator()(affine f, affine g) const { return {f.a * g.a, f.b * g.a + g.b}; }
};

struct low_byte_below {
  unsigned limit;
  PEER bool operator()(affine v) const { return (v.b & 255U) < limit; }
  template <class T>
  PEER bool operator()(T v) const {
    return (v & 255U) < limit;
  }
};

template <int Width>
action softmax(const arrays& data, int width) {
  return [=] {
    const int rows = data.size / width;
    const auto starts = thrust::make_transform_iterator(indices, row_start{width});
    const shifted_exp<Width> exps{data.x, data.spare,
                                  Width == any_power_of_two ? std::countr_zero(unsigned(width)) : width};
    float* totals = data.spare + rows;
    check(cub::DeviceSegmentedReduce::Max(scratch(), scratch_bytes, data.x, data.spare, rows, starts, starts + 1));
    check(cub::DeviceSegmentedReduce::Sum(scratch(), scratch_bytes, thrust::make_transform_iterator(indices, exps),
                                          totals, rows, starts, starts + 1));
    thrust::transform(thrust::cuda::par_nosync, indices, indices + data.size, data.out,
                      normalised<Width>{exps, totals});
  };
}

void add_scan_rows(peers& rows, const arrays& data, float* result) {
  const int n = data.size;
  const float* x = data.x;
  const int* keys = data.keys;
  float* out = data.out;
  float* spare = data.spare;
  int* heads = data.heads;
  const auto counted_by = [](const action& run) {
    run();
    return int(*thrust::device_ptr<int>(count()));
  };

  rows["scan"] = cub_scan(x, out, n);
  rows["copy_if"] = [=] { check(cub::DeviceSelect::If(scratch(), scratch_bytes, x, out, count(), n, positive())); };
  rows["unique"] = [=] { check(cub::DeviceSelect::Unique(scratch(), scratch_bytes, keys, heads, count(), n)); };
  rows["reduce_by_key"] = [=] {
    check(
        cub::DeviceReduce::ReduceByKey(scratch(), scratch_bytes, keys, heads, x, out, count(), cuda::std::plus<>(), n));
  };
  rows["scan_by_key"] = [=] { check(cub::DeviceScan::InclusiveSumByKey(scratch(), scratch_bytes, keys, x, out, n)); };
  rows["softmax"] = softmax<softmax_width>(data, softmax_width);
  rows["drawdown"] = [=] {
    check(cub::DeviceScan::InclusiveSum(scratch(), scratch_bytes, x, spare, n));
    check(cub::DeviceScan::InclusiveScan(scratch(), scratch_bytes, spare, out, cuda::maximum<>(), n));
    check(cub::DeviceReduce::TransformReduce(scratch(), scratch_bytes, thrust::make_zip_iterator(out, spare), result, n,
                                             cuda::maximum<>(), difference(), 0.0F));
  };

  // These two are told their counts beforehand, which flatters them.
  rows["filter_scan"] = [=, kept = counted_by(rows["copy_if"])] {
    check(cub::DeviceSelect::If(scratch(), scratch_bytes, x, thrust::make_transform_output_iterator(spare, square()),
                                count(), n, positive()));
    check(cub::DeviceScan::InclusiveSum(scratch(), scratch_bytes, spare, out, kept));
  };
  rows["best_group"] = [=, sums = rows["reduce_by_key"], runs = counted_by(rows["reduce_by_key"])] {
    sums();
    check(cub::DeviceReduce::Max(scratch(), scratch_bytes, out, result, runs));
  };
}

}  // namespace

template <class T>
action cub_scan(const T* in, T* out, int size) {
  if constexpr (std::is_same_v<T, affine>) {
    return [=] { check(cub::DeviceScan::InclusiveScan(scratch(), scratch_bytes, in, out, compose(), size)); };
  } else {
    return [=] { check(cub::DeviceScan::InclusiveSum(scratch(), scratch_bytes, in, out, size)); };
  }
}

template <class T>
action cub_copy_if(const T* in, T* out, int size, unsigned limit) {
  return [=] { check(cub::DeviceSelect::If(scratch(), scratch_bytes, in, out, count(), size, low_byte_below{limit})); };
}

#define FOR_TYPE(T)                            \
  template action cub_scan(const T*, T*, int); \
  template action cub_copy_if(const T*, T*, int, unsigned);
FOR_TYPE(std::uint8_t)
FOR_TYPE(std::uint32_t)
FOR_TYPE(std::uint64_t)
FOR_TYPE(affine)

action cub_row_sums(const float* in, float* out, int size, int width) {
  return [=] {
    const auto starts = thrust::make_transform_iterator(indices, row_start{width});
    check(cub::DeviceSegmentedReduce::Sum(scratch(), scratch_bytes, in, out, size / width, starts, starts + 1));
  };
}

action cub_softmax(const arrays& data, int width) {
  return std::has_single_bit(unsigned(width)) ? softmax<any_power_of_two>(data, width)
                                              : softmax<any_width>(data, width);
}

peers tuned_peers(const arrays& data) {
  static float* const result = allocate<float>(1);
  static long long* const position = allocate<long long>(1);
  static stats* const summary = allocate<stats>(1);
  const int n = data.size;
  const float* x = data.x;
  const float* y = data.y;
  float* out = data.out;

  peers rows;
  rows["copy"] = [=] { check(cudaMemcpyAsync(out, x, n * sizeof(float), cudaMemcpyDeviceToDevice)); };
  rows["saxpy"] = [=] { check(cub::DeviceTransform::Transform(cuda::std::tuple{x, y}, out, n, saxpy())); };
  rows["map_bytes"] = [=] {
    check(cub::DeviceTransform::Transform(reinterpret_cast<const unsigned char*>(x),
                                          reinterpret_cast<unsigned char*>(out), 4 * n, brighten()));
  };
  rows["chain4"] = [=] { check(cub::DeviceTransform::Transform(x, out, n, chain4())); };
  rows["sum"] = [=] { check(cub::DeviceReduce::Sum(scratch(), scratch_bytes, x, result, n)); };
  rows["argmin"] = [=] { check(cub::DeviceReduce::ArgMin(scratch(), scratch_bytes, x, result, position, n)); };
  rows["stats"] = [=] {
    check(cub::DeviceReduce::TransformReduce(scratch(), scratch_bytes, x, summary, n, merge_stats(), to_stats(),
                                             no_stats));
  };
  rows["unsynchronised_saxpy"] = [=] { thrust::transform(thrust::cuda::par_nosync, x, x + n, y, out, saxpy()); };
  rows["stencil7"] = [=] {
    thrust::transform(thrust::cuda::par_nosync, indices, indices + (n - 2 * stencil_plane), out + stencil_plane,
                      seven_by_index{x + stencil_plane});
  };
  add_scan_rows(rows, data, result);
  return rows;
}

double time_once(const action& run) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  check(cudaEventCreate(&start));
  check(cudaEventCreate(&stop));
  check(cudaEventRecord(start));
  run();
  check(cudaEventRecord(stop));
  check(cudaEventSynchronize(stop));
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start, stop));
  check(cudaEventDestroy(start));
  check(cudaEventDestroy(stop));
  return milliseconds;
}

std::string describe_peers() {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0));
  return std::string(properties.name) + ", CUB " + std::to_string(CUB_VERSION);
}
