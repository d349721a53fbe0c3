// What computing a node touches: the stored nodes that it needs, and the memory that the evaluation also writes.
#pragma once

#include <cstdint>
#include <vector>

#include "fusion/plan/cuts.hpp"

namespace fuselage::detail::fusion {

/// Where in a buffer an access falls.
enum class reach : std::uint8_t {
  own_item,  ///< at the position of the kernel's item
  single,    ///< on a scalar, in the epilogue
  anywhere,
  first_pass,  ///< anywhere, but before the kernel's own consumer runs
  behind,      ///< at or before the kernel's item, by a compaction in place
};

struct touch {
  node_id buffer;
  node_id overlap;
  reach where;
};

struct footprint {
  std::vector<node_id> needs;
  std::vector<touch> reads;
  std::vector<touch> writes;
  tiling tiles;
  bool needs_order = false;  ///< Whether it has a reduction that must see its items in order.

  void include(const footprint& more);
  /// Whether it could read one of the other's writes, if they shared a kernel. A kernel's stores follow its loads.
  bool sees_writes_of(const footprint& other) const;
  bool conflicts_with(const footprint& other) const;
};

/// Whether operand `slot` is a span through which the node's functor may see its own stores, in program order.
bool is_reference(const dataflow& graph, node_id id, std::size_t slot);

bool writes_to(const dataflow& graph, node_id id, std::size_t slot);

/// With `copied`, that of reading the node from where it was stored.
footprint footprint_of(const dataflow& graph, const partition& parts, node_id id, bool copied = false);

}  // namespace fuselage::detail::fusion
