// 128-bit integers in a trace. Each is two 64-bit leaves, the high one first, so that they sort and compare as a pair.
#pragma once

#include <fuselage/detail/scalar_type.hpp>
#include <fuselage/detail/trace.hpp>

namespace fuselage::detail {

/// A number of any width. A 128-bit integer has a `high` half, and `of` is that half's type.
struct traced_number {
  type of;
  value_id low;
  value_id high = no_value;
};

/// Conversions to and from 128 bits. A float saturates, with NaN as 0. `high` is i64 or u64.
traced_number trace_to_wide(type high, const traced_number& from);
value_id trace_from_wide(type to, const traced_number& from);

constexpr bool has_wide_form(op code) {
  return (code <= op::greater_equal && code != op::divide_by && code != op::remainder_by) || code == op::minimum ||
         code == op::maximum || code == op::abs;
}

/// The operands are 128-bit integers. A comparison gives a bool.
traced_number trace_wide_op(op code, const traced_number& a, const traced_number& b = {});

}  // namespace fuselage::detail
