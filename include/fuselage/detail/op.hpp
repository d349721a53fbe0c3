// The instruction set of the scalar graph. fusion/scalar/operations.cpp describes each computation.
#pragma once

#include <cstdint>

namespace fuselage::detail {

// clang-format off
enum class op : std::uint8_t {
  // Computations: pure functions of their operands.
  add, subtract, multiply, divide, remainder, negate, divide_by, remainder_by,
  bit_and, bit_or, bit_xor, bit_not, shift_left, shift_right,
  equal, not_equal, less, less_equal, greater, greater_equal, logical_and, logical_or, logical_not,
  select, checked_position, cast, bit_cast, minimum, maximum, abs,
  popcount, countl_zero, countr_zero, rotl, rotr, byteswap, bit_reverse, multiply_high, philox_low, philox_high,
  isnan, isinf, isfinite, signbit,
  sqrt, rsqrt, cbrt, exp, exp2, expm1, log, log2, log10, log1p, logb,
  sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh, erf, erfc, tgamma, lgamma,
  floor, ceil, trunc, round, rint, nearbyint,
  pow, atan2, hypot, fmod, ieee_remainder, fmin, fmax, fdim, copysign, nextafter, ldexp, fma,

  // Everything else. fusion/scalar/code.hpp says what each means.
  nothing, constant, argument, parameter, operand, index, table_size, result,
  local_index, block_index, block_size, block_count, barrier,
  pass, call, kept_call, returned,
  guard, loop, exit_unless, variable, read, assign,
  load, store, check_index,
  atomic_add, atomic_min, atomic_max, atomic_and, atomic_or, atomic_xor, atomic_exchange, atomic_compare_exchange,
  require, neighbour, mapped, tap, is_inside, chunk, merged_count,
  load_tile, store_tile, accumulate, total, has_total,
  feed, restart, prefix, has_prefix, store_shared, load_shared,
};
// clang-format on

const char* name_of(op computation);

}  // namespace fuselage::detail
