#include "jit/cache/build.hpp"

#include <fmt/format.h>

#include <fuselage/error.hpp>
#include <sstream>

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

void refuse_source(std::string_view compiler, std::string_view log, std::string_view source) {
  std::string message = fmt::format(
      "{} could not compile a kernel. Its log gives the cause, and the source follows.\n{}\n", compiler, log);
  std::istringstream lines{std::string(source)};
  int number = 0;
  for (std::string line; std::getline(lines, line);) message += fmt::format("{:4}  {}\n", ++number, line);
  throw compile_error(message);
}

}  // namespace fuselage::detail::jit
