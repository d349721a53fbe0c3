// What `explain` returns.
#pragma once

#include <cstdint>
#include <fuselage/detail/graph.hpp>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

namespace fuselage {

namespace detail {

struct explanation;
struct plan_access;

}  // namespace detail

/// What a compiled kernel asks of the GPU.
struct kernel_resources {
  int registers = 0;     ///< For each thread.
  int spill_bytes = 0;   ///< For each thread: spill stores and spill loads.
  int shared_bytes = 0;  ///< For each block.
};

class planned_kernel {
 public:
  const std::string& name() const;
  /// The stages that it fuses, in order.
  const std::vector<std::string>& fused() const;
  /// The functors, compiled by nvcc, that are linked into it.
  std::vector<std::string> linked() const;
  /// Why it is not part of an earlier kernel. Empty for the first.
  const std::string& cut_reason() const;
  /// The bytes of sequence items read and written. Single values and scratch are left out, as is an expansion, whose
  /// length is unknown. A filtered sequence counts as if all its items survived.
  std::int64_t bytes_moved() const;
  std::int64_t argument_bytes() const;

  /// Self-contained: it includes no header.
  std::string cuda_source() const;
  /// The same kernel as the CPU runs it.
  std::string cpu_source() const;

  /// These two compile with NVRTC, link any `linked` functors, and need no GPU. A target is written like "sm_90".
  /// The default is the default device's, or sm_90 where that is the CPU.
  std::string ptx(const std::string& target = {}) const;
  kernel_resources resources(const std::string& target = {}) const;

 private:
  friend detail::plan_access;
  planned_kernel(std::shared_ptr<const detail::explanation> whole, std::size_t number)
      : whole_(std::move(whole)), number_(number) {}

  std::shared_ptr<const detail::explanation> whole_;
  std::size_t number_;
};

/// Bytes that pass between ranks, or between the host and the device of an evaluation in chunks.
struct planned_transfer {
  std::string what;
  std::int64_t bytes = 0;          ///< That this rank sends, or that one chunk moves.
  std::int64_t times = 1;          ///< The number of chunks.
  std::size_t kernels_before = 0;  ///< Its place among the plan's kernels.
};

class plan {
 public:
  const std::vector<planned_kernel>& kernels() const& { return kernels_; }
  std::vector<planned_kernel> kernels() && { return std::move(kernels_); }
  /// On shards, the kernels are this rank's. In chunks, they are those of the first chunk of each pass.
  const std::vector<planned_transfer>& transfers() const& { return transfers_; }
  std::vector<planned_transfer> transfers() && { return std::move(transfers_); }
  std::int64_t bytes_moved() const;
  /// The graph in Graphviz's DOT language, with a box around each kernel.
  const std::string& dot() const { return dot_; }

  /// Prints each kernel, what it fuses and moves, the reason for each cut, and each transfer.
  friend std::ostream& operator<<(std::ostream& out, const plan& planned);

 private:
  friend detail::plan_access;
  plan() = default;

  std::vector<planned_kernel> kernels_;
  std::vector<planned_transfer> transfers_;
  std::string dot_;
};

namespace detail {

plan explain(const node_ptr* roots, std::size_t count, const options& how);

struct evaluation_roots {
  std::span<const node_ptr> roots;
  options how;
};

/// The kernels of several evaluations, one after another.
plan explain(std::span<const evaluation_roots> evaluations);

}  // namespace detail

}  // namespace fuselage
