// The message for a kernel that does not compile because of a source functor.
#pragma once

#include <string>
#include <string_view>

#include "fusion/plan/kernel.hpp"

namespace fuselage::detail::fusion {

/// Where the functor starts, the compiler's first errors, the functor's lines, and the remedy.
/// `failure` holds the compiler's log, and then the numbered `source`.
std::string describe_mistake(const kernel& printed, std::string_view source, std::string_view failure);

}  // namespace fuselage::detail::fusion
