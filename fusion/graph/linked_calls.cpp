// Traces a call of a linked functor. An item that it is given by reference is copied where it could not tell, so that
// the planner sees plain loads and stores. Otherwise it gets the item's address.
#include <algorithm>
#include <bit>

#include "fusion/graph/rewriting.hpp"
#include "fusion/scalar/linked.hpp"
#include "fusion/scalar/tracer.hpp"

namespace fuselage::detail {
namespace {

using fusion::cell_passing;

const view* memory_of_table(const fusion::operand& table) {
  return fusion::memory_of(*static_cast<const node*>(table.source.get()));
}

/// Whether a cell is an item behind an iterator, or a member of one.
bool has_address(const traced_value& first_leaf) {
  const table_id table = leaf_access::place_of(first_leaf).table;
  const view* memory = table == no_value ? nullptr : memory_of_table(fusion::recorded_operands()[table]);
  return memory != nullptr && memory->reach == view_extent::open;
}

cell_passing passing_for(const fusion::cell_use& use, const linked_leaf& first) {
  if (has_address(*first.value) && (use.needs_address || use.is_read_conditionally)) return {.by_address = true};
  const bool is_returned = use.is_written && first.is_changeable;
  return {.is_given = use.is_read || use.needs_address, .is_returned = is_returned};
}

const fusion::linked_signature& signature_for(const linked_function& called, const std::vector<cell_passing>& cells) {
  const std::scoped_lock held(called.lock);
  if (const auto known = called.signatures.find(cells); known != called.signatures.end()) return known->second;
  // The result, and then each cell that comes back.
  layout returned{0, 1, {}};
  const auto append = [&](const layout& part) {
    const std::uint32_t first = (returned.size + part.alignment - 1) / part.alignment * part.alignment;
    for (const field& leaf : part.fields) returned.fields.push_back({leaf.of, first + leaf.offset});
    returned.size = first + part.size;
    returned.alignment = std::max(returned.alignment, part.alignment);
  };
  if (called.result != nullptr) append(*called.result);
  for (std::size_t k = 0; k < cells.size(); ++k) {
    if (cells[k].is_returned) append(*called.cells[k]);
  }
  const call_signature common{.first = call_signature::lead::nothing,
                              .parameters = {},
                              .result = nullptr,
                              .element = returned.fields.empty() ? nullptr : intern(returned),
                              .size = called.size,
                              .alignment = std::min(called.alignment, 8U),
                              .references = nullptr};
  return called.signatures[cells] = {common, &called, cells};
}

/// An iterator may point outside any allocation, if the functor takes care not to read there. Such an address looks
/// like the host's, so it is taken to lie where the functor's other ranges do.
void follow_other_tables(table_id table) {
  storage& own = *memory_of_table(fusion::recorded_operands()[table])->owner;
  for (const fusion::operand& each : fusion::recorded_operands()) {
    const view* other = memory_of_table(each);
    if (own.where.is_gpu() || other == nullptr || !other->owner->where.is_gpu()) continue;
    own.where = other->owner->where;
    own.home = other->owner->home;
  }
}

value_id trace_address(const traced_value& first_leaf, const layout& cell, bool may_be_written) {
  const auto [table, position, leaf] = leaf_access::place_of(first_leaf);
  if (may_be_written) fusion::mark_written(table);
  const fusion::operand& items = fusion::recorded_operands()[table];
  const std::uint64_t first =
      std::bit_cast<std::uint64_t>(take_pointer(memory_of_table(items)->address(*items.element))) +
      items.element->fields[leaf].offset - cell.fields[0].offset;
  const number_rule as_arguments(false);
  const value_id bytes = trace_op(op::multiply, type::i64, position, trace_constant(type::i64, items.element->size));
  return trace_op(op::add, type::i64, trace_number(type::i64, first), bytes);
}

}  // namespace

value_id trace_linked_call(const linked_function& called, const void* functor, std::shared_ptr<const void> owner,
                           std::span<const linked_leaf> leaves) {
  std::vector<cell_passing> cells;
  fusion::leaves arguments;
  std::vector<const traced_value*> returned_to;
  bool uses_addresses = false;
  for (const layout* element : called.cells) {
    const fusion::cell_use& use = called.use.cells[cells.size()];
    const std::span<const linked_leaf> own = leaves.first(element->fields.size());
    leaves = leaves.subspan(own.size());
    const cell_passing& passing = cells.emplace_back(passing_for(use, own[0]));
    if (has_address(*own[0].value) && !passing.is_given && !passing.is_returned)
      follow_other_tables(leaf_access::place_of(*own[0].value).table);
    if (passing.by_address) arguments.push_back(trace_address(*own[0].value, *element, use.is_written));
    uses_addresses |= passing.by_address;
    for (const linked_leaf& leaf : own) {
      if (passing.is_given) arguments.push_back(leaf_access::read(*leaf.value));
      if (passing.is_returned) returned_to.push_back(leaf.value);
    }
  }

  const fusion::linked_signature& signature = signature_for(called, cells);
  const op code = called.use.is_pure() && !uses_addresses ? op::call : op::kept_call;
  const value_id call =
      fusion::record_call({called.text, &signature, 0, std::move(owner)}, code, type::none, functor, arguments);
  if (signature.element == nullptr) return call;
  const value_id first = fusion::record_returned(call, *signature.element);
  value_id next = first + signature.element->fields.size() - returned_to.size();
  for (const traced_value* leaf : returned_to) leaf_access::write(const_cast<traced_value&>(*leaf), next++);
  return first;
}

}  // namespace fuselage::detail
