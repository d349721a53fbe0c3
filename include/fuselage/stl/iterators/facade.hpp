// Bases from which a user writes an iterator with a few private members.
#pragma once

#include <fuselage/stl/iterators/traversal.hpp>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl {

/// An iterator makes this its friend.
class iterator_core_access {
  template <class, class, class, class, class, class>
  friend class iterator_facade;

  template <class It>
  FUSELAGE_DETAIL_HD static typename It::reference dereference(const It& it) {
    return it.dereference();
  }
  FUSELAGE_DETAIL_HD static void increment(auto& it) { it.increment(); }
  FUSELAGE_DETAIL_HD static void decrement(auto& it) { it.decrement(); }
  FUSELAGE_DETAIL_HD static void advance(auto& it, auto by) { it.advance(by); }
  FUSELAGE_DETAIL_HD static bool equal(const auto& a, const auto& b) { return a.equal(b); }
  FUSELAGE_DETAIL_HD static auto distance(const auto& from, const auto& to) { return from.distance_to(to); }
};

/// `Derived` has `dereference`, `equal` and `increment`; to go back also `decrement`; and for random access `advance`
/// and `distance_to`.
template <class Derived, class Value, class System, class Traversal, class Reference, class Difference = std::ptrdiff_t>
class iterator_facade {
  using core = iterator_core_access;
  static constexpr bool jumps = std::is_base_of_v<random_access_traversal_tag, detail::traversal_for<Traversal>>;

 public:
  using value_type = std::remove_const_t<Value>;
  using reference = Reference;
  using pointer = void;
  using difference_type = Difference;
  using iterator_category = detail::category_on<detail::category_for<Traversal>, System>;

  FUSELAGE_DETAIL_HD reference operator*() const { return core::dereference(derived()); }
  FUSELAGE_DETAIL_HD reference operator[](difference_type i) const requires jumps { return *(derived() + i); }

  FUSELAGE_DETAIL_HD Derived& operator++() { return core::increment(derived()), derived(); }
  FUSELAGE_DETAIL_HD Derived& operator--() requires
      std::is_base_of_v<bidirectional_traversal_tag, detail::traversal_for<Traversal>> {
    return core::decrement(derived()), derived();
  }
  FUSELAGE_DETAIL_HD Derived operator++(int) {
    Derived before = derived();
    ++*this;
    return before;
  }
  FUSELAGE_DETAIL_HD Derived operator--(int) {
    Derived before = derived();
    --*this;
    return before;
  }
  FUSELAGE_DETAIL_HD Derived& operator+=(difference_type by) requires jumps {
    return core::advance(derived(), by), derived();
  }
  FUSELAGE_DETAIL_HD Derived& operator-=(difference_type by) requires jumps { return *this += -by; }

  FUSELAGE_DETAIL_HD friend Derived operator+(Derived it, difference_type by) requires jumps { return it += by; }
  FUSELAGE_DETAIL_HD friend Derived operator+(difference_type by, Derived it) requires jumps { return it += by; }
  FUSELAGE_DETAIL_HD friend Derived operator-(Derived it, difference_type by) requires jumps { return it -= by; }
  FUSELAGE_DETAIL_HD friend difference_type operator-(const Derived& a, const Derived& b) requires jumps {
    return steps(b, a);
  }
  FUSELAGE_DETAIL_HD friend bool operator==(const Derived& a, const Derived& b) { return are_equal(a, b); }
  FUSELAGE_DETAIL_HD friend std::strong_ordering operator<=>(const Derived& a, const Derived& b) requires jumps {
    return a - b <=> 0;
  }

 private:
  FUSELAGE_DETAIL_HD Derived& derived() { return static_cast<Derived&>(*this); }
  FUSELAGE_DETAIL_HD const Derived& derived() const { return static_cast<const Derived&>(*this); }
  FUSELAGE_DETAIL_HD static difference_type steps(const Derived& from, const Derived& to) {
    return core::distance(from, to);
  }
  FUSELAGE_DETAIL_HD static bool are_equal(const Derived& a, const Derived& b) { return core::equal(a, b); }
};

/// A facade that does as `Base` does, but for the members that `Derived` has of its own.
template <class Derived, class Base, class Value = use_default, class System = use_default,
          class Traversal = use_default, class Reference = use_default, class Difference = use_default>
class iterator_adaptor
    : public iterator_facade<Derived, detail::or_default<Value, detail::value_of<Base>>,
                             detail::or_default<System, typename iterator_system<Base>::type>,
                             detail::or_default<Traversal, typename iterator_traversal<Base>::type>,
                             detail::or_default<Reference, std::conditional_t<std::is_same_v<Value, use_default>,
                                                                              detail::reference_of<Base>,
                                                                              std::add_lvalue_reference_t<Value>>>,
                             detail::or_default<Difference, typename std::iterator_traits<Base>::difference_type>> {
 public:
  using base_type = Base;

  iterator_adaptor() = default;
  FUSELAGE_DETAIL_HD explicit iterator_adaptor(const Base& first) : base_(first) {}

  FUSELAGE_DETAIL_HD const Base& base() const { return base_; }

 protected:
  FUSELAGE_DETAIL_HD const Base& base_reference() const { return base_; }
  FUSELAGE_DETAIL_HD Base& base_reference() { return base_; }

 private:
  friend iterator_core_access;

  FUSELAGE_DETAIL_HD typename iterator_adaptor::reference dereference() const { return *base_; }
  FUSELAGE_DETAIL_HD bool equal(const iterator_adaptor& other) const { return base_ == other.base_; }
  FUSELAGE_DETAIL_HD void increment() { ++base_; }
  FUSELAGE_DETAIL_HD void decrement() { --base_; }
  FUSELAGE_DETAIL_HD void advance(typename iterator_adaptor::difference_type by) { base_ += by; }
  FUSELAGE_DETAIL_HD auto distance_to(const iterator_adaptor& other) const { return other.base_ - base_; }

  Base base_;
};

}  // namespace fuselage::stl
FUSELAGE_DETAIL_END_SHARED
