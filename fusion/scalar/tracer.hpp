// What the compiler needs of the tracer, beyond <fuselage/detail/trace.hpp>. All act on the thread's innermost trace.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "fusion/scalar/function.hpp"

namespace fuselage::detail::fusion {

/// Reads an operand's item. Gives the first of as many consecutive values as the element has leaves.
value_id record_item(std::shared_ptr<const void> source, const layout& element);

/// The table for this source, which is added if it is new.
table_id record_table(std::shared_ptr<const void> source, const layout& element);

const operand_list& recorded_operands();
void mark_written(table_id table);

/// Copies the functor's bytes, and sets the callee's `first_number`. `code` is `call` or `kept_call`.
value_id record_call(callee called, op code, type of, const void* functor, std::span<const value_id> arguments);

/// Gives the first of as many consecutive values as the element has leaves.
value_id record_returned(value_id call, const layout& element);

/// For a functor that is traced on a cache miss, and so serves later calls too: plain host numbers are compiled in,
/// and only `trace_binding` gives a kernel argument.
void capture_only_bindings();
value_id trace_binding(type of, std::uint32_t binding);

/// Says that the loop whose step is being traced seldom takes a step at all.
void expect_few_steps();

/// Traces a function of one or two parameters again, on these values.
/// `adapt` may change each statement before it is added, and trace others that it then uses.
leaves replay(const function& body, const leaves& a, const leaves& b = {},
              const std::function<void(statement&)>& adapt = {});

}  // namespace fuselage::detail::fusion
