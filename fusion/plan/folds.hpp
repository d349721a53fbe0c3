// A kernel's reductions and scans. Equal operators over equal items share one. So do the counts of two opposite
// masks: the items that one drops are the position less those that it keeps.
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
  value_id has_before = no_value;  ///< `no_value` if it always has.
  leaves before = {};
  leaves after = {};
  value_id counted = no_value;  ///< If the scan only counts the items for which a bool is true, that bool.
  bool counts_rest = false;     ///< Whether `before` and `after` count the other items.
};

/// The fold that gives a reduction's result.
struct total_source {
  std::uint32_t slot;
  bool counts_rest = false;  ///< Whether the result is the number of items less that fold's total.
};

class fold_table {
 public:
  fold_table(kernel_context& context, kernel& into) : context_(context), kernel_(into) {}

  /// Adds the scan of a node to the body, unless it is there.
  scan_reads scan_of(node_id id);

  /// A scan whose total at the last item gives this reduction's. Its slot is `none` if there is no such scan.
  total_source scan_like(node_id id);

  std::uint32_t reduction_of(node_id id);

  /// Adds the reductions that are in use to the end of the body.
  void accumulate();

 private:
  fold_input input_of(node_id id);
  std::uint32_t find(node_id id, const fold_input& input, bool scans);
  value_id counted_flag(const fold_input& input, const section& combine) const;
  std::uint32_t find_opposite(node_id id, const fold_input& input);
  scan_reads rest_of(scan_reads opposite);
  section lower_operator(node_id id, const function& combine);

  kernel_context& context_;
  kernel& kernel_;
  std::vector<fold_input> inputs_;
  std::vector<scan_reads> reads_;
};

}  // namespace fuselage::detail::fusion
