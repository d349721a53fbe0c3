// Reads from the PTX of a `probe_entry` kernel what its functor does. Whatever is in doubt counts as done.
//
// The kernel's one parameter holds the addresses of the functor, the result and each cell. Those are followed from
// register to register, as are the addresses of variables, to the loads and stores that use them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fusion/scalar/linked.hpp"

namespace fuselage::detail::jit {

struct probe_findings {
  fusion::linked_use use;
  /// The mangled names of the `__device__` and `__constant__` variables that it uses, and that might change.
  std::vector<std::string> variables;
};

probe_findings read_probe(std::string_view ptx, const std::vector<const layout*>& cells);

/// Whether it uses a function or a variable that another source file defines.
bool needs_other_files(std::string_view ptx);

}  // namespace fuselage::detail::jit
