#include "jit/cache/build.hpp"

#include <fmt/format.h>

#include <fuselage/error.hpp>
#include <regex>
#include <set>
#include <sstream>

#include "fusion/emit/user_code.hpp"
#include "jit/cache/folder.hpp"
#include "jit/counters.hpp"

namespace fuselage::detail::jit {

fusion::digest recipe::key() const {
  return fusion::digest_of(fmt::format("{}\n{}\n{}", compiler, fmt::join(options, " "), source));
}

entry build(const recipe& wanted) {
  const build_guard building;
  const cache_folder folder;
  entry built{.key = wanted.key(), .resources = {}, .source = wanted.source, .binary = {}};
  if (std::optional<entry> found = folder.read(built.key)) {
    tally(&counts::disk_hits);
    return std::move(*found);
  }
  wanted.compile(wanted, built);
  tally(&counts::compiles);
  folder.write(built);
  return built;
}

void* loaded_kernels::get(const recipe& wanted, const std::function<void*(const entry&)>& load) {
  const auto [code, is_new] = known_.get(wanted.key(), [&] { return load(build(wanted)); });
  if (!is_new) tally(&counts::memory_hits);
  return code;
}

void with_origins(const fusion::kernel& planned, std::string_view source, const std::function<void()>& compile) try {
  compile();
} catch (const compile_error& failure) {
  if (planned.callees.empty()) throw;
  // NVRTC writes "kernel.cu(12): error", and the host's compilers "kernel.cpp:12:5: error".
  const std::regex line_number(R"(kernel\.c(?:u\(|pp:)(\d+)[):\d]* (?:fatal |catastrophic )?error)");
  std::cmatch first;
  const std::string at_fault = std::regex_search(failure.what(), first, line_number)
                                   ? fusion::origin_of(planned, source, std::stoul(first[1]))
                                   : "";
  std::set<std::string> suspects;
  for (const fusion::kernel_callee& each : planned.callees)
    suspects.insert(at_fault.empty() ? each.text->place : at_fault);
  throw compile_error(fmt::format(
      "the source functor at {} has a mistake, or uses something from outside its own text. Make values members, and "
      "bring in functors with uses().\n{}",
      fmt::join(suspects, " or at "), failure.what()));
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
