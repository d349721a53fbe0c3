// Iterators that apply a functor to what is read or written.
#pragma once

#include <fuselage/stl/detail/adaptor.hpp>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl {

namespace detail {

/// What F gives for an item of `It`. It is traced only if it must be, as it may not compile for the other kind of
/// value.
template <class F, class It>
auto transformed() {
  if constexpr (on_a_device<It>) {
    using result = decltype(detail::result_of(std::declval<F&>(), std::declval<traced_t<value_of<It>>>()));
    check_element<result>();
    return std::type_identity<plain_t<result>>{};
  } else {
    using result = decltype(detail::invoke(std::declval<F&>(), *std::declval<It&>()));
    using value = std::remove_cvref_t<decltype(detail::loaded(std::declval<result>()))>;
    if constexpr (traced<result>) {
      return std::type_identity<plain_t<value>>{};
    } else {
      constexpr bool refers = std::is_lvalue_reference_v<result> && std::is_lvalue_reference_v<reference_of<It>>;
      return std::type_identity<std::conditional_t<refers, result, value>>{};
    }
  }
}

template <class F, class It>
struct transformed_by : decltype(transformed<F, It>()) {};

template <class F, class It, class Given>
using transformed_t = typename std::conditional_t<std::is_same_v<Given, use_default>, transformed_by<F, It>,
                                                  std::type_identity<Given>>::type;

/// The element that a reference stands for, or `deduced` if it has none.
template <class Place>
auto find_value_behind() {
  if constexpr (element<Place>) return std::type_identity<plain_t<Place>>{};
  if constexpr (!element<Place>) return std::type_identity<deduced>{};
}
template <class Place>
using value_behind = typename decltype(find_value_behind<Place>())::type;

template <class Place, class Write>
struct written_through : proxy_base<void, traced<Place>> {
  Place place;
  mutable Write write;

  FUSELAGE_DETAIL_HD const written_through& operator=(
      const auto& item) const {  // NOLINT(misc-unconventional-assign-operator)
    detail::assign(static_cast<Place>(place), detail::result_of<value_behind<Place>>(write, item));
    return *this;
  }
};

template <class Place, class Read, class Write, class Value>
class read_and_written_through : public proxy_base<Value, traced<Place>> {
 public:
  FUSELAGE_DETAIL_HD read_and_written_through(Place place, Read read, Write write)
      : to_{{}, std::forward<Place>(place), std::move(write)}, read_(std::move(read)) {}
  read_and_written_through(const read_and_written_through&) = default;
  ~read_and_written_through() = default;

  FUSELAGE_DETAIL_HD operator Value() const { return detail::result_of(read_, to_.place); }

  // NOLINTBEGIN(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment): they assign the item
  FUSELAGE_DETAIL_HD const read_and_written_through& operator=(const auto& item) const {
    return to_ = detail::loaded(item), *this;
  }
  FUSELAGE_DETAIL_HD const read_and_written_through& operator=(const read_and_written_through& other) const {
    return *this = detail::loaded(other);
  }
  // NOLINTEND(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)

 private:
  written_through<Place, Write> to_;
  mutable Read read_;
};

}  // namespace detail

/// Item i is `f(first[i])`.
template <class F, class It, class Reference = use_default, class Value = use_default>
class transform_iterator
    : public detail::adaptor<transform_iterator<F, It, Reference, Value>, It,
                             detail::or_default<Value, std::remove_cvref_t<detail::transformed_t<F, It, Reference>>>,
                             detail::transformed_t<F, It, Reference>, detail::nature_of<It>() | detail::indirect> {
 public:
  transform_iterator() = default;
  FUSELAGE_DETAIL_HD transform_iterator(It first, F f)
      : transform_iterator::adaptor(std::move(first)), f_(std::move(f)) {}
  FUSELAGE_DETAIL_HD explicit transform_iterator(It first) requires std::is_default_constructible_v<F>
      : transform_iterator::adaptor(std::move(first)) {}

  FUSELAGE_DETAIL_HD typename transform_iterator::reference operator*() const {
    return detail::invoke(*f_, detail::loaded(*this->cursor_));
  }
  FUSELAGE_DETAIL_HD F functor() const { return *f_; }

 private:
  friend detail::dissolve;

  template <class X>
  auto of(X&& item) const {
    using T = typename transform_iterator::value_type;
    return fuselage::detail::to_traced<T>(detail::result_of<T>(*f_, item));
  }

  auto place(const detail::position& i) const {
    if constexpr (detail::links<F>) return of(detail::dissolve::place(this->base(), i));
    if constexpr (!detail::links<F>) return of(detail::dissolve::item(this->base(), i));
  }
  auto range(std::int64_t size) const {
    const auto convert = [&](const auto& item) { return of(item); };
    using T = typename transform_iterator::value_type;
    if constexpr (detail::links<F>) return detail::dissolve::mapped<T>(*f_, size, this->base());
    if constexpr (!detail::links<F>) return detail::dissolve::mapped<T>(convert, size, this->base());
  }

  detail::held<F> f_;
};

template <class F, class It>
FUSELAGE_DETAIL_HD transform_iterator<F, It> make_transform_iterator(It first, F f) {
  return {std::move(first), std::move(f)};
}

/// Writing an item writes `f(item)`.
template <class F, class It>
class transform_output_iterator
    : public detail::adaptor<transform_output_iterator<F, It>, It, void,
                             detail::written_through<detail::reference_of<It>, F>, detail::nature_of<It>()> {
 public:
  transform_output_iterator() = default;
  FUSELAGE_DETAIL_HD transform_output_iterator(It first, F f)
      : transform_output_iterator::adaptor(std::move(first)), f_(std::move(f)) {}

  FUSELAGE_DETAIL_HD typename transform_output_iterator::reference operator*() const {
    return {{}, *this->cursor_, *f_};
  }

 private:
  friend detail::dissolve;

  auto place(const detail::position& i) const {
    return detail::written_through<decltype(detail::dissolve::place(this->base(), i)), F>{
        {}, detail::dissolve::place(this->base(), i), *f_};
  }
  auto sinks(std::int64_t size, detail::view_extent extent) const {
    return detail::dissolve::sinks(this->base(), size, extent);
  }
  auto for_sinks(const auto& item) const {
    const auto result = detail::result_of<detail::value_of<It>>(*f_, item);
    return detail::dissolve::for_sinks(this->base(),
                                       fuselage::detail::to_traced<detail::plain_t<decltype(result)>>(result));
  }

  detail::held<F> f_;
};

template <class F, class It>
FUSELAGE_DETAIL_HD transform_output_iterator<F, It> make_transform_output_iterator(It first, F f) {
  return {std::move(first), std::move(f)};
}

/// Reads as a transform_iterator with `read`, and writes as a transform_output_iterator with `write`.
template <class Read, class Write, class It>
class transform_input_output_iterator
    : public detail::adaptor<transform_input_output_iterator<Read, Write, It>, It,
                             detail::value_of<transform_iterator<Read, It>>,
                             detail::read_and_written_through<detail::reference_of<It>, Read, Write,
                                                              detail::value_of<transform_iterator<Read, It>>>,
                             detail::nature_of<It>()> {
 public:
  transform_input_output_iterator() = default;
  FUSELAGE_DETAIL_HD transform_input_output_iterator(It first, Read read, Write write)
      : transform_input_output_iterator::adaptor(std::move(first)), read_(std::move(read)), write_(std::move(write)) {}

  FUSELAGE_DETAIL_HD typename transform_input_output_iterator::reference operator*() const {
    return {*this->cursor_, *read_, *write_};
  }

 private:
  friend detail::dissolve;

  auto place(const detail::position& i) const {
    using value = detail::traced_t<typename transform_input_output_iterator::value_type>;
    return detail::read_and_written_through<decltype(detail::dissolve::place(this->base(), i)), Read, Write, value>(
        detail::dissolve::place(this->base(), i), *read_, *write_);
  }
  auto range(std::int64_t size) const {
    return detail::dissolve::range(stl::make_transform_iterator(this->base(), *read_), size);
  }
  auto sinks(std::int64_t size, detail::view_extent extent) const {
    return detail::dissolve::sinks(this->base(), size, extent);
  }
  auto for_sinks(const auto& item) const {
    return detail::dissolve::for_sinks(stl::make_transform_output_iterator(this->base(), *write_), item);
  }

  detail::held<Read> read_;
  detail::held<Write> write_;
};

template <class Read, class Write, class It>
FUSELAGE_DETAIL_HD transform_input_output_iterator<Read, Write, It> make_transform_input_output_iterator(It first,
                                                                                                         Read read,
                                                                                                         Write write) {
  return {std::move(first), std::move(read), std::move(write)};
}

}  // namespace fuselage::stl
FUSELAGE_DETAIL_END_SHARED
