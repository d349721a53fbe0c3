// Where fusing repeats work, this compares it with storing, so that fusing is never the slower of the two.
//
// In `(a / b) | gather(i)`, each index costs two scattered reads if the quotient is fused, and one if it is stored.
// Between two stencils, a map is computed again for each tap of the second if it is fused, and once if it is stored.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fusion/algorithms/dataflow.hpp"
#include "fusion/target.hpp"

namespace fuselage::detail::fusion {

struct partition;

/// Time is counted in instructions: what one takes when all of the device's lanes are busy.
using time_estimate = std::int64_t;

class cost_model {
 public:
  cost_model(const dataflow& graph, const partition& parts, const target& on);

  /// Why it is faster to store a value than to compute it at `positions` neighbouring positions for each item.
  /// Nothing, if fusing is faster, or if storing a narrower value that it is computed from is.
  std::optional<std::string> against_repeating(node_id id, std::int64_t positions) const;

  /// The same for the table in operand `slot` of `user`, where that reads it at positions which come from data.
  /// The answer depends on the two lengths, and so adds a guard.
  std::optional<std::string> against_scattering(node_id user, std::uint32_t slot) const;

  /// The same where the table is a slice with gaps, whose items would take less of the L2 cache side by side.
  std::optional<std::string> against_spreading(node_id user, std::uint32_t slot) const;

  /// The same where `user` is a view that reads it in order. A stencil in the table then loses its vectorised taps.
  std::optional<std::string> against_moving(node_id user, std::uint32_t slot) const;

  /// The same for a value that so many kernels would each compute.
  std::optional<std::string> against_recomputing(node_id id, std::int64_t kernels) const;

  /// Whether a node is a slice that takes nearly all of a stencil's results. Those are then faster to store than it is.
  bool is_nearly_whole(node_id id) const;

  /// Of computing one item from stored values.
  struct work {
    time_estimate instructions = 0;
    std::int64_t bytes = 0;            ///< That it reads in order.
    std::int64_t buffers = 0;          ///< That those come from.
    std::int64_t scattered_reads = 0;  ///< Others.
    bool is_total = true;              ///< Whether it is sure to end with no error, at any position.
  };

  work own_work(node_id id) const;
  work whole_work(node_id id) const;
  time_estimate time_of(const work& each) const;
  time_estimate time_to_store(node_id id) const;

 private:
  /// Of the stencils that a value is computed from item by item.
  struct tap_counts {
    time_estimate instructions = 0;  ///< To find each tap by itself.
    std::int64_t other_rows = 0;     ///< That the taps lie in, or at least other sectors.
  };

  tap_counts taps_under(node_id id) const;
  bool is_in_memory(node_id id) const;
  bool is_scattered(node_id user, value_id position) const;
  std::int64_t scattered_reads_of(node_id user, std::uint32_t slot) const;
  time_estimate time_to_repeat(node_id id, std::int64_t positions, bool may_store, int& budget) const;

  const dataflow& graph_;
  const partition& parts_;
  const target& on_;
  std::vector<bool> comes_from_data_;
};

}  // namespace fuselage::detail::fusion
