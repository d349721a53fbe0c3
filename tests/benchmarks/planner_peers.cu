#include <cusparse.h>
#include <thrust/execution_policy.h>
#include <thrust/functional.h>
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/scan.h>

#include <cub/cub.cuh>

#include "functors.hpp"
#include "planner_peers.hpp"
#include "scratch.cuh"

namespace {

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorString(status));
}

template <class T>
auto from_last(T* first, int size) {
  return thrust::make_reverse_iterator(first + size);
}

}  // namespace

action thrust_suffix_sum(const arrays& data) {
  return [n = data.size, x = from_last(data.x, data.size), out = from_last(data.out, data.size)] {
    thrust::inclusive_scan(thrust::device, x, x + n, out);
  };
}

action cub_suffix_sum(const arrays& data) {
  return [n = data.size, x = from_last(data.x, data.size), out = from_last(data.out, data.size)] {
    check(cub::DeviceScan::InclusiveSum(scratch(), scratch_bytes, x, out, n));
  };
}

action cub_partition(const arrays& data) {
  return [=] {
    check(cub::DevicePartition::If(scratch(), scratch_bytes, data.x, data.out, count(), data.size, positive()));
  };
}

action cub_remove_in_place(const arrays& data) {
  return [=] {
    check(cub::DeviceSelect::If(scratch(), scratch_bytes, data.out, count(), data.size, cuda::std::not_fn(positive())));
  };
}

// The descriptors last as long as the program.
action cusparse_product(const sparse_matrix& matrix, const float* x, float* result) {
  static constexpr float one = 1;
  static constexpr float zero = 0;
  cusparseHandle_t library = nullptr;
  cusparseConstSpMatDescr_t left = nullptr;
  cusparseConstDnVecDescr_t right = nullptr;
  cusparseDnVecDescr_t out = nullptr;
  check(cusparseCreate(&library));
  check(cusparseCreateConstCsr(&left, matrix.rows, matrix.rows, matrix.entries, matrix.offsets, matrix.columns,
                               matrix.values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                               CUDA_R_32F));
  check(cusparseCreateConstDnVec(&right, matrix.rows, x, CUDA_R_32F));
  check(cusparseCreateDnVec(&out, matrix.rows, result, CUDA_R_32F));
  const auto call = [=](auto function, auto* last) {
    check(function(library, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, left, right, &zero, out, CUDA_R_32F,
                   CUSPARSE_SPMV_ALG_DEFAULT, last));
  };
  std::size_t bytes = 0;
  call(cusparseSpMV_bufferSize, &bytes);
  char* workspace = allocate<char>(bytes + 1);
  call(cusparseSpMV_preprocess, workspace);
  return [=] { call(cusparseSpMV, workspace); };
}
