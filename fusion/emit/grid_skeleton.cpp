#include "fusion/emit/grid_skeleton.hpp"

#include <fmt/core.h>

#include "fusion/emit/user_code.hpp"
#include "fusion/graph/types.hpp"

namespace fuselage::detail::fusion {

void print_grid_skeleton(listing& out) {
  const kernel& printed = out.printed;
  const bool on_gpu = out.dialect == language::cuda;
  out.parts.insert(on_gpu ? "cuda/block.cuh" : "cpu/block.hpp");
  out.line(on_gpu ? "fl::block block;" : "fl::block block(task);");
  for (const argument_id id : printed.shared_arrays) {
    const argument& array = printed.arguments[id];
    out.line(fmt::format("auto* const {} = block.shared<{}>({});", out.names.arguments[id],
                         out.names.type_of(array.element), array.offset));
  }
  for (std::size_t i = 0; i < printed.direct.arrays.size(); ++i) {
    out.line(fmt::format("fl::kept<{1}> parked{0}_results, &parked{0}_items = parked{0}_results;", i,
                         spelling_of(printed.direct.arrays[i].of)));
  }

  // The CPU has no threadIdx of its own, and cannot wait inside a functor without a stack for each thread.
  const bool sets_names = !on_gpu && !printed.callees.empty();
  const bool needs_fibers = !on_gpu && mentions(printed, "__syncthreads");
  if (needs_fibers) {
    out.parts.insert("cpu/fibers.hpp");
    out.line("fl::fibers fibers(block, user::threadIdx.x, user::meet_block);");
  }

  out.open("while (block.next())");
  if (printed.shared_bytes > 0) out.line(fmt::format("block.clear({});", printed.shared_bytes));
  if (sets_names) out.line("block.describe(user::blockIdx.x, user::blockDim.x, user::gridDim.x);");
  for (const phase& each : printed.direct.phases) {
    if (&each != &printed.direct.phases.front()) out.line("block.barrier();");
    out.open(fmt::format("{}.each_thread([&](int item, i64 i)", needs_fibers ? "fibers" : "block"));
    if (sets_names) out.line("user::threadIdx.x = item;");
    print_section(out, each.body);
    out.close("});");
  }
  out.close();
}

}  // namespace fuselage::detail::fusion
