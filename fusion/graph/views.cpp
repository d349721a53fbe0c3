// The nodes of inputs, maps and views.
#include <fmt/core.h>

#include <algorithm>
#include <fuselage/detail/trace.hpp>
#include <fuselage/error.hpp>
#include <utility>

#include "fusion/graph/node.hpp"

namespace fuselage::detail {
namespace {

namespace stages = fusion::stages;
using fusion::draft;
using fusion::use;

/// A node whose functor runs exactly once for each item, and so may have effects.
template <class Stage>
draft<Stage> with_body(const char* name, const layout* element, const function_ptr& body) {
  draft<Stage> made(name, element);
  made.stage().body = made->adopt(body);
  made->effects |= body->has_kept_call();
  return made;
}

/// A slice of a slice is one slice.
node_ptr new_slice(const char* name, node_ptr operand, std::int64_t first, std::int64_t step, std::int64_t length,
                   std::int64_t needed) {
  if (operand->row != nullptr && length == 0) return fusion::no_items_like(*operand);
  if (length <= 1) step = step < 0 ? -1 : 1;  // Unused, and so kept from overflowing below.
  fusion::index_map where = fusion::strided(length == 0 ? 0 : first, step, length);
  if (const auto* inner = std::get_if<stages::slice>(&operand->op)) {
    const fusion::index_map within = std::exchange(where, inner->where);
    where.slice(0, within);
    needed = inner->needed.number();
    operand = node_ptr(operand->inputs[0].to);
    name = "slice";
  }
  draft<stages::slice> made(name, operand->element, {std::move(where), needed});
  made->add(std::move(operand), use::table);
  made->over = {length};
  return made;
}

std::int64_t checked_slice_length(std::int64_t first, std::int64_t last, std::int64_t step, const fusion::domain& of) {
  if (step <= 0)
    throw error(fmt::format("a slice's step is {}. Give a positive one; fl::reverse() goes backwards.", step));
  const std::int64_t length = of.length();
  if (first < 0 || first > last || last > length) {
    const std::string items = of.dynamic == nullptr          ? fmt::format("{} items", length)
                              : fusion::is_unbounded(length) ? "the sequence"
                                                             : fmt::format("at most {} items", length);
    throw out_of_range(
        fmt::format("the slice from {} to {} is not within {}. Keep 0 <= first <= last <= size.", first, last, items));
  }
  return first == last ? 0 : (last - first - 1) / step + 1;
}

}  // namespace

node_ptr fusion::no_items_like(const node& items) {
  const trace recording;
  for (const field& part : items.element->fields) trace_result(trace_constant(part.of, 0));
  return make_source("slice", items.element, recording.finish(), 0);
}

node_ptr make_input(const layout* element, view memory, rank shape) {
  draft<stages::input> made("input", element);
  made->shape = shape;
  made->has_pointers = memory.reach == view_extent::open;
  made->is_sharded = memory.is_sharded();
  made->over = {memory.length};
  if (memory.dynamic) {
    made->add(memory.dynamic->count, use::count);
    made->over.dynamic = memory.dynamic->count.get();
  }
  made.stage().length = memory.length;
  made.stage().memory = std::move(memory);
  return made;
}

node_ptr count_of(const node_ptr& sequence) {
  const layout* number = layout_of<std::int64_t>();
  std::shared_ptr<node> made;
  if (has_dynamic_length(*sequence)) {
    made = draft<stages::dynamic_length>("count", number);
    made->add(sequence, use::count);
  } else {
    made = draft<stages::known_length>("value", number, {sequence->over.length()});
  }
  made->shape = rank::scalar;
  return made;
}

node_ptr make_map(const char* name, const layout* element, const function_ptr& body) {
  auto made = with_body<stages::map>(name, element, body);
  made->infer_domain();
  if (made->row != nullptr && made->shape == rank::sequence && length_of(*made) == 0)
    return fusion::no_items_like(*made);
  return made;
}

node_ptr make_source(const char* name, const layout* element, const function_ptr& body, std::int64_t length) {
  check_length(length);
  auto made = with_body<stages::tabulate>(name, element, body);
  made.stage().length = length;
  made->over = {length};
  return made;
}

node_ptr make_concat(const layout* element, const function_ptr& body) {
  auto made = with_body<stages::concat>("concat", element, body);
  const fusion::domain& front = made->inputs.front().to->over;
  const fusion::domain& back = made->inputs.back().to->over;
  const bool is_dynamic = front.dynamic != nullptr || back.dynamic != nullptr;
  if (is_dynamic) refuse_row("concat with a filtered sequence", *made);
  if (!is_dynamic) check_length(front.length() + back.length());
  made->over = {std::min(front.length() + back.length(), fusion::max_length), is_dynamic ? made.get() : nullptr};
  return made;
}

node_ptr make_label(node_ptr operand, std::string text) {
  draft<stages::label> made("label", operand->element, {std::move(text)});
  made->add(std::move(operand), use::item);
  made->infer_domain();
  return made;
}

std::int64_t slice_length(std::int64_t first, std::int64_t last, std::int64_t step, std::int64_t length) {
  return checked_slice_length(first, last, step, {length});
}

node_ptr make_slice(node_ptr operand, std::int64_t first, std::int64_t last, std::int64_t step) {
  if (has_dynamic_length(*operand)) refuse_row("slice", *operand);
  const std::int64_t length = checked_slice_length(first, last, step, operand->over);
  return new_slice("slice", std::move(operand), first, step, length, last);
}

node_ptr make_reverse(node_ptr operand) {
  const fusion::domain over = operand->over;
  if (over.dynamic == nullptr)
    return new_slice("reverse", std::move(operand), over.length() - 1, -1, over.length(), over.length());
  draft<stages::reverse> made("reverse", operand->element);
  made->add(std::move(operand), use::table);
  made->over = over;
  return made;
}

}  // namespace fuselage::detail
