#include "jit/mpi/machine.hpp"

#include <fmt/core.h>
#include <omp.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fuselage/error.hpp>
#include <vector>

#include "jit/cuda/gpus.hpp"
#include "jit/devices.hpp"
#include "jit/mpi/nccl.hpp"

namespace fuselage::detail::jit {
namespace {

struct resources {
  cpu_set_t cores{};
  /// -1 if NCCL cannot be used. An ordinal will not do, as a launcher may show each rank only its own GPU.
  std::int64_t gpu_bus_address = -1;
};

/// Threads that spin while they wait for one another are many times slower where they outnumber the cores.
void share_cores(const resources& own, const std::vector<resources>& on_machine) {
  if (std::getenv("OMP_NUM_THREADS") != nullptr || omp_get_max_threads() != omp_get_num_procs()) return;
  const auto sharers = std::ranges::count_if(on_machine, [&](const resources& other) {
    cpu_set_t both;
    CPU_AND(&both, &own.cores, &other.cores);
    return CPU_COUNT(&both) > 0;
  });
  if (sharers > 1) omp_set_num_threads(std::max(omp_get_num_procs() / static_cast<int>(sharers), 1));
}

}  // namespace

bool share_machine(MPI_Comm all) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(all, &rank);
  MPI_Comm_size(all, &size);
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(all, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
  int local_rank = 0;
  int neighbours = 0;
  MPI_Comm_rank(machine, &local_rank);
  MPI_Comm_size(machine, &neighbours);

  resources own;
  sched_getaffinity(0, sizeof own.cores, &own.cores);
  std::string problem;
  try {
    prefer_gpu(local_rank);
    if (default_device().is_gpu() && can_load_nccl())
      own.gpu_bus_address = cuda::bus_address_of(default_device().ordinal());
  } catch (const error& failure) {
    problem = failure.what();
  }
  std::vector<resources> on_machine(neighbours);
  MPI_Allgather(&own, sizeof own, MPI_BYTE, on_machine.data(), sizeof own, MPI_BYTE, machine);
  MPI_Comm_free(&machine);
  share_cores(own, on_machine);

  const bool has_own_gpu =
      own.gpu_bus_address >= 0 && std::ranges::count(on_machine, own.gpu_bus_address, &resources::gpu_bus_address) == 1;
  std::array<int, 2> of_all{has_own_gpu ? 1 : 0, problem.empty() ? size : rank};
  MPI_Allreduce(MPI_IN_PLACE, of_all.data(), of_all.size(), MPI_INT, MPI_MIN, all);
  const auto [all_have_own_gpu, first_failed] = of_all;
  if (!problem.empty()) throw error(problem);
  if (first_failed < size)
    throw error(fmt::format("rank {} has no usable device. Its own error says why.", first_failed));
  return all_have_own_gpu != 0;
}

}  // namespace fuselage::detail::jit
