#include "fusion/scalar/tokens.hpp"

#include <algorithm>
#include <string>

namespace fuselage::detail::fusion {
namespace {

bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }

/// Bytes above 127 are letters in UTF-8.
bool continues_word(char c) {
  return is_decimal_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0;
}

/// The length up to the end of the first `mark` after `from`.
std::size_t length_through(std::string_view text, std::string_view mark, std::size_t from) {
  const std::size_t at = text.find(mark, from);
  return at == std::string_view::npos ? text.size() : at + mark.size();
}

/// A quote that is not closed ends with its line.
std::size_t quoted_length(std::string_view text, std::size_t quote) {
  std::size_t at = quote + 1;
  while (at < text.size() && text[at] != text[quote] && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

std::size_t number_length(std::string_view text) {
  std::size_t at = 1;
  for (; at < text.size(); ++at) {
    const char c = text[at];
    const bool is_sign =
        (c == '+' || c == '-') && std::string_view("eEpP").find(text[at - 1]) != std::string_view::npos;
    const bool is_separator = c == '\'' && at + 1 < text.size() && continues_word(text[at + 1]);
    if (!continues_word(c) && c != '.' && !is_sign && !is_separator) break;
  }
  return at;
}

token first_token(std::string_view text) {
  using form = token::form;
  if (is_decimal_digit(text[0]) || (text[0] == '.' && text.size() > 1 && is_decimal_digit(text[1])))
    return {form::literal, text.substr(0, number_length(text))};

  const std::string_view word(text.begin(), std::find_if_not(text.begin(), text.end(), continues_word));
  const std::string_view rest = text.substr(word.size());
  const bool is_raw = word.ends_with('R') && rest.starts_with('"');
  const std::string_view prefix = word.substr(0, word.size() - is_raw);
  if ((rest.starts_with('"') || rest.starts_with('\'')) &&
      (prefix.empty() || prefix == "u8" || prefix == "u" || prefix == "U" || prefix == "L")) {
    if (!is_raw) return {form::literal, text.substr(0, quoted_length(text, word.size()))};
    const std::string end = ')' + std::string(rest.substr(1, rest.find('(') - 1)) + '"';
    return {form::literal, text.substr(0, length_through(text, end, word.size()))};
  }
  if (!word.empty()) return {form::word, word};

  for (const std::string_view sign :
       {"<<=", ">>=", "::", "->", "++", "--", "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="}) {
    if (text.starts_with(sign)) return {form::punctuation, text.substr(0, sign.size())};
  }
  return {form::punctuation, text.substr(0, 1)};
}

}  // namespace

std::vector<token> tokens_of(std::string_view text) {
  std::vector<token> tokens;
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n\f\v"), text.size()));
    if (text.empty()) return tokens;
    if (text.starts_with("//") || text.starts_with("/*")) {
      text.remove_prefix(length_through(text, text[1] == '/' ? "\n" : "*/", 2));
    } else {
      text.remove_prefix(tokens.emplace_back(first_token(text)).text.size());
    }
  }
}

}  // namespace fuselage::detail::fusion
