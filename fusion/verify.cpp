#include "fusion/verify.hpp"

#include <fmt/core.h>

#include <fuselage/error.hpp>

namespace fuselage::detail::fusion {

void report_bug(const char* broken) {
  throw error(fmt::format(
      "Fuselage has a bug: {}. Please report it. Meanwhile, evaluate the graph's stages into vectors one by one.",
      broken));
}

}  // namespace fuselage::detail::fusion
