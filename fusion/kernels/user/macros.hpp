// The C library's macros for source functors, and what the host's compiler expands them to. NVRTC has no headers.
#pragma once

#ifndef __CUDA_ARCH__
#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <initializer_list>
#endif

#ifndef __CUDACC__
#define __host__
#define __device__
#define __forceinline__ inline
#define __shared__ static thread_local
#endif

// clang-format off
#ifdef __CUDACC_RTC__
#define __null 0L
#define __extension__
#define __assert_fail(condition, file, line, function) __assertfail(condition, file, line, function, 1)
#define __printf_chk(level, ...) printf(__VA_ARGS__)
#define __builtin_offsetof(type, member) ((unsigned long)&((type*)0)->member)
#define __builtin_inff() (1.0f / 0.0f)
#define __builtin_inf() (1.0 / 0.0)
#define __builtin_huge_valf() __builtin_inff()
#define __builtin_huge_val() __builtin_inf()
#define __builtin_nanf(payload) __NAN__
#define __builtin_nan(payload) double(__NAN__)
#define __builtin_popcount __popc
#define __builtin_popcountl __popcll
#define __builtin_popcountll __popcll
#define __builtin_clz __clz
#define __builtin_clzl __clzll
#define __builtin_clzll __clzll
#define __builtin_ffs __ffs
#define __builtin_ffsll __ffsll
#define __builtin_ctz(x) (__ffs(x) - 1)
#define __builtin_ctzl(x) (__ffsll(x) - 1)
#define __builtin_ctzll(x) (__ffsll(x) - 1)
#endif
// clang-format on
