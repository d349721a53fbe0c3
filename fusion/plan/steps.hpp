// The launches of a routine, and the memory that they share. Like any geometry, they compile nothing.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstdint>

#include "fusion/plan/geometry.hpp"

namespace fuselage::detail::fusion {

struct routine_steps {
  /// On the CPU, a block is a task.
  struct step {
    std::uint32_t blocks;
    std::uint32_t runs;
    std::size_t parked_bytes;
    std::uint32_t threads;
  };

  boost::container::small_vector<step, 10> steps;
  std::size_t workspace_bytes = 0;  ///< A multiple of any alignment.
  std::size_t spare_bytes = 0;
};

routine_steps steps_on_gpu(const routine_plan& planned, const workload& work, const gpu_limits& gpu);
routine_steps steps_on_cpu(const routine_plan& planned, const workload& work, std::int64_t threads);

}  // namespace fuselage::detail::fusion
