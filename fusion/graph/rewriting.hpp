// Builds nodes from others, where no C++ type is at hand. Statements are joined into one graph with these.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "fusion/graph/node.hpp"

namespace fuselage::detail::fusion {

/// Null if the node is no input.
inline const view* memory_of(const node& any) {
  const auto* input = std::get_if<stages::input>(&any.op);
  return input != nullptr ? &input->memory : nullptr;
}

/// The same stage with the same domain, on other inputs.
std::shared_ptr<node> copy_on(const node& stage, std::span<const node_ptr> inputs);

/// Gives what is to stand for an input. `count` stands for its count already, if it has one.
using input_replacer = std::function<node_ptr(const node& input, const node_ptr& count)>;

/// A copy of the graph below `roots`, whose `nodes` are given in order. A replacement has its input's element and rank.
std::vector<node_ptr> with_inputs_replaced(std::span<const node_ptr> roots, std::span<const node* const> nodes,
                                           const input_replacer& replace);

/// The same input, on other memory.
node_ptr input_on(const node& input, view memory, const node_ptr& count);

/// `length` copies of the item at `bytes`, or of zero if that is null.
node_ptr copies_of(const layout& element, const void* bytes, std::int64_t length);

/// A single value as a sequence of one item, or the other way round.
node_ptr with_rank(node_ptr value, rank wanted);

/// `count` items from `first`. All of a single value is that value.
node_ptr part_of(node_ptr value, std::int64_t first, std::int64_t count);

node_ptr end_to_end(node_ptr front, node_ptr back);

/// On the innermost trace: the leaves of a table's item, unchecked.
leaves trace_item(table_id table, value_id position, const layout& element);

/// The element that a value's leaves make up, from `first_leaf` on.
node_ptr member_of(node_ptr value, const layout& element, std::uint32_t first_leaf);

}  // namespace fuselage::detail::fusion
