#include "jit/environment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <cstdlib>
#include <fuselage/error.hpp>

namespace fuselage::detail::jit {

std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

std::string word_setting(const char* name) {
  return boost::to_lower_copy(boost::trim_copy(setting(name), std::locale::classic()), std::locale::classic());
}

std::size_t choice_setting(const char* name, std::initializer_list<std::string_view> choices) {
  const std::string given = word_setting(name);
  const auto* found = given.empty() ? choices.begin() : std::find(choices.begin(), choices.end(), given);
  if (found != choices.end()) return found - choices.begin();
  throw error(fmt::format("{} is \"{}\". Set it to {} or {}, or unset it.", name, setting(name),
                          fmt::join(choices.begin(), choices.end() - 1, ", "), choices.end()[-1]));
}

std::uint32_t number_setting(const char* name, std::uint32_t otherwise, std::string_view unit) {
  const std::string given = word_setting(name);
  std::uint32_t number = otherwise;
  const char* end = given.data() + given.size();
  const auto parsed = std::from_chars(given.data(), end, number);
  if (given.empty() || (parsed.ec == std::errc{} && parsed.ptr == end)) return number;
  throw error(fmt::format("{} is \"{}\". Set it to a whole number of {}, such as {}, or unset it.", name, setting(name),
                          unit, otherwise));
}

}  // namespace fuselage::detail::jit
