// The hand-written files of device code, which the build embeds. A part's name is its path from fusion/kernels or
// fusion/skeletons.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace fuselage::detail::fusion {

std::string_view text_of_part(std::string_view name);

/// The named parts and those that they include, each once and in a valid order, as text that includes nothing.
std::string paste_parts(const std::set<std::string_view>& names);

}  // namespace fuselage::detail::fusion
