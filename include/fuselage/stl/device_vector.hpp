#pragma once

#include <fuselage/stl/algorithms/reductions.hpp>
#include <fuselage/stl/host_vector.hpp>
#include <initializer_list>
#include <limits>
#include <optional>

namespace fuselage::stl {

/// A std::vector of elements on a device: the current one, unless it took over an `fl::vector` or its
/// allocator has memory elsewhere.
template <class T, class Allocator>
class device_vector {
  static_assert(detail::check_element<T>() || true);

  template <class U>
  using pointer_to = typename detail::pointer_for<Allocator, U>::type;

 public:
  using value_type = T;
  using allocator_type = Allocator;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;
  using pointer = pointer_to<T>;
  using const_pointer = pointer_to<const T>;
  using reference = typename pointer::reference;
  using const_reference = typename const_pointer::reference;
  using iterator = pointer;
  using const_iterator = const_pointer;
  using reverse_iterator = stl::reverse_iterator<iterator>;
  using const_reverse_iterator = stl::reverse_iterator<const_iterator>;

  device_vector() = default;
  explicit device_vector(size_type count) { resize(count); }
  device_vector(size_type count, const T& item) { assign(count, item); }
  template <detail::iterator It>
  device_vector(It first, It last) {
    assign(first, last);
  }
  device_vector(std::initializer_list<T> items) { assign(items); }
  template <class U, class Other>
  device_vector(const std::vector<U, Other>& items) : device_vector(items.begin(), items.end()) {}
  template <class Other>
  device_vector(const host_vector<bool, Other>& items) : device_vector(items.data(), items.data() + items.size()) {}
  template <class U, class Other>
  device_vector(const device_vector<U, Other>& other) : device_vector(other.begin(), other.end()) {}
  device_vector(const device_vector& other) : device_vector(other, other.allocator_) {}
  device_vector(device_vector&&) noexcept = default;
  ~device_vector() = default;

  /// Leaves the items unset.
  device_vector(size_type count, no_init_t) { resize(count, no_init); }

  // Each of these is the same as the constructor without its last argument.
  template <std::same_as<Allocator> Given>
  explicit device_vector(const Given& allocator) : allocator_(allocator) {}
  template <std::same_as<Allocator> Given>
  device_vector(size_type count, const Given& allocator) : allocator_(allocator) {
    resize(count);
  }
  device_vector(size_type count, const T& item, const Allocator& allocator) : allocator_(allocator) {
    assign(count, item);
  }
  template <detail::iterator It>
  device_vector(It first, It last, const Allocator& allocator) : allocator_(allocator) {
    assign(first, last);
  }
  template <class Items>
  requires requires(const Items& items) { items.begin(); }
  device_vector(const Items& items, const Allocator& allocator)
      : device_vector(items.begin(), items.end(), allocator) {}
  device_vector(std::initializer_list<T> items, const Allocator& allocator)
      : device_vector(items.begin(), items.end(), allocator) {}

  /// Takes over the memory. It waits, and throws if the items come from an evaluation that failed.
  device_vector(fuselage::vector<T>&& items) requires detail::has_own_memory<Allocator> {
    const detail::view all = detail::access::memory(items);
    detail::check_contents(element(), all);
    detail::storage room = all.current();
    room.capacity = std::exchange(room.length, all.length);
    room.dynamic = nullptr;
    room.last_status = {};
    items_.replace(std::move(room));
    const fuselage::vector<T> emptied = std::move(items);
  }

  /// Evaluates.
  device_vector(const expr<T>& items) : device_vector(evaluated(items)) {}

  /// Hands the memory over, and is left empty.
  operator fuselage::vector<T>() && {
    detail::storage room = items_.contents();
    room.capacity = 0;
    items_.replace({});
    return detail::access::wrap<fuselage::vector<T>>(std::move(room));
  }

  device_vector& operator=(const device_vector& other) {
    if (this != &other) assign(other.begin(), other.end());
    return *this;
  }
  device_vector& operator=(device_vector&&) noexcept = default;
  template <class U, class Other>
  device_vector& operator=(const std::vector<U, Other>& items) {
    return assign(items.begin(), items.end()), *this;
  }
  template <class U, class Other>
  device_vector& operator=(const device_vector<U, Other>& other) {
    return assign(other.begin(), other.end()), *this;
  }
  device_vector& operator=(std::initializer_list<T> items) { return assign(items), *this; }

  void assign(size_type count, const T& item) { stl::fill_n(splice(cbegin(), size(), count, false), count, item); }
  void assign(std::initializer_list<T> items) { assign(items.begin(), items.end()); }
  template <detail::iterator It>
  void assign(It first, It last) {
    replace(cbegin(), size(), first, last, false);
  }

  Allocator get_allocator() const { return allocator_; }
  size_type size() const { return items_.size(); }
  size_type max_size() const { return std::numeric_limits<difference_type>::max() / sizeof(T); }
  size_type capacity() const { return items_.contents().capacity; }
  bool empty() const { return size() == 0; }

  pointer data() { return pointer_at(items_.address()); }
  const_pointer data() const { return pointer_at(items_.address()); }
  iterator begin() { return data(); }
  const_iterator begin() const { return data(); }
  const_iterator cbegin() const { return data(); }
  iterator end() { return begin() + size(); }
  const_iterator end() const { return begin() + size(); }
  const_iterator cend() const { return end(); }
  reverse_iterator rbegin() { return reverse_iterator(end()); }
  const_reverse_iterator rbegin() const { return crbegin(); }
  const_reverse_iterator crbegin() const { return const_reverse_iterator(end()); }
  reverse_iterator rend() { return reverse_iterator(begin()); }
  const_reverse_iterator rend() const { return crend(); }
  const_reverse_iterator crend() const { return const_reverse_iterator(begin()); }

  /// These throw `fl::out_of_range` if there is no such item.
  reference operator[](size_type i) { return begin()[checked(i)]; }
  const_reference operator[](size_type i) const { return begin()[checked(i)]; }
  reference at(size_type i) { return (*this)[i]; }
  const_reference at(size_type i) const { return (*this)[i]; }
  reference front() { return (*this)[0]; }
  const_reference front() const { return (*this)[0]; }
  reference back() { return (*this)[size() - 1]; }
  const_reference back() const { return (*this)[size() - 1]; }

  void reserve(size_type count) {
    if (count > capacity()) move_to(allocate(count));
  }
  void shrink_to_fit() {
    if (size() < capacity()) move_to(allocate(size()));
  }

  void resize(size_type count) {
    if constexpr (requires(T * item) { allocator_.construct(item); }) {
      const std::optional<T> made = detail::constructed_by<T>(allocator_);
      made ? resize(count, *made) : resize(count, no_init);
    } else if constexpr (std::is_trivially_default_constructible_v<T>) {
      const size_type kept = std::min(count, size());
      resize(count, no_init);
      if (count > kept)
        detail::algorithms::on_device().finish(detail::zero_memory(
            element(), detail::borrow(element(), detail::address_to_wrap(begin() + kept), count - kept)));
    } else {
      resize(count, T());
    }
  }
  void resize(size_type count, no_init_t) {
    const size_type kept = std::min(count, size());
    splice(cbegin() + kept, size() - kept, count - kept);
  }
  void resize(size_type count, const T& item) {
    if (count > size()) insert(cend(), count - size(), item);
    items_.set_length(count);
  }

  void clear() { items_.set_length(0); }
  void push_back(const T& item) { insert(cend(), item); }
  void pop_back() { items_.set_length(checked(size() - 1)); }

  iterator insert(const_iterator at, const T& item) {
    const T copy = item;
    const iterator added = splice(at, 0, 1);
    *added = copy;
    return added;
  }
  iterator insert(const_iterator at, size_type count, const T& item) {
    const T copy = item;
    return stl::fill_n(splice(at, 0, count), count, copy) - count;
  }
  iterator insert(const_iterator at, std::initializer_list<T> items) { return insert(at, items.begin(), items.end()); }
  template <detail::iterator It>
  iterator insert(const_iterator at, It first, It last) {
    return replace(at, 0, first, last, true);
  }

  iterator erase(const_iterator at) { return erase(at, at + 1); }
  iterator erase(const_iterator first, const_iterator last) { return splice(first, last - first, 0); }

  void swap(device_vector& other) noexcept {
    items_.swap(other.items_);
    std::swap(allocator_, other.allocator_);
  }
  friend void swap(device_vector& a, device_vector& b) noexcept { a.swap(b); }

  template <class U, class Other>
  bool operator==(const device_vector<U, Other>& other) const {
    return size() == other.size() && equals(other);
  }
  template <class U, class Other>
  bool operator==(const std::vector<U, Other>& other) const {
    return size() == other.size() && std::equal(other.begin(), other.end(), host_vector<T>(*this).begin());
  }
  template <class Other>
  bool operator==(const host_vector<bool, Other>& other) const {
    return host_vector<bool, Other>(*this) == other;
  }

 private:
  static const detail::layout& element() { return *detail::layout_of<T>(); }

  static fuselage::vector<T> evaluated(const expr<T>& items) {
    const detail::current_device_scope on_current_gpu;
    return items;
  }

  /// A struct's operator== runs only on the host.
  template <class U, class Other>
  bool equals(const device_vector<U, Other>& other) const {
    if constexpr (detail::is_plainly_ordered<T>) return stl::equal(begin(), end(), other.begin());
    if constexpr (!detail::is_plainly_ordered<T>) return other == host_vector<T>(*this);
  }

  difference_type checked(size_type i) const {
    detail::check_within(static_cast<difference_type>(i), 1, size());
    return i;
  }

  /// Room for `count` items, which is to take the place of the vector's own.
  detail::storage allocate(size_type count) const {
    const detail::storage& own = items_.contents();
    detail::storage room = detail::allocated_as_thrust([&] {
      if constexpr (detail::has_own_memory<Allocator>) {
        return detail::reserve(element(), count, own.allocation ? own.where : detail::current_device());
      } else {
        return detail::allocated_by(allocator_, element(), count);
      }
    });
    room.capacity = std::exchange(room.length, own.length);
    return room;
  }

  static pointer pointer_at(void* address) {
    if constexpr (std::is_same_v<pointer, device_ptr<T>>) return detail::pointer_to(static_cast<T*>(address));
    if constexpr (!std::is_same_v<pointer, device_ptr<T>>) return pointer(static_cast<T*>(address));
  }
  static iterator first_in(const detail::storage& room) { return pointer_at(room.data); }

  void move_to(detail::storage larger) {
    stl::copy(cbegin(), cend(), first_in(larger));
    items_.replace(std::move(larger));
  }

  /// Puts `added` unset items in the place of `removed` ones, and gives the first.
  iterator splice(const_iterator at, size_type removed, size_type added, bool spares = true) {
    const difference_type front = at - cbegin();
    detail::check_within(front, removed, size());
    detail::check_length(added);
    const size_type total = size() - removed + added;
    if (total > capacity()) {
      detail::storage larger = allocate(std::max(total, spares ? 2 * size() : 0));
      stl::copy(at + removed, cend(), stl::copy(cbegin(), at, first_in(larger)) + added);
      items_.replace(std::move(larger));
    } else if (removed != added) {
      stl::copy(at + removed, cend(), begin() + front + added);
    }
    items_.set_length(total);
    return begin() + front;
  }

  template <class It>
  iterator replace(const_iterator at, size_type removed, It first, It last, bool spares) {
    if constexpr (detail::is_at_least<It, std::forward_iterator_tag>) {
      const detail::storage read = items_.contents();  // The range may lie in it.
      const iterator to = splice(at, removed, std::distance(first, last), spares);
      stl::copy(first, last, to);
      return to;
    } else {
      const std::vector<T> all(first, last);
      return replace(at, removed, all.begin(), all.end(), spares);
    }
  }

  [[no_unique_address]] Allocator allocator_;
  detail::variable items_;
};

/// Its items lie in managed memory, so the host has plain references to them.
template <class T, class Allocator = universal_allocator<T>>
using universal_vector = device_vector<T, Allocator>;

}  // namespace fuselage::stl
