#include "jit/programs.hpp"

#include <atomic>
#include <memory>
#include <mutex>

#include "fusion/plan/planner.hpp"
#include "jit/cache/once_map.hpp"
#include "jit/cache/parallel.hpp"
#include "jit/counters.hpp"
#include "jit/dump.hpp"
#include "jit/log.hpp"

namespace fuselage::detail::jit {
namespace {

/// The programs with one key.
struct program_family {
  std::mutex planning;
  std::atomic<const loaded_program*> newest = nullptr;
};

const loaded_program* find_among(const program_family& family, fusion::bindings& bound) {
  const loaded_program* each = family.newest.load(std::memory_order_acquire);
  while (each != nullptr && !each->sizes.apply(bound.values)) each = each->older;
  if (each != nullptr) tally(&counts::memory_hits, std::ssize(each->kernels));
  return each;
}

std::unique_ptr<loaded_program> compile(fusion::request& wanted, backend& engine, bool is_new_key) {
  fusion::compilation planned(wanted, engine.target());
  dump_if_asked(planned);
  auto made = std::make_unique<loaded_program>(loaded_program{std::move(planned.result()), {}});
  made->code.resize(made->kernels.size());
  build_side_by_side(made->kernels.size(), [&](std::size_t k) { made->code[k] = engine.load(*made->kernels[k]); });
  if (is_new_key && !made->kernels.empty()) watch_for_recompiles(planned.stages(), made->kernels.back()->code().name);
  return made;
}

}  // namespace

const loaded_program& find_program(fusion::request& wanted, const device_state& state) {
  static auto& families = *new once_map<std::unique_ptr<program_family>>;
  program_family& family =
      *families.get(wanted.key(state.serial), [] { return std::make_unique<program_family>(); }).first;
  fusion::bindings& bound = wanted.bound();
  const std::size_t given = bound.values.size();
  if (const loaded_program* found = find_among(family, bound)) return *found;

  const build_guard building;
  const std::scoped_lock held(family.planning);
  if (const loaded_program* found = find_among(family, bound)) return *found;
  bound.values.resize(given);
  loaded_program* made = compile(wanted, *state.engine, family.newest == nullptr).release();
  made->older = family.newest;
  family.newest.store(made, std::memory_order_release);
  made->sizes.apply(bound.values);
  return *made;
}

}  // namespace fuselage::detail::jit
