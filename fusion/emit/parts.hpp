// The hand-written files under fusion/kernels, which the build embeds.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace fuselage::detail::fusion {

std::string_view text_of_part(std::string_view name);

/// The named parts and those that they include, each once and in a valid order, as text that includes nothing.
std::string paste_parts(const std::set<std::string_view>& names);

}  // namespace fuselage::detail::fusion
