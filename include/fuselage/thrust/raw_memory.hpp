// Thrust's functions for a device's memory that no vector owns.
#pragma once

#include <fuselage/stl/core.hpp>

namespace thrust {

using namespace ::fuselage::stl;

/// Room for `count` items, or bytes if T is void.
template <class T = void, class Policy>
device_ptr<T> malloc(const device_execution_policy<Policy>&, std::size_t count) {
  return device_malloc<T>(count);
}

template <class Policy>
void free(const device_execution_policy<Policy>&, const device_ptr<const void>& first) {
  device_free(first);
}

template <class T, class Policy>
std::pair<device_ptr<T>, std::ptrdiff_t> get_temporary_buffer(const device_execution_policy<Policy>&,
                                                              std::ptrdiff_t count) {
  return {device_malloc<T>(count), count};
}

template <class Policy>
void return_temporary_buffer(const device_execution_policy<Policy>&, const device_ptr<const void>& first,
                             std::ptrdiff_t) {
  device_free(first);
}

template <class T>
device_ptr<T> device_new(const device_ptr<void>& room, const T& item, std::size_t count = 1) {
  const device_ptr<T> first(room);
  uninitialized_fill_n(first, count, item);
  return first;
}

template <class T>
device_ptr<T> device_new(const device_ptr<void>& room, std::size_t count = 1) {
  return thrust::device_new(room, T(), count);
}

template <class T>
device_ptr<T> device_new(std::size_t count = 1) {
  return thrust::device_new(device_malloc<T>(count), T(), count);
}

template <class T>
void device_delete(const device_ptr<T>& first, std::size_t = 1) {
  device_free(first);
}

}  // namespace thrust
