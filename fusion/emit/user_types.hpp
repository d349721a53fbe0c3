// Elements as a source functor sees them: tuples, arrays, and structs and enums with the user's names.
#pragma once

#include <fuselage/detail/type_tree.hpp>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "fusion/emit/user_names.hpp"
#include "fusion/plan/kernel.hpp"

namespace fuselage::detail::fusion {

/// The structs and enums that a kernel's source functors need. Each has a namespace of its own, as names may repeat.
class user_types {
 public:
  using leaf_cursor = std::vector<std::string>::const_iterator;

  explicit user_types(const kernel& printed);

  /// Each after those that it needs.
  const std::vector<const type_tree*>& declared() const { return declared_; }
  const name_bindings& bindings_of(const source_text& text) const { return bindings_.at(&text); }

  std::string namespace_of(const type_tree& type) const;
  std::string name_of(const type_tree& type) const;

  /// An expression of that type, from the next of `leaves`.
  std::string value_of(const type_tree& type, leaf_cursor& leaves) const;

  /// An enum with its enumerators, or a struct with its data members and their initial values, in the host's layout.
  std::string definition_of(const type_tree& type) const;

 private:
  void bind(const source_text& text, const std::vector<const type_tree*>& signature, bool is_helper = false);
  void add(const type_tree& type);
  std::string declared_member(const type_tree& type, const std::string& name) const;
  std::string assignments(const type_tree& type, const std::string& place, leaf_cursor& leaves) const;
  std::string members_of(const type_tree& record) const;
  std::string constructors_of(const type_tree& record) const;

  std::vector<const type_tree*> declared_;
  std::set<const type_tree*> met_;
  std::map<const source_text*, name_bindings> bindings_;
};

/// An expression for each leaf of `value`.
std::vector<std::string> user_leaves(const type_tree& type, const std::string& value);

/// The first callee with the same text, whose namespace a callee shares.
std::uint32_t home_of(const kernel& printed, std::uint32_t callee);

/// Whether it is a source functor, and its own home.
bool is_home(const kernel& printed, std::uint32_t callee);

}  // namespace fuselage::detail::fusion
