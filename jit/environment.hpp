// Settings from the environment.
#pragma once

#include <cstdlib>
#include <string>

namespace fuselage::detail::jit {

/// A variable that is empty counts as unset.
inline std::string setting(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

}  // namespace fuselage::detail::jit
