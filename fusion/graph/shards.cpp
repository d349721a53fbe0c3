#include "fusion/graph/shards.hpp"

#include <fuselage/error.hpp>

#include "fusion/graph/rewriting.hpp"

namespace fuselage::detail {

void refuse_sharded() {
  throw error(
      "these items are sharded, so no rank has all of them. Take this rank's with fl::mpi::local, or all with "
      "fl::mpi::all_gather. fl::eval, fl::explain and assignment take them as they are.");
}

node_ptr fusion::part_of_input(const node& input, std::int64_t first, std::int64_t count) {
  view memory = *memory_of(input);
  if (const shards* parts = memory.current().parts.get()) {
    first = count > 0 ? first + memory.offset - parts->starts[parts->group->rank()] : 0;
    memory = parts->own;
  } else if (memory.dynamic) {
    memory = {memory.owner, 0, exact_length(memory), exact_length(memory)};
  }
  // A bare pointer's length means nothing, and all of it is wanted.
  if (memory.reach == view_extent::exact) memory = memory.part(first, count);
  return make_input(input.element, std::move(memory), input.shape);
}

}  // namespace fuselage::detail
