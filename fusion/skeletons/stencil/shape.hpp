// How much of a stencil chain a GPU's thread holds, and what that costs.
//
// A chain slides along its outermost axis. So this folder calls the rows of a matrix planes, each of a single row.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "fusion/algorithms/primitive.hpp"
#include "fusion/scalar/taps.hpp"

namespace fuselage::detail::fusion {

/// An offset across planes, across rows and along a row, in this folder's sense.
tap_offset sliding_offset(const stencil_form& form, tap_offset by);

/// The extents of a stencil's result, or of its source, in the same order.
std::array<size, 3> sliding_extents(const primitives::stencil& stencil, bool of_source);

/// The values that lie between two rounds of stencils. The first level is the chain's input, and the last its result.
struct level_needs {
  tap_offset lowest = {};  ///< Of the taps that read it.
  tap_offset highest = {};
  std::int64_t words = 0;         ///< That those take from each item.
  std::int64_t instructions = 0;  ///< To compute an item.

  void reach(const tap_offset& by);
};

/// How far beyond the result's items a level is needed: the reach of its own taps and of all later ones.
level_needs halo_of(std::span<const level_needs> from_level);

struct sliding_shape {
  // A thread's items of the result, in each step. In one dimension, its rows are runs that lie further on.
  std::uint32_t run;
  std::uint32_t rows;
  std::uint32_t planes;

  // The lanes at the ends of a warp that only serve the others.
  std::uint32_t left_lanes;
  std::uint32_t right_lanes;

  std::int64_t instructions = 0;    ///< For each item of the result, with the work that halos repeat.
  std::int64_t registers = 0;       ///< That the windows take.
  std::int64_t most_registers = 0;  ///< If set, the compiler is held to so many.
};

/// The fastest shape, or nothing if the chain is too much for a warp. `most_run` divides the width of each level.
std::optional<sliding_shape> best_shape(int dimensions, std::span<const level_needs> levels, std::uint32_t most_run);

/// The shape with the fewest items whose halo fits a warp.
sliding_shape least_shape(std::span<const level_needs> levels, std::uint32_t most_run);

}  // namespace fuselage::detail::fusion
