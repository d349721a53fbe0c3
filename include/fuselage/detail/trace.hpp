// Records what a functor does with its values. The functions here act on the thread's innermost trace.
#pragma once

#include <cstddef>
#include <cstdint>
#include <fuselage/detail/graph.hpp>
#include <fuselage/detail/op.hpp>

namespace fuselage::detail {

/// A statement's position in its code.
using value_id = std::uint32_t;
constexpr value_id no_value = ~value_id{0};

/// Starts a trace, and ends it however its scope is left.
class trace {
 public:
  trace();
  trace(const trace&) = delete;
  trace& operator=(const trace&) = delete;
  ~trace();

  function_ptr finish() const;

 private:
  std::size_t depth_;
};

/// Says, for its scope, whether host numbers are compiled in or become kernel arguments. Idle outside a trace.
class number_rule {
 public:
  explicit number_rule(bool compile_in);
  number_rule(const number_rule&) = delete;
  number_rule& operator=(const number_rule&) = delete;
  ~number_rule();

 private:
  bool before_ = false;
};

/// Each gives the first of as many consecutive values as the element has leaves.
value_id trace_parameters(const layout& element);
value_id trace_operand(node_ptr operand);

value_id trace_constant(type of, std::uint64_t bits);
value_id trace_number(type of, std::uint64_t bits);
value_id trace_op(op code, type of, value_id a = no_value, value_id b = no_value, value_id c = no_value);
type traced_type(value_id value);
value_id trace_cast(type to, value_id from);
/// A 16-bit float as a float, and any other value as it is. Only casts and `select` take the former.
value_id trace_widened(value_id from);
void trace_result(value_id leaf);
void trace_requirement(std::uint64_t problem, value_id holds, value_id a, value_id b);

/// Opens a `guard` on a condition, or a `loop`.
void open_region(op code, value_id condition = no_value);
void close_region();

/// A table is a sequence that a functor reads or writes at any index.
using table_id = std::uint32_t;
table_id trace_table(node_ptr sequence);
table_id trace_table(const layout* element, const view& memory);
/// A single value, as a table of one item. Unlike an operand, that serves any functor.
table_id trace_captured(const node_ptr& single);
value_id trace_table_size(table_id table);
value_id trace_load(table_id table, value_id position, std::uint32_t leaf, bool checked);

/// Memory that lasts until the trace ends.
void* trace_allocate(std::size_t bytes);

/// The untyped part of `val`: a value, or a place in a table that is loaded when read and stored when assigned.
class traced_value {
 public:
  explicit traced_value(type of, value_id id = no_value);
  traced_value(const traced_value& other) : traced_value(other.type_, other.read()) {}
  traced_value& operator=(const traced_value& other);
  ~traced_value() = default;

 private:
  friend struct leaf_access;
  value_id read() const;
  void write(value_id id);
  void refer(table_id table, value_id position, std::uint32_t leaf);
  value_id update(op atomic, value_id b, value_id c);

  value_id id_;  ///< For a place, its index. `no_value` reads as zero.
  std::uint32_t trace_ = 0;
  value_id home_ = no_value;  ///< The region in which the variable was declared.
  table_id table_ = no_value;
  std::uint16_t leaf_ = 0;
  type type_;
};

/// Keeps the workings of `val` out of its public interface.
struct leaf_access {
  static value_id read(const traced_value& leaf) { return leaf.read(); }
  static void write(traced_value& leaf, value_id id) { leaf.write(id); }
  static void refer(traced_value& leaf, table_id table, value_id position, std::uint32_t number) {
    leaf.refer(table, position, number);
  }
  struct location {
    table_id table;  ///< `no_value` for a plain value.
    value_id position;
    std::uint32_t leaf;
  };
  static location place_of(const traced_value& leaf) { return {leaf.table_, leaf.id_, leaf.leaf_}; }
  static value_id update(traced_value& place, op atomic, value_id b, value_id c) { return place.update(atomic, b, c); }
};

}  // namespace fuselage::detail
