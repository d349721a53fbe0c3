// Which of the program's structs and enums the names in a source functor's text stand for. A kernel has none of the
// program's namespaces, so each name is looked up here, and one that could mean two types is left undefined.
#pragma once

#include <cstdint>
#include <fuselage/detail/type_tree.hpp>
#include <map>
#include <string>
#include <vector>

#include "fusion/scalar/source_text.hpp"

namespace fuselage::detail::fusion {

struct name_bindings {
  /// A part of the text that names a type, or one of its enumerators, together with its namespaces.
  struct qualified {
    std::size_t first;
    std::size_t size;
    const type_tree* type;
    std::string name;
  };

  std::vector<qualified> qualified_names;
  /// Each plain name of a type, or of an enumerator, and that type.
  std::map<std::string, const type_tree*> plain_names;
  /// Each name that has no sure meaning, with the cause and the remedy.
  std::map<std::string, std::string> doubts;
};

/// `signature` holds the types that the functor is called with, and that of its result. A helper is given its user's.
name_bindings bind_names(const source_text& functor, const std::vector<const type_tree*>& signature, bool is_helper);

/// Whether a kernel declares it: an enum, or a struct, unless the kernel's library has it.
bool is_declared(const type_tree& type);

/// Its name without its namespaces. That of a template's instance is made an identifier.
std::string short_name(const type_tree& type);

/// By name, with their bits.
std::vector<std::pair<std::string, std::uint64_t>> enumerators_in(const type_tree& enumeration);

}  // namespace fuselage::detail::fusion
