// The rows' arithmetic, as the peers take it.
#pragma once

#include <cmath>
#include <cuda/std/tuple>

#include "peers.hpp"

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
struct halve { PEER void operator()(float& v) const { v *= 0.5F; } };
struct from_end { int last; PEER int operator()(int i) const { return last - i; } };
struct positive { PEER bool operator()(float v) const { return v > 0; } };
template <int Width> struct row_of { PEER int operator()(int i) const { return i / Width; } };
struct by_low_bits {
  PEER bool operator()(unsigned a, unsigned b) const { return (a << 7) < (b << 7); }
};

/// Of even bins from -1 to 1.
struct bin_of {
  int bins;
  PEER unsigned operator()(float x) const { return (x + 1) * (bins * 0.5F); }
};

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

/// The width is a constant where the row fixes it, which makes the division a shift.
// For a `Width` that is known only at run time.
constexpr int any_power_of_two = 0;
constexpr int any_width = -1;

template <int Width>
struct shifted_exp {
  const float* x;
  const float* top;
  int shift_or_width = 0;

  PEER int row(int i) const {
    return Width > 0 ? i / Width : Width == any_width ? i / shift_or_width : i >> shift_or_width;
  }
  PEER float operator()(int i) const { return expf(x[i] - top[row(i)]); }
};

template <int Width>
struct normalised {
  shifted_exp<Width> exp;
  const float* total;

  PEER float operator()(int i) const { return exp(i) / total[exp.row(i)]; }
};

struct seven_taps {
  template <class Taps>
  PEER float operator()(Taps t) const {
    using cuda::std::get;
    return get<0>(t) + get<1>(t) + get<2>(t) + get<3>(t) + get<4>(t) + get<5>(t) - 6 * get<6>(t);
  }
};

struct seven_by_index {
  const float* p;

  PEER float operator()(int i) const {
    return p[i - 1] + p[i + 1] + p[i - stencil_row] + p[i + stencil_row] + p[i - stencil_plane] + p[i + stencil_plane] -
           6 * p[i];
  }
};

constexpr stats no_stats{INFINITY, -INFINITY, 0, 0};

/// Keeps the host compiler from dropping a call whose result is unused.
template <class T>
void keep(const T& result) {
  asm volatile("" : : "g"(&result) : "memory");
}
