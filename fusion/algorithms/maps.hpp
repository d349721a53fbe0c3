// How an algorithm writes maps of its own: it traces them, as a user's are traced.
#pragma once

#include <cstdint>
#include <functional>
#include <fuselage/control.hpp>
#include <fuselage/math.hpp>
#include <fuselage/operators.hpp>
#include <utility>

#include "fusion/algorithms/primitive.hpp"
#include "fusion/kernels/common/fault.hpp"
#include "fusion/scalar/leaves.hpp"
#include "fusion/scalar/tracer.hpp"

namespace fuselage::detail::fusion {

using position_value = val<std::int64_t>;

// These act inside a functor.

/// An operand's item at the functor's own position, or a single value.
leaves item_leaves(value operand);

template <class T = std::int64_t>
val<T> item_of(value operand) {
  return val<T>(from_id{item_leaves(std::move(operand))[0]});
}

/// A masked sequence is compacted first.
table_id table_of(value sequence);
position_value length_of_table(table_id table);

/// Unchecked.
leaves loaded_leaves(value table, value_id position);
position_value number_at(value table, const position_value& position);

position_value current_position();

template <class T = std::int64_t>
val<T> traced(size number) {
  return val<T>(from_id{number.is_constant() ? trace_constant(type_of<T>(), bits_of(static_cast<T>(number.number())))
                                             : trace_binding(type_of<T>(), number.number())});
}

/// Reports `problem`, with its two numbers, unless `holds`.
void require(const val<bool>& holds, parts::problem problem, const position_value& a, const position_value& b);

/// `condition ? a : b`, leaf by leaf.
leaves either_leaves(const val<bool>& condition, const leaves& a, leaves b);

/// What `trace_leaves` gives, computed only if `condition` holds. Only `either_leaves` may take these.
template <class F>
leaves guarded_leaves(const val<bool>& condition, const F& trace_leaves) {
  open_region(op::guard, leaf_access::read(condition));
  leaves found = trace_leaves();
  close_region();
  return found;
}

/// The same, or else zeros.
template <class F>
leaves leaves_if(const val<bool>& condition, const F& trace_leaves) {
  const leaves found = guarded_leaves(condition, trace_leaves);
  leaves zeros;
  for (const value_id leaf : found) zeros.push_back(trace_constant(traced_type(leaf), 0));
  return either_leaves(condition, found, std::move(zeros));
}

/// `fl::loop`, for a state of leaves.
leaves looped_leaves(leaves state, const std::function<val<bool>(const leaves&)>& goes_on,
                     const std::function<leaves(const leaves&)>& step);

/// The item nearest to a position that may lie outside the table. Zero if that is empty.
leaves nearest_leaves(const value& table, const position_value& position);

// These make functors and maps.

/// The function whose result `trace_results` gives: some leaves, or one `val`.
template <class F>
function_ptr function_of(const F& trace_results) {
  const trace recording;
  capture_only_bindings();
  if constexpr (const auto results = trace_results(); std::is_same_v<decltype(results), const leaves>) {
    for (const value_id leaf : results) trace_result(leaf);
  } else {
    trace_result(leaf_access::read(results));
  }
  return recording.finish();
}

/// The operator `code` on two std::int64_t.
function_ptr integer_operator(op code);

/// `body` at each position of its operands. A null `element` makes an effect.
value new_map(const char* name, const layout* element, const function_ptr& body);

/// `body`, which has no sequence operand, at each position of `over`.
value new_map(const char* name, const layout* element, const function_ptr& body, extent over);

template <class F>
value map_of(const char* name, const layout* element, const F& trace_results) {
  return new_map(name, element, function_of(trace_results));
}

/// For a functor that gives one `val`.
template <class F>
value map_of(const char* name, const F& trace_result) {
  return map_of(name, layout_of<plain_t<decltype(trace_result())>>(), trace_result);
}

/// A sequence that is `f` of each position.
template <class F>
value over_positions(const char* name, extent over, const F& f) {
  const auto at_own = [&] { return f(current_position()); };
  return new_map(name, layout_of<plain_t<decltype(at_own())>>(), function_of(at_own), std::move(over));
}

/// The same, for an `f` that gives leaves.
template <class F>
value over_positions(const char* name, const layout* element, extent over, const F& f) {
  return new_map(name, element, function_of([&] { return f(current_position()); }), std::move(over));
}

/// The items of two sequences side by side.
value zipped(const value& a, const value& b);

/// A single std::int64_t.
value single_number(size number);

/// The leaves of each item from `first` on, as many as `element` has.
value part_of(const char* name, value items, std::size_t first, const layout* element);

/// Each item converted to `element`, leaf by leaf. Null stays null.
value converted(const value& items, const layout* element);

/// The items of `table` at `positions`, unchecked. With `some_missing`, a negative position gives `otherwise`, or zero.
value gather(const char* name, value table, value positions, bool some_missing = false, value otherwise = {});

/// The first items of `table`, unchecked.
value front_of(const char* name, value table, const extent& over);

/// Has a value go to memory, and so be computed once.
value stored(value operand);

}  // namespace fuselage::detail::fusion
