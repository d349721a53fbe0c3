#include "jit/cache/build.hpp"

#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <fuselage/error.hpp>
#include <sstream>

#include "fusion/emit/mistakes.hpp"
#include "fusion/emit/user_code.hpp"
#include "jit/cache/folder.hpp"
#include "jit/cache/misses.hpp"
#include "jit/counters.hpp"
#include "jit/cuda/gpus.hpp"
#include "jit/environment.hpp"
#include "jit/log.hpp"

namespace fuselage::detail::jit {
namespace {

void report_unsaved(const std::string& problem, purpose why) {
  const std::string message =
      fmt::format("kernels are not being cached, so each run compiles them again ({}). {}", problem, unwritable_remedy);
  if (why == purpose::stocking) throw error(message);
  static std::atomic<bool> warned = false;
  if (!warned.exchange(true)) say(message);
}

}  // namespace

fusion::digest recipe::key() const {
  return fusion::digest_of(fmt::format("{}\n{}\n{}", compiler, fmt::join(options, " "), source));
}

entry recipe::blank_entry() const { return {key(), {}, name, target, source + build_notes(*this), {}}; }

bool is_strict() { return choice_setting("FUSELAGE_STRICT", {"0", "1"}) == 1; }

entry build(const recipe& wanted, purpose why) {
  const build_guard building;
  const log_level logs = configured_log_level();
  const bool must_find = is_strict() && why == purpose::running;
  const auto start = std::chrono::steady_clock::now();
  entry built = wanted.blank_entry();
  const auto log = [&](const char* deed) {
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    say(fmt::format("{} {} for {} in {:.1f} ms (key {:012x})", deed, wanted.name, wanted.target, time.count(),
                    built.key[0] >> 16));
  };

  const cache_folder folder;
  cache_folder::finding found = folder.read(built.key);
  if (found.read) {
    tally(&counts::disk_hits);
    if (logs == log_level::all) log("read");
    return std::move(*found.read);
  }
  if (must_find) {
    throw error(fmt::format("FUSELAGE_STRICT forbids compiling {} for {}, and {}. {}", wanted.name, wanted.target,
                            found.problem, explain_miss(wanted, folder)));
  }

  const cuda::profiler_range range(("compile " + wanted.name).c_str());
  wanted.compile(wanted, built);
  tally(&counts::compiles);
  if (logs != log_level::off) log("compiled");
  if (const std::string problem = folder.write(built); !problem.empty()) report_unsaved(problem, why);
  return built;
}

void* loaded_kernels::get(const recipe& wanted, const std::function<void*(const entry&)>& load) {
  const auto [code, is_new] = known_.get(wanted.key(), [&] { return load(build(wanted, purpose::running)); });
  if (!is_new) tally(&counts::memory_hits);
  return code;
}

void with_origins(const fusion::kernel& planned, std::string_view source, const std::function<void()>& compile) try {
  compile();
} catch (const compile_error& failure) {
  if (!fusion::has_source_functors(planned)) throw;
  throw compile_error(fusion::describe_mistake(planned, source, failure.what()));
}

void refuse_source(std::string_view compiler, std::string_view log, std::string_view source) {
  std::string message = fmt::format(
      "{} could not compile a kernel. Its log gives the cause, and the source follows.\n{}\n", compiler, log);
  std::istringstream lines{std::string(source)};
  int number = 0;
  for (std::string line; std::getline(lines, line);) message += fmt::format("{:4}  {}\n", ++number, line);
  throw compile_error(message);
}

}  // namespace fuselage::detail::jit
