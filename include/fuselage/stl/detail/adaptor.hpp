// What all the iterators share, and how one dissolves into a graph.
#pragma once

#include <compare>
#include <cstddef>
#include <fuselage/detail/host_state.hpp>
#include <fuselage/span.hpp>
#include <fuselage/stl/detail/invoke.hpp>
#include <fuselage/stl/execution_policy.hpp>
#include <iterator>
#include <optional>

namespace fuselage::stl {

using std::advance;
using std::distance;
using std::iterator_traits;
using std::next;
using std::prev;

namespace detail {

/// A set of these describes an iterator. One that is made of others has all of theirs.
enum nature : unsigned {
  in_host = 1,
  in_device = 2,
  raw = 4,       ///< A pointer: the host's, unless a policy says otherwise.
  indirect = 8,  ///< Item i is not written to place i of some arrays.
};

template <class System>
inline constexpr unsigned nature_of_system = std::is_same_v<System, host_system_tag>     ? in_host
                                             : std::is_same_v<System, device_system_tag> ? in_device
                                                                                         : 0U;

template <unsigned Nature>
struct has_nature {};

template <unsigned Nature>
std::integral_constant<unsigned, Nature> nature_in(const has_nature<Nature>*);

template <class X>
concept iterator = requires(X x) {
  *x;
  ++x;
}
&&!std::is_function_v<std::remove_pointer_t<X>>;

/// Nothing for what is no iterator.
template <class X>
constexpr unsigned nature_of() {
  if constexpr (requires(X * x) { detail::nature_in(x); }) {
    return decltype(detail::nature_in(std::declval<X*>()))::value;
  } else if constexpr (iterator<X>) {
    return std::is_pointer_v<X> ? raw : in_host;
  } else {
    return 0;
  }
}

template <class It>
concept on_a_device = (nature_of<It>() & in_device) != 0;

template <class It>
using value_of = typename std::iterator_traits<It>::value_type;
template <class It>
using reference_of = decltype(*std::declval<It&>());

template <class T, class Default>
using or_default = std::conditional_t<std::is_same_v<T, use_default>, Default, T>;

template <class Cursor, class Tag>
concept is_at_least =
    std::is_arithmetic_v<Cursor> || std::is_base_of_v<Tag, typename std::iterator_traits<Cursor>::iterator_category>;

template <class... Cursor>
using category_of = std::conditional_t<
    (is_at_least<Cursor, std::random_access_iterator_tag> && ...), std::random_access_iterator_tag,
    std::conditional_t<(is_at_least<Cursor, std::bidirectional_iterator_tag> && ...), std::bidirectional_iterator_tag,
                       std::conditional_t<(is_at_least<Cursor, std::forward_iterator_tag> && ...),
                                          std::forward_iterator_tag, std::input_iterator_tag>>>;

/// Moves a number, or an iterator of any category.
template <class Cursor>
void step(Cursor& cursor, std::ptrdiff_t by) {
  if constexpr (requires { cursor += by; }) {
    cursor += by;
  } else {
    for (; by > 0; --by) ++cursor;
    if constexpr (requires { --cursor; }) {
      for (; by < 0; ++by) --cursor;
    }
  }
}

template <class Cursor>
std::ptrdiff_t gap(const Cursor& from, const Cursor& to) {
  if constexpr (std::is_integral_v<Cursor>) {
    return static_cast<std::ptrdiff_t>(static_cast<std::size_t>(+to) - static_cast<std::size_t>(+from));
  } else {
    return to - from;
  }
}

/// Turns an iterator into graph. A pointer is handled here, and the others have private members of the same names.
struct dissolve {
  /// Inside a functor, a reference to `it[i]`.
  template <class It>
  static decltype(auto) place(const It& it, const position& i) {
    if constexpr (std::is_pointer_v<It>) {
      return span_at(address_to_wrap(it), 1, view_extent::open)[i];
    } else {
      return it.place(i);
    }
  }

  /// Its value.
  template <class It>
  static auto item(const It& it, const position& i) {
    return detail::as<value_of<It>>(detail::loaded(place(it, i)));
  }

  /// The first items as a sequence.
  template <class It>
  static expr<value_of<It>> range(const It& it, std::int64_t size) {
    if constexpr (std::is_pointer_v<It>) {
      return span_at(address_to_wrap(it), size, view_extent::exact);
    } else if constexpr (requires { it.range(size); }) {
      return it.range(size);
    } else {
      return record_checked(size, [&] {
        return fl::detail::tabulate<value_of<It>>("iterator", size, [&](const position& i) { return item(it, i); });
      });
    }
  }

  /// Of an output that is not `indirect`, a tuple of the spans that it fills.
  template <class It>
  static auto sinks(const It& it, std::int64_t size, view_extent extent) {
    if constexpr (std::is_pointer_v<It>) {
      return std::make_tuple(span_at(address_to_wrap(it), size, extent));
    } else {
      return it.sinks(size, extent);
    }
  }

  /// What each of those spans takes when an item is written.
  template <class It, class X>
  static auto for_sinks(const It& it, const X& written) {
    if constexpr (std::is_pointer_v<It>) {
      return std::make_tuple(detail::as<value_of<It>>(written));
    } else {
      return it.for_sinks(written);
    }
  }

  /// An empty vector's pointer is null. Its extent is known, so it is an error only if an item is reached through it.
  template <class T>
  static span<T> span_at(T* first, std::int64_t size, view_extent extent) {
    if (first == nullptr && extent == view_extent::open) return {};
    return access::wrap<span<T>>(borrow(*layout_of<std::remove_const_t<T>>(), first, size, extent));
  }
};

/// `it[i]`, for a plain index or a traced one.
template <class It, class Index>
decltype(auto) at(const It& it, const Index& i) {
  if constexpr (traced<Index>) return dissolve::place(it, i);
  if constexpr (!traced<Index>) return *std::next(it, i);
}

/// An iterator that has been moved by a traced amount.
template <class It>
class traced_iterator {
 public:
  traced_iterator(It from, const position& by) : from_(std::move(from)), by_(by) {}

  decltype(auto) operator*() const { return dissolve::place(from_, by_); }
  decltype(auto) operator[](const leaf auto& i) const { return dissolve::place(from_, by_ + i); }
  traced_iterator operator+(const leaf auto& i) const { return {from_, by_ + i}; }
  traced_iterator operator-(const leaf auto& i) const { return {from_, by_ - i}; }
  traced_iterator& operator+=(const leaf auto& i) { return by_ += i, *this; }
  traced_iterator& operator-=(const leaf auto& i) { return by_ -= i, *this; }
  traced_iterator& operator++() { return *this += 1; }
  traced_iterator& operator--() { return *this -= 1; }

 private:
  It from_;
  position by_;
};

/// `Derived` adds operator*. Each step moves the cursor by its `stride()`.
template <class Derived, class Cursor, class Value, class Reference, unsigned Nature,
          class Category = category_of<Cursor>>
class adaptor : public has_nature<Nature> {
 public:
  using value_type = Value;
  using reference = Reference;
  using pointer = void;
  using difference_type = std::ptrdiff_t;
  using iterator_category = Category;

  constexpr adaptor() requires std::is_default_constructible_v<Cursor> : cursor_() {}
  explicit adaptor(Cursor cursor) : cursor_(std::move(cursor)) {}

  const Cursor& base() const { return cursor_; }

  Derived& operator+=(difference_type by) {
    auto& self = static_cast<Derived&>(*this);
    detail::step(cursor_, by * self.stride());
    return self;
  }
  Derived& operator-=(difference_type by) { return *this += -by; }
  Derived& operator++() { return *this += 1; }
  Derived& operator--() { return *this += -1; }
  Derived operator++(int) { return std::exchange(static_cast<Derived&>(*this), moved(1)); }
  Derived operator--(int) { return std::exchange(static_cast<Derived&>(*this), moved(-1)); }
  Reference operator[](difference_type i) const { return *moved(i); }

  friend Derived operator+(const Derived& it, difference_type by) { return it.moved(by); }
  friend Derived operator+(difference_type by, const Derived& it) { return it.moved(by); }
  friend Derived operator-(const Derived& it, difference_type by) { return it.moved(-by); }
  friend difference_type operator-(const Derived& a, const Derived& b) {
    return detail::gap(b.compared(), a.compared()) / a.stride();
  }
  friend bool operator==(const Derived& a, const Derived& b) { return a.compared() == b.compared(); }
  friend std::strong_ordering operator<=>(const Derived& a, const Derived& b) { return a - b <=> 0; }

  template <class T>
  decltype(auto) operator[](const val<T>& i) const {
    return dissolve::place(static_cast<const Derived&>(*this), position(i));
  }
  template <class T>
  friend traced_iterator<Derived> operator+(const Derived& it, const val<T>& by) {
    return {it, by};
  }
  template <class T>
  friend traced_iterator<Derived> operator+(const val<T>& by, const Derived& it) {
    return {it, by};
  }
  template <class T>
  friend traced_iterator<Derived> operator-(const Derived& it, const val<T>& by) {
    return {it, -position(by)};
  }

  static constexpr difference_type stride() { return 1; }
  const Cursor& compared() const { return cursor_; }

 protected:
  /// Mutable, since the standard library's output iterators change when they are dereferenced.
  mutable Cursor cursor_;

 private:
  Derived moved(difference_type by) const {
    Derived copy = static_cast<const Derived&>(*this);
    return copy += by;
  }
};

/// A functor inside an iterator, which must have a default constructor and assignment even if the functor, like a
/// lambda that captures, has neither. It is then empty until it is assigned.
template <class F>
class held {
 public:
  held() {
    if constexpr (std::is_default_constructible_v<F>) f_.emplace();
  }
  held(F f) : f_(std::move(f)) {}
  held(const held&) = default;
  ~held() = default;

  held& operator=(const held& other) {
    if (!other.f_) {
      f_.reset();
    } else if (this != &other) {
      f_.emplace(*other.f_);
    }
    return *this;
  }

  F& operator*() const { return *f_; }

 private:
  mutable std::optional<F> f_;
};

}  // namespace detail

/// `type` is one of the three system tags.
template <class It>
struct iterator_system {
  using type = std::conditional_t<(detail::nature_of<It>() & detail::in_device) != 0, device_system_tag,
                                  std::conditional_t<(detail::nature_of<It>() & (detail::in_host | detail::raw)) != 0,
                                                     host_system_tag, any_system_tag>>;
};

}  // namespace fuselage::stl
