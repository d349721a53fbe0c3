#include "jit/scopes/statement.hpp"

#include <algorithm>
#include <bit>
#include <fuselage/detail/type_tree.hpp>
#include <limits>
#include <unordered_map>

#include "fusion/graph/rewriting.hpp"
#include "fusion/scalar/linked.hpp"
#include "jit/run.hpp"

namespace fuselage::detail::jit {
namespace {

namespace stages = fusion::stages;

template <class... Stage>
bool is_stage(const node& any) {
  return (std::holds_alternative<Stage>(any.op) || ...);
}

bool holds_pointer(const type_tree* type) {
  return type->is == type_tree::form::pointer ||
         std::ranges::any_of(type->parts, [](const type_tree::part& each) { return holds_pointer(each.type); });
}

/// A source functor's members are only bytes to the library. No system maps the first page, or uses over 57 bits.
bool may_be_address(std::uint64_t word) { return word >= 4096 && word >> 57 == 0; }

bool is_new_block(const node& destination) {
  const memory_ranges all = ranges_of(*destination.element, *fusion::memory_of(destination));
  return all.size() == 1 && all[0].lacks_memory() && all[0].last - all[0].first == all[0].owner->bytes;
}

}  // namespace

memory_ranges ranges_around(const void* address) {
  memory_ranges all;
  for (const void* byte : {address, static_cast<const void*>(static_cast<const char*>(address) - 1)}) {
    const block_ptr found = block_at(byte);
    if (found && (all.empty() || all[0].owner != found)) all.push_back({found, 0, found->bytes});
  }
  if (all.empty()) all.push_back({nullptr, 0, std::numeric_limits<std::uint64_t>::max()});
  return all;
}

memory_ranges ranges_of(const layout& element, const view& items) {
  if (items.length == 0) return {};
  const void* address = items.address(element);
  if (items.reach == view_extent::open) return ranges_around(address);
  block_ptr owner = block_at(address);
  const std::uint64_t first = owner ? owner->offset_of(address) : bits_of_address(address);
  return {{std::move(owner), first, first + items.length * element.size}};
}

const node* prefix_store_in(const node& root) {
  const node* value = is_stage<stages::store>(root) ? root.inputs[0].to.get() : nullptr;
  return value != nullptr && is_stage<stages::store_prefix>(*value) ? value : nullptr;
}

statement::statement(std::vector<node_ptr> given, const options& asked) : roots(std::move(given)), how(asked) {
  fusion::request& flat = request_for(roots, how);
  how.where = choose_device(flat.bound(), how.where);
  how.stream = stream_scope::current_handle();
  key = flat.key(0);
  nodes = flat.nodes();
  find_uses();
}

void statement::find_uses() {
  std::unordered_map<const node*, std::size_t> positions;
  std::size_t written_edges = 0;
  for (const node* each : nodes) {
    weigh(*each);
    for (const auto& [input, as] : each->inputs) {
      written_edges += is_written(as) ? 1 : 0;
      if (fusion::memory_of(*input) == nullptr) continue;
      input_use& use = inputs[positions.at(input.get())];
      (is_written(as) ? use.is_written : use.is_read) = true;
      use.is_overwritten |= as == fusion::use::destination;
      use.may_repeat |= is_table(as) &&
                        !is_stage<stages::slice, stages::reverse, stages::reshape, stages::concat, stages::row>(*each);
      use.needs_memory |= is_stage<stages::grid>(*each);
    }
    if (const view* memory = fusion::memory_of(*each)) {
      positions[each] = inputs.size();
      inputs.push_back({each, ranges_of(*each->element, *memory)});
    }
  }
  for (const node_ptr& root : roots) {
    if (positions.contains(root.get())) inputs[positions[root.get()]].is_read = true;
  }
  is_assignment = only_assigns(written_edges);
}

void statement::weigh(const node& stage) {
  is_costly |= !is_stage<stages::input, stages::known_length, stages::dynamic_length, stages::map, stages::tabulate,
                         stages::concat, stages::label, stages::slice, stages::reshape, stages::reverse,
                         stages::stencil, stages::filter, stages::with_previous, stages::adjacent, stages::scan,
                         stages::store, stages::store_prefix>(stage);
  has_loose_bound |= is_stage<stages::group_by, stages::expand, stages::join>(stage);
  if (!has_dynamic_length(stage)) longest_known = std::max(longest_known, length_of(stage));
  if (const view* memory = fusion::memory_of(stage); memory != nullptr && memory->dynamic)
    longest_known = std::max(longest_known, memory->dynamic->grown_from);

  const auto add_functor = [&](const fusion::functor& given) {
    if (!given.code) return;
    for (const fusion::statement& s : given.code->statements) {
      operations += fusion::instructions_for(s.code);
      const bool gathers = s.code == op::load && s.bits != 0;
      is_costly |= gathers || s.code == op::loop || s.code == op::kept_call;
    }
    inspect_calls(*given.code);
  };
  each_field(stage.op, fusion::cases{add_functor, [](const auto&) {}});
}

void statement::inspect_calls(const function& code) {
  for (const fusion::callee& called : code.callees) {
    if (const fusion::linked_signature* linked = fusion::linked_of(called)) {
      if (linked->function->use.is_pure()) continue;
      may_follow_pointers = true;
    }
    may_follow_pointers |= std::ranges::any_of(called.signature->parameters, holds_pointer);
    if (called.signature->alignment < alignof(void*)) continue;
    for (std::uint32_t k = 0; k < called.signature->size / sizeof(void*); ++k) {
      const std::uint64_t word = code.numbers[called.first_number + k];
      may_follow_pointers |= may_be_address(word);
      if (block_ptr found = block_at(std::bit_cast<const void*>(word))) pointed_at.push_back(std::move(found));
    }
  }
}

bool statement::only_assigns(std::size_t written_edges) const {
  std::size_t destinations = 0;
  for (const node_ptr& root : roots) {
    if (!is_stage<stages::store>(*root) || has_dynamic_length(*root)) return false;
    destinations += root->inputs.size() - 1;
    const node* prefix = prefix_store_in(*root);
    if (prefix == nullptr) continue;
    // A user's own store_prefix keeps the items after the last that it writes.
    const node& items = *prefix->inputs[0].to;
    const node& room = *prefix->inputs[1].to;
    const node& count = *root->inputs[1].to;
    if (!is_new_block(count) || !block_at(fusion::memory_of(count)->address(*count.element))->is_count ||
        !is_new_block(room) || !has_dynamic_length(items) || length_of(items) != length_of(room))
      return false;
    ++destinations;
  }

  std::vector<memory_range> written;
  for (const input_use& use : inputs) {
    if (!use.is_written || use.ranges.empty()) continue;
    const auto overlaps = [&](const memory_range& other) { return other.overlaps(use.ranges[0]); };
    if (use.is_read || use.input->has_pointers || std::ranges::any_of(written, overlaps)) return false;
    written.push_back(use.ranges[0]);
  }
  return destinations == written_edges && destinations == written.size();
}

}  // namespace fuselage::detail::jit
