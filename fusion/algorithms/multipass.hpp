// Makes the primitives that read their source as a table.
#pragma once

#include "fusion/algorithms/maps.hpp"

namespace fuselage::detail::fusion {

/// `parameter` is a single value, and `offsets` a table. Either may be null.
value new_multipass(primitive_kind method, const char* name, const layout* element, value source, const extent& over,
                    value parameter = {}, value offsets = {});

/// The items of one that gives fewer than it reads, with their count.
value with_merged_count(const value& combined, size bound);

/// A table that is in memory, or nearly as cheap to read at any position.
value searchable(value table);

/// The neighbouring items of this size that a thread folds in shared memory. An odd number keeps threads on different
/// banks.
constexpr std::uint32_t folded_per_thread(std::uint32_t bytes) {
  return bytes <= 4 ? 15 : bytes <= 8 ? 11 : bytes <= 16 ? 7 : bytes <= 32 ? 5 : 3;
}

/// A tile of larger items than this would not fit a block.
constexpr std::uint32_t most_folded_bytes = 64;

}  // namespace fuselage::detail::fusion
