// Conversions that a stage makes on its own account. One that would lose a value is an error.
#pragma once

#include <array>
#include <cstdint>
#include <fuselage/detail/element_conversions.hpp>
#include <span>

namespace fuselage::detail {

/// Where a conversion happens. Two inputs must keep their values exactly in their common type. In the other places a
/// float may round, and an integer may change between signed and unsigned, as all its bits are kept.
enum class narrowing : std::uint8_t { loop_state, edge_constant, common_type };

[[noreturn]] void refuse_narrowing(narrowing where);

/// Inside a functor: whether each of `before` has survived as the same leaf of `after`. `no_value` if all always do.
value_id trace_survives(narrowing where, std::span<const value_id> before, std::span<const value_id> after);

/// Inside a functor: reports an error unless `survives`, which may be `no_value`.
void trace_narrowing_check(narrowing where, value_id survives);

/// Inside a functor: the natural order of two elements whose leaves differ in type, by their exact values.
value_id trace_exactly_before(std::span<const value_id> a, std::span<const value_id> b, bool descends);

struct host_leaf {
  type of;
  std::uint64_t bits;
};

/// The host's form of the check, which throws.
void check_narrowing(narrowing where, std::span<const host_leaf> before, std::span<const host_leaf> after);

/// Whether two elements have the same leaves, though not all of the same types.
template <class A, class B>
concept differ_in_types = !std::is_same_v<plain_t<A>, plain_t<B>> && forms_of<A>::leaves == forms_of<B>::leaves;

template <class X>
auto host_leaves(const X& x) {
  std::array<host_leaf, forms_of<X>::leaves> all{};
  auto next = all.begin();
  each_leaf(x, [&]<class Leaf>(const Leaf& part) { *next++ = {type_of<Leaf>(), bits_of(part)}; });
  return all;
}

/// The checks go leaf by leaf, and a 128-bit integer has two.
template <class To, class From>
constexpr void check_no_leaf_is_lost() {
  static_assert(forms_of<To>::leaves >= forms_of<From>::leaves,
                "fuselage: a 128-bit integer would be cut short here. Give the other side that type, or use fl::cast.");
}

/// `convert`, with the check.
template <class T, bool Traced, class X>
auto convert_checked(narrowing where, const X& x) {
  check_no_leaf_is_lost<T, X>();
  auto result = convert<T, Traced>(x);
  if constexpr (differ_in_types<T, X> && Traced) {
    trace_narrowing_check(where, trace_survives(where, flatten(x), flatten(result)));
  } else if constexpr (differ_in_types<T, X>) {
    check_narrowing(where, host_leaves(convert<plain_t<X>, false>(x)), host_leaves(result));
  }
  return result;
}

}  // namespace fuselage::detail
