// A range of anyone's memory, on any device.
#pragma once

#include <cstdint>
#include <fuselage/detail/lazy.hpp>
#include <new>
#include <vector>

namespace fuselage {

namespace detail {

/// The address in a pointer, or in a wrapper of one such as thrust::device_ptr.
template <class T>
T* raw_pointer(T* pointer) {
  return pointer;
}
template <class Pointer>
auto raw_pointer(const Pointer& pointer) -> decltype(pointer.get()) {
  return pointer.get();
}

/// The same, for a span. An iterator of the library's own gives the user no raw pointer, and may hold a placeholder.
template <class Pointer>
auto* address_to_wrap(const Pointer& pointer) {
  if constexpr (requires { access::address(pointer); }) {
    return access::address(pointer);
  } else {
    note_raw_pointer(detail::raw_pointer(pointer));
    return detail::raw_pointer(pointer);
  }
}

template <class Pointer>
using pointee_t = std::remove_pointer_t<decltype(detail::raw_pointer(std::declval<Pointer>()))>;

/// Whether a span of T may refer to items of type U.
template <class U, class T>
concept item_of = std::is_same_v<U, T> || std::is_same_v<const U, T>;

/// A reference to an item of a table, which lasts until the trace ends.
template <class T, leaf Index>
auto& place_in(table_id table, const Index& position) {
  static_assert(std::is_integral_v<plain_t<Index>>, "fuselage: an index is an integer. Convert it with fl::cast<int>.");
  using item = traced_t<T>;
  const value_id id = value_as<std::int64_t>(position);
  auto* place = new (trace_allocate(sizeof(item))) item;
  std::uint32_t next = 0;
  each_leaf(*place, [&](traced_value& leaf) { leaf_access::refer(leaf, table, id, next++); });
  return static_cast<std::conditional_t<std::is_const_v<T>, const item, item>&>(*place);
}

}  // namespace detail

/// `span<const T>` is read-only. A span of a `vector` keeps it alive; other memory must outlive the work on it.
template <class T>
class span {
 public:
  using value_type = std::remove_const_t<T>;

  span() : span(static_cast<T*>(nullptr), 0) {}

  /// Wraps GPU memory (from cudaMalloc, say) or host memory, with no copy. Work on it runs where it lies.
  template <class Pointer>
  requires detail::item_of<detail::pointee_t<Pointer>, T> span(const Pointer& data, std::int64_t size)
      : memory_(detail::borrow(*element(), detail::address_to_wrap(data), size)) {}

  /// Wraps a contiguous container, such as a thrust::device_vector or a std::vector, with no copy.
  template <class Container>
  requires(!detail::lazy<std::remove_const_t<Container>> &&
           detail::item_of<detail::pointee_t<decltype(std::declval<Container&>().data())>, T>) span(Container& items)
      : span(items.data(), static_cast<std::int64_t>(items.size())) {}

  span(vector<value_type>& items) : memory_(detail::access::memory(items)) {}
  span(const vector<value_type>& items) requires std::is_const_v<T> : memory_(detail::access::memory(items)) {}

  template <detail::item_of<T> U>
  span(const span<U>& other) : memory_(detail::access::memory(other)) {}

  // Moving copies, so that no span is ever without its storage.
  span(const span&) = default;
  span& operator=(const span&) = default;
  ~span() = default;

  std::int64_t size() const { return memory_.length; }
  bool empty() const { return size() == 0; }
  T* data() const { return static_cast<T*>(detail::take_pointer(memory_.address(*element()))); }
  device where() const { return memory_.current().where; }

  span subspan(std::int64_t offset, std::int64_t count) const { return span(memory_.part(offset, count)); }
  span subspan(std::int64_t offset) const { return subspan(offset, offset < 0 ? 0 : size() - offset); }

  /// Waits and copies.
  std::vector<value_type> to_host() const { return detail::to_host<value_type>(memory_); }

  /// Inside a functor, a reference to an item: copying it loads, and assigning to it stores.
  template <detail::leaf Index>
  auto& operator[](const Index& position) const {
    return detail::place_in<T>(detail::trace_table(element(), memory_), position);
  }

 private:
  friend detail::access;
  explicit span(detail::view memory) : memory_(std::move(memory)) {}
  static const detail::layout* element() { return detail::layout_of<value_type>(); }
  const detail::view& memory() const { return memory_; }
  detail::node_ptr node() const { return detail::make_input(element(), memory_, detail::rank::sequence); }

  detail::view memory_;
};

template <class Pointer>
span(const Pointer&, std::int64_t) -> span<detail::pointee_t<Pointer>>;
template <class Container>
span(Container&) -> span<detail::pointee_t<decltype(std::declval<Container&>().data())>>;

}  // namespace fuselage
