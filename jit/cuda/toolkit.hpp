// The toolkit's libraries, which are opened at run time.
#pragma once

#include <filesystem>
#include <string>

namespace fuselage::detail::jit::cuda {

/// `configured` is the library of the toolkit that Fuselage was built with. On another machine, this gives the one that
/// the loader finds by its name, or else an empty path, and `dlerror` then says why.
std::filesystem::path locate_library(const std::filesystem::path& configured);

/// Tells one build of a library from another, which its version does not.
std::string identity_of_library(const std::filesystem::path& file);

}  // namespace fuselage::detail::jit::cuda
