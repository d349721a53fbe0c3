// Where an algorithm runs. With no policy, its iterators decide.
#pragma once

#include <fuselage/stream.hpp>

namespace fuselage::stl {

struct any_system_tag {};
struct host_system_tag {};
struct device_system_tag {};
struct use_default {};

/// Derive a policy from one of these, and overload any algorithm for it in its own namespace.
template <class Derived>
struct execution_policy {};
template <class Derived>
struct host_execution_policy : execution_policy<Derived> {};
template <class Derived>
struct device_execution_policy : execution_policy<Derived> {};

namespace detail {

struct host_policy : host_execution_policy<host_policy> {};

struct device_policy : device_execution_policy<device_policy> {
  constexpr device_policy on(CUstream_st* given) const { return {{}, waits, given}; }
  device_policy on(const stream& given) const { return on(given.handle()); }

  bool waits = true;
  CUstream_st* queue = nullptr;
};

}  // namespace detail

/// Both run on the calling thread.
inline constexpr detail::host_policy host{};
inline constexpr detail::host_policy seq{};

/// Runs fused kernels where the data is, and waits. It takes raw pointers for that device's memory.
inline constexpr detail::device_policy device{};

namespace cuda {

/// `par.on(stream)` runs on a cudaStream_t or an fl::stream.
inline constexpr detail::device_policy par{};

/// Waits only if the algorithm must read a result.
inline constexpr detail::device_policy par_nosync{{}, false};

}  // namespace cuda
}  // namespace fuselage::stl
