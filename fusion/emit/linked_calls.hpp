// The part of a kernel's source that wraps each linked functor in a function of plain numbers.
#pragma once

#include <string>
#include <vector>

#include "fusion/emit/statements.hpp"
#include "fusion/scalar/linked.hpp"

namespace fuselage::detail::fusion {

/// A CPU kernel exports an array of `parts::host_link` by this name, with one for each of its callees.
constexpr const char* host_links_name = "host_links";

/// Each of the kernel's linked functors once.
std::vector<const linked_function*> linked_functions(const kernel& printed);

/// Also adds the parts that it needs.
std::string linked_calls_of(listing& out);

/// The namespace that has a callee's `call`, and its `functor` as a kernel's argument.
std::string linked_name_of(std::uint32_t callee);

}  // namespace fuselage::detail::fusion
