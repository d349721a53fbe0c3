#include "fusion/emit/user_code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <locale>
#include <set>

#include "fusion/emit/parts.hpp"
#include "fusion/emit/user_types.hpp"

namespace fuselage::detail::fusion {
namespace {

/// Whether a brace after this text looks like a block's, and not a list's.
bool starts_block(std::string_view before) {
  return before.ends_with(')') ||
         (before.ends_with(' ') && !before.ends_with("= ") && !before.ends_with(", ") && !before.ends_with("return "));
}

/// A macro's text has lost its line breaks. This puts them back after statements, and around blocks.
std::string in_lines(std::string_view text) {
  std::string out = "  ";
  std::string open;  // '{' for a block; '(' for any other bracket
  char quote = 0;
  const auto new_line = [&] {
    out.erase(out.find_last_not_of(" \n") + 1);
    out += "\n" + std::string(2 + 2 * std::count(open.begin(), open.end(), '{'), ' ');
  };
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    const char before = at > 0 ? text[at - 1] : ' ';
    if (quote != 0) {
      out += c;
      if (c == '\\') out += text[++at];
      if (c == quote) quote = 0;
      continue;
    }
    const bool ends_block = c == '}' && open.ends_with('{');
    if (c == '"' || (c == '\'' && !std::isxdigit(before, std::locale::classic()))) quote = c;
    if (c == '(' || c == '{') open += c == '{' && starts_block(text.substr(0, at)) ? '{' : '(';
    if ((c == ')' || c == '}') && !open.empty()) open.pop_back();
    if (ends_block) new_line();
    if (c != ' ' || out.back() != ' ') out += c;
    const bool ends_line = c == ';' || c == '{' ||
                           (ends_block && text.substr(at).starts_with("} ") && !text.substr(at).starts_with("} else"));
    if (ends_line && !open.ends_with('(')) new_line();
  }
  return out.erase(out.find_last_not_of(" \n") + 1);
}

std::string name_in_kernel(const source_text& functor) { return functor.name.empty() ? "lambda" : functor.name; }

std::string definition_of(const source_text& functor) {
  if (functor.form == text_form::function) return functor.text + "\n";
  // Line breaks would change a raw string.
  const std::string text = functor.text.find("R\"") == std::string::npos ? in_lines(functor.text) : functor.text;
  if (functor.form == text_form::members) return fmt::format("struct {} {{\n{}\n}};\n", functor.name, text);
  return fmt::format(
      "template <class... Given>\nFL_INLINE auto {}(Given&&... given) {{\n  return "
      "{}(static_cast<Given&&>(given)...);\n}}\n",
      name_in_kernel(functor), text.substr(text.find('[')));
}

/// The first callee with the same text, whose namespace a callee shares.
std::uint32_t home_of(const kernel& printed, std::uint32_t callee) {
  const auto is_same = [&](const kernel_callee& other) { return other.text->key == printed.callees[callee].text->key; };
  return std::find_if(printed.callees.begin(), printed.callees.end(), is_same) - printed.callees.begin();
}

std::string opening_of(std::uint32_t home) { return fmt::format("\nnamespace source{} {{\n", home); }

std::vector<text_ptr> with_helpers(const text_ptr& functor) {
  std::vector<text_ptr> all = functor->helpers;
  all.push_back(functor);
  return all;
}

/// Those of its signatures first, so that they win over others of the same name.
std::vector<const type_tree*> structs_of(const kernel& printed, std::uint32_t home) {
  std::vector<const type_tree*> found;
  for (std::uint32_t k = 0; k < printed.callees.size(); ++k) {
    if (home_of(printed, k) != home) continue;
    const call_signature& signature = *printed.callees[k].signature;
    for (const type_tree* parameter : signature.parameters) find_structs(*parameter, found);
    if (signature.result != nullptr) find_structs(*signature.result, found);
  }
  for (const type_tree* record : registered_structs()) {
    if (mentions(*printed.callees[home].text, short_name(*record))) find_structs(*record, found);
  }
  return found;
}

}  // namespace

std::string user_code_of(listing& out) {
  const kernel& printed = out.printed;
  std::vector<const type_tree*> structs;
  std::string functors;
  for (std::uint32_t home = 0; home < printed.callees.size(); ++home) {
    if (home_of(printed, home) != home) continue;
    functors += opening_of(home);
    std::set<std::string> named;
    for (const type_tree* record : structs_of(printed, home)) {
      find_structs(*record, structs);
      if (named.insert(short_name(*record)).second) functors += fmt::format("using {};\n", user_type_name(*record));
    }
    for (const text_ptr& each : with_helpers(printed.callees[home].text)) functors += definition_of(*each);
    functors += fmt::format("}}  // namespace source{}\n", home);
  }
  if (functors.empty()) return {};

  std::string text = "// The source functors.\n\nnamespace user {\n";
  for (const type_tree* record : structs) text += "\n" + user_struct(*record);
  text += functors + "\n}  // namespace user\n\n";
  out.parts.insert("user/standard.hpp");
  const std::string all = text + out.text;
  if (mentions(all, "tuple") || mentions(all, "pair") || mentions(all, "array") || mentions(all, "get") ||
      mentions(all, "make_tuple") || mentions(all, "make_pair") || mentions(all, "tie"))
    out.parts.insert("user/tuples.hpp");
  if (all.find("_distribution") != std::string::npos || mentions(all, "default_random_engine") ||
      mentions(all, "minstd_rand")) {
    text.insert(0, fmt::format("namespace user::fuselage::stl::inline random {{\n\n{}}}\n\n",
                               paste_parts({"user/random_numbers.hpp"})));
  }
  if (mentions(all, "device_ptr") || mentions(all, "raw_pointer_cast")) out.parts.insert("user/pointers.hpp");
  if (mentions(all, "half") || mentions(all, "bfloat16") || mentions(all, "complex"))
    out.parts.insert("user/numbers.hpp");
  if (out.dialect == language::cuda) return text;
  return fmt::format("namespace user {{\n\n{}}}  // namespace user\n\n{}", paste_parts({"user/cuda_names.hpp"}), text);
}

std::string user_name_of(const kernel& printed, std::uint32_t callee) {
  return fmt::format("user::source{}::{}", home_of(printed, callee), name_in_kernel(*printed.callees[callee].text));
}

std::string changing_call(const std::string& functor, std::string_view references) {
  std::vector<std::string> cells;
  std::string arguments;
  for (const char mark : references) {
    if (mark != ')' && !arguments.empty() && !arguments.ends_with('(')) arguments += ", ";
    if (mark == '(' && !arguments.empty()) arguments += "user::std::forward_as_tuple";
    arguments += mark == '*' ? cells.emplace_back(fmt::format("cell{}", cells.size())) : std::string(1, mark);
  }
  return fmt::format("[&](auto {}) {{ {}{}; return user::std::make_tuple({}); }}", fmt::join(cells, ", auto "), functor,
                     arguments, fmt::join(cells, ", "));
}

bool mentions(const kernel& printed, std::string_view word) {
  return std::any_of(printed.callees.begin(), printed.callees.end(),
                     [&](const kernel_callee& each) { return mentions(*each.text, word); });
}

std::string origin_of(const kernel& printed, std::string_view source, std::size_t line) {
  const auto line_of = [&](std::size_t at) -> std::size_t {
    return 1 + std::count(source.begin(), source.begin() + at, '\n');
  };
  for (std::uint32_t home = 0; home < printed.callees.size(); ++home) {
    if (home_of(printed, home) != home) continue;
    std::size_t at = source.find(opening_of(home));
    for (const text_ptr& each : with_helpers(printed.callees[home].text)) {
      const std::string definition = definition_of(*each);
      const std::size_t first = source.find(definition, at);
      at = first + definition.size();
      if (line >= line_of(first) && line < line_of(at)) return each->place;
    }
  }
  return {};
}

}  // namespace fuselage::detail::fusion
