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

/// Gives a fresh copy of an operator, as each node takes one over.
using operator_maker = std::function<function_ptr()>;

/// Makes a functor's positions start at `base`. With a `period`, they wrap round at that, from up to one period before
/// 0.
function_ptr counting_from(std::int64_t base, function_ptr body, std::int64_t period = 0);

/// These four act on the innermost trace.
leaves item_of(const node_ptr& items);
leaves item_at(const node_ptr& table, value_id position);

value_id trace_is_within(interval positions);

/// The `usual` leaves, whose first ones are replaced by the result of `body` where the condition holds. Only there does
/// it run, unless it can do no harm: a branch would keep the CPU from vectorising.
leaves replay_if(value_id condition, const layout& element, leaves usual, const function& body, const leaves& a = {},
                 const leaves& b = {});

/// Whether it can run on any values. With `fl::unchecked`, or from a bare pointer, a load has no check of its own.
inline bool is_harmless(const function& body) {
  return std::ranges::none_of(body.statements, may_fail) && !body.has(op::load);
}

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

/// The same stencil on other whole planes, of `plane_items` each. A plane of its result has `block_items`.
node_ptr stencil_on(const node& stage, const operands& in, std::int64_t plane_items, std::int64_t block_items);

/// The same input, as a sequence whose length only the device knows. The users of such a one are built to expect that.
node_ptr with_dynamic_length(const node& input);

node_ptr sum_of(node_ptr numbers);

/// The fold of each column of a matrix that is `width` wide. `fold` is given one column.
node_ptr fold_columns(node_ptr items, std::int64_t width, const std::function<node_ptr(node_ptr)>& fold);

}  // namespace fuselage::detail::fusion::split
