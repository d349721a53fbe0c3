#pragma once

#include <boost/container/vector.hpp>
#include <fuselage/stl/algorithms/copying.hpp>
#include <fuselage/stl/allocators.hpp>
#include <vector>

namespace fuselage::stl {

template <class T, class Allocator = device_allocator<T>>
class device_vector;

namespace detail {

/// std::vector<bool> packs its bits, and so has no data().
template <class T, class Allocator>
using host_items =
    std::conditional_t<std::is_same_v<T, bool>, boost::container::vector<T, Allocator>, std::vector<T, Allocator>>;

}  // namespace detail

/// A std::vector that also takes device ranges, each in one copy.
template <class T, class Allocator = std::allocator<T>>
class host_vector : public detail::host_items<T, Allocator> {
  using items = detail::host_items<T, Allocator>;

 public:
  using items::assign;
  using items::insert;
  using items::items;
  using items::operator=;

  host_vector() = default;
  host_vector(std::size_t count, no_init_t) : items(count) {}
  template <class U, class OtherAllocator>
  host_vector(const std::vector<U, OtherAllocator>& other) : items(other.begin(), other.end()) {}
  template <class U, class OtherAllocator>
  host_vector(const device_vector<U, OtherAllocator>& other) : host_vector(other.begin(), other.end()) {}

  template <detail::on_a_device It>
  host_vector(It first, It last) : items(last - first, filler()) {
    stl::copy(first, last, this->data());
  }

  template <class U, class OtherAllocator>
  host_vector& operator=(const device_vector<U, OtherAllocator>& other) {
    return assign(other.begin(), other.end()), *this;
  }

  template <detail::on_a_device It>
  void assign(It first, It last) {
    this->resize(last - first, filler());
    stl::copy(first, last, this->data());
  }

  template <detail::on_a_device It>
  typename items::iterator insert(typename items::const_iterator at, It first, It last) {
    const host_vector added(first, last);
    return items::insert(at, added.begin(), added.end());
  }

 private:
  static T filler() {
    if constexpr (std::is_default_constructible_v<T>) return T();
    if constexpr (!std::is_default_constructible_v<T>) return detail::blank<T>();
  }
};

}  // namespace fuselage::stl
