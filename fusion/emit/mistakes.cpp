#include "fusion/emit/mistakes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>
#include <set>

#include "fusion/emit/user_code.hpp"
#include "fusion/emit/user_text.hpp"

namespace fuselage::detail::fusion {
namespace {

constexpr std::size_t most_errors = 3;
constexpr std::size_t most_lines = 24;
constexpr std::size_t longest_line = 400;

std::vector<std::string_view> lines_in(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

struct diagnostic {
  std::size_t line;
  std::string text;
  bool is_error;
};

/// NVRTC writes "kernel.cu(12): error", and the host's compilers "kernel.cpp:12:5: error". The lines that led to a
/// template's error are noted too.
std::vector<diagnostic> diagnostics_in(std::string_view log) {
  const std::regex located(R"(\.c(?:u\(|pp:)(\d{1,9})[):\d]* +(.*))");
  const std::regex instantiated(R"(at line (\d{1,9}))");
  std::vector<diagnostic> found;
  bool is_in_warning = false;
  for (const std::string_view whole : lines_in(log)) {
    const std::string line(whole.substr(0, longest_line));
    if (std::smatch match; std::regex_search(line, match, located)) {
      const std::string text = match[2];
      const bool is_error = text.starts_with("error") || text.starts_with("fatal") || text.starts_with("catastrophic");
      is_in_warning = text.starts_with("warning") || (is_in_warning && !is_error);
      if (!is_in_warning) found.push_back({std::stoul(match[1]), text, is_error});
    } else if (const std::string end(whole.substr(whole.size() - line.size()));
               !is_in_warning && std::regex_search(end, match, instantiated)) {
      found.push_back({std::stoul(match[1]), "", false});
    }
  }
  return found;
}

/// A functor's lines in the kernel, counted from 1.
struct excerpt {
  text_ptr functor;
  std::size_t first;
  std::size_t end;

  bool holds(const diagnostic& said) const { return said.line >= first && said.line < end; }
};

std::vector<excerpt> excerpts_of(const kernel& printed, const user_types& types, std::string_view source) {
  const auto line_of = [&](std::size_t at) -> std::size_t {
    return 1 + std::count(source.begin(), source.begin() + at, '\n');
  };
  std::vector<excerpt> found;
  std::size_t at = source.find(user_code_heading);
  for (const text_ptr& each : pasted_texts(printed, types)) {
    const std::string definition = definition_of(*each, types);
    const std::size_t first = source.find(definition, at);
    at = first + definition.size();
    found.push_back({each, line_of(first), line_of(at)});
  }
  return found;
}

/// With a mark on each line that a diagnostic names.
std::string listing_of(const excerpt& shown, const std::vector<diagnostic>& said, std::string_view source) {
  const std::vector<std::string_view> lines = lines_in(source);
  const auto first_said = std::find_if(said.begin(), said.end(), [&](const diagnostic& d) { return shown.holds(d); });
  const std::size_t middle = first_said != said.end() ? first_said->line : shown.first;
  const std::size_t first = std::max(shown.first + most_lines / 2, middle) - most_lines / 2;
  std::string text;
  for (std::size_t line = first; line < std::min(shown.end, first + most_lines); ++line) {
    const bool is_marked = std::any_of(said.begin(), said.end(), [&](const diagnostic& d) {
      return d.line == line && (d.is_error || line == middle);
    });
    text += fmt::format("{} {:3}  {}\n", is_marked ? '>' : ' ', line - shown.first + 1, lines[line - 1]);
  }
  return text;
}

std::string remedy_for(const std::vector<excerpt>& suspects, const user_types& types, std::string_view errors) {
  if (errors.find("fuselage: ") != std::string_view::npos) return {};
  for (const excerpt& each : suspects) {
    for (const auto& [name, doubt] : types.bindings_of(*each.functor).doubts) {
      if (mentions(errors, name)) return doubt + "\n";
    }
  }
  for (const type_tree* type : types.declared()) {
    if (!mentions(errors, short_name(*type)) || type->text != nullptr) continue;
    if (type->is == type_tree::form::enumeration) {
      return fmt::format(
          "A kernel has none of the operators of {}, and of its enumerators one for each value from -128 to 255 and "
          "each power of two. Cast to an integer.\n",
          type->name);
    }
    return fmt::format(
        "A kernel has the data members of {}, their initial values, and constructors that only store their arguments. "
        "For its other constructors, its member functions and its operators, define it with FUSELAGE_FUNCTOR.\n",
        type->name);
  }
  return "A kernel sees nothing from outside a functor's own text. Make values members, bring in functors with uses(), "
         "give structs to FUSELAGE_STRUCT, and write out type aliases.\n";
}

}  // namespace

std::string describe_mistake(const kernel& printed, std::string_view source, std::string_view failure) {
  const std::string_view log = failure.substr(0, failure.find("\n   1  // Generated"));
  const std::vector<diagnostic> said = diagnostics_in(log);
  const user_types types(printed);
  std::vector<excerpt> suspects = excerpts_of(printed, types, source);
  for (const diagnostic& each : said) {
    const auto found = std::find_if(suspects.begin(), suspects.end(), [&](const excerpt& e) { return e.holds(each); });
    if (found == suspects.end()) continue;
    suspects = {excerpt(*found)};
    break;
  }

  std::string errors;
  std::size_t count = 0;
  for (const diagnostic& each : said) {
    // After another error, an assertion of ours is only its echo.
    const bool is_echo = count > 0 && each.text.find("fuselage: ") != std::string::npos;
    if (!each.is_error || is_echo || count++ >= most_errors) continue;
    const bool is_own = suspects.size() == 1 && suspects[0].holds(each);
    errors += (is_own ? fmt::format("line {}: ", each.line - suspects[0].first + 1) : "") + each.text + "\n";
  }
  // The linker and the assembler name no line.
  if (count == 0) errors = log.substr(log.find('\n') + 1);

  std::set<std::string> places;
  std::string listings;
  for (const excerpt& each : suspects) {
    places.insert(each.functor->place);
    listings += listing_of(each, said, source) + "\n";
  }
  return fmt::format("the source functor at {} has a mistake.\n{}\n{}{}Set FUSELAGE_DUMP_DIR to see the whole kernel.",
                     fmt::join(places, " or at "), errors, listings, remedy_for(suspects, types, errors));
}

}  // namespace fuselage::detail::fusion
