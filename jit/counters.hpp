// The totals behind `fuselage::counters()`.
#pragma once

#include <cstdint>
#include <fuselage/device.hpp>

namespace fuselage::detail::jit {

void tally(std::int64_t counts::*counter, std::int64_t amount = 1);

}  // namespace fuselage::detail::jit
