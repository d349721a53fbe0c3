#include "jit/environment.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <cstdlib>
#include <fuselage/error.hpp>
#include <regex>

#include "jit/cache/once_map.hpp"

namespace fuselage::detail::jit {

std::string unquoted(std::string_view typed) {
  std::string text = boost::trim_copy(std::string(typed), std::locale::classic());
  const bool is_quoted = text.size() >= 2 && (text[0] == '"' || text[0] == '\'') && text.back() == text[0];
  return is_quoted ? boost::trim_copy(text.substr(1, text.size() - 2), std::locale::classic()) : text;
}

std::string word_from(std::string_view typed) { return boost::to_lower_copy(unquoted(typed), std::locale::classic()); }

std::uint32_t number_from(std::string_view name, std::string_view typed, std::string_view unit) {
  const std::string text = unquoted(typed);
  std::uint32_t number = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  // The unit may be cut short, as in "30s" and "512M".
  if (parsed.ec == std::errc{} && word_from(unit).starts_with(word_from(parsed.ptr))) return number;
  throw error(fmt::format("{} is \"{}\". Set it to a whole number of {} under 2^32, or unset it.", name, text, unit));
}

std::filesystem::path path_from(std::string_view name, std::string_view typed) {
  const std::string text = unquoted(typed);
  if (text.empty()) return {};
  std::error_code unreachable;
  const bool has_variable = text.find('$') != std::string::npos &&
                            std::regex_search(text, std::regex(R"(\$\{?[A-Z_])")) &&
                            !std::filesystem::exists(text, unreachable);
  if (text[0] == '~' || has_variable) {
    throw error(fmt::format("{} is \"{}\", with a {} that no shell has expanded. Write the path in full.", name, text,
                            text[0] == '~' ? "tilde" : "variable"));
  }
  if (text[0] == '/') return text;
  static auto& resolved = *new once_map<std::filesystem::path>;
  const auto resolve = [&] {
    std::filesystem::path whole = std::filesystem::absolute(text, unreachable);
    if (!unreachable) return whole;
    throw error(fmt::format("{} is \"{}\", and the working directory is gone. Write the path in full.", name, text));
  };
  return resolved.get(fusion::digest_of(text), resolve).first;
}

std::string setting(const char* name, const char* otherwise) {
  const char* typed = std::getenv(name);
  const std::string text = typed != nullptr ? unquoted(typed) : "";
  return text.empty() ? otherwise : text;
}

std::string word_setting(const char* name) { return word_from(setting(name)); }

std::uint32_t number_setting(const char* name, std::uint32_t otherwise, std::string_view unit) {
  const std::string text = setting(name);
  return text.empty() ? otherwise : number_from(name, text, unit);
}

std::filesystem::path path_setting(const char* name) { return path_from(name, setting(name)); }

std::size_t choice_setting(const char* name, std::initializer_list<std::string_view> choices) {
  const std::string given = word_setting(name);
  const auto* found = given.empty() ? choices.begin() : std::find(choices.begin(), choices.end(), given);
  if (found != choices.end()) return found - choices.begin();
  throw error(fmt::format("{} is \"{}\". Set it to {} or {}, or unset it.", name, setting(name),
                          fmt::join(choices.begin(), choices.end() - 1, ", "), choices.end()[-1]));
}

std::filesystem::path temporary_folder() {
  for (const char* name : {"TMPDIR", "TMP", "TEMP", "TEMPDIR"}) {
    if (std::filesystem::path named = path_setting(name); !named.empty()) return named;
  }
  return "/tmp";
}

}  // namespace fuselage::detail::jit
