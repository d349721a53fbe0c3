#include "fusion/emit/user_library.hpp"

#include <algorithm>
#include <fuselage/detail/type_name.hpp>
#include <map>

#include "fusion/emit/parts.hpp"
#include "fusion/scalar/tokens.hpp"

namespace fuselage::detail::fusion {
namespace {

/// `is_same_v` and `decay_t` go by the name of their trait.
std::string_view without_suffix(std::string_view word) {
  return word.ends_with("_v") || word.ends_with("_t") ? word.substr(0, word.size() - 2) : word;
}

/// All the names that a part declares, and some more. A part qualifies the functions that it takes from others.
std::set<std::string_view> names_in(std::string_view part) {
  const std::vector<token> tokens = tokens_of(text_of_part(part));
  std::set<std::string_view> names;
  for (std::size_t k = 0; k < tokens.size(); ++k) {
    const std::string_view before = text_at(tokens, k - 1);
    const bool is_borrowed = before == "." || (before == "::" && text_at(tokens, k - 2) != "parts");
    if (tokens[k].is_word() && !is_borrowed) names.insert(without_suffix(tokens[k].text));
  }
  return names;
}

const std::map<std::string_view, std::set<std::string_view>>& names_by_part() {
  static const auto& all = *[] {
    auto* made = new std::map<std::string_view, std::set<std::string_view>>;
    for (const char* part : {"user/traits.hpp", "user/tuples.hpp", "user/algorithms.hpp", "user/bits.hpp",
                             "user/functional.hpp", "user/constants.hpp"}) {
      made->emplace(part, names_in(part));
    }
    return made;
  }();
  return all;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

}  // namespace

std::set<std::string_view> library_parts_for(std::string_view text) {
  const std::vector<token> tokens = tokens_of(text);
  bool opens_namespace = false;
  std::set<std::string_view> parts{"user/standard.hpp"};
  for (std::size_t k = 0; k < tokens.size(); ++k) {
    const std::string_view word = tokens[k].text;
    if (!tokens[k].is_word() || is_one_of(word, {"size_t", "ptrdiff_t", "uint8_t", "uint64_t", "FL_INLINE"})) continue;
    const std::string_view scope = text_at(tokens, k - 1) == "::" ? text_at(tokens, k - 2) : "";
    opens_namespace |= word == "namespace" && is_one_of(text_at(tokens, k + 1), {"std", "thrust", "fuselage"});
    const bool is_macro = word.size() > 2 && word.find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string_view::npos;
    if (opens_namespace || is_macro || is_one_of(scope, {"std", "fl", "fuselage", "stl", "thrust"}) ||
        is_one_of(word, {"offsetof", "strlen", "strcmp", "strncmp", "memcmp", "memmove"})) {
      for (const auto& [part, names] : names_by_part()) {
        if (names.contains(without_suffix(word))) parts.insert(part);
      }
    }
    if (word == "device_ptr" || word == "raw_pointer_cast") parts.insert("user/pointers.hpp");
    if (word == "complex" || word == "polar") parts.insert("user/complex.hpp");
    if (word.find("half") != std::string_view::npos || word.find("bfloat16") != std::string_view::npos)
      parts.insert("user/narrow.hpp");
    if (vector_size_in(word.substr(word.starts_with("make_") ? 5 : 0)) > 0) parts.insert("user/vectors.hpp");
  }
  return parts;
}

}  // namespace fuselage::detail::fusion
