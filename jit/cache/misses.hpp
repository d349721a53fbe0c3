// Why a shipped cache lacks a kernel. A key is a hash, so the answer comes from the most similar entry.
#pragma once

#include <string>

#include "jit/cache/build.hpp"
#include "jit/cache/folder.hpp"

namespace fuselage::detail::jit {

/// The comments that follow the source in an entry, and say how it was built.
std::string build_notes(const recipe& wanted);

/// What differs between `wanted` and the folder's entries, and the remedy. It reads the whole folder.
std::string explain_miss(const recipe& wanted, const cache_folder& folder);

}  // namespace fuselage::detail::jit
