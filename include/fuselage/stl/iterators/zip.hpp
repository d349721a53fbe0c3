// Several iterators that move as one.
#pragma once

#include <fuselage/sources.hpp>
#include <fuselage/stl/detail/adaptor.hpp>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl {

namespace detail {

/// The first alone says how far they are, so the others' ends need not be known.
template <class... It>
struct in_step {
  std::tuple<It...> all;

  FUSELAGE_DETAIL_HD void operator+=(std::ptrdiff_t by) {
    detail::apply_parts([by](It&... each) { (detail::step(each, by), ...); }, all);
  }
  FUSELAGE_DETAIL_HD std::ptrdiff_t operator-(const in_step& other) const {
    return std::get<0>(all) - std::get<0>(other.all);
  }
  FUSELAGE_DETAIL_HD bool operator==(const in_step& other) const { return std::get<0>(all) == std::get<0>(other.all); }
};

/// An output iterator has no values, but a tuple cannot hold void.
template <class It>
using zipped_value = std::conditional_t<std::is_void_v<value_of<It>>, decltype(std::ignore), value_of<It>>;

}  // namespace detail

template <class Iterators>
class zip_iterator;

/// Item i is the tuple of references to each iterator's item i.
template <class... It>
class zip_iterator<std::tuple<It...>>
    : public detail::adaptor<zip_iterator<std::tuple<It...>>, detail::in_step<It...>,
                             std::tuple<detail::zipped_value<It>...>, std::tuple<detail::reference_of<It>...>,
                             (detail::nature_of<It>() | ...), detail::category_of<It...>> {
 public:
  zip_iterator() = default;
  FUSELAGE_DETAIL_HD zip_iterator(std::tuple<It...> all) : zip_iterator::adaptor({std::move(all)}) {}
  FUSELAGE_DETAIL_HD zip_iterator(It... each) : zip_iterator(std::tuple<It...>(std::move(each)...)) {}
  template <std::convertible_to<It>... Other>
  FUSELAGE_DETAIL_HD zip_iterator(const zip_iterator<std::tuple<Other...>>& other)
      : zip_iterator(std::tuple<It...>(other.get_iterator_tuple())) {}

  FUSELAGE_DETAIL_HD const std::tuple<It...>& get_iterator_tuple() const { return this->base().all; }

  FUSELAGE_DETAIL_HD std::tuple<detail::reference_of<It>...> operator*() const {
    return detail::apply_parts([](It&... each) { return std::tuple<detail::reference_of<It>...>{*each...}; },
                               this->cursor_.all);
  }

 private:
  friend detail::dissolve;

  auto place(const detail::position& i) const {
    const auto places = [&](const auto&... each) {
      return std::tuple<decltype(detail::dissolve::place(each, i))...>{detail::dissolve::place(each, i)...};
    };
    return std::apply(places, get_iterator_tuple());
  }
  auto range(std::int64_t size) const {
    return std::apply([&](const auto&... each) { return fuselage::zip(detail::dissolve::range(each, size)...); },
                      get_iterator_tuple());
  }
  auto sinks(std::int64_t size, detail::view_extent extent) const {
    return std::apply(
        [&](const auto&... each) { return std::tuple_cat(detail::dissolve::sinks(each, size, extent)...); },
        get_iterator_tuple());
  }
  auto for_sinks(const auto& item) const {
    const auto deal = [&](const auto&... each) {
      return std::apply([&](const auto&... part) { return std::tuple_cat(detail::dissolve::for_sinks(each, part)...); },
                        item);
    };
    return std::apply(deal, get_iterator_tuple());
  }
};

template <class... It>
zip_iterator(std::tuple<It...>) -> zip_iterator<std::tuple<It...>>;
template <class A, class B, class... More>
zip_iterator(A, B, More...) -> zip_iterator<std::tuple<A, B, More...>>;

template <class... It>
FUSELAGE_DETAIL_HD zip_iterator<std::tuple<It...>> make_zip_iterator(std::tuple<It...> all) {
  return {std::move(all)};
}
template <class... It>
FUSELAGE_DETAIL_HD zip_iterator<std::tuple<It...>> make_zip_iterator(It... each) {
  return {std::tuple<It...>(std::move(each)...)};
}
/// From another library's tuple, such as libcu++'s.
template <template <class...> class Tuple, class... It>
requires(detail::has_tuple_size<Tuple<It...>> && !std::is_same_v<Tuple<It...>, std::tuple<It...>>)
    FUSELAGE_DETAIL_HD zip_iterator<std::tuple<It...>> make_zip_iterator(Tuple<It...> all) {
  return {detail::converted_to<std::tuple<It...>>(all)};
}

}  // namespace fuselage::stl
FUSELAGE_DETAIL_END_SHARED
