// Moves items between GPUs with NCCL, which is opened at run time. Without its header, no_nccl.cpp stands in.
#pragma once

#include <mpi.h>

#include <fuselage/detail/shards.hpp>
#include <memory>

namespace fuselage::detail::jit {

bool can_load_nccl();

class nccl_channel {
 public:
  virtual ~nccl_channel() = default;

  /// As `ranks::exchange`, on the calling thread's stream. It does not wait.
  virtual void exchange(std::span<const ranks::message> sent, std::span<const ranks::message> received) = 0;
};

/// All ranks call it, each with a GPU of its own.
std::unique_ptr<nccl_channel> connect_nccl(MPI_Comm all, device gpu);

}  // namespace fuselage::detail::jit
