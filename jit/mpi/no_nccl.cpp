// Takes the place of nccl.cpp in a build without NCCL's header. MPI then carries all data.
#include "jit/mpi/nccl.hpp"

namespace fuselage::detail::jit {

bool can_load_nccl() { return false; }
std::unique_ptr<nccl_channel> connect_nccl(MPI_Comm, device) { return nullptr; }

}  // namespace fuselage::detail::jit
