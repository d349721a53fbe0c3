// The scalar graph: a flat list of statements, each in a region.
//
// A region is a `guard` or a `loop`, and goes by that statement's id. A guard may be left and entered again. A value
// made under a guard may be used after it, and is zero if the guard failed.
//
//   constant        `bits`
//   argument        the function's number `slot`; in a kernel, its argument `slot`
//   parameter       `leaf` of an operator's left (`slot` 0) or right (1) side
//   operand         `leaf` of the item of operand `slot`
//   index           the item's position
//   table_size      the length of operand `slot`
//   result          `a` is the function's next leaf
//   guard, loop     regions: run if `a`; repeat until an `exit_unless` whose `a` is false
//   variable        starts as `a`; `read` gives variable `a` now, and `assign` sets it to `b`
//   load            `leaf` of item `a` of operand `slot`, bounds-checked if `bits`;
//                   in a kernel, of argument `slot`, and ordered with stores if `bits`
//   store           the same place becomes `b`; `atomic_add` adds `b` and gives the old value
//
// Kernels only:
//   nothing         a statement that was dropped
//   check_index     whether `a` is below the length `b`; if not, reports to the fault record `c`
//   load_stream     `leaf` of this item of stream `slot`; `store_stream` sets it to `a`
//   accumulate      `a` is `leaf` of this item for fold `slot`
//   total           `leaf` of fold `slot`'s result, which exists if `has_total`
//   require_items   reports to the fault record `b` unless `a`
#pragma once

#include <array>
#include <cstdint>
#include <fuselage/detail/op.hpp>
#include <fuselage/detail/trace.hpp>
#include <vector>

namespace fuselage::detail::fusion {

/// Has no padding, so that its bytes can be hashed.
struct statement {
  op code = op::nothing;
  type of = type::none;
  std::uint16_t leaf = 0;
  value_id region = no_value;
  value_id a = no_value;
  value_id b = no_value;
  value_id c = no_value;
  std::uint32_t slot = 0;
  std::uint64_t bits = 0;

  std::array<value_id, 3> inputs() const { return {a, b, c}; }
  friend bool operator==(const statement&, const statement&) = default;
};

using code = std::vector<statement>;

constexpr bool is_computation(op code) { return code < op::nothing; }
constexpr bool is_region(op code) { return code == op::guard || code == op::loop; }
constexpr bool writes_table(op code) { return code == op::store || code == op::atomic_add; }

/// Values that are the same in every region, and are printed where they are used.
constexpr bool is_atom(op code) {
  return code == op::constant || code == op::argument || code == op::parameter || code == op::index;
}

/// Turns every statement that no effect or result depends on into `nothing`.
void drop_dead_code(code& statements);

}  // namespace fuselage::detail::fusion
