// Iterators with no memory behind them.
#pragma once

#include <cmath>
#include <fuselage/stl/detail/adaptor.hpp>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl {

namespace detail {

/// Counts from a float. Adding each step to the float itself would round, and in the end stall.
template <class T>
struct float_count {
  T start{};
  std::ptrdiff_t steps = 0;

  FUSELAGE_DETAIL_HD operator T() const { return start + static_cast<T>(steps); }
  FUSELAGE_DETAIL_HD void operator+=(std::ptrdiff_t by) { steps += by; }
  FUSELAGE_DETAIL_HD std::ptrdiff_t operator-(const float_count& other) const {
    return std::llround(start - other.start) + steps - other.steps;
  }
  FUSELAGE_DETAIL_HD bool operator==(const float_count& other) const { return *this - other == 0; }
};

template <class T>
using count_cursor = std::conditional_t<std::is_floating_point_v<T>, float_count<T>, T>;

}  // namespace detail

template <class T, class System = use_default, class Traversal = use_default, class Difference = use_default>
class counting_iterator
    : public detail::adaptor<counting_iterator<T, System, Traversal, Difference>, detail::count_cursor<T>, T, T,
                             detail::nature_of_system<System> | detail::indirect, detail::category_of<T>> {
  static constexpr bool is_float = std::is_floating_point_v<T>;

 public:
  counting_iterator() = default;
  FUSELAGE_DETAIL_HD explicit counting_iterator(T first)
      : counting_iterator::adaptor(detail::count_cursor<T>{std::move(first)}) {}

  FUSELAGE_DETAIL_HD T operator*() const { return this->cursor_; }
  FUSELAGE_DETAIL_HD std::conditional_t<is_float, T, const T&> base() const { return this->cursor_; }

 private:
  friend detail::dissolve;

  auto place(const detail::position& i) const {
    if constexpr (is_float) return this->cursor_.start + val<T>(this->cursor_.steps + i);
    if constexpr (std::is_pointer_v<T>) return val<T>(**this) + i;
    if constexpr (!is_float && !std::is_pointer_v<T>) return val<T>(**this + val<T>(i));
  }
};

template <class T>
FUSELAGE_DETAIL_HD counting_iterator<T> make_counting_iterator(T first) {
  return counting_iterator<T>(std::move(first));
}

template <class T, class Index = use_default, class System = use_default>
class constant_iterator
    : public detail::adaptor<constant_iterator<T, Index, System>, detail::or_default<Index, std::ptrdiff_t>, T, T,
                             detail::nature_of_system<System> | detail::indirect> {
 public:
  FUSELAGE_DETAIL_HD constexpr constant_iterator() requires std::is_default_constructible_v<T> : item_() {}
  FUSELAGE_DETAIL_HD constant_iterator(T item, detail::or_default<Index, std::ptrdiff_t> index = {})
      : constant_iterator::adaptor(index), item_(std::move(item)) {}

  FUSELAGE_DETAIL_HD T operator*() const { return item_; }
  FUSELAGE_DETAIL_HD const T& value() const { return item_; }

 private:
  friend detail::dissolve;

  auto place(const detail::position&) const { return fuselage::detail::to_traced<T>(item_); }

  T item_;
};

template <class T>
FUSELAGE_DETAIL_HD constant_iterator<T> make_constant_iterator(T item) {
  return {std::move(item)};
}
template <class T, class Index>
FUSELAGE_DETAIL_HD constant_iterator<T, Index> make_constant_iterator(T item, Index index) {
  return {std::move(item), index};
}

namespace detail {

template <bool Traced>
struct ignored : proxy_base<void, Traced> {
  FUSELAGE_DETAIL_HD const ignored& operator=(const auto&) const {
    return *this;
  }  // NOLINT(misc-unconventional-assign-operator)
};

template <class F, class Index>
struct tabulated : proxy_base<void, traced<Index>> {
  mutable F f;
  Index index;

  FUSELAGE_DETAIL_HD const tabulated& operator=(
      const auto& item) const {  // NOLINT(misc-unconventional-assign-operator)
    detail::invoke_for_effect(f, Index(index), detail::loaded(item));
    return *this;
  }
};

}  // namespace detail

template <class System = use_default>
class discard_iterator : public detail::adaptor<discard_iterator<System>, std::ptrdiff_t, detail::ignored<false>,
                                                detail::ignored<false>, detail::nature_of_system<System>> {
 public:
  FUSELAGE_DETAIL_HD discard_iterator(std::ptrdiff_t index = 0) : discard_iterator::adaptor(index) {}

  FUSELAGE_DETAIL_HD detail::ignored<false> operator*() const { return {}; }

 private:
  friend detail::dissolve;

  auto place(const detail::position&) const { return detail::ignored<true>{}; }
  auto sinks(std::int64_t, detail::view_extent) const { return std::tuple{}; }
  auto for_sinks(const auto&) const { return std::tuple{}; }
};

FUSELAGE_DETAIL_HD inline discard_iterator<> make_discard_iterator(std::ptrdiff_t index = 0) { return index; }

/// Writing an item calls `f(index, item)`.
template <class F, class System = use_default, class Index = std::ptrdiff_t>
class tabulate_output_iterator
    : public detail::adaptor<tabulate_output_iterator<F, System, Index>, Index, void, detail::tabulated<F, Index>,
                             detail::nature_of_system<System> | detail::indirect> {
 public:
  tabulate_output_iterator() = default;
  FUSELAGE_DETAIL_HD tabulate_output_iterator(F f) : f_(std::move(f)) {}

  FUSELAGE_DETAIL_HD detail::tabulated<F, Index> operator*() const { return {{}, *f_, this->base()}; }

 private:
  friend detail::dissolve;

  auto place(const detail::position& i) const { return detail::tabulated<F, val<Index>>{{}, *f_, this->base() + i}; }

  detail::held<F> f_;
};

template <class F>
FUSELAGE_DETAIL_HD tabulate_output_iterator<F> make_tabulate_output_iterator(F f) {
  return {std::move(f)};
}

}  // namespace fuselage::stl
FUSELAGE_DETAIL_END_SHARED
