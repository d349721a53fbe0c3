// Whether a value survives a conversion, and comparisons that need none.
#include <algorithm>
#include <bit>
#include <cmath>
#include <fuselage/detail/narrowing.hpp>
#include <fuselage/detail/ordering.hpp>
#include <fuselage/error.hpp>
#include <limits>

#include "fusion/kernels/common/fault.hpp"
#include "fusion/scalar/code.hpp"
#include "fusion/scalar/types.hpp"

namespace fuselage::detail {
namespace fusion {
namespace {

/// As std::numeric_limits counts them.
int binary_digits(type of) {
  if (of == type::boolean) return 1;
  if (is_narrow(of)) return of == type::f16 ? std::numeric_limits<half>::digits : std::numeric_limits<bfloat16>::digits;
  if (is_float(of)) return of == type::f32 ? std::numeric_limits<float>::digits : std::numeric_limits<double>::digits;
  return static_cast<int>(8 * size_of(of)) - (is_signed(of) ? 1 : 0);
}

/// Whether every value of one type is a value of the other.
bool holds_all(type to, type from) {
  if (is_float(from)) return to == from || (is_float(to) && size_of(to) > size_of(from));
  return binary_digits(to) >= binary_digits(from) && (is_float(to) || is_signed(to) || !is_signed(from));
}

value_id trace_test(op code, value_id a, value_id b = no_value) { return trace_op(code, type::boolean, a, b); }

/// The nearest double to a number, and the whole number that it is off by. These pairs are in the numbers' order.
std::array<value_id, 2> exact_parts(value_id number) {
  const type of = traced_type(number);
  const value_id nearest = trace_cast(type::f64, number);
  if (holds_all(type::f64, of)) return {nearest, trace_constant(type::i64, 0)};
  // The largest integers round up to a power of two that their type lacks, so the way back ends one short.
  const value_id limit = trace_constant(type::f64, bits_of(std::ldexp(1.0, binary_digits(of))));
  const value_id falls_short = trace_cast(type::i64, trace_test(op::greater_equal, nearest, limit));
  const value_id off_by = trace_cast(type::i64, trace_op(op::subtract, of, number, trace_cast(of, nearest)));
  return {nearest, trace_op(op::subtract, type::i64, off_by, falls_short)};
}

value_id trace_leaf_survives(narrowing where, value_id before, value_id after) {
  const type from = traced_type(before);
  const type to = traced_type(after);
  if (holds_all(to, from)) return no_value;
  if (where == narrowing::common_type && !is_float(to))
    return trace_test(op::greater_equal, trace_cast(type::i64, before), trace_constant(type::i64, 0));
  if (where == narrowing::common_type || (is_float(from) && !is_float(to))) {
    const auto [a, a_off_by] = exact_parts(before);
    const auto [b, b_off_by] = exact_parts(after);
    return trace_test(op::logical_and, trace_test(op::equal, a, b), trace_test(op::equal, a_off_by, b_off_by));
  }
  if (!is_float(to)) {
    const bool keeps_bits = to != type::boolean && size_of(to) >= size_of(from);
    return keeps_bits ? no_value : trace_test(op::equal, trace_cast(from, after), before);
  }
  if (!is_float(from) && to != type::f16) return no_value;
  const auto is_infinite = [](value_id x) {
    return trace_test(op::isinf, is_float(traced_type(x)) ? trace_widened(x) : trace_cast(type::f32, x));
  };
  return trace_test(op::logical_or, is_infinite(before), trace_test(op::logical_not, is_infinite(after)));
}

long double exact_value(host_leaf leaf) {
  if (leaf.of == type::f16) return static_cast<float>(half::from_bits(leaf.bits));
  if (leaf.of == type::bf16) return static_cast<float>(bfloat16::from_bits(leaf.bits));
  if (leaf.of == type::f32) return std::bit_cast<float>(static_cast<std::uint32_t>(leaf.bits));
  if (leaf.of == type::f64) return std::bit_cast<double>(leaf.bits);
  if (is_signed(leaf.of)) return static_cast<std::int64_t>(widened(leaf.of, leaf.bits));
  return leaf.bits;
}

bool host_leaf_survives(host_leaf before, host_leaf after) {
  if (is_float(after.of)) return std::isinf(exact_value(before)) || !std::isinf(exact_value(after));
  if (is_float(before.of)) return exact_value(before) == exact_value(after);
  return truncated(before.of, widened(after.of, after.bits)) == before.bits;
}

}  // namespace
}  // namespace fusion

void refuse_narrowing(narrowing where) {
  constexpr std::array messages{
      "a step of fl::loop gave a value that does not fit the state, which keeps the type of the first. Start from a "
      "wider type, such as 0.0f or std::int64_t{0}, or narrow on purpose with fl::cast.",
      "the value of fl::edge::constant does not fit the items' type. Convert the items, or the value, with fl::cast.",
      "a concat, merge or set operation met an item that the common type of its inputs cannot hold, such as a negative "
      "one beside unsigned ones. Convert both inputs to a wider type with fl::cast."};
  throw error(messages[static_cast<std::size_t>(where)]);
}

value_id trace_survives(narrowing where, std::span<const value_id> before, std::span<const value_id> after) {
  value_id all = no_value;
  for (std::size_t leaf = 0; leaf < before.size(); ++leaf) {
    const value_id own = fusion::trace_leaf_survives(where, before[leaf], after[leaf]);
    if (own != no_value) all = all == no_value ? own : fusion::trace_test(op::logical_and, all, own);
  }
  return all;
}

void trace_narrowing_check(narrowing where, value_id survives) {
  if (survives == no_value) return;
  const value_id figure = trace_constant(type::i64, static_cast<std::uint64_t>(where));
  trace_requirement(static_cast<std::uint64_t>(parts::problem::value_narrows), survives, figure, figure);
}

value_id trace_exactly_before(std::span<const value_id> a, std::span<const value_id> b, bool descends) {
  using namespace fusion;
  layout keys{};
  leaves left;
  leaves right;
  const auto add = [&](type of, value_id x, value_id y) {
    keys.fields.push_back({of, 0});
    left.push_back(trace_cast(of, x));
    right.push_back(trace_cast(of, y));
  };
  for (std::size_t leaf = 0; leaf < a.size(); ++leaf) {
    const type first = traced_type(a[leaf]);
    const type second = traced_type(b[leaf]);
    const std::array candidates{first, second, type::i32, type::f32, type::i64, type::f64};
    const auto* wide = std::find_if(candidates.begin(), candidates.end(),
                                    [&](type each) { return holds_all(each, first) && holds_all(each, second); });
    if (wide != candidates.end()) {
      add(*wide, a[leaf], b[leaf]);
      continue;
    }
    const auto [x, x_off_by] = exact_parts(a[leaf]);
    const auto [y, y_off_by] = exact_parts(b[leaf]);
    add(type::f64, x, y);
    add(type::i64, x_off_by, y_off_by);
  }
  return trace_naturally_before(keys, left, right, descends);
}

void check_narrowing(narrowing where, std::span<const host_leaf> before, std::span<const host_leaf> after) {
  if (!std::equal(before.begin(), before.end(), after.begin(), fusion::host_leaf_survives)) refuse_narrowing(where);
}

}  // namespace fuselage::detail
