// What the kernels that take matrices in strips of columns have in common: see device/strips.cuh.
#pragma once

#include "fusion/skeletons/tiled/tiled.hpp"

namespace fuselage::detail::fusion {

/// Passes a kernel the extents of its matrices, and how a launch covers them.
void add_strip_arguments(kernel_context& context, size height, size width);

class strip_kernel : public tiled_kernel {
 public:
  using tiled_kernel::tiled_kernel;

 protected:
  std::int64_t height_in(const workload& work) const { return work[height_]; }
  std::int64_t width_in(const workload& work) const { return work[width_]; }

  /// The arguments of the grid, given the text for the rows of a chunk.
  std::string grid_arguments(const listing& out, const std::string& chunk_rows) const;

  /// A GPU's launch, with so many threads side by side.
  launch_plan blocks_for(const workload& work, std::int64_t chunk_rows, std::int64_t lanes, std::int64_t most) const;

  /// The CPU's launch, with strips of so many columns.
  launch_plan strip_tasks_for(const workload& work, std::int64_t chunk_rows, std::int64_t columns) const;

  /// In all matrices.
  std::int64_t chunks_in(const workload& work, std::int64_t chunk_rows) const;

 private:
  binding_id height_ = code().arguments[code().argument_for(argument::role::width)].binding;
  binding_id width_ = code().arguments[code().argument_for(argument::role::stride)].binding;
};

}  // namespace fuselage::detail::fusion
