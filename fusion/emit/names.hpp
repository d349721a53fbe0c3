// What a kernel's arguments, accesses, folds and element types are called in its source.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fusion/plan/kernel.hpp"

namespace fuselage::detail::fusion {

/// A label as the first part of an identifier. With a suffix, it can be no keyword and no macro.
std::string stem_of(std::string_view label);

/// Whether an argument of some kernel may have this name with no label before it. A skeleton must not declare one.
bool is_argument_name(std::string_view name);

struct kernel_names {
  explicit kernel_names(const kernel& named);

  std::string type_of(const layout* element) const;

  std::vector<std::string> arguments;
  std::vector<std::string> accesses;
  std::vector<std::string> folds;
  std::vector<const layout*> structs;
};

/// `.m2`, or nothing for a bare number.
std::string member_of(const layout& element, std::size_t leaf);

}  // namespace fuselage::detail::fusion
