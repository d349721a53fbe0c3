// One source functor's text, as it is pasted into a kernel.
#pragma once

#include <string>

#include "fusion/emit/user_types.hpp"

namespace fuselage::detail::fusion {

/// Brings the types that the text names into scope.
std::string using_declarations(const source_text& functor, const user_types& types);

/// The struct or function, and an assertion against each thing in it that would silently differ from the host.
std::string definition_of(const source_text& functor, const user_types& types);

std::string name_in_kernel(const source_text& functor);

}  // namespace fuselage::detail::fusion
