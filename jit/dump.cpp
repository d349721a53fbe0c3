#include "jit/dump.hpp"

#include <fmt/core.h>

#include <fuselage/error.hpp>

#include "fusion/emit/source.hpp"
#include "jit/environment.hpp"
#include "jit/files.hpp"

namespace fuselage::detail::jit {

std::filesystem::path dump_file_of(const fusion::kernel& planned, const std::string& cuda) {
  const std::filesystem::path folder = path_setting("FUSELAGE_DUMP_DIR");
  if (folder.empty()) return {};
  return folder / fmt::format("{}-{:016x}.cu", planned.name, fusion::digest_of(cuda)[0]);
}

void dump_if_asked(const fusion::kernel& planned) {
  if (setting("FUSELAGE_DUMP_DIR").empty()) return;
  const std::string cuda = fusion::source_of(planned, fusion::language::cuda);
  try {
    std::filesystem::path file = dump_file_of(planned, cuda);
    std::filesystem::create_directories(file.parent_path());
    publish_file(file, cuda);
    publish_file(file.replace_extension(".cpp"), fusion::source_of(planned, fusion::language::cpp));
  } catch (const std::system_error& failure) {
    throw error(
        fmt::format("cannot save a kernel in FUSELAGE_DUMP_DIR ({}). Name a folder that you can write to, or unset it.",
                    failure.what()));
  }
}

}  // namespace fuselage::detail::jit
