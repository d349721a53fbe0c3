// Nodes whose kernels are hand-written routines: sorts, merges, set operations and bins.
#pragma once

#include <cstdint>
#include <fuselage/detail/ordering.hpp>
#include <vector>

#include "fusion/graph/node.hpp"

namespace fuselage::detail::fusion {

/// A routine with no length yet. It takes over the operands of `body`. `figure` is a single value, or null.
std::shared_ptr<node> new_routine(const char* name, routine_form form, const layout* element, node_ptr source,
                                  const function_ptr& body, node_ptr figure);

/// The results that a thread takes in a merge of items of this size. Just over a power of two, it spares such lengths a
/// pass.
constexpr std::uint32_t merged_per_thread(std::uint32_t bytes) {
  return bytes <= 4 ? 33 : bytes <= 8 ? 17 : bytes <= 16 ? 9 : 5;
}

/// Sorts the items of each group among themselves. `groups` numbers them, and must not descend. `width` is the length
/// of every group, or 0.
node_ptr sort_within(node_ptr items, const ordering& order, node_ptr groups, std::int64_t width);

/// Inside a functor: whether one key goes before another.
val<bool> key_before(const ordering& order, const leaves& a, const leaves& b);

/// The atomic operation that stands for an operator on each leaf. Empty if there is none for some leaf.
std::vector<op> atomic_forms(const function& combine, const layout& element);

/// What that operation leaves as it is.
std::uint64_t neutral_bits(op atomic, type of);

}  // namespace fuselage::detail::fusion
