// As much of CUDA C++ as generated kernels use, for the host's compiler.
#pragma once

#include <math.h>
#include <string.h>

#include "block.hpp"

#define __CUDACC__
#define __host__
#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ thread_local  // Each resident block has a system thread.
#define __builtin_assume(holds) ((holds) ? void() : __builtin_trap())
#define threadIdx runner::here().thread
#define blockIdx runner::here().block
#define blockDim runner::here().threads
#define gridDim runner::here().blocks

// clang-format off
struct alignas(16) uint4 { unsigned x, y, z, w; };
struct alignas(8) uint2 { unsigned x, y; };
struct alignas(16) longlong2 { long long x, y; };
inline longlong2 make_longlong2(long long x, long long y) { return {x, y}; }

template <class T> T min(T a, T b) { return b < a ? b : a; }
template <class T> T max(T a, T b) { return a < b ? b : a; }
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __ffs(unsigned x) { return __builtin_ffs(x); }
inline int __clz(unsigned x) { return x == 0 ? 32 : __builtin_clz(x); }

inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clzll(unsigned long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
unsigned __byte_perm(unsigned, unsigned, unsigned);
unsigned __brev(unsigned);

// One fiber runs at a time.
template <class T> T atomicAdd(T* to, T amount) { return (*to += amount) - amount; }
template <class T> T atomicExch(T* to, T x) { const T was = *to; *to = x; return was; }
template <class T> T atomicCAS(T* to, T expected, T x) { return atomicExch(to, *to == expected ? x : *to); }
template <class T> T atomicMin(T* to, T x) { return atomicExch(to, min(*to, x)); }
template <class T> T atomicMax(T* to, T x) { return atomicExch(to, max(*to, x)); }
template <class T> T atomicAnd(T* to, T x) { return atomicExch(to, *to & x); }
template <class T> T atomicOr(T* to, T x) { return atomicExch(to, *to | x); }
template <class T> T atomicXor(T* to, T x) { return atomicExch(to, *to ^ x); }
inline unsigned atomicInc(unsigned* to, unsigned most) { const unsigned was = *to; *to = was >= most ? 0 : was + 1; return was; }
inline void __threadfence() {}

inline void __syncthreads() { runner::meet_block(false); }
inline bool __syncthreads_or(bool flag) { return runner::meet_block(flag); }
inline void __syncwarp() { runner::meet_warp(0); }
inline unsigned __shfl_sync(unsigned, unsigned word, int lane) { return runner::meet_warp(word)[lane & 31]; }
// clang-format on

inline unsigned __shfl_down_sync(unsigned lanes, unsigned word, unsigned distance) {
  const unsigned own = threadIdx.x % 32;
  return __shfl_sync(lanes, word, own + distance < 32 ? own + distance : own);
}

inline unsigned __shfl_up_sync(unsigned lanes, unsigned word, unsigned distance) {
  const unsigned own = threadIdx.x % 32;
  return __shfl_sync(lanes, word, own >= distance ? own - distance : own);
}

inline unsigned __ballot_sync(unsigned, bool flag) {
  const unsigned* flags = runner::meet_warp(flag, true);
  unsigned lanes = 0;
  for (int lane = 0; lane < 32; ++lane) lanes |= flags[lane] << lane;
  return lanes;
}

inline bool __any_sync(unsigned lanes, bool flag) { return __ballot_sync(lanes, flag) != 0; }
inline bool __all_sync(unsigned lanes, bool flag) { return __ballot_sync(lanes, flag) == lanes; }

/// Arguments are packed with no gaps.
template <class... Argument>
void call_with_packed(void (*kernel)(Argument...), const char* packed) {
  const auto take = [&](size_t bytes) { return (packed += bytes) - bytes; };
  struct in_order {
    in_order(void (*function)(Argument...), Argument... argument) { function(argument...); }
  };
  in_order{kernel, *reinterpret_cast<const Argument*>(take(sizeof(Argument)))...};
}
