#include "fusion/skeletons/skeleton.hpp"

#include <array>

namespace fuselage::detail::fusion {

// NOLINTBEGIN(readability-redundant-declaration): a unity batch may have the definitions before this.
extern const skeleton map_skeleton, scan_skeleton, rows_skeleton, columns_skeleton, stencil_skeleton, grid_skeleton,
    radix_skeleton, merge_skeleton, select_skeleton, bins_skeleton, hash_skeleton, segments_skeleton, sliding_skeleton;
// NOLINTEND(readability-redundant-declaration)

std::span<const skeleton* const> all_skeletons() {
  static constexpr std::array all{&map_skeleton,     &scan_skeleton, &rows_skeleton,  &columns_skeleton,
                                  &stencil_skeleton, &grid_skeleton, &radix_skeleton, &merge_skeleton,
                                  &select_skeleton,  &bins_skeleton, &hash_skeleton,  &segments_skeleton,
                                  &sliding_skeleton};
  return all;
}

const skeleton& default_skeleton() { return *all_skeletons().front(); }

tiling tiling_of(const dataflow& graph, node_id id) {
  for (const skeleton* each : all_skeletons()) {
    if (const node_id claimed = each->claim(graph, id); claimed != none) return {each, claimed};
  }
  return {};
}

}  // namespace fuselage::detail::fusion
