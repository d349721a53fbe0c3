// The untyped part of sharded sequences. The core library knows its ranks only by this interface, and needs no MPI.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <fuselage/detail/axes.hpp>
#include <memory>
#include <span>
#include <vector>

namespace fuselage::detail {

class ranks {
 public:
  /// Bytes that go to one rank, or come from it.
  struct message {
    void* first = nullptr;
    std::size_t bytes = 0;
  };

  using frame = std::array<char, 256>;

  virtual ~ranks() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  // All ranks make these two calls, in the same order. A failure within one ends the job.

  /// Each rank's frame. That of a rank which has left the group is all zeros, and from then on the same frames are
  /// given again.
  virtual std::vector<frame> all_gather(const frame& own) = 0;

  /// Each list has a message for each rank, in the memory of `where`. Later work on the calling thread's stream sees
  /// what was received.
  virtual void exchange(std::span<const message> sent, std::span<const message> received, device where) = 0;

  /// What `exchange` uses for that memory. Throws if it cannot reach it.
  virtual const char* carrier(device where) const = 0;
};

/// Makes one sequence of each rank's `own` items. A tensor's `extents` become those of the whole.
storage make_sharded(std::shared_ptr<ranks> group, const layout& element, const std::function<view()>& own,
                     std::span<std::int64_t> extents);

/// These evaluate a sequence, and give each rank an even share of it, or all. `group` may be null if it is sharded.
storage evaluate_evenly(const node_ptr& root, std::shared_ptr<ranks> group);
storage evaluate_whole(const node_ptr& root);

/// Gives this rank's items, and makes a tensor's `extents` theirs.
storage evaluate_own(const node_ptr& root, std::span<std::int64_t> extents);

std::int64_t first_own_position(const view& stored);

}  // namespace fuselage::detail
