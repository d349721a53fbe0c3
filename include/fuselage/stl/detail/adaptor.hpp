// What all the iterators share, and how one dissolves into a graph.
#pragma once

#include <compare>
#include <cstddef>
#include <fuselage/detail/host_state.hpp>
#include <fuselage/span.hpp>
#include <fuselage/stl/detail/invoke.hpp>
#include <fuselage/stl/execution_policy.hpp>
#include <fuselage/vector.hpp>
#include <iterator>
#include <optional>

FUSELAGE_DETAIL_BEGIN_SHARED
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
inline constexpr unsigned nature_of_system =
    std::is_base_of_v<host_execution_policy<System>, System> || std::is_base_of_v<host_system_tag, System> ? in_host
    : std::is_base_of_v<device_execution_policy<System>, System> || std::is_base_of_v<device_system_tag, System>
        ? in_device
        : 0U;

/// An `iterator_category` that also says where the items are.
template <class Category, class System>
struct category_on : Category {
  using system = System;
};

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

template <class X>
concept own_iterator = requires(X* x) {
  detail::nature_in(x);
};

/// An iterator of the user's. A kernel reaches its items through linked calls.
template <class X>
concept foreign_iterator = iterator<X> && !own_iterator<X> && !std::is_pointer_v<X>;

/// Nothing for what is no iterator.
template <class X>
constexpr unsigned nature_of() {
  if constexpr (own_iterator<X>) {
    return decltype(detail::nature_in(std::declval<X*>()))::value;
  } else if constexpr (requires { typename X::iterator_category::system; }) {
    return nature_of_system<typename X::iterator_category::system> | indirect;
  } else if constexpr (foreign_iterator<X> && stands_in_for_thrust && can_link) {
    const bool is_standard = type_name<X>().starts_with("std::") || type_name<X>().starts_with("__gnu_cxx::");
    return is_standard || std::contiguous_iterator<X> ? in_host : raw | indirect;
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
FUSELAGE_DETAIL_HD void step(Cursor& cursor, std::ptrdiff_t by) {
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
FUSELAGE_DETAIL_HD std::ptrdiff_t gap(const Cursor& from, const Cursor& to) {
  if constexpr (std::is_integral_v<Cursor>) {
    return static_cast<std::ptrdiff_t>(static_cast<std::size_t>(+to) - static_cast<std::size_t>(+from));
  } else {
    return to - from;
  }
}

/// `std::next` and `std::distance`, for the host and for linked functors.
template <class It>
FUSELAGE_DETAIL_HD It moved_by(It it, std::ptrdiff_t by) {
  detail::step(it, by);
  return it;
}

template <class It>
FUSELAGE_DETAIL_HD std::ptrdiff_t steps_between(It first, const It& last) {
  if constexpr (is_at_least<It, std::random_access_iterator_tag>) {
    return last - first;
  } else {
    std::ptrdiff_t steps = 0;
    for (; first != last; ++first) ++steps;
    return steps;
  }
}

template <class It>
struct read_through {
  It first;
  FUSELAGE_DETAIL_HD value_of<It> operator()(std::int64_t i) const { return *detail::moved_by(first, i); }
};

template <class It>
struct write_through {
  It first;
  FUSELAGE_DETAIL_HD void operator()(std::int64_t i, const auto& item) const { *detail::moved_by(first, i) = item; }
};

/// Inside a functor, a reference to an item of a foreign iterator.
template <class It,
          class Value = typename std::conditional_t<element<value_of<It>>, forms<value_of<It>>, forms<bool>>::traced>
struct foreign_place : proxy_base<Value, true> {
  static_assert(
      can_link || never<It>,
      "fuselage: without nvcc, an iterator of your own can only be a whole input or output of an algorithm on "
      "a device. Copy its items to a device_vector, or give nvcc " FUSELAGE_DETAIL_NVCC_FLAGS ".");
  It first;
  position at;

  operator Value() const { return trace_linked_on<value_of<It>>(read_through<It>{first}, at); }

  template <class X>
  requires requires(It it, const plain_t<X>& item) { *it = item; }
  const foreign_place& operator=(const X& item) const {  // NOLINT(misc-unconventional-assign-operator)
    return trace_linked_on<void>(write_through<It>{first}, at, item), *this;
  }
};

/// A copy of an item, in the shape of a reference to it. So one linked call serves both.
template <class Place, class X>
decltype(auto) shaped_like(const X& item) {
  if constexpr (is_zipped<std::remove_cvref_t<Place>>) {
    return [&]<std::size_t... I>(std::index_sequence<I...>) {
      using parts = std::tuple<decltype(detail::shaped_like<std::tuple_element_t<I, Place>>(std::get<I>(item)))...>;
      return parts(detail::shaped_like<std::tuple_element_t<I, Place>>(std::get<I>(item))...);
    }
    (std::make_index_sequence<std::tuple_size_v<X>>{});
  } else {
    return item;
  }
}

/// Turns an iterator into graph. A pointer is handled here, and the others have private members of the same names.
struct dissolve {
  /// Inside a functor, a reference to `it[i]`.
  template <class It>
  static decltype(auto) place(const It& it, const position& i) {
    if constexpr (std::is_pointer_v<It>) {
      return span_at(address_to_wrap(it), 1, view_extent::open)[i];
    } else if constexpr (foreign_iterator<It>) {
      return foreign_place<It>{{}, it, i};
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
    } else if constexpr (foreign_iterator<It> && !can_link) {
      return fl::vector<value_of<It>>(std::vector<value_of<It>>(it, it + size));
    } else if constexpr (own_iterator<It> && requires { it.range(size); }) {
      return it.range(size);
    } else {
      return record_checked(size, [&] {
        return fl::detail::tabulate<value_of<It>>("iterator", size, [&](const position& i) { return item(it, i); });
      });
    }
  }

  /// `f` of the first items of each range. A linked functor is given the items themselves if copies would not do.
  template <class Wanted, class F, class... It>
  static auto mapped(F& f, std::int64_t size, const It&... it) {
    auto of_copies = mapped_copies<Wanted>(f, size, it...);
    if constexpr (links<F>) {
      using T = value_t<decltype(of_copies)>;
      if (needs_references(*access::node(of_copies)))
        return fl::detail::tabulate<T>(
            "transform", size, [&](const position& i) { return detail::result_of<Wanted>(f, place(it, i)...); });
    }
    return of_copies;
  }

  template <class Wanted, class F, class... It>
  static auto mapped_copies(F& f, std::int64_t size, const It&... it) {
    const auto apply = [&](const auto&... item) {
      if constexpr (links<F>)
        return detail::result_of<Wanted>(f, detail::shaped_like<decltype(place(it, {}))>(item)...);
      if constexpr (!links<F>) return detail::result_of(f, item...);
    };
    const std::tuple<expr<value_of<It>>...> ranges{range(it, size)...};
    return record_checked(
        size, [&] { return std::apply([&](const auto&... x) { return lift("transform", apply, x...); }, ranges); });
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
FUSELAGE_DETAIL_HD decltype(auto) at(const It& it, const Index& i) {
  if constexpr (traced<Index>) return dissolve::place(it, i);
  if constexpr (!traced<Index>) return *detail::moved_by(it, i);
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

  FUSELAGE_DETAIL_HD constexpr adaptor() requires std::is_default_constructible_v<Cursor> : cursor_() {}
  FUSELAGE_DETAIL_HD explicit adaptor(Cursor cursor) : cursor_(std::move(cursor)) {}

  FUSELAGE_DETAIL_HD const Cursor& base() const { return cursor_; }

  FUSELAGE_DETAIL_HD Derived& operator+=(difference_type by) {
    auto& self = static_cast<Derived&>(*this);
    detail::step(cursor_, by * self.stride());
    return self;
  }
  FUSELAGE_DETAIL_HD Derived& operator-=(difference_type by) { return *this += -by; }
  FUSELAGE_DETAIL_HD Derived& operator++() { return *this += 1; }
  FUSELAGE_DETAIL_HD Derived& operator--() { return *this += -1; }
  FUSELAGE_DETAIL_HD Derived operator++(int) { return before_step(1); }
  FUSELAGE_DETAIL_HD Derived operator--(int) { return before_step(-1); }
  FUSELAGE_DETAIL_HD Reference operator[](difference_type i) const { return *moved(i); }

  FUSELAGE_DETAIL_HD friend Derived operator+(const Derived& it, difference_type by) { return it.moved(by); }
  FUSELAGE_DETAIL_HD friend Derived operator+(difference_type by, const Derived& it) { return it.moved(by); }
  FUSELAGE_DETAIL_HD friend Derived operator-(const Derived& it, difference_type by) { return it.moved(-by); }
  FUSELAGE_DETAIL_HD friend difference_type operator-(const Derived& a, const Derived& b) {
    return detail::gap(b.compared(), a.compared()) / a.stride();
  }
  FUSELAGE_DETAIL_HD friend bool operator==(const Derived& a, const Derived& b) { return a.compared() == b.compared(); }
  FUSELAGE_DETAIL_HD friend std::strong_ordering operator<=>(const Derived& a, const Derived& b) { return a - b <=> 0; }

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
  FUSELAGE_DETAIL_HD const Cursor& compared() const { return cursor_; }

 protected:
  /// Mutable, since the standard library's output iterators change when they are dereferenced.
  mutable Cursor cursor_;

 private:
  FUSELAGE_DETAIL_HD Derived before_step(difference_type by) {
    Derived before = static_cast<const Derived&>(*this);
    *this += by;
    return before;
  }

  FUSELAGE_DETAIL_HD Derived moved(difference_type by) const {
    Derived copy = static_cast<const Derived&>(*this);
    return copy += by;
  }
};

/// A functor inside an iterator, which must have a default constructor and assignment even if the functor, like a
/// lambda that captures, has neither. It is then empty until it is assigned.
template <class F>
class held {
 public:
  FUSELAGE_DETAIL_HD held() {
    if constexpr (std::is_default_constructible_v<F>) f_.emplace();
  }
  FUSELAGE_DETAIL_HD held(F f) : f_(std::move(f)) {}
  held(const held&) = default;
  ~held() = default;

  FUSELAGE_DETAIL_HD held& operator=(const held& other) {
    if (!other.f_) {
      f_.reset();
    } else if (this != &other) {
      f_.emplace(*other.f_);
    }
    return *this;
  }

  FUSELAGE_DETAIL_HD F& operator*() const { return *f_; }

 private:
  mutable std::optional<F> f_;
};

}  // namespace detail

/// `type` is one of the three system tags, or the iterator's own.
template <class It>
struct iterator_system {
  using type = std::conditional_t<(detail::nature_of<It>() & detail::in_device) != 0, device_system_tag,
                                  std::conditional_t<(detail::nature_of<It>() & (detail::in_host | detail::raw)) != 0,
                                                     host_system_tag, any_system_tag>>;
};
template <class It>
requires requires { typename It::iterator_category::system; }
struct iterator_system<It> : std::type_identity<typename It::iterator_category::system> {};

}  // namespace fuselage::stl
FUSELAGE_DETAIL_END_SHARED
