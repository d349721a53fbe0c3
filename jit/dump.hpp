// FUSELAGE_DUMP_DIR.
#pragma once

#include <filesystem>

#include "fusion/plan/program.hpp"

namespace fuselage::detail::jit {

/// Saves the kernel's source in both languages, whichever device runs it.
void dump_if_asked(const fusion::kernel& planned);

/// Where that saves the CUDA source. Empty if nothing is saved.
std::filesystem::path dump_file_of(const fusion::kernel& planned, const std::string& cuda);

}  // namespace fuselage::detail::jit
