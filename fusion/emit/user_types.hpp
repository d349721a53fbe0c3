// Elements as a source functor sees them: tuples, arrays and structs with the user's names, in the namespace `user`.
#pragma once

#include <fuselage/detail/type_tree.hpp>
#include <string>
#include <vector>

namespace fuselage::detail::fusion {

std::string user_type_name(const type_tree& type);

/// An expression of that type, from the next of `leaves`.
std::string user_value(const type_tree& type, std::vector<std::string>::const_iterator& leaves);

/// An expression for each leaf of `value`.
std::vector<std::string> user_leaves(const type_tree& type, const std::string& value);

/// Appends the structs that `type` needs and `found` lacks, each after those of its members.
void find_structs(const type_tree& type, std::vector<const type_tree*>& found);

/// A struct's name without its namespaces.
std::string short_name(const type_tree& record);

/// Its data members only, in the host's layout.
std::string user_struct(const type_tree& record);

}  // namespace fuselage::detail::fusion
