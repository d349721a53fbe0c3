// The memory of a sequence that is spread across ranks. Its storage has the length of the whole, and no address.
#pragma once

#include <fuselage/detail/shards.hpp>
#include <vector>

#include "fusion/graph/node.hpp"

namespace fuselage::detail {

struct shards {
  std::shared_ptr<ranks> group;
  std::vector<std::int64_t> starts;  ///< The position of each rank's first item, and then the length.
  view own;
};

namespace fusion {

/// It waits, if only the device knows the length.
inline std::int64_t exact_length(const view& memory) { return memory.dynamic ? memory.dynamic->get() : memory.length; }

/// `count` items of an input from `first`. If it is sharded, they must be this rank's.
node_ptr part_of_input(const node& input, std::int64_t first, std::int64_t count);

}  // namespace fusion
}  // namespace fuselage::detail
