#include "fusion/graph/rewriting.hpp"

#include <algorithm>
#include <cstring>
#include <fuselage/detail/trace.hpp>
#include <unordered_map>
#include <utility>

#include "fusion/scalar/types.hpp"

namespace fuselage::detail {
namespace {

void trace_results(value_id first, const layout& element) {
  for (std::uint32_t leaf = 0; leaf < element.fields.size(); ++leaf) trace_result(first + leaf);
}

}  // namespace

table_id trace_captured(const node_ptr& single) { return trace_table(fusion::with_rank(single, rank::sequence)); }

namespace fusion {

leaves trace_item(table_id table, value_id position, const layout& element) {
  leaves all;
  for (std::uint32_t leaf = 0; leaf < element.fields.size(); ++leaf)
    all.push_back(trace_load(table, position, leaf, false));
  return all;
}

std::shared_ptr<node> copy_on(const node& stage, std::span<const node_ptr> inputs) {
  auto made = std::make_shared<node>(stage.name, stage.element, stage_kind(stage.op));
  made->shape = stage.shape;
  made->effects = stage.effects;
  made->has_pointers = stage.has_pointers;
  made->over = stage.over;
  if (stage.over.dynamic != nullptr) made->over.dynamic = made.get();
  if (stage.row == &stage) made->row = made.get();
  for (const node_ptr& input : inputs) {
    made->inputs.push_back({input, stage.inputs[made->inputs.size()].as});
    made->depth = std::max(made->depth, input->depth + 1);
    made->is_sharded |= input->is_sharded;
    if (stage.row != nullptr && input->row != nullptr) made->row = input->row;
  }
  return made;
}

std::vector<node_ptr> with_inputs_replaced(std::span<const node_ptr> roots, std::span<const node* const> nodes,
                                           const input_replacer& replace) {
  std::unordered_map<const node*, node_ptr> copies;
  const auto copy_of = [&](const node_ptr& old) {
    const auto found = copies.find(old.get());
    return found != copies.end() ? found->second : old;
  };
  const auto is_changed = [&](const edge& input) { return copies.contains(input.to.get()); };

  for (const node* old : nodes) {
    if (memory_of(*old) != nullptr) {
      node_ptr other = replace(*old, old->inputs.empty() ? nullptr : copy_of(old->inputs[0].to));
      copies[old] = std::move(other);
    } else if (std::ranges::any_of(old->inputs, is_changed)) {
      boost::container::small_vector<node_ptr, 4> inputs;
      for (const edge& input : old->inputs) inputs.push_back(copy_of(input.to));
      copies[old] = copy_on(*old, {inputs.data(), inputs.size()});
    }
  }

  std::vector<node_ptr> all;
  for (const node_ptr& root : roots) all.push_back(copy_of(root));
  return all;
}

node_ptr input_on(const node& input, view memory, const node_ptr& count) {
  draft<stages::input> made(input.name, input.element, {std::move(memory), input.over.length()});
  made->shape = input.shape;
  made->has_pointers = input.has_pointers;
  made->over = {input.over.length(), count.get()};
  if (count) made->add(count, use::count);
  return made;
}

node_ptr copies_of(const layout& element, const void* bytes, std::int64_t length) {
  const trace recording;
  for (const field& part : element.fields) {
    std::uint64_t bits = 0;
    if (bytes != nullptr) std::memcpy(&bits, static_cast<const char*>(bytes) + part.offset, size_of(part.of));
    trace_result(bytes != nullptr ? trace_number(part.of, bits) : trace_constant(part.of, 0));
  }
  return make_source("full", &element, recording.finish(), length);
}

node_ptr with_rank(node_ptr value, rank wanted) {
  if (value->shape == wanted) return value;
  const layout& element = *value->element;
  const trace recording;
  if (wanted == rank::sequence) {
    trace_results(trace_operand(std::move(value)), element);
    return make_source("value", &element, recording.finish(), 1);
  }
  const table_id table = trace_table(std::move(value));
  for (const value_id leaf : trace_item(table, trace_constant(type::i64, 0), element)) trace_result(leaf);
  return make_map("value", &element, recording.finish());
}

node_ptr part_of(node_ptr value, std::int64_t first, std::int64_t count) {
  return count == length_of(*value) ? value : make_slice(std::move(value), first, first + count, 1);
}

node_ptr end_to_end(node_ptr front, node_ptr back) {
  const layout& element = *front->element;
  const trace recording;
  const value_id position = trace_op(op::index, type::i64);
  const table_id first = trace_table(with_rank(std::move(front), rank::sequence));
  const table_id second = trace_table(with_rank(std::move(back), rank::sequence));
  const value_id split_point = trace_table_size(first);
  const value_id is_in_front = trace_op(op::less, type::boolean, position, split_point);

  open_region(op::guard, is_in_front);
  const std::vector<value_id> of_front = trace_item(first, position, element);
  close_region();
  open_region(op::guard, trace_op(op::logical_not, type::boolean, is_in_front));
  const std::vector<value_id> of_back =
      trace_item(second, trace_op(op::subtract, type::i64, position, split_point), element);
  close_region();
  for (std::size_t leaf = 0; leaf < of_front.size(); ++leaf)
    trace_result(trace_op(op::select, element.fields[leaf].of, is_in_front, of_front[leaf], of_back[leaf]));
  return make_concat(&element, recording.finish());
}

node_ptr member_of(node_ptr value, const layout& element, std::uint32_t first_leaf) {
  if (value->element == &element) return value;
  const trace recording;
  trace_results(trace_operand(std::move(value)) + first_leaf, element);
  return make_map("member", &element, recording.finish());
}

}  // namespace fusion
}  // namespace fuselage::detail
