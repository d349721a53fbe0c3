// The part of a kernel's source that holds the user's source functors, each in a namespace of its own.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fusion/emit/statements.hpp"

namespace fuselage::detail::fusion {

/// Also adds the parts that it needs.
std::string user_code_of(listing& out);

/// The struct or function that a callee stands for.
std::string user_name_of(const kernel& printed, std::uint32_t callee);

/// A lambda that calls `functor` on references to its parameters, as a signature's `references` says, and returns them.
std::string changing_call(const std::string& functor, std::string_view references);

/// Whether any of its source functors has this identifier.
bool mentions(const kernel& printed, std::string_view word);

/// The file and line of the source functor that holds a line of the kernel's `source`. Empty if none does.
std::string origin_of(const kernel& printed, std::string_view source, std::size_t line);

}  // namespace fuselage::detail::fusion
