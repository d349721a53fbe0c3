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

void dump_if_asked(const fusion::compilation& planned) {
  const std::filesystem::path folder = path_setting("FUSELAGE_DUMP_DIR");
  const fusion::program& steps = planned.result();
  if (folder.empty() || steps.kernels.empty()) return;
  try {
    std::filesystem::create_directories(folder);
    for (const auto& each : steps.kernels) {
      const fusion::target gpu = each->on().is_gpu() ? each->on() : fusion::gpu_target(fusion::usual_architecture);
      const std::string cuda = source_of(*each->retuned(gpu));
      std::filesystem::path file = dump_file_of(each->code(), cuda);
      publish_file(file, cuda);
      publish_file(file.replace_extension(".cpp"), source_of(*each->retuned(fusion::cpu_target)));
    }
    const std::string levels = fmt::format("module\n{}\nprimitives\n{}\nprogram\n{}", text_of(planned.stages()),
                                           text_of(planned.primitives()), text_of(steps));
    publish_file(dump_file_of(steps.kernels.back()->code(), levels).replace_extension(".ir"), levels);
  } catch (const std::system_error& failure) {
    throw error(
        fmt::format("cannot save a kernel in FUSELAGE_DUMP_DIR ({}). Name a folder that you can write to, or unset it.",
                    failure.what()));
  }
}

}  // namespace fuselage::detail::jit
