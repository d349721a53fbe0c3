// How the compiler reports that it has broken one of its own rules.
#pragma once

namespace fuselage::detail::fusion {

/// Throws an `error` that asks for a bug report, and quotes `broken`.
[[noreturn]] void report_bug(const char* broken);

inline void ensure(bool holds, const char* broken) {
  if (!holds) report_bug(broken);
}

}  // namespace fuselage::detail::fusion
