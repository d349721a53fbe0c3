// Prints a planned kernel. The two languages differ only in the signature and in the parts that they call.
#pragma once

#include <cstdint>
#include <string>

#include "fusion/plan/program.hpp"

namespace fuselage::detail::fusion {

enum class language : std::uint8_t { cuda, cpp };

/// Includes no header, and holds nothing that varies between requests with one key.
std::string source_of(const kernel& printed, language dialect);

}  // namespace fuselage::detail::fusion
