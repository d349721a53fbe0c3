#include "fusion/graph/node.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fuselage/error.hpp>
#include <utility>

#include "fusion/graph/lengths.hpp"
#include "fusion/graph/wide_sums.hpp"

namespace fuselage::detail {

using fusion::converted;
using fusion::edge;
using fusion::kind;
using fusion::new_node;
using fusion::settle_length;
using fusion::use;

void fusion::refuse_large_graph() {
  throw error(fmt::format("the graph has more than {} nodes. Evaluate part of it into a vector, and go on from that.",
                          max_nodes));
}

void check_length(std::int64_t length) {
  if (length < 0 || length > fusion::max_length) {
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

void inherit(node& made, const edge& operand) {
  made.depth = std::max(made.depth, operand.to->depth + 1);
  made.writes |= operand.as == use::written_table;
  made.effects |= made.writes || operand.to->effects;
  made.scanned |= operand.to->scanned && is_per_item(operand.as);
  made.routed |= operand.to->routed && is_per_item(operand.as) && !operand.to->single;
  made.in_row |= operand.to->in_row;
  if (made.depth >= fusion::max_nodes) fusion::refuse_large_graph();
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

void node::add(node_ptr operand, use as) {
  if (as == use::mask) mask_slot = operands.size();
  if (as == use::count) count_slot = operands.size();
  operands.push_back({std::move(operand), as});
  inherit(*this, operands.back());
}

std::uint32_t node::slot_of(use as) const {
  const auto found =
      std::find_if(operands.begin(), operands.end(), [as](const edge& operand) { return operand.as == as; });
  return found == operands.end() ? fusion::none : found - operands.begin();
}

std::shared_ptr<node> fusion::new_node(kind what, const char* name, const layout* element, edges&& operands) {
  auto made = std::make_shared<node>();
  made->what = what;
  made->name = name;
  made->element = element;
  for (edge& operand : operands) inherit(*made, made->operands.emplace_back(std::move(operand)));
  operands.clear();
  return made;
}

bool function::has_kept_call() const {
  return !callees.empty() && std::any_of(statements.begin(), statements.end(),
                                         [](const fusion::statement& s) { return s.code == op::kept_call; });
}

std::shared_ptr<node> fusion::new_map(const char* name, const layout* element, const function_ptr& body) {
  auto made = new_node(kind::map, name, element, std::move(body->operands));
  made->body = body;
  made->effects |= body->has_kept_call();
  return made;
}

std::shared_ptr<node> fusion::new_fold(kind what, const char* name, node_ptr source, node_ptr start,
                                       const function_ptr& combine, edges&& tables) {
  auto made = new_node(what, name, source->element, std::move(tables));
  made->source_slot = made->operands.size();
  made->has_start = start != nullptr;
  made->add(std::move(source), use::item);
  if (made->has_start) made->add(std::move(start), use::item);
  made->body = combine;
  made->scanned = what == kind::scan;
  return made;
}

void fusion::set_extent(node& made, extent given) {
  made.length = given.bound;
  if (given.count) made.add(std::move(given.count), use::count);
}

extent fusion::extent_of(const node& sequence) { return {sequence.length, sequence.count()}; }

bool fusion::uses_position(const function& body) {
  return std::any_of(body.statements.begin(), body.statements.end(),
                     [](const statement& s) { return s.code == op::index; });
}

bool is_late(const node& sequence) { return sequence.is_masked() || sequence.is_counted(); }
bool is_addressable(const node& sequence) { return !sequence.is_masked() && !sequence.scanned; }
std::int64_t length_of(const node& sequence) { return sequence.length; }

bool is_same_length(const node& a, const node& b) {
  return !a.is_masked() && !b.is_masked() && a.count() == b.count() && a.length == b.length;
}

bool has_effects(const node& root) { return root.effects; }

node_ptr make_input(const layout* element, view memory, rank shape) {
  auto made = new_node(kind::input, "input", element, {});
  made->shape = shape;
  made->single = shape == rank::scalar;
  fusion::set_extent(*made, {memory.length, memory.late ? memory.late->count : nullptr});
  made->memory = std::move(memory);
  return made;
}

node_ptr make_map(const char* name, const layout* element, const function_ptr& body) {
  auto made = fusion::new_map(name, element, body);
  settle_length(*made);
  if (made->is_masked() && fusion::uses_position(*body)) made->add(fusion::ranks_under(made->mask()), use::position);
  return made;
}

node_ptr make_source(const char* name, const layout* element, const function_ptr& body, extent size) {
  check_length(size.bound);
  auto made = fusion::new_map(name, element, body);
  fusion::set_extent(*made, std::move(size));
  return made;
}

node_ptr make_label(node_ptr operand, std::string text) {
  const layout* element = operand->element;
  auto made = new_node(kind::label, "label", element, {{std::move(operand), use::item}});
  made->text = std::move(text);
  settle_length(*made);
  return made;
}

node_ptr make_slice(node_ptr operand, std::int64_t first, std::int64_t last, std::int64_t step) {
  refuse_row("slice", *operand);
  if (step <= 0)
    throw error(fmt::format("a slice's step is {}. Give a positive one; fl::reverse() goes backwards.", step));
  if (first < 0 || first > last || last > operand->length) {
    const std::string items = !is_late(*operand) ? fmt::format("{} items", operand->length)
                              : fusion::is_unbounded(operand->length)
                                  ? "the sequence"
                                  : fmt::format("at most {} items", operand->length);
    throw out_of_range(
        fmt::format("the slice from {} to {} is not within {}. Keep 0 <= first <= last <= size.", first, last, items));
  }
  if (is_late(*operand)) operand = fusion::checked_prefix(packed(std::move(operand)), last);
  return make_view("slice", std::move(operand), first, step, first == last ? 0 : (last - first - 1) / step + 1);
}

node_ptr make_reverse(node_ptr operand) {
  refuse_row("reverse", *operand);
  if (is_late(*operand)) return fusion::reverse_counted(packed(std::move(operand)));
  const std::int64_t length = operand->length;
  return make_view("reverse", std::move(operand), length - 1, -1, length);
}

node_ptr make_neighbour(node_ptr operand, std::int64_t step) {
  auto made = new_node(kind::neighbour, step < 0 ? "previous" : "next", operand->element, {{operand, use::table}});
  made->step = step;
  fusion::set_extent(*made, fusion::extent_of(*operand));
  return made;
}

node_ptr make_reduction(const char* name, node_ptr operand, node_ptr start, const function_ptr& combine,
                        const function_ptr& any_order, std::optional<std::uint64_t> idle) {
  if (const auto wide = fusion::with_float_totals(*combine, *operand->element)) {
    const node_ptr items = converted(operand, wide->element);
    return converted(make_reduction(name, items, converted(start, wide->element), wide->combine, nullptr),
                     operand->element);
  }
  auto made =
      fusion::new_fold(kind::reduce, name, std::move(operand), std::move(start), combine, std::move(combine->operands));
  made->shape = rank::scalar;
  made->single = true;
  made->any_order = any_order;
  made->idle = idle;
  return made;
}

node_ptr make_scan(const char* name, scan_form form, node_ptr operand, node_ptr start, node_ptr heads,
                   const function_ptr& combine) {
  if (const auto wide = fusion::with_float_totals(*combine, *operand->element)) {
    const node_ptr items = converted(operand, wide->element);
    return converted(make_scan(name, form, items, converted(start, wide->element), heads, wide->combine),
                     operand->element);
  }
  auto made =
      fusion::new_fold(kind::scan, name, std::move(operand), std::move(start), combine, std::move(combine->operands));
  if (heads) made->add(std::move(heads), use::heads);
  made->form = form;
  settle_length(*made);
  return made;
}

node_ptr make_store(node_ptr operand, std::initializer_list<node_ptr> destinations) {
  refuse_row("store", *operand);
  fusion::room_apart("store", destinations, fusion::max_length);
  if (operand->is_masked()) return fusion::store_masked(operand, destinations);
  auto made = new_node(kind::store, "store", nullptr, {{std::move(operand), use::item}});
  for (const node_ptr& destination : destinations) made->add(destination, use::destination);
  settle_length(*made);
  return made;
}

}  // namespace fuselage::detail
