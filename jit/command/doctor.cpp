// Tries each thing that the library needs. The remedy is the message that a program would get.
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fuselage/fuselage.hpp>

#include "fusion/plan/planner.hpp"
#include "jit/cache/folder.hpp"
#include "jit/command/commands.hpp"
#include "jit/cpu/compiler.hpp"
#include "jit/cuda/gpus.hpp"
#include "jit/environment.hpp"
#include "jit/log.hpp"

namespace fuselage::detail::jit::command {
namespace {

std::string check_settings() {
  const std::vector<std::string_view> known{"FUSELAGE_CACHE_DIR",   "FUSELAGE_CACHE_MIB", "FUSELAGE_CXX",
                                            "FUSELAGE_CXX_SECONDS", "FUSELAGE_DEVICE",    "FUSELAGE_DUMP_DIR",
                                            "FUSELAGE_LOG",         "FUSELAGE_STRICT"};
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view name(*each, std::string_view(*each).find('='));
    if (word_from(name).starts_with("fuselage_") && std::find(known.begin(), known.end(), name) == known.end())
      throw error(fmt::format("{} is no setting. These are: {}.", name, fmt::join(known, ", ")));
  }
  configured_log_level();
  host::compiler_time_limit();
  path_setting("FUSELAGE_DUMP_DIR");
  return fmt::format("work runs on {}{}", default_device().name(), is_strict() ? ", and never compiles" : "");
}

std::string check_driver() {
  std::vector<std::string> targets;
  targets.reserve(gpu_count());
  for (int k = 0; k < std::max(gpu_count(), 1); ++k) {
    if (const std::string problem = cuda::why_unusable(k); !problem.empty()) throw error(problem + ".");
    const vector<int> reached({k}, gpu(k));
    targets.push_back(fmt::format("gpu:{} is {}", reached[0], cuda::target_of(k)));
  }
  return fmt::format("{}", fmt::join(targets, ", "));
}

/// Builds a scan, which asks much more of a compiler than a map does. It passes the cache by.
entry compiled(const fusion::target& on) {
  const node_ptr root = access::node(iota<int>(1) | scan(plus));
  fusion::request graph;
  graph.assign({&root, 1}, {});
  const fusion::compilation planned(graph, on);
  const fusion::tuned_kernel& kernel = *planned.result().kernels[0];
  const recipe wanted = on.is_gpu() ? cuda::loadable_recipe(kernel) : host::recipe_of(kernel);
  entry built = wanted.blank_entry();
  wanted.compile(wanted, built);
  return built;
}

std::string check_toolkit() {
  const std::string target = cuda::why_unusable(0).empty() ? cuda::target_of(0) : "sm_90";
  const entry built = compiled(cuda::target_named(target));
  return built.binary.starts_with("\177ELF")
             ? "NVRTC builds a scan for " + target
             : "NVRTC is older than " + target + ", so the driver finishes each kernel. A newer toolkit starts faster.";
}

std::string check_compiler() {
  const entry built = compiled(fusion::cpu_target);
  host::load_function(built, built.name);
  return host::compiler_name() + " builds a scan for the CPU";
}

std::string check_cache() {
  const cache_folder folder;
  const std::string problem = folder.why_unwritable();
  const std::vector<cache_file> files = folder.files();
  const auto usable = std::count_if(files.begin(), files.end(),
                                    [&](const cache_file& file) { return folder.inspect(file.path).read.has_value(); });
  if (!problem.empty() && (!is_strict() || usable == 0)) throw error(problem + ". " + unwritable_remedy);
  return fmt::format("{} has {} usable kernels, in {} of {} MiB", folder.path().string(), usable, bytes_in(files) >> 20,
                     folder.limit() >> 20);
}

}  // namespace

int doctor() {
  int status = 0;
  const auto report = [&](const char* part, bool is_needed, std::string (*check)()) {
    try {
      fmt::print("ok       {:<9} {}\n", part, check());
    } catch (const std::exception& failure) {
      // A compiler's log follows the first line, and then a whole kernel.
      const std::string_view message = failure.what();
      fmt::print("{:<8} {:<9} {}\n", is_needed ? "PROBLEM" : "unused", part,
                 message.substr(0, message.find("\n   1  ")));
      if (is_needed) status = 1;
    }
  };
  const std::string forced = word_setting("FUSELAGE_DEVICE");
  const bool wants_gpu = forced.empty() ? cuda::has_driver() : forced != "cpu";
  report("settings", true, check_settings);
  report("driver", wants_gpu, check_driver);
  report("toolkit", wants_gpu, check_toolkit);
  report("compiler", !wants_gpu, check_compiler);
  report("cache", true, check_cache);
  return status;
}

}  // namespace fuselage::detail::jit::command
