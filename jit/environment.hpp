// Settings from the environment. A variable that is empty counts as unset, and one with a bad value throws.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace fuselage::detail::jit {

std::string setting(const char* name, const char* otherwise = "");

/// In lower case, and without the white space around it.
std::string word_setting(const char* name);

/// The position of the variable's value among `choices`. The first is the default.
std::size_t choice_setting(const char* name, std::initializer_list<std::string_view> choices);

std::uint32_t number_setting(const char* name, std::uint32_t otherwise, std::string_view unit);

}  // namespace fuselage::detail::jit
