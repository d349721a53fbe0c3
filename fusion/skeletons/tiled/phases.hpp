// Divides a body with scans into phases. Each is the part of the body that one round of scans needs, or that the
// outputs do. Scans that do not depend on one another share a round.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "fusion/plan/kernel.hpp"

namespace fuselage::detail::fusion {

/// One pass over a tile's items.
struct phase {
  section body;
  bool in_order;                                        ///< Whether each thread takes a blocked range of them.
  std::vector<std::uint32_t> carried = {};              ///< The scans that cross threads and tiles after it.
  std::map<std::uint32_t, std::uint32_t> tallies = {};  ///< Those of them that only count an array of flags, with it.
};

/// A compaction from shared arrays. In its sections, the position is the item's rank among those that go the same way.
struct compacted_store {
  std::uint32_t ranks;
  std::uint32_t flags;  ///< The array that holds the mask.
  section kept;
  section dropped;
  /// Whether it first moves the kept items together in their arrays. That makes its stores faster, and leaves the
  /// arrays unfit for any other use.
  bool moves_items = false;
};

struct phasing {
  /// In shared memory, with a place for each item of a tile.
  struct array {
    type of;
    bool is_flags;                ///< Bools, a bit each.
    std::uint32_t place;          ///< The array whose memory it has: itself, or an earlier one.
    std::uint32_t staged = none;  ///< The access whose items are copied into it before the first phase.
    bool arrives_later = false;   ///< Whether that copy may end after the first phase.
  };

  std::vector<array> arrays;
  std::vector<phase> phases;
  std::vector<compacted_store> compacted_stores;

  /// A scan that counts flags while later copies arrive, and its array of flags. It is the first of the first round.
  std::pair<std::uint32_t, std::uint32_t> early_tally{none, none};

  bool has_later_copies() const;

  /// What a run of items takes in the arrays before `end`.
  std::uint32_t run_bytes(std::uint32_t run, std::uint32_t end = none) const;
};

/// Whether an input can be copied whole into a shared array.
bool can_be_staged(const kernel& lowered, const tile_access& access);

/// Every phase goes over the items in order, and computes all that it needs from the inputs.
phasing direct_phases(const kernel& lowered);

/// What needs no scan is computed once and kept in shared arrays, and outputs leave through the same arrays.
/// Gives no phases if an item would take more than `most_bytes`. Inputs are staged if `stages` and if they fit.
phasing shared_phases(const kernel& lowered, std::uint32_t most_bytes, bool stages);

}  // namespace fuselage::detail::fusion
