#include "jit/cuda/compiler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fuselage/error.hpp>
#include <regex>

#include "fusion/emit/source.hpp"
#include "jit/cuda/driver.hpp"
#include "jit/cuda/gpus.hpp"
#include "jit/cuda/nvrtc.hpp"
#include "jit/dump.hpp"

namespace fuselage::detail::jit::cuda {
namespace {

[[noreturn]] void refuse_target(const std::string& target) {
  throw error(
      fmt::format("NVRTC has no target \"{}\". Use one of sm_{}.", target, fmt::join(nvrtc_architectures(), ", sm_")));
}

/// A cubin runs on later GPUs of its own major version, and PTX on all later ones.
std::string target_option(int architecture, product wanted) {
  const std::vector<int> supported = nvrtc_architectures();
  const auto later = std::upper_bound(supported.begin(), supported.end(), architecture);
  if (later == supported.begin() || (wanted != product::loadable && later[-1] != architecture)) {
    refuse_target(fmt::format("sm_{}", architecture));
  }
  const bool cubin = wanted != product::ptx && later[-1] / 10 == architecture / 10;
  return fmt::format("-arch={}_{}", cubin ? "sm" : "compute", later[-1]);
}

kernel_resources read_resources(const std::string& log) {
  const auto figure = [&](const std::string& unit) {
    std::smatch found;
    return std::regex_search(log, found, std::regex(R"((\d+) )" + unit)) ? std::stoi(found[1]) : 0;
  };
  return {figure("registers"), figure("bytes spill stores") + figure("bytes spill loads"), figure("bytes smem")};
}

int parse_target(const std::string& target) {
  if (target.empty()) return default_device().is_gpu() ? architecture_of(default_device().ordinal()) : 90;
  std::smatch found;
  if (!std::regex_match(target, found, std::regex(R"(sm_(\d{2,3}))"))) refuse_target(target);
  return std::stoi(found[1]);
}

}  // namespace

recipe recipe_of(const fusion::kernel& planned, int architecture, product wanted) {
  std::string source = fusion::source_of(planned, fusion::language::cuda);
  std::vector<std::string> flags{"-std=c++20", "-default-device", "-Xptxas=-v",
                                 planned.fast_math ? "--use_fast_math" : "--fmad=false"};
  // A profiler finds each instruction's line in the dumped file.
  const std::string file = is_strict() ? "" : dump_file_of(planned, source).string();
  if (!file.empty()) flags.emplace_back("-lineinfo");
  const auto compile = [=, &planned](const recipe& given, entry& built) {
    std::vector<std::string> options = given.options;
    options.push_back(target_option(architecture, wanted));
    nvrtc_output output;
    with_origins(planned, given.source,
                 [&] { output = run_nvrtc(given.source, options, file.empty() ? "kernel.cu" : file); });
    built.binary = std::move(output.binary);
    built.resources = read_resources(output.log);
  };
  return {planned.name,      fmt::format("sm_{}", architecture),
          std::move(source), fmt::format("{} {} {}{}", nvrtc_identity(), architecture, static_cast<int>(wanted), file),
          std::move(flags),  compile};
}

recipe loadable_recipe(const fusion::kernel& planned, const std::string& target) {
  if (target.empty()) refuse_target(target);
  return recipe_of(planned, parse_target(target), product::loadable);
}

std::string ptx_of(const fusion::kernel& planned, const std::string& target) {
  return build(recipe_of(planned, parse_target(target), product::ptx), purpose::explaining).binary;
}

kernel_resources resources_of(const fusion::kernel& planned, const std::string& target) {
  return build(recipe_of(planned, parse_target(target), product::cubin), purpose::explaining).resources;
}

}  // namespace fuselage::detail::jit::cuda
