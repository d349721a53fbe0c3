// The text of a source functor, and the structs that such text may name.
#pragma once

#include <fuselage/detail/callee.hpp>
#include <string>
#include <type_traits>
#include <vector>

#include "fusion/hash.hpp"

namespace fuselage::detail {

struct source_text {
  text_form form;
  std::string name;  ///< Empty for a lambda that nothing else calls.
  std::string text;
  std::string place;  ///< Its file and line. They are in no key, so moving a functor compiles nothing.
  std::vector<std::string> scope = {};  ///< The namespaces and classes around it, outermost first.
  bool is_in_function = true;
  bool is_char_signed = std::is_signed_v<char>;
  const type_list* member_types = nullptr;
  std::vector<text_ptr> helpers = {};  ///< All that it needs, each after those that it needs in turn.
  fusion::digest key = {};
};

namespace fusion {

/// One call of a source functor, or a linked one, in a traced one.
struct callee {
  text_ptr text;
  const call_signature* signature;
  std::uint32_t first_number;  ///< The traced functor's numbers from here on are the source functor's bytes.
  std::shared_ptr<const void> owner = {};  ///< Keeps alive what a linked functor's bytes point to.
};

bool is_identifier(std::string_view word);

/// Whether `word` stands in `text` as a whole identifier.
bool mentions(std::string_view text, std::string_view word);

/// Likewise, in a functor or any of its helpers.
bool mentions(const source_text& functor, std::string_view word);

/// The identifiers that a name starts with: {"a", "b"} for "a::b<int>::c" and for "a::{anonymous}::b".
std::vector<std::string> path_in(std::string_view name);

/// Every struct that the program has given to FUSELAGE_STRUCT.
std::vector<const type_tree*> registered_structs();

}  // namespace fusion
}  // namespace fuselage::detail
