#include "fusion/skeletons/tiled/strips.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace fuselage::detail::fusion {

// A column is a row with a stride, so its height is that row's width.
void add_strip_arguments(kernel_context& context, size height, size width) {
  argument_table& arguments = context.arguments;
  arguments[arguments.require(argument::role::width, type::i64, height)].label = "height";
  arguments[arguments.require(argument::role::stride, type::i64, width)].label = "width";
  arguments.require(argument::role::threads_per_row, type::i32);
}

std::string strip_kernel::grid_arguments(const listing& out, const std::string& chunk_rows) const {
  using role = argument::role;
  const std::string extents =
      fmt::format("{}, {}, {}", out.name_of(role::width), chunk_rows, out.name_of(role::stride));
  return on().is_gpu() ? fmt::format("{}, {}, {}", out.size(), extents, out.name_of(role::threads_per_row))
                       : fmt::format("{{task, {}}}, {}", out.size(), extents);
}

std::int64_t strip_kernel::chunks_in(const workload& work, std::int64_t chunk_rows) const {
  return work.items / (height_in(work) * width_in(work)) * divide_up(height_in(work), chunk_rows);
}

launch_plan strip_kernel::blocks_for(const workload& work, std::int64_t chunk_rows, std::int64_t lanes,
                                     std::int64_t most) const {
  const std::uint32_t blocks =
      checked_blocks(std::min(divide_up(chunks_in(work, chunk_rows) * width_in(work), lanes * run_), most));
  launch_plan made;
  made.launches.push_back(
      {.blocks = blocks, .threads = block_threads, .threads_per_row = static_cast<std::uint32_t>(lanes)});
  if (blocks > 1) made.partial_bytes = scratch_bytes(blocks);
  return made;
}

launch_plan strip_kernel::strip_tasks_for(const workload& work, std::int64_t chunk_rows, std::int64_t columns) const {
  const std::int64_t strip_items = std::min(chunk_rows, height_in(work)) * std::min(columns, width_in(work));
  return tasks_for({chunks_in(work, chunk_rows) * divide_up(width_in(work), columns), work.values},
                   divide_up(even_task_items(work.items), strip_items));
}

}  // namespace fuselage::detail::fusion
