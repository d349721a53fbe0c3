#include "jit/routines.hpp"

#include <cstddef>

#include "fusion/kernels/common/launch.hpp"
#include "jit/counters.hpp"

namespace fuselage::detail::jit {

std::atomic<bool> distrusts_ranks = false;

void launch_routine(backend& engine, device where, const fusion::kernel& planned, void* code, std::byte* arguments,
                    const fusion::workload& work) {
  const fusion::routine_steps all = engine.steps_of(planned.routine, work);
  const std::size_t bytes = all.workspace_bytes + all.spare_bytes;
  const std::shared_ptr<void> memory = bytes > 0 ? engine.allocate(bytes) : nullptr;
  tally(&counts::allocated_bytes, static_cast<std::int64_t>(bytes));
  if (all.workspace_bytes > 0) {
    engine.zero(memory.get(), all.workspace_bytes);
    tally(&counts::launches);
    if (const std::uint32_t yes = 1; distrusts_ranks && where.is_gpu() && planned.routine.form.digits != 0)
      engine.copy(&static_cast<parts::radix_header*>(memory.get())->distrusts_ranks, &yes, sizeof yes);
  }

  set_argument(arguments, planned, planned.scratch, bits_of_address(memory.get()));
  set_argument(arguments, planned, planned.routine.spare, bits_of_address(memory.get()) + all.workspace_bytes);
  for (std::size_t turn = 0; turn < all.steps.size(); ++turn) {
    set_argument(arguments, planned, planned.routine.turn, turn);
    set_argument(arguments, planned, planned.runs, all.steps[turn].runs);
    engine.launch_step(code, arguments, planned.argument_bytes, all.steps[turn]);
    tally(&counts::launches);
  }
}

}  // namespace fuselage::detail::jit
