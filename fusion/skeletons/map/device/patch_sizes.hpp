// The sizes of patches, which the host needs too.
#pragma once

namespace fuselage::parts {

// A GPU's thread has so much shared memory for a column of a patch, with its padding.
[[maybe_unused]] constexpr int most_column_bytes = 80;

// Of the CPU's patch.
[[maybe_unused]] constexpr int patch_side = 256;

// Of its copy. The padding spreads a column over the sets of the cache.
[[maybe_unused]] constexpr int patch_pitch = patch_side + 16;

}  // namespace fuselage::parts
