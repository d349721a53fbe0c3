// The containers in which nvcc leaves a source file's device code, inside the program.
#pragma once

#include <string_view>
#include <vector>

namespace fuselage::detail::jit {

std::string_view fat_binary_at(const void* first);

/// Those that lie end to end between two addresses, and have LTO-IR.
std::vector<std::string_view> linkable_fat_binaries(const void* first, const void* last);

/// The architectures for which it has LTO-IR, in rising order: 90 for lto_90.
std::vector<int> lto_architectures(std::string_view fat_binary);

}  // namespace fuselage::detail::jit
