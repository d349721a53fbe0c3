#include "fusion/emit/user_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "fusion/scalar/tokens.hpp"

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
  const auto new_line = [&] {
    out.erase(out.find_last_not_of(" \n") + 1);
    out += "\n" + std::string(2 + 2 * std::count(open.begin(), open.end(), '{'), ' ');
  };
  for (const token& each : tokens_of(text)) {
    const std::string_view word = each.text;
    const std::string_view before = text.substr(0, word.data() - text.data());
    const std::string_view after = text.substr(before.size() + word.size());
    const bool ends_block = word == "}" && open.ends_with('{');
    if (word == "(" || word == "{") open += word == "{" && starts_block(before) ? '{' : '(';
    if ((word == ")" || word == "}") && !open.empty()) open.pop_back();
    if (ends_block) new_line();
    if (before.ends_with(' ') && out.back() != ' ') out += ' ';
    out += word;
    const bool ends_line =
        word == ";" || word == "{" || (ends_block && after.starts_with(' ') && !after.starts_with(" else"));
    if (ends_line && !open.ends_with('(')) new_line();
  }
  return out.erase(out.find_last_not_of(" \n") + 1);
}

/// With the kernel's name for each qualified one.
std::string with_kernel_names(const source_text& functor, const user_types& types) {
  std::string text;
  std::size_t done = 0;
  for (const name_bindings::qualified& each : types.bindings_of(functor).qualified_names) {
    text += fmt::format("{}user::{}::{}", std::string_view(functor.text).substr(done, each.first - done),
                        types.namespace_of(*each.type), each.name);
    done = each.first + each.size;
  }
  text += functor.text.substr(done);

  // The kernel's own `::std` is not the one that source functors get.
  std::string renamed;
  done = 0;
  const std::vector<token> tokens = tokens_of(text);
  for (std::size_t k = 0; k < tokens.size(); ++k) {
    const std::string_view next = text_at(tokens, k + 1);
    const std::size_t at = tokens[k].text.data() - text.data();
    const bool is_global = tokens[k].text == "::" && (k == 0 || !tokens[k - 1].is_word() || text[at - 1] == ' ') &&
                           text_at(tokens, k - 1) != "cuda";
    if (!is_global || (next != "std" && next != "fuselage" && next != "thrust" && next != "cuda")) continue;
    renamed += text.substr(done, at - done) + "::user";
    done = at;
  }
  return renamed + text.substr(done);
}

/// Whether the variable that is named at token `k` is assigned to there.
bool is_assigned(const std::vector<token>& tokens, std::size_t k) {
  static const std::set<std::string_view> changes{
      "=", "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="};
  const std::string_view before = text_at(tokens, k - 1);
  const bool is_declared_here = tokens[k - 1].is_word() && before != "return" && before != "else" && before != "do";
  if (before == "." || before == "->" || is_declared_here) return false;
  int depth = 0;
  for (++k; k < tokens.size() && (depth > 0 || tokens[k].text == "[" || tokens[k].text == "."); ++k) {
    depth += (tokens[k].text == "[") - (tokens[k].text == "]");
    if (depth == 0 && tokens[k].text == ".") ++k;
  }
  return before == "++" || before == "--" || changes.contains(text_at(tokens, k));
}

/// A static variable that the text changes, or a static data member, which the program may change. Else nothing.
std::string_view changing_static(const source_text& functor, const std::vector<token>& tokens) {
  static const std::set<std::string_view> ends_of_name{"=", ";", "{", "[", "(", ""};
  static const std::set<std::string_view> harmless{"const", "constexpr", "__shared__"};
  int depth = 0;
  for (std::size_t k = 0; k < tokens.size(); ++k) {
    depth += (tokens[k].text == "{") - (tokens[k].text == "}");
    if (tokens[k].text != "static" && tokens[k].text != "thread_local") continue;
    bool is_harmless = harmless.contains(text_at(tokens, k - 1));
    while (!ends_of_name.contains(text_at(tokens, k + 1))) is_harmless |= harmless.contains(tokens[++k].text);
    if (is_harmless || text_at(tokens, k + 1) == "(" || text_at(tokens, k - 1) == "operator") continue;
    if (depth == 0 && functor.form == text_form::members && tokens[k].text != "operator") return tokens[k].text;
    for (std::size_t use = k + 1; use < tokens.size(); ++use) {
      if (tokens[use].text == tokens[k].text && is_assigned(tokens, use)) return tokens[k].text;
    }
  }
  return {};
}

/// Whether the text declares something with this type, and so does not mean a function of that name.
bool uses_as_type(const std::vector<token>& tokens, std::string_view name) {
  for (std::size_t k = 0; k + 1 < tokens.size(); ++k) {
    const std::string_view after = tokens[k + 1].text;
    if (tokens[k].text == name && text_at(tokens, k - 1) != "::" &&
        (tokens[k + 1].is_word() || after == "&" || after == "*" || after == ">"))
      return true;
  }
  return false;
}

std::string assertions_of(const source_text& functor) {
  const std::vector<token> tokens = tokens_of(functor.text);
  const auto has = [&](std::string_view first, std::string_view second) {
    return std::adjacent_find(tokens.begin(), tokens.end(), [&](const token& a, const token& b) {
             return a.text == first && b.text == second;
           }) != tokens.end();
  };
  std::string text;
  if (functor.form == text_form::function) return text;
  if (has("long", "double") || has("double", "long")) {
    text +=
        "#ifdef __CUDACC__\nstatic_assert(false, \"fuselage: a GPU has no long double, and would compute in double. "
        "Use double.\");\n#endif\n";
  }
  if (const std::string_view name = changing_static(functor, tokens); !name.empty()) {
    text += fmt::format(
        "static_assert(false, \"fuselage: a kernel would have its own copy of the static variable {}, which all its "
        "threads share. Make it constexpr or a plain member, or hold a pointer to device memory.\");\n",
        name);
  }
  if (functor.is_char_signed != std::is_signed_v<char> && mentions(functor.text, "char")) {
    text += fmt::format(
        "static_assert((char(-1) < 0) == {}, \"fuselage: a kernel's char has the system's sign, which the program's "
        "options change. Build without -fsigned-char and -funsigned-char, or use std::int8_t.\");\n",
        functor.is_char_signed);
  }
  return text;
}

}  // namespace

std::string using_declarations(const source_text& functor, const user_types& types) {
  const name_bindings& bound = types.bindings_of(functor);
  std::string text;
  for (const auto& [name, type] : bound.plain_names) {
    if (name != functor.name) text += fmt::format("using {}::{};\n", types.namespace_of(*type), name);
  }
  for (const std::string name : {"half", "bfloat16"}) {
    const bool is_free = !bound.plain_names.contains(name) && !bound.doubts.contains(name) && name != functor.name;
    if (is_free && functor.form != text_form::function && uses_as_type(tokens_of(functor.text), name))
      text += fmt::format("using fl::{};\n", name);
  }
  for (const auto& [name, doubt] : bound.doubts) {
    // It would otherwise be found among the kernel's own types.
    if (vector_size_in(name) > 0 && !bound.plain_names.contains(name)) text += fmt::format("struct {};\n", name);
  }
  return text;
}

std::string definition_of(const source_text& functor, const user_types& types) {
  const std::string text = with_kernel_names(functor, types);
  if (functor.form == text_form::function) return text + "\n";
  const std::string lines = in_lines(text);
  if (functor.form == text_form::members)
    return fmt::format("struct {} {{\n{}\n}};\n{}", functor.name, lines, assertions_of(functor));
  return fmt::format(
      "template <class... Given>\nFL_INLINE auto {}(Given&&... given) {{\n  return "
      "{}(static_cast<Given&&>(given)...);\n}}\n{}",
      name_in_kernel(functor), lines.substr(lines.find('[')), assertions_of(functor));
}

std::string name_in_kernel(const source_text& functor) { return functor.name.empty() ? "lambda" : functor.name; }

}  // namespace fuselage::detail::fusion
