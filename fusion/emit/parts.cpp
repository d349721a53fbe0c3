#include "fusion/emit/parts.hpp"

#include <map>

namespace fuselage::detail::fusion {
namespace {

void paste(std::string_view name, std::set<std::string_view>& done, std::string& out) {
  constexpr std::string_view include = "#include \"fusion/";
  if (!done.insert(name).second) return;
  std::string own;
  for (std::string_view rest = text_of_part(name); !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n') + 1);
    rest.remove_prefix(line.size());
    if (line.starts_with(include)) {
      const std::size_t first = line.find('/', include.size()) + 1;
      paste(line.substr(first, line.rfind('"') - first), done, out);
    } else if (!line.starts_with("#pragma once") && !line.starts_with("// clang-format") &&
               !(line == "\n" && own.ends_with("\n\n"))) {
      own += line;
    }
  }
  out += own + "\n";
}

}  // namespace

std::string_view text_of_part(std::string_view name) {
  static const auto* const parts = new std::map<std::string_view, std::string_view>{
#include "embedded_parts.inc"
  };
  return parts->at(name);
}

std::string paste_parts(const std::set<std::string_view>& names) {
  std::set<std::string_view> done;
  std::string out;
  for (const std::string_view name : names) paste(name, done, out);
  return out;
}

}  // namespace fuselage::detail::fusion
