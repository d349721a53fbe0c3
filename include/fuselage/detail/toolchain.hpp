// What this file's compiler and flags allow. docs/linked.md describes both modes.
#pragma once

// Under nvcc with these flags, a functor's device code can be linked into a kernel.
#if defined(__NVCC__) && defined(__CUDACC__) && defined(__CUDACC_RDC__) && defined(__CUDACC_RELAXED_CONSTEXPR__)
#define FUSELAGE_DETAIL_LINKS 1
#define FUSELAGE_DETAIL_HD __host__ __device__
#else
#define FUSELAGE_DETAIL_LINKS 0
#define FUSELAGE_DETAIL_HD
#endif

#if FUSELAGE_DETAIL_LINKS && defined(__CUDA_ARCH__)
#define FUSELAGE_DETAIL_ON_GPU 1
#define FUSELAGE_DETAIL_GLOBAL [[maybe_unused]] __device__ static constexpr
#else
#define FUSELAGE_DETAIL_ON_GPU 0
#define FUSELAGE_DETAIL_GLOBAL inline constexpr
#endif

// Only Fuselage's own <thrust/…> headers have this file among them.
#if __has_include(<thrust/by_fuselage.h>)
#define FUSELAGE_DETAIL_AS_THRUST 1
#else
#define FUSELAGE_DETAIL_AS_THRUST 0
#endif

#define FUSELAGE_DETAIL_NVCC_FLAGS \
  "-std=c++20 --extended-lambda --expt-relaxed-constexpr -rdc=true -gencode arch=compute_NN,code=lto_NN"

// Most of `stl` serves the host and the device from one template. nvcc would warn of each host-only instance.
// An unchecked function may also call one that is only for the device.
#if FUSELAGE_DETAIL_LINKS
#define FUSELAGE_DETAIL_BEGIN_SHARED \
  _Pragma("nv_diagnostic push") _Pragma("nv_diag_suppress 20011, 20012, 20013, 20014, 20015")
#define FUSELAGE_DETAIL_END_SHARED _Pragma("nv_diagnostic pop")
#define FUSELAGE_DETAIL_UNCHECKED _Pragma("nv_exec_check_disable")
#else
#define FUSELAGE_DETAIL_BEGIN_SHARED
#define FUSELAGE_DETAIL_END_SHARED
#define FUSELAGE_DETAIL_UNCHECKED
#endif

namespace fuselage::detail {

constexpr bool can_link = FUSELAGE_DETAIL_LINKS;
constexpr bool stands_in_for_thrust = FUSELAGE_DETAIL_AS_THRUST;

}  // namespace fuselage::detail
