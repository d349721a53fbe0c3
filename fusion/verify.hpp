// How the compiler reports that it has broken one of its own rules.
#pragma once

#include <string_view>

namespace fuselage::detail::fusion {

/// Throws an `error` that asks for a bug report, and quotes `broken`, unless `holds`.
void ensure(bool holds, std::string_view broken);

}  // namespace fuselage::detail::fusion
