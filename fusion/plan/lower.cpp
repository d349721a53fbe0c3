#include "fusion/plan/lower.hpp"

#include <algorithm>
#include <utility>

#include "fusion/plan/inliner.hpp"

namespace fuselage::detail::fusion {
namespace {

leaves add_leaves(builder& code, op what, const layout& element, std::uint32_t slot) {
  leaves value;
  for (const field& part : element.fields) {
    value.push_back(
        code.add({.code = what, .of = part.of, .leaf = static_cast<std::uint16_t>(value.size()), .slot = slot}));
  }
  return value;
}

class lowering {
 public:
  lowering(kernel_context& context, kernel& into) : context_(context), graph_(context.graph), kernel_(into) {}

  void run(const kernel_outline& outline, const std::vector<bool>& wanted) {
    std::vector<std::pair<sink, leaves>> stores;
    for (const sink& next : outline.sinks) {
      const node& n = graph_[next.node];
      const bool is_wanted = next.to == none || wanted[next.to];
      if (n.what == kind::reduce && next.to == context_.planned.homes[next.node])
        epilogue_.define(next.node, reduce(next.node));
      leaves value = section_for(n).item(next.node, n.single ? no_value : body_.own_position());
      if (is_wanted) stores.emplace_back(next, std::move(value));
    }
    // Stores come last, so that every load sees the memory as it was.
    for (const auto& [done, value] : stores) store(done, value);
    kernel_.epilogue = epilogue_.finish();
    feed_folds();
    kernel_.body = body_.finish();
  }

 private:
  inliner& section_for(const node& n) { return n.single ? epilogue_ : body_; }

  void store(const sink& done, const leaves& value) {
    const node& n = graph_[done.node];
    if (done.to != none) write(done.node, done.to, value.data());
    if (n.what != kind::store) return;
    const value_id* next = value.data();
    for (const node_id destination : graph_.operands(done.node).subspan(1)) {
      context_.fused.insert(destination);
      write(graph_.operands(done.node)[0], context_.planned.input_buffers[destination], next);
      next += graph_[destination].element->fields.size();
    }
  }

  void write(node_id source, buffer_id to, const value_id* value) {
    section_for(graph_[source]).write(to, value);
    if (graph_[source].what == kind::label)
      context_.arguments[context_.arguments.of_buffer(to)].label = graph_[source].text;
  }

  /// An operator as a section, and whether value numbering shows that it commutes.
  std::pair<section, bool> lower_operator(node_id id, const function& combine) {
    inliner code(context_);
    const leaves left = add_leaves(code.code(), op::parameter, *graph_[id].element, 0);
    const leaves right = add_leaves(code.code(), op::parameter, *graph_[id].element, 1);
    const leaves result = code.paste(id, combine, no_value, {left, right});
    for (const value_id leaf : result) code.code().add(op::result, type::none, leaf);
    section lowered = code.finish();
    return {std::move(lowered), result == code.paste(id, combine, no_value, {right, left})};
  }

  /// The kernel's fold for a reduction. Equal reductions of equal items share one.
  std::uint32_t fold_for(node_id id) {
    const node& n = graph_[id];
    auto [combine, commutes] = lower_operator(id, *n.body);
    leaves items = body_.item(graph_.operands(id)[n.folded_operand()], body_.own_position());
    for (std::uint32_t known = 0; known < fold_items_.size(); ++known) {
      if (fold_items_[known] == items && kernel_.folds[known].combine.statements == combine.statements) return known;
    }
    section merge = n.any_order ? lower_operator(id, *n.any_order).first : commutes ? combine : section{};
    kernel_.folds.push_back({n.name, n.element, std::move(combine), std::move(merge)});
    fold_items_.push_back(std::move(items));
    return static_cast<std::uint32_t>(fold_items_.size() - 1);
  }

  /// A reduction's value in the epilogue. The start value comes in only here, so the operator needs no identity.
  leaves reduce(node_id id) {
    const node& n = graph_[id];
    context_.fused.insert(id);
    const std::uint32_t number = fold_for(id);
    builder& code = epilogue_.code();
    const value_id any = code.add({.code = op::has_total, .of = type::boolean, .slot = number});
    leaves total = add_leaves(code, op::total, *n.element, number);
    if (!n.has_start) {
      code.add(op::require_items, type::none, any,
               epilogue_.argument_value(context_.arguments.of(argument::role::fault)));
      return total;
    }
    const leaves start = epilogue_.item(graph_.operands(id).back(), no_value);
    code.enter(code.add(op::guard, type::none, any));
    total = epilogue_.paste(id, *n.body, no_value, {start, total});
    code.enter(no_value);
    for (std::size_t i = 0; i < total.size(); ++i)
      total[i] = code.add(op::select, n.element->fields[i].of, any, total[i], start[i]);
    return total;
  }

  void feed_folds() {
    for (const statement& s : kernel_.epilogue.statements) {
      if (s.code == op::total || s.code == op::has_total) kernel_.folds[s.slot].used = true;
    }
    for (std::uint32_t number = 0; number < fold_items_.size(); ++number) {
      if (!kernel_.folds[number].used) continue;
      std::uint16_t leaf = 0;
      for (const value_id item : fold_items_[number])
        body_.code().add({.code = op::accumulate, .leaf = leaf++, .a = item, .slot = number});
    }
  }

  kernel_context& context_;
  const request& graph_;
  kernel& kernel_;
  inliner body_{context_};
  inliner epilogue_{context_};
  std::vector<leaves> fold_items_;
};

void list_stages(const kernel_context& context, kernel& made) {
  constexpr std::size_t stages_in_name = 4;
  std::vector<std::string> named;
  for (const node_id id : context.fused) {
    const node& n = context.graph[id];
    if (context.parts.is_cut(id) && context.planned.kernel_of[id] != context.number) continue;
    made.nodes.push_back(id);
    if (n.what == kind::input) continue;
    made.fused.emplace_back(n.what == kind::label ? n.text : n.name);
    if (n.what != kind::label && std::find(named.begin(), named.end(), n.name) == named.end())
      named.emplace_back(n.name);
  }
  if (made.fused.empty()) made.fused = {"copy"};
  if (named.empty()) named = {"copy"};
  made.name = "fused";
  for (std::size_t i = named.size() - std::min(named.size(), stages_in_name); i < named.size(); ++i)
    made.name += "_" + named[i];
}

bool stores_anywhere(const section& part) {
  return std::any_of(part.statements.begin(), part.statements.end(),
                     [](const statement& s) { return writes_table(s.code) && s.bits != 0; });
}

void note_properties(kernel& made) {
  const auto body_has = [&](auto test) {
    return std::any_of(made.body.statements.begin(), made.body.statements.end(), test);
  };
  made.has_epilogue = !made.epilogue.empty();
  made.uneven = body_has([](const statement& s) { return s.code == op::loop; });
  made.independent = !stores_anywhere(made.body);
  for (const fold& reduction : made.folds) {
    if (!reduction.used) continue;
    made.in_order |= reduction.in_order();
    made.independent &= !stores_anywhere(reduction.combine);
    made.partial_bytes += (reduction.element->size + 8) / 8 * 8;  // the value and a flag, in 8-byte words
  }
}

}  // namespace

kernel lower(const request& graph, const partition& parts, const schedule& planned, std::uint32_t number,
             const std::vector<bool>& wanted) {
  const kernel_outline& outline = planned.kernels[number];
  kernel made;
  made.cut_reason = outline.cut_reason;
  made.fast_math = graph.how().fast_math;
  kernel_context context{graph, parts, planned, number, {graph, planned, made}};
  lowering(context, made).run(outline, wanted);
  list_stages(context, made);
  note_properties(made);
  if (!made.body.empty()) made.size = context.arguments.of(argument::role::length, type::i64, outline.extent);
  if (made.partial_bytes > 0) made.scratch = context.arguments.of(argument::role::scratch);
  context.arguments.pack();
  return made;
}

}  // namespace fuselage::detail::fusion
