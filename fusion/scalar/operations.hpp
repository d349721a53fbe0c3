// One row for each scalar computation. Its type rule is that of its host form, in <fuselage/math.hpp> or operators.hpp.
#pragma once

#include <cstdint>
#include <fuselage/detail/op.hpp>
#include <optional>

namespace fuselage::detail::fusion {

/// How a computation is written, as a {fmt} pattern over its operands {0} to {2} and its result type {type}.
/// {libm} and {f} stand before and after the name of a C math function.
struct spelling {
  const char* pattern = nullptr;
  const char* part = nullptr;  ///< The file under fusion/kernels that the pattern calls.
};

struct operation_row {
  op code;
  const char* name;
  spelling on_floats;
  spelling on_integers = {};  ///< Chosen by the first operand's type. Absent if it is the same.
  bool commutes = false;
  /// The result for constant integers, widened to 64 bits.
  std::uint64_t (*fold)(std::uint64_t, std::uint64_t) = nullptr;
  /// The integer on the right that leaves the left as it is.
  std::optional<std::uint64_t> neutral = {};
};

const operation_row& row_of(op computation);

}  // namespace fuselage::detail::fusion
