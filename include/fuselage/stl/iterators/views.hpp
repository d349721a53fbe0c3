// Iterators that reach another's items in another order.
#pragma once

#include <fuselage/error.hpp>
#include <fuselage/stages.hpp>
#include <fuselage/stl/detail/adaptor.hpp>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl {

namespace detail {

/// One with the items of `It`, whose cursor is an `It` too.
template <class Derived, class It>
using view_adaptor = adaptor<Derived, It, value_of<It>, reference_of<It>, nature_of<It>() | indirect>;

}  // namespace detail

template <class It>
class reverse_iterator : public detail::view_adaptor<reverse_iterator<It>, It> {
 public:
  reverse_iterator() = default;
  FUSELAGE_DETAIL_HD explicit reverse_iterator(It end) : reverse_iterator::adaptor(std::move(end)) {}
  template <std::convertible_to<It> Other>
  FUSELAGE_DETAIL_HD reverse_iterator(const reverse_iterator<Other>& other) : reverse_iterator(It(other.base())) {}

  FUSELAGE_DETAIL_HD detail::reference_of<It> operator*() const { return *detail::moved_by(this->base(), -1); }
  FUSELAGE_DETAIL_HD auto operator->() const { return std::addressof(**this); }
  static constexpr std::ptrdiff_t stride() { return -1; }

 private:
  friend detail::dissolve;

  /// It counts from the last item, by which an overlap with an input is known. An empty vector has none.
  decltype(auto) place(const detail::position& i) const {
    if constexpr ((detail::nature_of<It>() & detail::indirect) == 0 && std::is_default_constructible_v<It>) {
      if (this->base() == It()) return detail::dissolve::place(this->base(), ~i);
    }
    return detail::dissolve::place(this->base() - 1, -i);
  }
  auto range(std::int64_t size) const {
    return detail::dissolve::range(this->base() - size, size) | fuselage::reverse();
  }
};

template <class It>
FUSELAGE_DETAIL_HD reverse_iterator<It> make_reverse_iterator(It end) {
  return reverse_iterator<It>(std::move(end));
}

/// Every `stride`th item. The stride may be negative, but not zero.
template <class It>
class strided_iterator : public detail::view_adaptor<strided_iterator<It>, It> {
 public:
  strided_iterator() = default;
  FUSELAGE_DETAIL_HD strided_iterator(It first, std::ptrdiff_t stride)
      : strided_iterator::adaptor(std::move(first)), stride_(stride) {
#if !FUSELAGE_DETAIL_ON_GPU
    if (stride == 0) throw error("a strided_iterator's stride is 0. To repeat one item, use a constant_iterator.");
#endif
  }

  FUSELAGE_DETAIL_HD detail::reference_of<It> operator*() const { return *this->cursor_; }
  FUSELAGE_DETAIL_HD std::ptrdiff_t stride() const { return stride_; }

 private:
  friend detail::dissolve;

  decltype(auto) place(const detail::position& i) const { return detail::dissolve::place(this->base(), i * stride_); }

  std::ptrdiff_t stride_ = 1;
};

template <class It>
FUSELAGE_DETAIL_HD strided_iterator<It> make_strided_iterator(It first, std::ptrdiff_t stride) {
  return {std::move(first), stride};
}
template <auto Stride, class It>
FUSELAGE_DETAIL_HD strided_iterator<It> make_strided_iterator(It first) {
  return {std::move(first), Stride};
}

namespace detail {

/// A step changes the offset if that is a number, and else the iterator.
template <class It, class Offset>
struct offset_cursor {
  It first;
  Offset offset;

  FUSELAGE_DETAIL_HD It resolved() const {
    if constexpr (iterator<Offset>) return first + static_cast<std::ptrdiff_t>(*offset);
    if constexpr (!iterator<Offset>) return first + offset;
  }
  FUSELAGE_DETAIL_HD void operator+=(std::ptrdiff_t by) {
    if constexpr (iterator<Offset>) first += by;
    if constexpr (!iterator<Offset>) offset += by;
  }
  FUSELAGE_DETAIL_HD std::ptrdiff_t operator-(const offset_cursor& other) const {
    return offset == other.offset ? first - other.first : resolved() - other.resolved();
  }
  FUSELAGE_DETAIL_HD bool operator==(const offset_cursor& other) const { return *this - other == 0; }
};

}  // namespace detail

/// The items from `offset` on. The offset is a number, or an iterator to one that is read when the items are.
template <class It, class Offset = std::ptrdiff_t>
class offset_iterator : public detail::adaptor<offset_iterator<It, Offset>, detail::offset_cursor<It, Offset>,
                                               detail::value_of<It>, detail::reference_of<It>,
                                               detail::nature_of<It>() | detail::nature_of<Offset>() |
                                                   (detail::iterator<Offset> ? detail::indirect : 0U),
                                               std::random_access_iterator_tag> {
  static constexpr bool is_fixed = !detail::iterator<Offset>;

 public:
  FUSELAGE_DETAIL_HD offset_iterator(It first = {}, Offset offset = {})
      : offset_iterator::adaptor({std::move(first), offset}) {}

  FUSELAGE_DETAIL_HD detail::reference_of<It> operator*() const { return *this->cursor_.resolved(); }
  FUSELAGE_DETAIL_HD const It& base() const { return this->cursor_.first; }
  FUSELAGE_DETAIL_HD const Offset& offset() const { return this->cursor_.offset; }
  FUSELAGE_DETAIL_HD Offset& offset() { return this->cursor_.offset; }

 private:
  friend detail::dissolve;

  decltype(auto) place(const detail::position& i) const {
    if constexpr (is_fixed) {
      return detail::dissolve::place(base() + offset(), i);
    } else {
      return detail::dissolve::place(base(), detail::dissolve::item(offset(), literal(0)) + i);
    }
  }
  auto range(std::int64_t size) const requires is_fixed { return detail::dissolve::range(base() + offset(), size); }
  auto sinks(std::int64_t size, detail::view_extent extent) const {
    return detail::dissolve::sinks(base() + offset(), size, extent);
  }
  auto for_sinks(const auto& item) const { return detail::dissolve::for_sinks(base(), item); }
};

namespace detail {

/// An index, or nested tuples of them, with a T in the place of each.
template <class Index, class T>
struct in_shape_of : std::type_identity<T> {};
template <template <class...> class Product, class... Index, class T>
requires is_product<Product<Index...>>
struct in_shape_of<Product<Index...>, T> : std::type_identity<std::tuple<typename in_shape_of<Index, T>::type...>> {
};

template <class Index, class Fetch>
FUSELAGE_DETAIL_HD decltype(auto) fetch_each(const Index& index, const Fetch& fetch) {
  if constexpr (is_product<Index>) {
    const auto all = [&](const auto&... part) {
      return std::tuple<decltype(detail::fetch_each(part, fetch))...>{detail::fetch_each(part, fetch)...};
    };
    return detail::apply_parts(all, index);
  } else {
    return fetch(index);
  }
}

}  // namespace detail

/// Item i is `items[indices[i]]`.
template <class Items, class Indices>
class permutation_iterator
    : public detail::adaptor<permutation_iterator<Items, Indices>, Indices,
                             typename detail::in_shape_of<detail::value_of<Indices>, detail::value_of<Items>>::type,
                             typename detail::in_shape_of<detail::value_of<Indices>, detail::reference_of<Items>>::type,
                             detail::nature_of<Items>() | detail::nature_of<Indices>() | detail::indirect> {
 public:
  FUSELAGE_DETAIL_HD permutation_iterator() requires std::is_default_constructible_v<Items> &&
      std::is_default_constructible_v<Indices> : items_() {}
  FUSELAGE_DETAIL_HD permutation_iterator(Items items, Indices indices)
      : permutation_iterator::adaptor(std::move(indices)), items_(std::move(items)) {}

  FUSELAGE_DETAIL_HD typename permutation_iterator::reference operator*() const {
    const detail::value_of<Indices> index = *this->cursor_;
    return detail::fetch_each(index, [&](std::ptrdiff_t i) -> decltype(auto) { return *(items_ + i); });
  }

 private:
  friend detail::dissolve;

  template <class Index>
  decltype(auto) at(const Index& index) const {
    return detail::fetch_each(index, [&](const auto& i) -> decltype(auto) {
      static_assert(std::is_integral_v<detail::plain_t<decltype(i)>>,
                    "fuselage: indices are integers, or tuples of them. Convert them with a transform_iterator.");
      return detail::dissolve::place(items_, detail::position(i));
    });
  }

  decltype(auto) place(const detail::position& i) const { return at(detail::dissolve::item(this->base(), i)); }

  Items items_;
};

template <class Items, class Indices>
FUSELAGE_DETAIL_HD permutation_iterator<Items, Indices> make_permutation_iterator(Items items, Indices indices) {
  return {std::move(items), std::move(indices)};
}

/// Each of its indices is a tuple, and item i is the tuple of the items at those places. Tuples may nest.
template <class Items, class Indices>
using multi_permutation_iterator = permutation_iterator<Items, Indices>;

template <class Items, class Indices>
FUSELAGE_DETAIL_HD multi_permutation_iterator<Items, Indices> make_multi_permutation_iterator(Items items,
                                                                                              Indices indices) {
  return {std::move(items), std::move(indices)};
}

}  // namespace fuselage::stl
FUSELAGE_DETAIL_END_SHARED
