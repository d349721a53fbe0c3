// A pointer to memory that both the host and the device can reach.
#pragma once

#include <fuselage/stl/memory.hpp>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl {

/// Algorithms take it for a device's, and the host follows it as a plain pointer.
template <class T>
class universal_ptr
    : public detail::adaptor<universal_ptr<T>, T*, std::remove_const_t<T>, std::add_lvalue_reference_t<T>,
                             detail::in_device, std::random_access_iterator_tag> {
 public:
  using element_type = T;
  using pointer = universal_ptr;

  universal_ptr() = default;
  FUSELAGE_DETAIL_HD universal_ptr(std::nullptr_t) {}
  FUSELAGE_DETAIL_HD explicit universal_ptr(T* address) : universal_ptr::adaptor(address) {}
  template <class U>
  requires std::is_convertible_v<U*, T*> FUSELAGE_DETAIL_HD universal_ptr(const universal_ptr<U>& other)
      : universal_ptr::adaptor(other.base()) {}

  /// Inside `fl::fuse`, these three first run the deferred work on that memory, and wait for it.
  FUSELAGE_DETAIL_HD T* get() const {
#if !FUSELAGE_DETAIL_ON_GPU
    detail::await_pointer(this->cursor_);
#endif
    return this->cursor_;
  }
  FUSELAGE_DETAIL_HD T* operator->() const { return get(); }
  FUSELAGE_DETAIL_HD std::add_lvalue_reference_t<T> operator*() const { return *get(); }

  FUSELAGE_DETAIL_HD explicit operator bool() const { return this->cursor_ != nullptr; }
  template <class U>
  requires std::is_convertible_v<T*, U*> FUSELAGE_DETAIL_HD operator device_ptr<U>() const {
    return detail::pointer_to<U>(this->cursor_);
  }

 private:
  friend detail::access;
  friend detail::dissolve;

  T* unwatched_address() const { return this->cursor_; }
  device_ptr<T> on_device() const { return *this; }

  decltype(auto) place(const detail::position& i) const { return detail::dissolve::place(on_device(), i); }
  auto range(std::int64_t size) const { return detail::dissolve::range(on_device(), size); }
  auto sinks(std::int64_t size, detail::view_extent extent) const {
    return detail::dissolve::sinks(on_device(), size, extent);
  }
  auto for_sinks(const auto& item) const { return detail::dissolve::for_sinks(on_device(), item); }
};

/// A raw or wrapped pointer as one of another kind, or to another type.
template <class To, class From>
FUSELAGE_DETAIL_HD To reinterpret_pointer_cast(const From& pointer) {
  return To(reinterpret_cast<typename std::pointer_traits<To>::element_type*>(stl::raw_pointer_cast(pointer)));
}

template <class To, class From>
FUSELAGE_DETAIL_HD To static_pointer_cast(const From& pointer) {
  return To(static_cast<typename std::pointer_traits<To>::element_type*>(stl::raw_pointer_cast(pointer)));
}

}  // namespace fuselage::stl
FUSELAGE_DETAIL_END_SHARED
