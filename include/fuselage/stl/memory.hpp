// Pointers and references to a device's memory.
#pragma once

#include <fuselage/stl/detail/adaptor.hpp>

namespace fuselage::stl {

template <class T>
class device_ptr;

namespace detail {

struct unwatched {};

/// For an address that no user holds as a raw pointer, so that deferred work on it can stay so.
template <class T>
device_ptr<T> pointer_to(T* address) {
  return access::wrap<device_ptr<T>>(address, unwatched{});
}

template <class T>
device_ptr<const T> first_of(const fl::vector<T>& items) {
  return detail::pointer_to(static_cast<const T*>(access::memory(items).address(*layout_of<T>())));
}

}  // namespace detail

/// Reading or writing it on the host copies one item, and waits.
template <class T>
class device_reference : public detail::proxy_base<std::remove_const_t<T>, false> {
  using value = std::remove_const_t<T>;

 public:
  using pointer = device_ptr<T>;

  explicit device_reference(const device_ptr<T>& to) : item_(detail::access::address(to)) {}
  device_reference(const device_reference&) = default;
  template <detail::item_of<T> U>
  device_reference(const device_reference<U>& other) : item_(detail::access::address(&other)) {}
  ~device_reference() = default;

  operator value() const {
    value item{};
    detail::copy_to_host(*detail::layout_of<value>(), memory(), &item);
    return item;
  }

  // NOLINTBEGIN(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment): they assign the item
  const device_reference& operator=(const value& item) const requires(!std::is_const_v<T>) {
    detail::copy_from_host(*detail::layout_of<value>(), &item, memory());
    return *this;
  }
  const device_reference& operator=(const device_reference& other) const { return *this = detail::loaded(other); }

  template <class X>
  requires detail::traced<X> || detail::proxy<X>
  const device_reference& operator=(const X& item) const {
    if constexpr (detail::traced<X>) {
      detail::assign(detail::dissolve::place(&*this, literal(0)), item);
    } else {
      *this = static_cast<value>(detail::loaded(item));
    }
    return *this;
  }
  // NOLINTEND(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)

  device_ptr<T> operator&() const { return detail::pointer_to(item_); }

  void swap(const device_reference& other) const {
    const value own = *this;
    *this = other;
    other = own;
  }

 private:
  detail::view memory() const { return detail::borrow(*detail::layout_of<value>(), item_, 1); }

  T* item_;
};

using std::swap;

template <class T>
void swap(device_reference<T> a, device_reference<T> b) {
  a.swap(b);
}

/// A pointer that algorithms take for a device's. Inside a functor, it can be indexed with a traced value.
template <class T>
class device_ptr : public detail::adaptor<device_ptr<T>, T*, std::remove_const_t<T>, device_reference<T>,
                                          detail::in_device, std::random_access_iterator_tag> {
 public:
  using element_type = T;
  using pointer = device_ptr;

  device_ptr() = default;
  device_ptr(std::nullptr_t) {}
  explicit device_ptr(T* address) : device_ptr::adaptor(address) { detail::note_raw_pointer(address); }
  template <class U>
  requires std::is_convertible_v<U*, T*> device_ptr(const device_ptr<U>& other)
      : device_ptr::adaptor(detail::access::address(other)) {}

  /// Inside `fl::fuse`, these two first run the deferred work on that memory.
  T* get() const { return static_cast<T*>(detail::take_pointer(this->cursor_)); }
  T* const& base() const {
    if (T* real = get(); real != this->cursor_) this->cursor_ = real;
    return this->cursor_;
  }

  /// A placeholder equals the address that it has been given since.
  T* compared() const {
    return detail::is_placeholder(this->cursor_) ? static_cast<T*>(detail::resolve_placeholder(this->cursor_))
                                                 : this->cursor_;
  }

  explicit operator bool() const { return this->cursor_ != nullptr; }
  device_reference<T> operator*() const { return device_reference<T>(*this); }

  template <class Char, class Traits>
  friend std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out, const device_ptr& it) {
    return out << static_cast<const void*>(it.get());
  }

 private:
  friend detail::access;
  friend detail::dissolve;

  device_ptr(T* address, detail::unwatched) : device_ptr::adaptor(address) {}
  T* unwatched_address() const { return this->cursor_; }

  decltype(auto) place(const detail::position& i) const {
    return detail::dissolve::span_at(this->cursor_, 1, detail::view_extent::open)[i];
  }
  auto range(std::int64_t size) const {
    return detail::dissolve::span_at(this->cursor_, size, detail::view_extent::exact);
  }
  auto sinks(std::int64_t size, detail::view_extent extent) const {
    return std::make_tuple(detail::dissolve::span_at(this->cursor_, size, extent));
  }
  auto for_sinks(const auto& item) const { return detail::dissolve::for_sinks(this->cursor_, item); }
};

template <class T>
device_ptr<T> device_pointer_cast(T* address) {
  return device_ptr<T>(address);
}
template <class T>
device_ptr<T> device_pointer_cast(const device_ptr<T>& pointer) {
  return pointer;
}

template <class Pointer>
auto raw_pointer_cast(const Pointer& pointer) {
  return fuselage::detail::raw_pointer(pointer);
}

/// A C++ reference in place of a device_reference, also inside a tuple. A traced reference already is one.
template <class X>
decltype(auto) raw_reference_cast(X&& x) {
  using bare = std::remove_cvref_t<X>;
  if constexpr (detail::proxy<X> && requires { (&x).get(); }) {
    return *(&x).get();
  } else if constexpr (detail::is_zipped<bare>) {
    return std::apply(
        []<class... Part>(Part&&... part) {
          using parts = std::tuple<decltype(stl::raw_reference_cast(std::forward<Part>(part)))...>;
          return parts(stl::raw_reference_cast(std::forward<Part>(part))...);
        },
        bare(x));
  } else {
    return static_cast<X>(std::forward<X>(x));
  }
}

/// Room for `count` items, or bytes if T is void, on the current device. It holds anything.
template <class T = void>
device_ptr<T> device_malloc(std::size_t count) {
  using item = std::conditional_t<std::is_void_v<T>, char, T>;
  return detail::pointer_to(static_cast<T*>(detail::allocate_until_freed(count, sizeof(item))));
}

/// Takes null, or what `device_malloc` gave. Anything else throws.
inline void device_free(const device_ptr<const void>& pointer) {
  detail::free_allocation(detail::access::address(pointer));
}

}  // namespace fuselage::stl

// A reference to a number takes part in traced arithmetic, with the value that it has while the functor is traced.
template <class T>
inline constexpr bool fuselage::detail::is_remote<fuselage::stl::device_reference<T>> = number<std::remove_const_t<T>>;
