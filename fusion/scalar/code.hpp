// The scalar graph: a flat list of statements, each in a region.
//
// A region is a `guard` or a `loop`, and goes by that statement's id. A guard may be left and entered again. A value
// made under a guard may be used after it, and is zero if the guard failed.
//
//   constant        `bits`
//   argument        the function's number `slot`; in a kernel, its argument `slot`
//   parameter       `leaf` of an operator's left (`slot` 0) or right (1) side, or of an item that a sort or merge gives
//   operand         `leaf` of the item of operand `slot`
//   index           the item's position
//   table_size      the length of operand `slot`
//   result          `a` is the function's next leaf
//   guard, loop     regions: run if `a`; repeat until an `exit_unless` whose `a` is false
//   variable        starts as `a`; `read` gives variable `a` now, and `assign` sets it to `b`
//   load            `leaf` of item `a` of operand `slot`, bounds-checked if `bits`;
//                   in a kernel, of argument `slot`, and ordered with stores if `bits`
//   store           the same place becomes `b`; an atomic operation takes `b` and `c`, and gives the old value;
//                   in a functor, `bits` may be `stores_whole_item`
//   tap             where a stencil reads for position `a`, by `offset_of`; `is_inside` says that no edge moved it;
//                   in a kernel, `leaf` is the stencil's number
//   local_index     with the three after it, a thread's place in an explicit grid; `barrier` waits for its block
//   call            of callee `slot`, with the leaves that `a` passes and the functor `b`; a `kept_call` has effects
//   pass            `a` is the next leaf for a call, after those that `b` passes
//   returned        `leaf` of what call `a` gave, unless that is a plain number, which the call itself stands for
//   require         reports problem `bits` with the numbers `b` and `c`, unless `a`; in a kernel, to argument `slot`
//
// Kernels only:
//   nothing         a statement that was dropped
//   check_index     whether `a` is below the length `b`; if not, reports to the fault record `c`
//   load_tile       `leaf` of this item of access `slot`; `store_tile` sets it to `a`
//   accumulate      `a` is `leaf` of this item for fold `slot`
//   total           `leaf` of fold `slot`'s result, which exists if `has_total`
//   neighbour       the position after (`bits` 1) or before (0) `a`, kept below the length `b`
//   mapped          the position that the index map of view `slot` gives for position `a`
//   chunk           the number of the row, or chunk of one, that starts at this item
//   merged_count    how many items a set operation has given
//   feed            `a` is `leaf` of this item for the scan that is fold `slot`; `restart` empties that scan
//   prefix          `leaf` of what the scan holds at this point, which exists if `has_prefix`
//   store_shared    puts `a` in this item's place in the shared array, or stencil window, `slot`; `load_shared` reads
//   it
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

/// Marks the stores of a functor that only writes each leaf of its item once, to a place of its own that is in range.
constexpr std::uint64_t stores_whole_item = 2;

/// Marks a loop that seldom takes a step.
constexpr std::uint64_t takes_few_steps = 1;

using code = std::vector<statement>;

/// An element, as a value for each of its numbers.
using leaves = std::vector<value_id>;

constexpr bool is_computation(op code) { return code < op::nothing; }
constexpr bool is_region(op code) { return code == op::guard || code == op::loop; }
constexpr bool is_atomic(op code) { return code >= op::atomic_add && code <= op::atomic_compare_exchange; }
constexpr bool writes_table(op code) { return code == op::store || is_atomic(code); }
constexpr bool is_call(op code) { return code == op::call || code == op::kept_call; }

constexpr bool reads_fold(op code) {
  return code == op::prefix || code == op::has_prefix || code == op::total || code == op::has_total;
}

/// Whether a GPU needs some tens of instructions for it.
constexpr bool expands(op code) {
  return (code >= op::cbrt && code <= op::lgamma) || (code >= op::pow && code <= op::ieee_remainder) ||
         code == op::philox_low || code == op::divide || code == op::remainder || code == op::loop || is_call(code);
}

/// Values that are the same in every region, and are printed where they are used.
constexpr bool is_atom(op code) {
  return code == op::constant || code == op::argument || code == op::parameter || code == op::index ||
         code == op::chunk || code == op::merged_count || (code >= op::local_index && code <= op::block_count);
}

/// Roughly, how many instructions a GPU needs for it. Neighbouring items share a block of random bits.
constexpr std::uint32_t instructions_for(op code) {
  return code == op::nothing || is_atom(code) ? 0 : !expands(code) ? 1 : code == op::philox_low ? 12 : 24;
}

/// Whether it may report an error, or never end, on operands that are not meant for it.
constexpr bool may_fail(const statement& s) {
  return s.code == op::loop || s.code == op::require || is_call(s.code) || (s.code == op::load && s.bits != 0);
}

/// Whether a statement matters even if nothing uses its value.
bool is_observable(op code);

/// Whether a statement is a loop, or lies in one.
bool is_in_loop(const code& statements, value_id id);

/// The same, for a loop that may take many steps.
bool is_in_long_loop(const code& statements, value_id id);

/// Turns every statement that the `roots` do not depend on into `nothing`. Reading a scan's prefix depends on its
/// feeds, and so does reading its total if `with_totals`.
void keep_only(code& statements, std::vector<value_id> roots, bool with_totals);

}  // namespace fuselage::detail::fusion
