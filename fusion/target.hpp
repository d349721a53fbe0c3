// The device model. Tuning is a function of these, and of nothing else about the machine.
#pragma once

#include <bit>
#include <cstdint>

namespace fuselage::detail::fusion {

/// The largest cluster that every GPU with clusters allows.
constexpr std::uint32_t most_cluster_blocks = 8;

/// A kind of device. A kernel's source may depend on this alone, so that `precompile` needs no GPU.
struct target {
  int architecture = 0;                 ///< 90 for sm_90, and 0 for the CPU.
  std::uint32_t processor_threads = 0;  ///< That can be resident on one multiprocessor.
  std::uint32_t block_shared_bytes = 0;
  std::uint32_t l2_bytes = 0;  ///< Of the architecture's usual data-centre GPU.
  /// The instructions that it can run in the time that it takes to move a byte.
  std::uint32_t instructions_per_byte = 4;
  /// The bytes that it can move in the time that a launch takes.
  std::uint32_t bytes_per_launch = 128 << 10;
  bool has_bulk_copies = false;
  bool has_clusters = false;

  bool is_gpu() const { return architecture != 0; }

  /// How far ahead to fetch into L2. On an H100, which has 50 MB of it, stores evict what is fetched 6 MiB ahead or
  /// more, and 4 MiB is best.
  std::uint32_t prefetch_bytes() const { return std::bit_floor(l2_bytes / 8); }
};

constexpr target cpu_target{};

/// An architecture that is not known gets the least of each, but keeps the features of sm_90 if it is later.
target gpu_target(int architecture);

/// What `explain` plans for where there is no GPU.
constexpr int usual_architecture = 90;

/// One device. Only the size of a launch may depend on this.
struct machine {
  std::int64_t processors;        ///< Multiprocessors, or the CPU's threads.
  std::int64_t shared_bytes = 0;  ///< Of each multiprocessor.
};

}  // namespace fuselage::detail::fusion
