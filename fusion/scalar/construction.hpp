// How the host builds a reflected struct, as far as running its initialisers and constructors can tell. A kernel is
// given the same, and no way of building it whose effect is unknown.
#pragma once

#include <cstdint>
#include <fuselage/detail/type_tree.hpp>
#include <optional>
#include <set>
#include <vector>

namespace fuselage::detail::fusion {

struct construction {
  /// The bits that the default constructor gives each leaf, where it gives any.
  std::vector<std::optional<std::uint64_t>> initial;
  /// False if those differ from call to call.
  bool has_default = true;
  /// The numbers of arguments that are stored unchanged in the first members, and leave the others as they start.
  std::set<std::size_t> memberwise;
  /// Whether an aggregate with those initial values behaves as the struct does.
  bool is_aggregate = true;
};

const construction& construction_of(const type_tree& record);

/// In the order in which they are declared.
std::vector<const type_tree::part*> declared_parts(const type_tree& type);

}  // namespace fuselage::detail::fusion
