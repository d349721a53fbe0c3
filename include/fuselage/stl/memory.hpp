// Pointers and references to a device's memory.
#pragma once

#include <fuselage/error.hpp>
#include <fuselage/stl/detail/adaptor.hpp>
#include <new>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl {

template <class T>
class device_ptr;

namespace detail {

struct unwatched {};

/// For an address that no user holds as a raw pointer, so that deferred work on it can stay so.
template <class T>
FUSELAGE_DETAIL_HD device_ptr<T> pointer_to(T* address) {
  return device_ptr<T>(address, unwatched{});
}

/// Whether the caller runs on the device, and so reaches its memory directly.
FUSELAGE_DETAIL_HD inline bool is_on_device() {
#if FUSELAGE_DETAIL_ON_GPU
  return true;
#else
  return is_in_linked_call();
#endif
}

/// There, the address that a placeholder has been given.
template <class T>
FUSELAGE_DETAIL_HD T* real_address(T* address) {
#if !FUSELAGE_DETAIL_ON_GPU
  if (is_placeholder(address)) return static_cast<T*>(resolve_placeholder(address));
#endif
  return address;
}

template <class T>
device_ptr<const T> first_of(const fl::vector<T>& items) {
  return detail::pointer_to(static_cast<const T*>(access::memory(items).address(*layout_of<T>())));
}

}  // namespace detail

/// Reading or writing it on the host copies one item, and waits. In device code it is a plain reference.
template <class T>
class device_reference : public detail::proxy_base<std::remove_const_t<T>, false> {
  using value = std::remove_const_t<T>;

 public:
  using pointer = device_ptr<T>;

  FUSELAGE_DETAIL_HD explicit device_reference(const device_ptr<T>& to) : item_(to.cursor_) {}
  device_reference(const device_reference&) = default;
  template <detail::item_of<T> U>
  FUSELAGE_DETAIL_HD device_reference(const device_reference<U>& other) : item_(other.item_) {}
  ~device_reference() = default;

  FUSELAGE_DETAIL_HD operator value() const {
#if !FUSELAGE_DETAIL_ON_GPU
    if (!detail::is_on_device()) {
      value item = detail::blank<value>();
      detail::copy_to_host(*detail::layout_of<value>(), memory(), std::addressof(item));
      return item;
    }
#endif
    return *detail::real_address(item_);
  }

  // NOLINTBEGIN(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment): they assign the item
  FUSELAGE_DETAIL_HD const device_reference& operator=(const value& item) const requires(!std::is_const_v<T>) {
#if !FUSELAGE_DETAIL_ON_GPU
    if (!detail::is_on_device())
      return detail::copy_from_host(*detail::layout_of<value>(), std::addressof(item), memory()), *this;
#endif
    if constexpr (std::is_copy_assignable_v<T>) *detail::real_address(item_) = item;
    return *this;
  }
  FUSELAGE_DETAIL_HD const device_reference& operator=(const device_reference& other) const {
    return *this = detail::loaded(other);
  }

  template <class X>
  requires detail::traced<X> || detail::proxy<X> FUSELAGE_DETAIL_HD const device_reference& operator=(
      const X& item) const {
    if constexpr (detail::traced<X>) {
      detail::assign(detail::dissolve::place(&*this, literal(0)), item);
    } else {
      *this = static_cast<value>(detail::loaded(item));
    }
    return *this;
  }
  // NOLINTEND(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)

  FUSELAGE_DETAIL_HD device_ptr<T> operator&() const { return detail::pointer_to(item_); }

  FUSELAGE_DETAIL_HD void swap(const device_reference& other) const {
    const value own = *this;
    *this = other;
    other = own;
  }

 private:
  template <class>
  friend class device_reference;

  detail::view memory() const { return detail::borrow(*detail::layout_of<value>(), item_, 1); }

  T* item_;
};

using std::swap;

template <class T>
FUSELAGE_DETAIL_HD void swap(device_reference<T> a, device_reference<T> b) {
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
  FUSELAGE_DETAIL_HD device_ptr(std::nullptr_t) {}
  FUSELAGE_DETAIL_HD explicit device_ptr(T* address) : device_ptr::adaptor(address) {
#if !FUSELAGE_DETAIL_ON_GPU
    detail::note_raw_pointer(address);
#endif
  }
  template <class U>
  requires std::is_convertible_v<U*, T*> FUSELAGE_DETAIL_HD device_ptr(const device_ptr<U>& other)
      : device_ptr::adaptor(other.cursor_) {}
  template <class U>
  requires(std::is_void_v<U> && !std::is_convertible_v<U*, T*>) FUSELAGE_DETAIL_HD
      explicit device_ptr(const device_ptr<U>& other)
      : device_ptr::adaptor(static_cast<T*>(other.cursor_)) {}

  /// Inside `fl::fuse`, these three first run the deferred work on that memory.
  FUSELAGE_DETAIL_HD T* get() const {
#if FUSELAGE_DETAIL_ON_GPU
    return this->cursor_;
#else
    return static_cast<T*>(detail::take_pointer(this->cursor_));
#endif
  }
  FUSELAGE_DETAIL_HD T* operator->() const { return get(); }
  FUSELAGE_DETAIL_HD T* const& base() const {
    if (T* real = get(); real != this->cursor_) this->cursor_ = real;
    return this->cursor_;
  }

  /// A placeholder equals the address that it has been given since.
  FUSELAGE_DETAIL_HD T* compared() const { return detail::real_address(this->cursor_); }

  FUSELAGE_DETAIL_HD explicit operator bool() const { return this->cursor_ != nullptr; }
  FUSELAGE_DETAIL_HD device_reference<T> operator*() const { return device_reference<T>(*this); }

  template <class Char, class Traits>
  friend std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& out, const device_ptr& it) {
    return out << static_cast<const void*>(it.get());
  }

 private:
  friend detail::access;
  friend detail::dissolve;
  friend device_reference<T>;
  template <class>
  friend class device_ptr;
  template <class U>
  friend FUSELAGE_DETAIL_HD device_ptr<U> detail::pointer_to(U*);

  FUSELAGE_DETAIL_HD device_ptr(T* address, detail::unwatched) : device_ptr::adaptor(address) {}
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
FUSELAGE_DETAIL_HD device_ptr<T> device_pointer_cast(T* address) {
  return device_ptr<T>(address);
}
template <class T>
FUSELAGE_DETAIL_HD device_ptr<T> device_pointer_cast(const device_ptr<T>& pointer) {
  return pointer;
}

template <class Pointer>
FUSELAGE_DETAIL_HD auto raw_pointer_cast(const Pointer& pointer) {
  if constexpr (std::is_pointer_v<std::decay_t<Pointer>>) return static_cast<std::decay_t<const Pointer>>(pointer);
  if constexpr (!std::is_pointer_v<std::decay_t<Pointer>>) return pointer.get();
}

/// A C++ reference in place of a device_reference, also inside a tuple. A traced reference already is one.
template <class X>
FUSELAGE_DETAIL_HD decltype(auto) raw_reference_cast(X&& x) {
  using bare = std::remove_cvref_t<X>;
  if constexpr (detail::proxy<X> && requires { (&x).get(); }) {
    return *(&x).get();
  } else if constexpr (detail::is_zipped<bare>) {
    return detail::apply_parts(
        []<class... Part>(Part&&... part) {
          using parts = std::tuple<decltype(stl::raw_reference_cast(std::forward<Part>(part)))...>;
          return parts(stl::raw_reference_cast(std::forward<Part>(part))...);
        },
        bare(x));
  } else {
    return static_cast<X>(std::forward<X>(x));
  }
}

namespace detail {

/// In a Thrust program, running out of memory is a `std::bad_alloc`.
template <class Allocate>
auto allocated_as_thrust(const Allocate& allocate) {
  struct no_room : std::bad_alloc {
    explicit no_room(const out_of_memory& given) : cause(given) {}
    const char* what() const noexcept override { return cause.what(); }
    out_of_memory cause;
  };
  try {
    return allocate();
  } catch (const out_of_memory& cause) {
    if (stands_in_for_thrust) throw no_room(cause);
    throw;
  }
}

inline void* allocate_bytes(std::size_t count, std::size_t item_bytes, memory_kind kind) {
  return detail::allocated_as_thrust([&] { return allocate_until_freed(count, item_bytes, kind); });
}

}  // namespace detail

/// Room for `count` items, or bytes if T is void, on the current device. It holds anything.
template <class T = void>
device_ptr<T> device_malloc(std::size_t count) {
  using item = std::conditional_t<std::is_void_v<T>, char, T>;
  return detail::pointer_to(static_cast<T*>(detail::allocate_bytes(count, sizeof(item), detail::memory_kind::device)));
}

/// Takes null, or what `device_malloc` gave. Anything else throws.
inline void device_free(const device_ptr<const void>& pointer) {
  detail::free_allocation(detail::access::address(pointer));
}

}  // namespace fuselage::stl

// A reference to a number takes part in traced arithmetic, with the value that it has while the functor is traced.
template <class T>
inline constexpr bool fuselage::detail::is_remote<fuselage::stl::device_reference<T>> = number<std::remove_const_t<T>>;
FUSELAGE_DETAIL_END_SHARED
