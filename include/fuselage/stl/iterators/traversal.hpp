// How an iterator can move, apart from where its items are; and iterators that are moved to another system.
#pragma once

#include <fuselage/stl/iterators/views.hpp>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl {

struct no_traversal_tag {};
struct incrementable_traversal_tag : no_traversal_tag {};
struct single_pass_traversal_tag : incrementable_traversal_tag {};
struct forward_traversal_tag : single_pass_traversal_tag {};
struct bidirectional_traversal_tag : forward_traversal_tag {};
struct random_access_traversal_tag : bidirectional_traversal_tag {};

namespace detail {

/// The first of `Choice`, which holds pairs of a base and an answer, whose base `Tag` has. Else the last.
template <class Tag, class Base, class Answer, class... Choice>
auto answer_for() {
  if constexpr (std::is_base_of_v<Base, Tag>) {
    return Answer{};
  } else if constexpr (sizeof...(Choice) == 1) {
    return (Choice{}, ...);
  } else {
    return answer_for<Tag, Choice...>();
  }
}

/// These take a tag of either kind.
template <class Tag>
using traversal_for =
    std::conditional_t<std::is_base_of_v<no_traversal_tag, Tag>, Tag,
                       decltype(answer_for<Tag, std::random_access_iterator_tag, random_access_traversal_tag,
                                           std::bidirectional_iterator_tag, bidirectional_traversal_tag,
                                           std::forward_iterator_tag, forward_traversal_tag, std::input_iterator_tag,
                                           single_pass_traversal_tag, incrementable_traversal_tag>())>;
template <class Tag>
using category_for =
    decltype(answer_for<traversal_for<Tag>, random_access_traversal_tag, std::random_access_iterator_tag,
                        bidirectional_traversal_tag, std::bidirectional_iterator_tag, forward_traversal_tag,
                        std::forward_iterator_tag, single_pass_traversal_tag, std::input_iterator_tag,
                        std::output_iterator_tag>());

/// The same items as `It`, on another system.
template <class It, class System>
class tagged_iterator
    : public adaptor<tagged_iterator<It, System>, It, value_of<It>, reference_of<It>,
                     nature_of_system<System> | (nature_of<It>() & indirect), category_on<category_of<It>, System>> {
 public:
  tagged_iterator() = default;
  FUSELAGE_DETAIL_HD explicit tagged_iterator(It first) : tagged_iterator::adaptor(std::move(first)) {}

  FUSELAGE_DETAIL_HD reference_of<It> operator*() const { return *this->cursor_; }

 private:
  friend dissolve;

  decltype(auto) place(const position& i) const { return dissolve::place(this->base(), i); }
  auto range(std::int64_t size) const { return dissolve::range(this->base(), size); }
  auto sinks(std::int64_t size, view_extent extent) const { return dissolve::sinks(this->base(), size, extent); }
  auto for_sinks(const auto& item) const { return dissolve::for_sinks(this->base(), item); }
};

}  // namespace detail

template <class It>
struct iterator_traversal
    : std::type_identity<detail::traversal_for<typename std::iterator_traits<It>::iterator_category>> {};

// An iterator of your own whose `iterator_category` is one of these is a device's.
using input_device_iterator_tag = detail::category_on<std::input_iterator_tag, device_system_tag>;
using output_device_iterator_tag = detail::category_on<std::output_iterator_tag, device_system_tag>;
using forward_device_iterator_tag = detail::category_on<std::forward_iterator_tag, device_system_tag>;
using bidirectional_device_iterator_tag = detail::category_on<std::bidirectional_iterator_tag, device_system_tag>;
using random_access_device_iterator_tag = detail::category_on<std::random_access_iterator_tag, device_system_tag>;

/// An algorithm whose first argument is the result runs as if it were given the policy `System`.
template <class System, class It>
FUSELAGE_DETAIL_HD detail::tagged_iterator<It, System> reinterpret_tag(It it) {
  return detail::tagged_iterator<It, System>(std::move(it));
}

/// The same, where the items stay on their side.
template <class System, class It>
FUSELAGE_DETAIL_HD detail::tagged_iterator<It, System> retag(It it) {
  constexpr unsigned sides =
      (detail::nature_of<It>() | detail::nature_of_system<System>)&(detail::in_host | detail::in_device);
  static_assert(sides != (detail::in_host | detail::in_device),
                "fuselage: retag does not move items between host and device. Copy them, or write reinterpret_tag.");
  return stl::reinterpret_tag<System>(std::move(it));
}

}  // namespace fuselage::stl
FUSELAGE_DETAIL_END_SHARED
