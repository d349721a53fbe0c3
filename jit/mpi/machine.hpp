// Shares out a machine's GPUs and cores among the ranks on it.
#pragma once

#include <mpi.h>

namespace fuselage::detail::jit {

/// All ranks call it. It sets the default device and the number of OpenMP threads, unless the user has. It gives
/// whether NCCL can join the ranks: each has the library, and a GPU of its own. If one has no usable device, all throw.
bool share_machine(MPI_Comm all);

}  // namespace fuselage::detail::jit
