// A trace is a plain record, made on every call. Folding and numbering wait for a cache miss: see builder.hpp.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>
#include <fuselage/detail/trace.hpp>
#include <fuselage/detail/type_tree.hpp>
#include <fuselage/error.hpp>
#include <memory>
#include <utility>
#include <vector>

#include "fusion/per_thread.hpp"
#include "fusion/scalar/taps.hpp"
#include "fusion/scalar/tracer.hpp"
#include "fusion/scalar/types.hpp"

namespace fuselage::detail {

using fusion::statement;
using fusion::use;

namespace {

[[noreturn, gnu::noinline]] void refuse_long_functor() {
  throw error(
      fmt::format("a functor has more than {} operations. A native loop is unrolled while tracing: use fl::loop.",
                  fusion::max_nodes));
}

struct recorder {
  function recorded;
  std::vector<value_id> open_regions;
  std::vector<std::vector<std::max_align_t>> places;
  std::uint32_t serial = 0;
  bool compile_in = false;
  bool captures_only_bindings = false;

  value_id region() const { return open_regions.empty() ? no_value : open_regions.back(); }

  value_id append(statement s) {
    if (recorded.statements.size() >= fusion::max_nodes) refuse_long_functor();
    s.region = region();
    recorded.statements.push_back(s);
    return static_cast<value_id>(recorded.statements.size() - 1);
  }

  value_id append_leaves(op code, const layout& element, std::uint32_t slot, value_id a = no_value) {
    const auto first = static_cast<value_id>(recorded.statements.size());
    std::uint16_t leaf = 0;
    for (const field& part : element.fields)
      append({.code = code, .of = part.of, .leaf = leaf++, .a = a, .slot = slot});
    return first;
  }

  value_id append_argument(type of, std::uint64_t number) {
    recorded.numbers.push_back(number);
    return append({.code = op::argument, .of = of, .slot = static_cast<std::uint32_t>(recorded.numbers.size() - 1)});
  }

  std::uint32_t add_operand(fusion::operand&& read) {
    recorded.operands.push_back(std::move(read));
    return static_cast<std::uint32_t>(recorded.operands.size() - 1);
  }
};

/// The thread's recorders, innermost last. Finished ones are kept for their capacity.
struct recorder_stack {
  std::vector<std::unique_ptr<recorder>> all;
  std::size_t depth = 0;
  std::uint32_t serials = 0;
};

recorder_stack& recorders() { return fusion::per_thread<recorder_stack>(); }

thread_local recorder* innermost = nullptr;

/// Out of line, so that the checks that every operation passes stay small.
[[noreturn, gnu::noinline]] void refuse(const char* message) { throw error(message); }

recorder& active() {
  if (innermost == nullptr) {
    refuse(
        "a traced value or a span's [] is used outside a functor. On the host, read with to_host() or a vector's [].");
  }
  return *innermost;
}

recorder& owner_of(std::uint32_t serial) {
  if (active().serial != serial)
    refuse("a traced value is used outside the functor call that made it. Pass it on by returning it.");
  return active();
}

void check_in_scope(const recorder& now, value_id id) {
  const value_id region = now.recorded.statements[id].region;
  if (region == no_value ||
      std::find(now.open_regions.rbegin(), now.open_regions.rend(), region) != now.open_regions.rend())
    return;
  refuse("a value made inside fl::branch or fl::loop is used after it. Return the value.");
}

value_id write_place(recorder& now, const statement& write) {
  check_in_scope(now, write.a);
  now.recorded.operands[write.slot].as = use::written_table;
  return now.append(write);
}

}  // namespace

trace::trace() : depth_(recorders().depth) {
  recorder_stack& stack = recorders();
  if (depth_ == stack.all.size()) stack.all.push_back(std::make_unique<recorder>());
  innermost = stack.all[stack.depth++].get();
  if (++stack.serials == 0) ++stack.serials;  // 0 marks values made outside any trace.
  innermost->serial = stack.serials;
}

trace::~trace() {
  recorder_stack& stack = recorders();
  recorder& done = *stack.all[depth_];
  done.recorded.statements.clear();
  done.recorded.numbers.clear();
  done.recorded.operands.clear();
  done.recorded.callees.clear();
  done.open_regions.clear();
  done.places.clear();
  done.compile_in = done.captures_only_bindings = false;
  stack.depth = depth_;
  innermost = depth_ == 0 ? nullptr : stack.all[depth_ - 1].get();
}

function_ptr trace::finish() const {
  function& recorded = recorders().all[depth_]->recorded;
  auto made = std::make_shared<function>();
  made->statements = recorded.statements;
  made->numbers = recorded.numbers;
  made->operands = std::move(recorded.operands);
  made->callees = std::move(recorded.callees);
  return made;
}

bool function::has(op what) const {
  return std::any_of(statements.begin(), statements.end(), [what](const statement& s) { return s.code == what; });
}

bool function::has_kept_call() const { return !callees.empty() && has(op::kept_call); }

number_rule::number_rule(bool compile_in) {
  if (innermost != nullptr) before_ = std::exchange(innermost->compile_in, compile_in);
}

number_rule::~number_rule() {
  if (innermost != nullptr) innermost->compile_in = before_;
}

value_id trace_parameters(const layout& element) {
  recorder& now = active();
  return now.append_leaves(op::parameter, element, now.recorded.statements.empty() ? 0 : 1);
}

value_id fusion::record_item(std::shared_ptr<const void> source, const layout& element) {
  return active().append_leaves(op::operand, element, active().add_operand({std::move(source), &element, use::item}));
}

value_id trace_constant(type of, std::uint64_t bits) {
  return active().append({.code = op::constant, .of = of, .bits = bits});
}

value_id trace_number(type of, std::uint64_t bits) {
  recorder& now = active();
  return now.compile_in || now.captures_only_bindings ? trace_constant(of, bits) : now.append_argument(of, bits);
}

void fusion::capture_only_bindings() { active().captures_only_bindings = true; }
void fusion::expect_few_steps() { active().recorded.statements[active().region()].bits = takes_few_steps; }
value_id fusion::trace_binding(type of, std::uint32_t binding) { return active().append_argument(of, binding); }

value_id trace_op(op code, type of, value_id a, value_id b, value_id c) {
  return active().append({.code = code, .of = of, .a = a, .b = b, .c = c});
}

type traced_type(value_id value) { return active().recorded.statements[value].of; }

value_id trace_cast(type to, value_id from) {
  if (active().recorded.statements[from].of == to) return from;
  from = trace_widened(from);
  const type of = active().recorded.statements[from].of;
  if (fusion::is_narrow(to) && !fusion::is_float(of)) from = trace_op(op::cast, type::f64, from);
  return of == to ? from : trace_op(op::cast, to, from);
}

value_id trace_widened(value_id from) {
  return fusion::is_narrow(active().recorded.statements[from].of) ? trace_op(op::cast, type::f32, from) : from;
}

void trace_result(value_id leaf) { trace_op(op::result, type::none, leaf); }

void trace_requirement(std::uint64_t problem, value_id holds, value_id a, value_id b) {
  active().append({.code = op::require, .a = holds, .b = a, .c = b, .bits = problem});
}

void open_region(op code, value_id condition) {
  active().open_regions.push_back(trace_op(code, type::none, condition));
}

void close_region() { active().open_regions.pop_back(); }

table_id fusion::record_table(std::shared_ptr<const void> source, const layout& element) {
  const operand_list& known = recorded_operands();
  for (table_id table = 0; table < known.size(); ++table) {
    if (known[table].source == source && is_table(known[table].as)) return table;
  }
  return active().add_operand({std::move(source), &element, use::table});
}

const fusion::operand_list& fusion::recorded_operands() { return active().recorded.operands; }

void fusion::mark_written(table_id table) { active().recorded.operands[table].as = use::written_table; }

value_id trace_table_size(table_id table) {
  return active().append({.code = op::table_size, .of = type::i64, .slot = table});
}

value_id trace_load(table_id table, value_id position, std::uint32_t leaf, bool checked) {
  recorder& now = active();
  const type of = now.recorded.operands[table].element->fields[leaf].of;
  return now.append({.code = op::load,
                     .of = of,
                     .leaf = static_cast<std::uint16_t>(leaf),
                     .a = position,
                     .slot = table,
                     .bits = checked ? 1U : 0U});
}

value_id fusion::record_call(callee called, op code, type of, const void* functor,
                             std::span<const value_id> arguments) {
  recorder& now = active();
  const call_signature& signature = *called.signature;
  std::vector<std::uint64_t>& numbers = now.recorded.numbers;
  const std::uint32_t first_number = called.first_number = numbers.size();
  numbers.resize(first_number + (signature.size + 7) / 8);
  if (signature.size > 0) std::memcpy(&numbers[first_number], functor, signature.size);
  // The functor may hold an iterator to a vector that has yet to be given memory.
  for (std::size_t k = first_number; signature.alignment >= alignof(void*) && k < numbers.size(); ++k) {
    const void* address = std::bit_cast<const void*>(numbers[k]);
    if (is_placeholder(address)) numbers[k] = std::bit_cast<std::uint64_t>(take_pointer(address));
  }

  statement call{.code = code, .of = of, .slot = static_cast<std::uint32_t>(now.recorded.callees.size())};
  now.recorded.callees.push_back(std::move(called));
  for (const value_id leaf : arguments) call.a = trace_op(op::pass, type::none, leaf, call.a);
  return now.append(call);
}

value_id fusion::record_returned(value_id call, const layout& element) {
  return active().append_leaves(op::returned, element, 0, call);
}

value_id trace_call(const text_ptr& text, const call_signature& signature, const void* functor,
                    std::span<const value_id> arguments) {
  const bool may_have_effects = signature.size > 0 || signature.result == nullptr || signature.references != nullptr ||
                                signature.first != call_signature::lead::nothing;
  const bool gives_number = signature.result != nullptr && signature.result->is == type_tree::form::number;
  const value_id id =
      fusion::record_call({text, &signature, 0}, may_have_effects ? op::kept_call : op::call,
                          gives_number ? signature.element->fields[0].of : type::none, functor, arguments);
  return gives_number || signature.result == nullptr ? id : fusion::record_returned(id, *signature.element);
}

value_id trace_bits_differ(const layout& element, const value_id* before, const value_id* after) {
  value_id differ = trace_constant(type::boolean, 0);
  for (const field& part : element.fields) {
    const auto bits = [&](value_id leaf) {
      return fusion::is_float(part.of) || fusion::is_narrow(part.of)
                 ? trace_op(op::bit_cast, fusion::unsigned_like(part.of), leaf)
                 : leaf;
    };
    const value_id old = bits(*before++);
    differ =
        trace_op(op::logical_or, type::boolean, differ, trace_op(op::not_equal, type::boolean, old, bits(*after++)));
  }
  return differ;
}

value_id fusion::trace_tap(op code, type of, value_id position, const tap_offset& by) {
  statement tap{.code = code, .of = of, .a = position};
  set_offset(tap, by);
  return active().append(tap);
}

fusion::leaves fusion::replay(const function& body, const leaves& a, const leaves& b,
                              const std::function<void(statement&)>& adapt) {
  recorder& now = active();
  function& into = now.recorded;
  const auto first_number = static_cast<std::uint32_t>(into.numbers.size());
  const auto first_callee = static_cast<std::uint32_t>(into.callees.size());
  const auto first_operand = static_cast<std::uint32_t>(into.operands.size());
  into.numbers.insert(into.numbers.end(), body.numbers.begin(), body.numbers.end());
  into.operands.insert(into.operands.end(), body.operands.begin(), body.operands.end());
  for (const callee& called : body.callees) into.callees.emplace_back(called).first_number += first_number;

  leaves results;
  leaves renamed;
  const auto rename = [&](value_id old) { return old == no_value ? no_value : renamed[old]; };
  for (statement s : body.statements) {
    for (value_id* input : {&s.a, &s.b, &s.c}) *input = rename(*input);
    if (s.code == op::argument) s.slot += first_number;
    if (is_call(s.code)) s.slot += first_callee;
    if (s.code == op::operand || s.code == op::load || s.code == op::table_size || writes_table(s.code))
      s.slot += first_operand;
    if (s.code == op::parameter) {
      renamed.push_back((s.slot == 0 ? a : b)[s.leaf]);
    } else if (s.code == op::result) {
      renamed.push_back(results.emplace_back(s.a));
    } else {
      const std::size_t outer = now.open_regions.size();
      for (value_id region = s.region; region != no_value; region = body.statements[region].region)
        now.open_regions.insert(now.open_regions.begin() + static_cast<std::ptrdiff_t>(outer), renamed[region]);
      if (adapt) adapt(s);
      renamed.push_back(now.append(s));
      now.open_regions.resize(outer);
    }
  }
  return results;
}

void* trace_allocate(std::size_t bytes) {
  return active().places.emplace_back(bytes / sizeof(std::max_align_t) + 1).data();
}

traced_value::traced_value(type of, value_id id) : id_(id), type_(of) {
  if (innermost == nullptr) return;
  trace_ = innermost->serial;
  home_ = innermost->region();
}

// NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it reads, then writes
traced_value& traced_value::operator=(const traced_value& other) {
  write(other.read());
  return *this;
}

value_id traced_value::read() const {
  if (id_ == no_value) return trace_constant(type_, 0);
  check_in_scope(owner_of(trace_), id_);
  return table_ == no_value ? id_ : trace_load(table_, id_, leaf_, true);
}

void traced_value::write(value_id id) {
  recorder& now = owner_of(trace_);
  id = trace_cast(type_, id);
  if (table_ != no_value) {
    write_place(now, {.code = op::store, .leaf = leaf_, .a = id_, .b = id, .slot = table_, .bits = 1});
  } else if (home_ == now.region()) {
    id_ = id;
  } else {
    throw error(
        "an outer variable is assigned inside fl::branch or fl::loop. Return the value, and assign the result.");
  }
}

void traced_value::refer(table_id table, value_id position, std::uint32_t leaf) {
  table_ = table;
  id_ = position;
  leaf_ = static_cast<std::uint16_t>(leaf);
}

value_id traced_value::update(op atomic, value_id b, value_id c) {
  if (table_ == no_value)
    throw error("an atomic operation is given a copy of an item. Give it the item: fl::atomic_add(s[i], amount).");
  return write_place(owner_of(trace_),
                     {.code = atomic, .of = type_, .leaf = leaf_, .a = id_, .b = b, .c = c, .slot = table_, .bits = 1});
}

}  // namespace fuselage::detail
