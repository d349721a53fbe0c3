// The part of a launch that depends on the length and on the GPU. It is passed as arguments, and so compiles nothing.
#pragma once

#include <cstddef>
#include <cstdint>

#include "fusion/plan/program.hpp"

namespace fuselage::detail::fusion {

/// What a launch covers.
struct workload {
  std::int64_t size = 0;  ///< A bound, if the kernel has a count.
  std::int64_t width = 0;
  std::int64_t piece = 0;
  std::int64_t figure_bound = 0;  ///< Of a routine.
  std::uint32_t threads = 0;      ///< In each block of an explicit grid.
  std::int64_t shared_bytes = 0;  ///< Likewise.
};

struct gpu_limits {
  std::int64_t processors;
  std::int64_t shared_bytes;  ///< Of each processor.
};

struct geometry {
  std::uint32_t blocks = 1;
  std::uint32_t runs = 0;  ///< That a thread owns, in a kernel with phases.
  std::uint32_t team = 0;
  std::uint32_t parked_bytes = 0;
  std::size_t carry_bytes = 0;
  std::size_t partials_at = 0;  ///< Where in the carries a chain's reductions have their slots.
};

constexpr std::int64_t divide_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

/// At least one. Throws if a grid cannot have so many.
std::uint32_t checked_blocks(std::int64_t blocks);

geometry geometry_of(const kernel& planned, const workload& work, const gpu_limits& gpu);

/// The most dynamic shared memory that any launch of this scan, filter or row kernel takes on this GPU.
std::int64_t most_parked_bytes(const kernel& planned, const gpu_limits& gpu);

/// A bound on the __shared__ variables of a kernel's scans and reductions.
std::int64_t static_shared_bytes(const kernel& planned);

}  // namespace fuselage::detail::fusion
