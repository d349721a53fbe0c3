#include "jit/log.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <mutex>
#include <unordered_map>

#include "jit/environment.hpp"

namespace fuselage::detail::jit {

log_level configured_log_level() {
  constexpr std::array levels{log_level::off, log_level::compiles, log_level::all, log_level::off, log_level::compiles};
  return levels[choice_setting("FUSELAGE_LOG", {"off", "compiles", "all", "0", "1"})];
}

void say(std::string_view line) { static_cast<void>(std::fputs(fmt::format("fuselage: {}\n", line).c_str(), stderr)); }

void watch_for_recompiles(const fusion::request& graph, std::string_view kernel_name) {
  constexpr int too_many = 16;
  struct record {
    std::mutex lock;
    std::unordered_map<fusion::digest, int, fusion::digest_hash> plans;
    bool warned = false;
  };
  static auto& seen = *new record;

  // All that decides a plan, but for its constants, its labels and the text of its source functors.
  std::string shape;
  for (const fusion::request::entry& each : graph.entries()) {
    shape.append(each.source->name).append(reinterpret_cast<const char*>(&each.is), sizeof each.is);
    if (!each.source->body) continue;
    for (const fusion::statement& s : each.source->body->statements)
      shape.append({static_cast<char>(s.code), static_cast<char>(s.of)});
    for (const fusion::callee& called : each.source->body->callees) shape += called.text->place;
  }
  const std::scoped_lock held(seen.lock);
  if (seen.warned || ++seen.plans[fusion::digest_of(shape)] < too_many) return;
  seen.warned = true;
  say(fmt::format(
      "{} has been built {} times, with other constants or text each time. A functor that captures nothing compiles in "
      "the numbers that it reads, as fl::literal does. Capture a number that changes.",
      kernel_name, too_many));
}

}  // namespace fuselage::detail::jit
