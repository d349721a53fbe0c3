// stl::device_ptr for source functors. In a kernel, it is a pointer like any other.
#pragma once

#include "fusion/kernels/user/standard.hpp"

// clang-format off
namespace user::fuselage::stl {

template <class T>
struct device_ptr {
  T* address;

  T* get() const { return address; }
  T& operator*() const { return *address; }
  T& operator[](ptrdiff_t i) const { return address[i]; }
  device_ptr operator+(ptrdiff_t by) const { return {address + by}; }
  device_ptr operator-(ptrdiff_t by) const { return {address - by}; }
};

template <class T> T* raw_pointer_cast(device_ptr<T> pointer) { return pointer.address; }
template <class T> T* raw_pointer_cast(T* pointer) { return pointer; }

}  // namespace user::fuselage::stl
// clang-format on
