// An owning sequence on a device.
#pragma once

#include <concepts>
#include <cstdint>
#include <fuselage/detail/lazy.hpp>
#include <fuselage/device.hpp>
#include <fuselage/expr.hpp>
#include <fuselage/span.hpp>
#include <initializer_list>
#include <vector>

namespace fuselage {

template <class T>
class vector {
  static_assert(detail::check_element<T>() || true);

 public:
  using value_type = T;

  vector() = default;

  /// `size` zeros.
  explicit vector(std::int64_t size, device where = default_device())
      : items_(detail::allocate_zeroed(*element(), size, where)) {}

  vector(std::int64_t size, const T& item, device where = default_device())
      : vector(detail::evaluate(detail::access::node(detail::tabulate<T>("full", size, [&](auto) { return item; })),
                                where)) {}

  vector(std::initializer_list<T> items, device where = default_device())
      : items_(detail::allocate_from_host(*element(), items.begin(), std::ssize(items), where)) {}

  vector(const std::vector<T>& items, device where = default_device())
      : items_(detail::allocate_from_host(*element(), contiguous(items).data(), std::ssize(items), where)) {}

  /// Evaluates an expression, or copies a span, converting its elements to T.
  template <detail::sequence X>
  vector(const X& x) : items_(detail::evaluate(detail::node_as<T>(x))) {}

  /// Copies to any device.
  vector(span<const T> items, device where)
      : items_(detail::allocate_copy(*element(), detail::access::memory(items), where)) {}
  template <std::same_as<T> U>
  vector(const span<U>& items, device where) : vector(span<const T>(items), where) {}
  vector(const vector& other, device where)
      : items_(other.cannot_be_counted() ? detail::evaluate(other.node(), where)
                                         : detail::allocate_copy(*element(), other.memory(), where)) {}

  vector(const vector& other) : vector(other, other.where()) {}
  vector(vector&&) noexcept = default;
  ~vector() = default;

  /// Takes over the other's memory, and its device.
  vector& operator=(vector&&) noexcept = default;

  /// Copies onto this vector's device; an empty vector moves to the other's. The same length is written in place.
  vector& operator=(const vector& other) {
    if (this == &other) return *this;
    if (other.cannot_be_counted()) return *this = expr<T>(other);
    const std::int64_t length = items_.size_to_overwrite();
    if (where() == other.where() && length == other.size()) return *this = span<const T>(other);
    return *this = vector(other, length == 0 ? other.where() : where());
  }

  /// Evaluates. A length that is known to be the same is written in place.
  template <detail::sequence X>
  vector& operator=(const X& x) {
    detail::node_ptr source = detail::node_as<T>(x);
    const bool has_room = items_.contents().length > 0;
    const detail::node_ptr own = has_room ? node() : nullptr;
    if (own && detail::is_same_length(*source, *own)) {
      const auto store = detail::make_store(std::move(source), {own});
      detail::run(&store, 1, {}, nullptr);
    } else {
      items_.replace(detail::evaluate(source, has_room ? std::optional(where()) : std::nullopt));
    }
    return *this;
  }

  vector& operator=(const std::vector<T>& items) {
    const std::int64_t length = items_.size_to_overwrite();
    if (length == 0 || length != std::ssize(items))
      return *this = vector(items, length == 0 ? default_device() : where());
    detail::copy_from_host(*element(), contiguous(items).data(), memory());
    return *this;
  }
  vector& operator=(std::initializer_list<T> items) { return *this = std::vector<T>(items); }

  /// Waits, once, if the vector holds a filtered result.
  std::int64_t size() const { return items_.size(); }
  bool empty() const { return size() == 0; }
  T* data() { return static_cast<T*>(detail::take_pointer(items_.contents().data)); }
  const T* data() const { return static_cast<const T*>(detail::take_pointer(items_.contents().data)); }
  device where() const { return items_.contents().where; }

  /// Waits and copies.
  std::vector<T> to_host() const { return detail::to_host<T>(memory()); }

  /// Waits and copies one item. The copy is const, since assigning to it would change nothing.
  std::conditional_t<std::is_class_v<T>, const T, T> operator[](std::int64_t position) const {
    T item = detail::blank<T>();
    detail::copy_to_host(*element(), memory().part(position, 1), &item);
    return item;
  }

  template <class Index>
  val<int> operator[](const val<Index>&) const {
    static_assert(detail::never<Index>,
                  "fuselage: a functor indexes spans, not vectors. Capture `s = fl::span(v)`, and write s[i].");
    return {};
  }

 private:
  friend detail::access;
  explicit vector(detail::storage contents) : items_(std::move(contents)) {}
  static const detail::layout* element() { return detail::layout_of<T>(); }
  detail::view memory() const { return items_.whole(); }
  detail::node_ptr node() const {
    return detail::make_input(element(), items_.whole_or_bound(), detail::rank::sequence);
  }

  /// A recorded program copies a filtered result without the host's reading its length.
  bool cannot_be_counted() const { return items_.contents().dynamic && detail::is_recording(); }

  /// std::vector<bool> packs its bits.
  static decltype(auto) contiguous(const std::vector<T>& items) {
    if constexpr (std::is_same_v<T, bool>) {
      return std::vector<unsigned char>(items.begin(), items.end());
    } else {
      return items;
    }
  }

  detail::variable items_;
};

template <detail::sequence X>
vector(const X&) -> vector<detail::value_t<X>>;

}  // namespace fuselage
