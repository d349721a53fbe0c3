// A GPU's kernel for lines that are too short or too narrow to be loaded one by one: see device/short_lines.cuh.
#pragma once

#include "fusion/plan/kernel.hpp"

namespace fuselage::detail::fusion {

/// Serves the CPU, and folds that are too large for registers, with `otherwise`. `most_run` divides a line's length.
/// The kernel must have the arguments `runs`, `width`, `chunk` and `threads_per_row`, and for columns `stride`.
tuner short_lines_or(const tuner& otherwise, std::uint32_t most_run);

}  // namespace fuselage::detail::fusion
