// Small graphs that the rules of the rewrite are made of.
#pragma once

#include <algorithm>
#include <fuselage/detail/trace.hpp>
#include <span>
#include <vector>

#include "fusion/graph/rewriting.hpp"
#include "fusion/scalar/leaves.hpp"
#include "fusion/split/placement.hpp"

namespace fuselage::detail::fusion::split {

/// What stands for each input of a stage. One that is null has yet to be computed.
using operands = std::vector<node_ptr>;

inline bool are_ready(const operands& all) { return std::ranges::count(all, nullptr) == 0; }

inline bool has_items(const edge& input) { return is_per_item(input.as) && input.to->shape == rank::sequence; }

operands inputs_of(const node& stage);

/// All but the first.
inline std::span<const edge> later_inputs(const node& stage) {
  return {stage.inputs.data() + 1, stage.inputs.size() - 1};
}

/// Whether a functor of this very stage may write to memory, and so must run once for each item.
bool has_own_effects(const node& stage);

/// A copy of one of a stage's functors, on other operands. Null if it is absent.
function_ptr bound(const node& stage, const functor& given, const operands& on);
ordering bound(const node& stage, const stages::order& given, const operands& on);

/// Makes a functor's positions start at `base`.
function_ptr counting_from(std::int64_t base, function_ptr body);

/// These two act on the innermost trace.
leaves item_of(const node_ptr& items);
leaves item_at(const node_ptr& table, value_id position);

/// The function whose result is the leaves that `trace_results` gives.
template <class F>
function_ptr traced(const F& trace_results) {
  const trace recording;
  for (const value_id leaf : trace_results()) trace_result(leaf);
  return recording.finish();
}

node_ptr side_by_side(const node_ptr& a, const node_ptr& b);

/// The member that follows the leaves of `front`.
node_ptr member_after(const layout& front, node_ptr pairs, const layout& element);

/// Some of the items, with a length that the host knows.
node_ptr items_within(node_ptr items, interval wanted);

/// There must be at least one.
node_ptr all_end_to_end(const std::vector<node_ptr>& sequences);

/// The same input, as a sequence whose length only the device knows. The users of such a one are built to expect that.
node_ptr with_dynamic_length(const node& input);

node_ptr sum_of(node_ptr numbers);

/// The fold of each column of a matrix that is `width` wide. `fold` is given one column.
node_ptr fold_columns(node_ptr items, std::int64_t width, const std::function<node_ptr(node_ptr)>& fold);

}  // namespace fuselage::detail::fusion::split
