#include "jit/log.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <mutex>
#include <unordered_map>

#include "fusion/hash.hpp"
#include "jit/environment.hpp"

namespace fuselage::detail::jit {

log_level configured_log_level() {
  constexpr std::array levels{log_level::off, log_level::compiles, log_level::all, log_level::off, log_level::compiles};
  return levels[choice_setting("FUSELAGE_LOG", {"off", "compiles", "all", "0", "1"})];
}

void say(std::string_view line) { static_cast<void>(std::fputs(fmt::format("fuselage: {}\n", line).c_str(), stderr)); }

void watch_for_recompiles(const fusion::module& stages, std::string_view kernel_name) {
  constexpr int too_many = 16;
  struct record {
    std::mutex lock;
    std::unordered_map<fusion::digest, int, fusion::digest_hash> plans;
    bool warned = false;
  };
  static auto& seen = *new record;

  // All that decides a plan, but for its constants, its labels and the text of its source functors.
  std::string shape;
  const auto add_functor = [&](const fusion::functor& f) {
    if (!f.code) return;
    for (const fusion::statement& s : f.code->statements)
      shape.append({static_cast<char>(s.code), static_cast<char>(s.of)});
    for (const fusion::callee& called : f.code->callees) shape += called.text->place;
  };
  for (const fusion::module::node& each : stages.nodes) {
    shape += each.name;
    each_field(each.op, fusion::cases{add_functor, [](const auto&) {}});
  }
  shape.append(reinterpret_cast<const char*>(stages.memory.data()), stages.memory.size() * sizeof stages.memory[0]);
  const std::scoped_lock held(seen.lock);
  if (seen.warned || ++seen.plans[fusion::digest_of(shape)] < too_many) return;
  seen.warned = true;
  say(fmt::format(
      "{} has been built {} times, with other constants or text each time. A functor that captures nothing compiles in "
      "the numbers that it reads, as fl::literal does. Capture a number that changes.",
      kernel_name, too_many));
}

}  // namespace fuselage::detail::jit
