// 128-bit digests, for keys and checksums.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace fuselage::detail::fusion {

using digest = std::array<std::uint64_t, 2>;

digest digest_of(std::string_view bytes);

struct digest_hash {
  std::size_t operator()(const digest& key) const { return key[0]; }
};

}  // namespace fuselage::detail::fusion
