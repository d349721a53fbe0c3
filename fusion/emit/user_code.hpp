// The part of a kernel's source that holds the user's source functors, each in a namespace of its own.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fusion/emit/statements.hpp"

namespace fuselage::detail::fusion {

constexpr std::string_view user_code_heading = "// The source functors.\n";

bool has_source_functors(const kernel& printed);

/// Also adds the parts that it needs.
std::string user_code_of(listing& out);

/// The texts that it holds, in their order there.
std::vector<text_ptr> pasted_texts(const kernel& printed, const user_types& types);

/// The struct or function that a callee stands for.
std::string user_name_of(const kernel& printed, std::uint32_t callee);

/// A lambda that calls `functor` on references to its parameters, as a signature's `references` says, and returns them.
std::string changing_call(const std::string& functor, std::string_view references);

/// Whether any of its source functors has this identifier.
bool mentions(const kernel& printed, std::string_view word);

}  // namespace fuselage::detail::fusion
