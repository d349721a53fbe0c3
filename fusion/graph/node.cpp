#include "fusion/graph/node.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fuselage/error.hpp>
#include <utility>

#include "fusion/graph/axes.hpp"
#include "fusion/scalar/tracer.hpp"

namespace fuselage::detail {
namespace {

namespace stages = fusion::stages;
using fusion::is_one_of;
using fusion::use;

void join_row(node& user, const node& input, use as) {
  const bool takes_rows =
      is_one_of<stages::map, stages::label, stages::reduce, stages::scan, stages::sort, stages::top_k,
                stages::order_statistic, stages::sliding, stages::dynamic_length, stages::all_rows>(user);
  const bool views_row = is_one_of<stages::slice, stages::map, stages::concat, stages::stencil>(user) &&
                         as == use::table && input.over.dynamic == nullptr;
  if (!views_row && (!takes_rows || is_table(as) || as == use::heads)) fusion::refuse_in_row(user.name);
  if (user.row != nullptr && user.row != input.row) fusion::refuse_in_row("another per_row or per_segment");
  user.row = input.row;
}

}  // namespace

void fusion::refuse_large_graph() {
  throw error(fmt::format("the graph has more than {} nodes. Evaluate part of it into a vector, and go on from that.",
                          max_nodes));
}

void fusion::refuse_row_as_root() {
  throw error("a row is used outside its per_row or per_segment. Return what is computed from it.");
}

void fusion::refuse_in_row(const char* stage) {
  throw error(fmt::format(
      "{} cannot be used on a row or segment, which takes maps, scans, sorts, selections and reductions, and in a row "
      "views, stencils and sliding windows. "
      "Apply it before or after.",
      stage));
}

void fusion::refuse_unequal_lengths(std::int64_t a, std::int64_t b) {
  throw size_mismatch(
      fmt::format("sequences of {} and {} items were combined. Zip before filtering, or write a filtered result with "
                  "fl::store_prefix.",
                  a, b));
}

void fusion::refuse_long_slice(std::int64_t last, std::int64_t length) {
  throw out_of_range(
      fmt::format("a slice up to {} is not within {} items. Keep it within the filtered length.", last, length));
}

void fusion::refuse_partial_row(std::int64_t length, std::int64_t width) {
  throw size_mismatch(
      fmt::format("{} items do not make whole rows of {}. Give a width that divides the length.", length, width));
}

void check_length(std::int64_t length) {
  if (length < 0 || length > fusion::max_length) {
    throw error(fmt::format("{} is not a length. Give one from 0 to 2^61.", length));
  }
}

node::node(const char* stage_name, const layout* gives, fusion::stage_kind&& what)
    : op(std::move(what)), name(stage_name), element(gives) {}

// Takes over the inputs of those that die with it, so that a long chain needs no recursion.
node::~node() {
  constexpr std::uint32_t shallow = 32;
  if (depth < shallow) return;
  auto dying = std::move(inputs);
  while (!dying.empty()) {
    const node_ptr last = std::move(dying.back().to);
    dying.pop_back();
    if (last.use_count() != 1) continue;
    for (fusion::edge& input : last->inputs) dying.push_back(std::move(input));
    last->inputs.clear();
  }
}

void node::add(node_ptr input, use as) {
  depth = std::max(depth, input->depth + 1);
  effects |= as == use::written_table || input->effects;
  has_pointers |= input->has_pointers;
  is_sharded |= input->is_sharded;
  if (depth >= fusion::max_nodes) fusion::refuse_large_graph();
  if (input->row != nullptr) join_row(*this, *input, as);
  inputs.push_back({std::move(input), as});
}

fusion::functor node::adopt(const function_ptr& code) {
  if (!code) return {};
  fusion::functor made{code, static_cast<std::uint32_t>(inputs.size()),
                       static_cast<std::uint32_t>(code->operands.size())};
  for (fusion::operand& each : code->operands)
    add(std::static_pointer_cast<const node>(std::move(each.source)), each.as);
  code->operands.clear();
  return made;
}

void node::infer_domain() {
  if (std::ranges::any_of(inputs, [](const fusion::edge& input) { return input.to->over.extents.size() > 1; }))
    fusion::broadcast_inputs(*this);
  const node* exact = nullptr;
  bool is_sequence = false;
  bool has_row_items = false;
  for (const auto& [input, as] : inputs) {
    has_row_items |= input->row != nullptr && input->shape == rank::sequence;
    if (input->shape != rank::sequence || !(is_per_item(as) || as == use::destination)) continue;
    const fusion::domain& its = input->over;
    if (its.dynamic == nullptr && exact != nullptr && exact->over != its) {
      throw size_mismatch(
          fmt::format("{} is given sequences of {} and {} items. Make their lengths equal, with fl::slice for example.",
                      name, exact->over.length(), its.length()));
    }
    if (its.dynamic == nullptr) exact = input.get();
    over =
        !std::exchange(is_sequence, true) || over == its
            ? its
            : fusion::domain{std::min(over.length(), its.length()), over.dynamic == its.dynamic ? its.dynamic : this};
  }
  shape = element == nullptr ? rank::effect : is_sequence ? rank::sequence : rank::scalar;
  if (has_row_items && !is_sequence) fusion::refuse_in_row("a search for a single value");
  if (row == nullptr || !is_sequence || over == row->over) return;
  // A view of a row that keeps no items is a plain empty sequence, and so is a map of it.
  const bool maps_nothing = over == fusion::domain{0} && is_one_of<stages::map>(*this);
  const bool is_part_of_row = (has_row_items && over.dynamic != this) || maps_nothing;
  if (!is_part_of_row) fusion::refuse_in_row("a sequence of another length");
}

bool has_dynamic_length(const node& sequence) { return sequence.over.dynamic != nullptr; }
std::int64_t length_of(const node& sequence) { return sequence.over.length(); }
bool is_effect(const node& root) { return root.shape == rank::effect; }
bool has_effects(const node& root) { return root.effects; }
bool may_read_any_memory(const node& root) { return root.effects || root.has_pointers; }

bool is_same_length(const node& a, const node& b) { return a.over == b.over; }

void refuse_row(const char* stage, const node& items) {
  if (items.row != nullptr) fusion::refuse_in_row(stage);
}

value_id trace_operand(node_ptr operand) {
  const layout& element = *operand->element;
  return fusion::record_item(std::move(operand), element);
}

table_id trace_table(node_ptr sequence) {
  const layout& element = *sequence->element;
  return fusion::record_table(std::move(sequence), element);
}

table_id trace_table(const layout* element, const view& memory) {
  const fusion::operand_list& known = fusion::recorded_operands();
  for (table_id table = 0; table < known.size(); ++table) {
    const auto* input = std::get_if<stages::input>(&static_cast<const node*>(known[table].source.get())->op);
    if (input != nullptr && is_table(known[table].as) && input->memory.owner == memory.owner &&
        input->memory.offset == memory.offset && input->memory.whole_length == memory.whole_length &&
        input->memory.length == memory.length) {
      return table;
    }
  }
  return trace_table(make_input(element, memory, rank::sequence));
}

}  // namespace fuselage::detail
