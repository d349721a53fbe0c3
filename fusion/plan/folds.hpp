// A kernel's reductions and scans. Equal operators over equal items share one.
#pragma once

#include <cstdint>
#include <vector>

#include "fusion/plan/kernel.hpp"

namespace fuselage::detail::fusion {

struct kernel_context;

/// What a fold is given at each item, as values of the kernel's body.
struct fold_input {
  leaves items;
  value_id mask = no_value;
  value_id heads = no_value;

  friend bool operator==(const fold_input&, const fold_input&) = default;
};

/// What a scan holds around an item.
struct scan_reads {
  std::uint32_t slot = none;
  value_id has_before = no_value;
  leaves before = {};
  leaves after = {};
};

class fold_table {
 public:
  fold_table(kernel_context& context, kernel& into) : context_(context), kernel_(into) {}

  /// Adds the scan of a node to the body, unless it is there.
  scan_reads scan_of(node_id id);

  /// A scan whose total at the last item is this reduction's, or `none`.
  std::uint32_t scan_like(node_id id);

  std::uint32_t reduction_of(node_id id);

  /// Adds the reductions that are in use to the end of the body.
  void accumulate();

 private:
  fold_input input_of(node_id id);
  std::uint32_t find(node_id id, const fold_input& input, bool scans);
  std::pair<section, bool> lower_operator(node_id id, const function& combine);

  kernel_context& context_;
  kernel& kernel_;
  std::vector<fold_input> inputs_;
  std::vector<scan_reads> reads_;
};

}  // namespace fuselage::detail::fusion
