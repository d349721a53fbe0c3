// The rows' arithmetic, as the peers take it.
#pragma once

#include <cmath>

#ifdef __CUDACC__
#define PEER __host__ __device__
#else
#define PEER
#endif

// clang-format off
struct saxpy { PEER float operator()(float a, float b) const { return 2.5F * a + b; } };
struct brighten { PEER unsigned char operator()(unsigned char v) const { return v + 40 < 255 ? v + 40 : 255; } };
struct scale { PEER float operator()(float v) const { return v * 2.5F; } };
struct shift { PEER float operator()(float v) const { return v + 1.0F; } };
struct root { PEER float operator()(float v) const { return sqrtf(v); } };
struct square { PEER float operator()(float v) const { return v * v; } };
// clang-format on

// Each system gets its own faster form: fmaxf is one instruction on a GPU, and a call on the CPU.
struct larger {
  PEER float operator()(float a, float b) const {
#ifdef __CUDA_ARCH__
    return fmaxf(a, b);
#else
    return a < b ? b : a;
#endif
  }
};

struct smaller {
  PEER float operator()(float a, float b) const {
#ifdef __CUDA_ARCH__
    return fminf(a, b);
#else
    return b < a ? b : a;
#endif
  }
};

// clang-format off
struct relu { PEER float operator()(float v) const { return larger()(v, 0.0F); } };
struct chain4 { PEER float operator()(float v) const { return root()(relu()(shift()(scale()(v)))); } };

struct stats { float min, max, sum, squares; };
struct to_stats { PEER stats operator()(float v) const { return {v, v, v, v * v}; } };
// clang-format on

struct merge_stats {
  PEER stats operator()(stats a, stats b) const {
    return {smaller()(a.min, b.min), larger()(a.max, b.max), a.sum + b.sum, a.squares + b.squares};
  }
};

constexpr stats no_stats{INFINITY, -INFINITY, 0, 0};

/// Keeps the host compiler from dropping a call whose result is unused.
template <class T>
void keep(const T& result) {
  asm volatile("" : : "g"(&result) : "memory");
}
