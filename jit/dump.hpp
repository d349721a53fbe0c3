// FUSELAGE_DUMP_DIR.
#pragma once

#include <filesystem>

#include "fusion/plan/planner.hpp"

namespace fuselage::detail::jit {

/// Saves each level of the compiler's work, and each kernel's source in both languages, whichever device runs it.
void dump_if_asked(const fusion::compilation& planned);

/// Where that saves a kernel's CUDA source. Empty if nothing is saved.
std::filesystem::path dump_file_of(const fusion::kernel& planned, const std::string& cuda);

}  // namespace fuselage::detail::jit
