#include "jit/dump.hpp"

#include <fmt/core.h>

#include <fuselage/error.hpp>

#include "fusion/emit/source.hpp"
#include "jit/environment.hpp"
#include "jit/files.hpp"

namespace fuselage::detail::jit {

void dump_if_asked(const fusion::kernel& planned) {
  const std::filesystem::path folder = setting("FUSELAGE_DUMP_DIR");
  if (folder.empty()) return;
  const std::string cuda = fusion::source_of(planned, fusion::language::cuda);
  const std::string stem = fmt::format("{}-{:016x}", planned.name, fusion::digest_of(cuda)[0]);
  try {
    std::filesystem::create_directories(folder);
    publish_file(folder / (stem + ".cu"), cuda);
    publish_file(folder / (stem + ".cpp"), fusion::source_of(planned, fusion::language::cpp));
  } catch (const std::system_error& failure) {
    throw error(
        fmt::format("cannot save a kernel in FUSELAGE_DUMP_DIR ({}). Name a folder that you can write to, or unset it.",
                    failure.what()));
  }
}

}  // namespace fuselage::detail::jit
