#include <cublas_v2.h>

#include <bit>
#include <cub/cub.cuh>
#include <numeric>

#include "program_peers.hpp"
#include "scratch.cuh"

namespace {

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

struct solver_scalars {
  float one, residual, next_residual, curvature, alpha, minus_alpha, beta;
};

__global__ void find_alpha(solver_scalars* s) { s->minus_alpha = -(s->alpha = s->residual / s->curvature); }

__global__ void find_beta(solver_scalars* s) {
  s->beta = s->next_residual / s->residual;
  s->residual = s->next_residual;
}

__device__ int cell_along(float x, int side) { return min(max(int(x), 0), side - 1); }

__global__ void find_cells(const float4* all, int count, int side, unsigned short* cells) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) cells[i] = cell_along(all[i].y, side) * side + cell_along(all[i].x, side);
}

// Each thread writes the starts of the cells from its predecessor's to its own.
__global__ void find_starts(const unsigned short* cells, int count, int side, int* starts) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i > count) return;
  for (int cell = i == 0 ? 0 : cells[i - 1] + 1; cell <= (i == count ? side * side : cells[i]); ++cell)
    starts[cell] = i;
}

__global__ void move(const float4* __restrict__ sorted, const int* __restrict__ starts, int count, int side, float dt,
                     float4* moved) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  float4 p = sorted[i];
  const int left = max(cell_along(p.x, side) - 1, 0);
  const int right = min(cell_along(p.x, side) + 2, side);
  for (int row = max(cell_along(p.y, side) - 1, 0); row < min(cell_along(p.y, side) + 2, side); ++row) {
    for (int k = starts[row * side + left], end = starts[row * side + right]; k < end; ++k) {
      const float dx = p.x - sorted[k].x;
      const float dy = p.y - sorted[k].y;
      const float push = fmaxf(1 - dx * dx - dy * dy, 0) * dt;
      p.z += push * dx;
      p.w += push * dy;
    }
  }
  p.z = p.x < 0 ? fabsf(p.z) : p.x > side ? -fabsf(p.z) : p.z;
  p.w = p.y < 0 ? fabsf(p.w) : p.y > side ? -fabsf(p.w) : p.w;
  moved[i] = {p.x + p.z * dt, p.y + p.w * dt, p.z, p.w};
}

}  // namespace

solver_peer library_solver(const sparse_matrix& matrix, float* x) {
  const int n = matrix.rows;
  float* r = allocate<float>(n);
  float* p = allocate<float>(n);
  float* product = allocate<float>(n);
  auto* s = allocate<solver_scalars>(1);
  const solver_scalars first{.one = 1};
  check(cudaMemcpy(s, &first, sizeof first, cudaMemcpyHostToDevice));
  cublasHandle_t blas = nullptr;
  check(cublasCreate(&blas));
  check(cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE));

  solver_peer made;
  made.start = [=](const float* b) {
    check(cudaMemsetAsync(x, 0, n * sizeof(float)));
    check(cublasScopy(blas, n, b, 1, r, 1));
    check(cublasScopy(blas, n, b, 1, p, 1));
    check(cublasSdot(blas, n, b, 1, b, 1, &s->residual));
  };
  made.step = [=, multiply = cusparse_product(matrix, p, product)] {
    multiply();
    check(cublasSdot(blas, n, p, 1, product, 1, &s->curvature));
    find_alpha<<<1, 1>>>(s);
    check(cublasSaxpy(blas, n, &s->alpha, p, 1, x, 1));
    check(cublasSaxpy(blas, n, &s->minus_alpha, product, 1, r, 1));
    check(cublasSdot(blas, n, r, 1, r, 1, &s->next_residual));
    find_beta<<<1, 1>>>(s);
    // One pass, where scal and axpy would take two. It is fast only on a matrix with many columns.
    const int side = std::gcd(n, 1024);
    check(cublasSgeam(blas, CUBLAS_OP_N, CUBLAS_OP_N, side, n / side, &s->beta, p, side, &s->one, r, side, p, side));
  };
  made.residual = [=] {
    float read = 0;
    check(cudaMemcpy(&read, &s->residual, sizeof read, cudaMemcpyDeviceToHost));
    return read;
  };
  return made;
}

action particle_peer(float* particles, int count, int side, float time_step) {
  auto* all = reinterpret_cast<float4*>(particles);
  auto* sorted = allocate<float4>(count);
  auto* cells = allocate<unsigned short>(count);
  auto* sorted_cells = allocate<unsigned short>(count);
  int* starts = allocate<int>(side * side + 1);
  const int bits = std::bit_width(static_cast<unsigned>(side * side - 1));
  return [=, blocks = count / 128 + 1] {
    find_cells<<<blocks, 128>>>(all, count, side, cells);
    check(cub::DeviceRadixSort::SortPairs(scratch(), scratch_bytes, cells, sorted_cells, all, sorted, count, 0, bits));
    find_starts<<<blocks, 128>>>(sorted_cells, count, side, starts);
    move<<<blocks, 128>>>(sorted, starts, count, side, time_step, all);
  };
}
