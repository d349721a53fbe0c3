// Splits C++ text into tokens, so that what stands in a literal or a comment is never taken for code.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace fuselage::detail::fusion {

struct token {
  enum class form : std::uint8_t { word, literal, punctuation };

  form is;
  std::string_view text;  ///< A part of the text that was split.

  bool is_word() const { return is == form::word; }
};

/// Leaves out white space and comments.
std::vector<token> tokens_of(std::string_view text);

/// The text of token `k`. It is empty outside the list, where an index that went below 0 also lies.
inline std::string_view text_at(const std::vector<token>& tokens, std::size_t k) {
  return k < tokens.size() ? tokens[k].text : "";
}

}  // namespace fuselage::detail::fusion
