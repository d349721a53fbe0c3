// One compiled kernel, and its form on disk. docs/cache.md gives the format.
#pragma once

#include <fuselage/plan.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "fusion/hash.hpp"

namespace fuselage::detail::jit {

struct entry {
  fusion::digest key{};
  kernel_resources resources;
  std::string name;
  std::string target;  ///< "cpu", or such as "sm_90".
  std::string source;
  std::string binary;  ///< A cubin, PTX or a shared object.
};

std::string encode(const entry& built);

/// Gives nothing for bytes that are damaged, or in a format from a later release.
std::optional<entry> decode(std::string_view bytes);

}  // namespace fuselage::detail::jit
