#include "jit/cuda/compiler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <fuselage/error.hpp>
#include <regex>

#include "fusion/emit/linked_calls.hpp"
#include "fusion/emit/source.hpp"
#include "jit/cache/parallel.hpp"
#include "jit/cuda/driver.hpp"
#include "jit/cuda/gpus.hpp"
#include "jit/cuda/linker.hpp"
#include "jit/cuda/nvrtc.hpp"
#include "jit/dump.hpp"
#include "jit/environment.hpp"

namespace fuselage::detail::jit::cuda {
namespace {

[[noreturn]] void refuse_target(const std::string& target, const std::vector<int>& supported) {
  throw error(fmt::format("NVRTC has no target \"{}\". Use one of sm_{}.", target, fmt::join(supported, ", sm_")));
}

kernel_resources read_resources(const std::string& log) {
  const auto figure = [&](const std::string& unit) {
    std::smatch found;
    return std::regex_search(log, found, std::regex(R"((\d+) )" + unit)) ? std::stoi(found[1]) : 0;
  };
  return {figure("registers"), figure("bytes spill stores") + figure("bytes spill loads"), figure("bytes smem")};
}

kernel_resources larger(const kernel_resources& a, const kernel_resources& b) {
  return {std::max(a.registers, b.registers), std::max(a.spill_bytes, b.spill_bytes),
          std::max(a.shared_bytes, b.shared_bytes)};
}

/// Several modules are each a zero byte, with which no cubin or PTX starts, their length in eight bytes, and their
/// code.
std::string with_heading(const std::string& code) {
  const auto length = std::bit_cast<std::array<char, 8>>(std::uint64_t{code.size()});
  return '\0' + std::string(length.begin(), length.end()) + code;
}

}  // namespace

std::vector<std::string> modules_in(const entry& built) {
  if (!built.binary.starts_with('\0')) return {built.binary};
  std::vector<std::string> modules;
  for (std::size_t at = 0; at < built.binary.size(); at += modules.back().size()) {
    std::uint64_t length = 0;
    at += 1 + built.binary.copy(reinterpret_cast<char*>(&length), sizeof length, at + 1);
    modules.push_back(built.binary.substr(at, length));
  }
  return modules;
}

std::string compiler_target(int architecture, product wanted, const std::vector<int>& supported) {
  // Only the first target of a major version stands in for others: the later ones may be Tegra's, as sm_101 is.
  // The bulk copies in sm_90's PTX would become calls into the driver on sm_120.
  const auto serves = [&](int target) {
    if (target >= architecture || wanted != product::loadable) return target == architecture;
    return (target % 10 == 0 || target == 75) && (target != 90 || architecture < 120);
  };
  const auto best = std::find_if(supported.rbegin(), supported.rend(), serves);
  if (best == supported.rend()) refuse_target(fmt::format("sm_{}", architecture), supported);
  // A cubin runs on later GPUs of its own major version, and PTX on all later ones.
  const bool is_cubin = wanted != product::ptx && *best / 10 == architecture / 10;
  return fmt::format("{}_{}", is_cubin ? "sm" : "compute", *best);
}

recipe recipe_of(const fusion::tuned_kernel& tuned, product wanted) {
  const fusion::kernel& planned = tuned.code();
  const int architecture = tuned.on().architecture;
  std::string source = fusion::source_of(tuned);
  const std::vector<const linked_function*> linked = fusion::linked_functions(planned);
  std::vector<std::string> flags{"-std=c++20", "-default-device", linked.empty() ? "-Xptxas=-v" : "-dlto",
                                 planned.fast_math ? "--use_fast_math" : "--fmad=false"};
  if (!linked.empty()) flags.emplace_back("-rdc=true");
  // A profiler finds each instruction's line in the dumped file.
  const std::string file = is_strict() ? "" : dump_file_of(planned, source).string();
  if (!file.empty()) flags.emplace_back("-lineinfo");
  const std::uint32_t count = wanted == product::ptx ? 1 : tuned.specialisations;
  const auto compile = [=, &planned](const recipe& given, entry& built) {
    const std::string target = compiler_target(architecture, wanted, nvrtc_architectures());
    std::vector<nvrtc_output> outputs(count);
    build_side_by_side(count, [&](std::size_t k) {
      std::vector<std::string> options = given.options;
      options.push_back("-arch=" + (linked.empty() ? target : "compute" + target.substr(target.find('_'))));
      if (count > 1) options.push_back(fmt::format("-DFL_SPECIALISATION={}", k));
      with_origins(planned, given.source,
                   [&] { outputs[k] = run_nvrtc(given.source, options, file.empty() ? "kernel.cu" : file); });
      if (!linked.empty()) outputs[k] = link_kernel(planned.name, outputs[k].binary, linked, target);
    });
    for (const nvrtc_output& each : outputs) {
      built.binary += count > 1 ? with_heading(each.binary) : each.binary;
      built.resources = larger(built.resources, read_resources(each.log));
    }
  };
  return {.name = planned.name,
          .target = fmt::format("sm_{}", architecture),
          .source = std::move(source),
          .compiler = fmt::format("{} {} {}{}{}", nvrtc_identity(), architecture, static_cast<int>(wanted), file,
                                  linked.empty() ? "" : linker_identity()),
          .release = {},
          .options = std::move(flags),
          .compile = compile};
}

fusion::target target_named(const std::string& name) {
  const std::string word = word_from(name);
  std::smatch found;
  if (!std::regex_match(word, found, std::regex(R"(sm_([1-9]\d\d?))"))) refuse_target(name, nvrtc_architectures());
  return fusion::gpu_target(std::stoi(found[1]));
}

recipe loadable_recipe(const fusion::tuned_kernel& planned) { return recipe_of(planned, product::loadable); }

std::string ptx_of(const fusion::tuned_kernel& planned) {
  return build(recipe_of(planned, product::ptx), purpose::explaining).binary;
}

kernel_resources resources_of(const fusion::tuned_kernel& planned) {
  return build(recipe_of(planned, product::cubin), purpose::explaining).resources;
}

}  // namespace fuselage::detail::jit::cuda
