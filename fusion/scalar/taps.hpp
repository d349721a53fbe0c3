// A stencil's functor loads its table at `tap` positions. This is what a kernel needs in order to find them.
#pragma once

#include <array>
#include <cstdint>

#include "fusion/scalar/code.hpp"

namespace fuselage::detail::fusion {

/// Across planes, across rows and along a row. A stencil of fewer dimensions has zeros in front.
using tap_offset = std::array<std::int32_t, 3>;

/// Has no padding.
struct stencil_form {
  std::uint16_t dimensions = 0;
  edge_kind edge = edge_kind::clamp;
  std::uint8_t run = 16;  ///< 16, 4 or 1, whichever first divides the width of the rows read and of those written.
  tap_offset lowest = {};
  tap_offset highest = {};
};

constexpr bool is_tap(op code) { return code == op::tap || code == op::is_inside; }

inline tap_offset offset_of(const statement& tap) {
  return {static_cast<std::int32_t>(tap.bits >> 32), static_cast<std::int32_t>(tap.bits),
          static_cast<std::int32_t>(tap.slot)};
}

inline void set_offset(statement& tap, const tap_offset& by) {
  tap.bits = std::uint64_t{static_cast<std::uint32_t>(by[0])} << 32 | static_cast<std::uint32_t>(by[1]);
  tap.slot = static_cast<std::uint32_t>(by[2]);
}

/// Appends a `tap` or `is_inside` to the trace.
value_id trace_tap(op code, type of, value_id position, const tap_offset& by);

}  // namespace fuselage::detail::fusion
