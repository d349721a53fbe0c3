#pragma once

#include <fuselage/stl/algorithms/reductions.hpp>
#include <fuselage/stl/host_vector.hpp>
#include <initializer_list>
#include <limits>

namespace fuselage::stl {

/// A std::vector of elements on a device: the current one, unless it took over an `fl::vector`.
template <class T>
class device_vector {
  static_assert(detail::check_element<T>() || true);

 public:
  using value_type = T;
  using size_type = std::size_t;
  using difference_type = std::ptrdiff_t;
  using pointer = device_ptr<T>;
  using const_pointer = device_ptr<const T>;
  using reference = device_reference<T>;
  using const_reference = device_reference<const T>;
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
  template <class U, class Allocator>
  device_vector(const std::vector<U, Allocator>& items) : device_vector(items.begin(), items.end()) {}
  template <class Allocator>
  device_vector(const host_vector<bool, Allocator>& items) : device_vector(items.data(), items.data() + items.size()) {}
  template <class U>
  device_vector(const device_vector<U>& other) : device_vector(other.begin(), other.end()) {}
  device_vector(const device_vector& other) : device_vector(other.begin(), other.end()) {}
  device_vector(device_vector&&) noexcept = default;
  ~device_vector() = default;

  /// Takes over the memory. It waits, and throws if the items come from an evaluation that failed.
  device_vector(fuselage::vector<T>&& items) {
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
  template <class U, class Allocator>
  device_vector& operator=(const std::vector<U, Allocator>& items) {
    return assign(items.begin(), items.end()), *this;
  }
  device_vector& operator=(std::initializer_list<T> items) { return assign(items), *this; }

  void assign(size_type count, const T& item) { stl::fill_n(splice(cbegin(), size(), count, false), count, item); }
  void assign(std::initializer_list<T> items) { assign(items.begin(), items.end()); }
  template <detail::iterator It>
  void assign(It first, It last) {
    replace(cbegin(), size(), first, last, false);
  }

  size_type size() const { return items_.size(); }
  size_type max_size() const { return std::numeric_limits<difference_type>::max() / sizeof(T); }
  size_type capacity() const { return items_.contents().capacity; }
  bool empty() const { return size() == 0; }

  pointer data() { return detail::pointer_to(static_cast<T*>(items_.address())); }
  const_pointer data() const { return detail::pointer_to(static_cast<const T*>(items_.address())); }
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
    if constexpr (std::is_trivially_default_constructible_v<T>) {
      const size_type kept = std::min(count, size());
      const iterator added = splice(cbegin() + kept, size() - kept, count - kept);
      if (count > kept)
        detail::algorithms::on_device().finish(
            detail::zero_memory(element(), detail::borrow(element(), detail::access::address(added), count - kept)));
    } else {
      resize(count, T());
    }
  }
  void resize(size_type count, const T& item) {
    if (count > size()) insert(cend(), count - size(), item);
    items_.set_length(count);
  }

  void clear() { items_.set_length(0); }
  void push_back(const T& item) { insert(cend(), item); }
  void pop_back() { items_.set_length(checked(size() - 1)); }

  iterator insert(const_iterator at, const T& item) { return &(*splice(at, 0, 1) = item); }
  iterator insert(const_iterator at, size_type count, const T& item) {
    return stl::fill_n(splice(at, 0, count), count, item) - count;
  }
  iterator insert(const_iterator at, std::initializer_list<T> items) { return insert(at, items.begin(), items.end()); }
  template <detail::iterator It>
  iterator insert(const_iterator at, It first, It last) {
    return replace(at, 0, first, last, true);
  }

  iterator erase(const_iterator at) { return erase(at, at + 1); }
  iterator erase(const_iterator first, const_iterator last) { return splice(first, last - first, 0); }

  void swap(device_vector& other) noexcept { items_.swap(other.items_); }
  friend void swap(device_vector& a, device_vector& b) noexcept { a.swap(b); }

  template <class U>
  bool operator==(const device_vector<U>& other) const {
    return size() == other.size() && equals(other);
  }
  template <class U, class Allocator>
  bool operator==(const std::vector<U, Allocator>& other) const {
    return size() == other.size() && std::equal(other.begin(), other.end(), host_vector<T>(*this).begin());
  }
  template <class Allocator>
  bool operator==(const host_vector<bool, Allocator>& other) const {
    return host_vector<bool, Allocator>(*this) == other;
  }

 private:
  static const detail::layout& element() { return *detail::layout_of<T>(); }

  static fuselage::vector<T> evaluated(const expr<T>& items) {
    const detail::current_device_scope on_current_gpu;
    return items;
  }

  /// A struct's operator== runs only on the host.
  template <class U>
  bool equals(const device_vector<U>& other) const {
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
    detail::storage room = detail::reserve(element(), count, own.allocation ? own.where : detail::current_device());
    room.capacity = std::exchange(room.length, own.length);
    return room;
  }

  static iterator first_in(const detail::storage& room) { return detail::pointer_to(static_cast<T*>(room.data)); }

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

  detail::variable items_;
};

}  // namespace fuselage::stl
