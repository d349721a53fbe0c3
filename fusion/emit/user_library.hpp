// Chooses the parts of kernels/user that source functors need, as each part that is left out saves compile time.
#pragma once

#include <set>
#include <string_view>

namespace fuselage::detail::fusion {

/// `text` holds the functors and their calls.
std::set<std::string_view> library_parts_for(std::string_view text);

}  // namespace fuselage::detail::fusion
