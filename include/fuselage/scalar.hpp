// One value on a device.
#pragma once

#include <fuselage/detail/lazy.hpp>
#include <fuselage/device.hpp>
#include <fuselage/expr.hpp>

namespace fuselage {

/// Later kernels read it where it is, so the host need not wait for it.
template <class T>
class scalar {
 public:
  using value_type = T;

  scalar() : value_(detail::allocate_zeroed(*element(), 1, default_device())) {}
  scalar(const T& value, device where = default_device())
      : value_(detail::allocate_from_host(*element(), &value, 1, where)) {}

  /// Evaluates.
  template <detail::single X>
  scalar(const X& x) : value_(detail::evaluate(detail::node_as<T>(x))) {}

  scalar(const scalar& other) : value_(detail::allocate_copy(*element(), other.memory(), other.where())) {}
  scalar(scalar&&) noexcept = default;
  scalar& operator=(scalar&&) noexcept = default;
  ~scalar() = default;

  scalar& operator=(const scalar& other) {
    if (this == &other) return *this;
    return where() == other.where() ? *this = scalar_expr<T>(other) : *this = other.get();
  }

  /// Evaluates in place.
  template <detail::single X>
  scalar& operator=(const X& x) {
    if (moved_from()) return *this = scalar(x);
    const auto store = detail::make_store(detail::node_as<T>(x), {node()});
    detail::run(&store, 1, {}, nullptr);
    return *this;
  }

  /// Does not wait.
  scalar& operator=(const T& value) {
    if (moved_from()) return *this = scalar(value);
    detail::set_from_host(*element(), &value, memory());
    return *this;
  }

  /// Waits and copies.
  T get() const {
    T value = detail::blank<T>();
    detail::copy_to_host(*element(), memory(), std::addressof(value));
    return value;
  }

  /// Inside a functor, the value. Arithmetic with a traced value needs no such call.
  auto value() const { return detail::captured(*this); }

  T* data() { return static_cast<T*>(detail::take_pointer(value_.contents().data)); }
  const T* data() const { return static_cast<const T*>(detail::take_pointer(value_.contents().data)); }
  device where() const { return value_.contents().where; }

 private:
  friend detail::access;
  explicit scalar(detail::storage contents) : value_(std::move(contents)) {}
  static const detail::layout* element() { return detail::layout_of<T>(); }
  bool moved_from() const { return value_.contents().length == 0; }
  detail::view memory() const { return value_.whole().part(0, 1); }
  detail::node_ptr node() const { return detail::make_input(element(), memory(), detail::rank::scalar); }

  detail::variable value_;
};

template <detail::single X>
scalar(const X&) -> scalar<detail::value_t<X>>;

}  // namespace fuselage
