#include "fusion/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace fuselage::detail::fusion {

digest digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

}  // namespace fuselage::detail::fusion
