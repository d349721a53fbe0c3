// Settings from the environment. A variable that is blank counts as unset, and one with a bad value throws.
#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>

namespace fuselage::detail::jit {

/// Removes the white space and the pair of quotes that an env file, or a script with CRLF line ends, leaves around a
/// value.
std::string unquoted(std::string_view typed);

/// The same, in lower case.
std::string word_from(std::string_view typed);

/// A whole number, which its `unit` may follow. `name` is the variable or option, for the error.
std::uint32_t number_from(std::string_view name, std::string_view typed, std::string_view unit);

/// An absolute path, or an empty one for blank text. A relative path keeps its first meaning if the working directory
/// changes later. Throws if the text holds a tilde or a variable that no shell has expanded.
std::filesystem::path path_from(std::string_view name, std::string_view typed);

// These apply the functions above to a variable.
std::string setting(const char* name, const char* otherwise = "");
std::string word_setting(const char* name);
std::uint32_t number_setting(const char* name, std::uint32_t otherwise, std::string_view unit);
std::filesystem::path path_setting(const char* name);

/// The position of the variable's value among `choices`. The first is the default.
std::size_t choice_setting(const char* name, std::initializer_list<std::string_view> choices);

/// From TMPDIR or its synonyms. The standard library's own function takes an empty variable for a folder's name.
std::filesystem::path temporary_folder();

}  // namespace fuselage::detail::jit
