#include "fusion/graph/node.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fuselage/error.hpp>
#include <utility>

namespace fuselage::detail {

using fusion::edge;
using fusion::kind;
using fusion::use;

void fusion::refuse_large_graph() {
  throw error(fmt::format("the graph has more than {} nodes. Evaluate part of it into a vector, and go on from that.",
                          max_nodes));
}

void fusion::check_length(std::int64_t length) {
  if (length < 0 || length > max_length) {
    throw error(fmt::format("{} is not a length. Give one from 0 to 2^61.", length));
  }
}

// Out of line, so that a new node is not zeroed before its members are set.
node::node() = default;

// Takes over the operands of those that die with it, so that a long chain needs no recursion.
node::~node() {
  constexpr std::uint32_t shallow = 32;
  if (depth < shallow) return;
  fusion::edges dying = std::move(operands);
  while (!dying.empty()) {
    const node_ptr last = std::move(dying.back().to);
    dying.pop_back();
    if (last.use_count() != 1) continue;
    for (edge& operand : last->operands) dying.push_back(std::move(operand));
    last->operands.clear();
  }
}

namespace {

std::shared_ptr<node> new_node(kind what, const char* name, const layout* element, fusion::edges&& operands) {
  auto made = std::make_shared<node>();
  made->what = what;
  made->name = name;
  made->element = element;
  made->operands = std::move(operands);
  for (const edge& operand : made->operands) {
    made->depth = std::max(made->depth, operand.to->depth + 1);
    made->writes |= operand.as == use::written_table;
    made->effects |= made->writes || operand.to->effects;
  }
  if (made->depth >= fusion::max_nodes) fusion::refuse_large_graph();
  return made;
}

/// Gives a node the one length of the sequences that it takes item by item.
void take_length(node& made) {
  made.single = true;
  for (const auto& [operand, as] : made.operands) {
    if (operand->single || (as != use::item && as != use::destination)) continue;
    if (!made.single && operand->length != made.length) {
      throw size_mismatch(
          fmt::format("{} is given sequences of {} and {} items. Make their lengths equal, with fl::slice for example.",
                      made.name, made.length, operand->length));
    }
    made.single = false;
    made.length = operand->length;
  }
  made.shape = made.element == nullptr ? rank::effect : made.single ? rank::scalar : rank::sequence;
}

node_ptr make_view(const char* name, node_ptr operand, std::int64_t first, std::int64_t step, std::int64_t length) {
  if (length <= 1) step = step < 0 ? -1 : 1;  // Unused, and so kept from overflowing below.
  if (operand->what == kind::slice) {
    first = length == 0 ? 0 : operand->first + operand->step * first;
    step *= operand->step;
    operand = node_ptr(operand->operands[0].to);
    name = "slice";
  }
  const layout* element = operand->element;
  auto made = new_node(kind::slice, name, element, {{std::move(operand), use::table}});
  made->first = first;
  made->step = step;
  made->length = length;
  return made;
}

}  // namespace

std::int64_t length_of(const node& sequence) { return sequence.length; }

std::int64_t joined_length(std::int64_t a, std::int64_t b) {
  fusion::check_length(a + b);
  return a + b;
}

bool has_effects(const node& root) { return root.effects; }

node_ptr make_input(const layout* element, view memory, rank shape) {
  auto made = new_node(kind::input, "input", element, {});
  made->shape = shape;
  made->single = shape == rank::scalar;
  made->length = memory.length;
  made->memory = std::move(memory);
  return made;
}

node_ptr make_map(const char* name, const layout* element, const function_ptr& body) {
  auto made = new_node(kind::map, name, element, std::move(body->operands));
  made->body = body;
  take_length(*made);
  return made;
}

node_ptr make_source(const char* name, const layout* element, const function_ptr& body, std::int64_t length) {
  fusion::check_length(length);
  auto made = new_node(kind::map, name, element, std::move(body->operands));
  made->body = body;
  made->length = length;
  return made;
}

node_ptr make_label(node_ptr operand, std::string text) {
  const layout* element = operand->element;
  auto made = new_node(kind::label, "label", element, {{std::move(operand), use::item}});
  made->text = std::move(text);
  take_length(*made);
  return made;
}

node_ptr make_slice(node_ptr operand, std::int64_t first, std::int64_t last, std::int64_t step) {
  if (step <= 0)
    throw error(fmt::format("a slice's step is {}. Give a positive one; fl::reverse() goes backwards.", step));
  if (first < 0 || first > last || last > operand->length) {
    throw out_of_range(fmt::format("the slice from {} to {} is not within {} items. Keep 0 <= first <= last <= size.",
                                   first, last, operand->length));
  }
  return make_view("slice", std::move(operand), first, step, first == last ? 0 : (last - first - 1) / step + 1);
}

node_ptr make_reverse(node_ptr operand) {
  const std::int64_t length = operand->length;
  return make_view("reverse", std::move(operand), length - 1, -1, length);
}

node_ptr make_reduction(const char* name, node_ptr operand, node_ptr start, const function_ptr& combine,
                        const function_ptr& any_order) {
  const layout* element = operand->element;
  const bool has_start = start != nullptr;
  fusion::edges operands = std::move(combine->operands);
  operands.push_back({std::move(operand), use::item});
  if (has_start) operands.push_back({std::move(start), use::item});

  auto made = new_node(kind::reduce, name, element, std::move(operands));
  made->shape = rank::scalar;
  made->single = true;
  made->has_start = has_start;
  made->body = combine;
  made->any_order = any_order;
  return made;
}

node_ptr make_store(node_ptr operand, std::initializer_list<node_ptr> destinations) {
  fusion::edges operands;
  operands.push_back({std::move(operand), use::item});
  for (const node_ptr& destination : destinations) operands.push_back({destination, use::destination});
  auto made = new_node(kind::store, "store", nullptr, std::move(operands));
  take_length(*made);
  return made;
}

}  // namespace fuselage::detail
