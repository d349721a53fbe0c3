#include "jit/cuda/toolkit.hpp"

#include <dlfcn.h>
#include <link.h>

#include <fstream>

namespace fuselage::detail::jit::cuda {

std::filesystem::path locate_library(const std::filesystem::path& configured) {
  if (std::error_code denied; std::filesystem::exists(configured, denied)) return configured;
  void* library = dlopen(configured.filename().c_str(), RTLD_NOW | RTLD_LOCAL);
  link_map* loaded = nullptr;
  return library != nullptr && dlinfo(library, RTLD_DI_LINKMAP, &loaded) == 0 ? loaded->l_name : "";
}

// The first page holds the library's build id and the size of each segment.
std::string identity_of_library(const std::filesystem::path& file) {
  std::string first_page(4096, '\0');
  std::ifstream(file, std::ios::binary).read(first_page.data(), std::ssize(first_page));
  return first_page;
}

}  // namespace fuselage::detail::jit::cuda
