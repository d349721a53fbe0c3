// Statements as text, and a check of them, for those who work on the compiler.
#pragma once

#include <string>

#include "fusion/scalar/code.hpp"

namespace fuselage::detail::fusion {

/// One live statement a line, such as `%3: float = add %1 %2`.
std::string text_of(const code& statements);

/// Such as `float` or `{int, double}`. Null gives `effect`.
std::string text_of(const layout* element);

/// Throws unless each statement uses only live statements before it, and lies in a region or in none.
void verify(const code& statements);

}  // namespace fuselage::detail::fusion
