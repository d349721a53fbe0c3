// FUSELAGE_DUMP_DIR.
#pragma once

#include "fusion/plan/program.hpp"

namespace fuselage::detail::jit {

/// Saves the kernel's source in both languages, whichever device runs it.
void dump_if_asked(const fusion::kernel& planned);

}  // namespace fuselage::detail::jit
