// Nodes for `kernel` and `kernel_chain`.
#include <fmt/core.h>

#include <fuselage/error.hpp>
#include <limits>

#include "fusion/graph/node.hpp"

namespace fuselage::detail {
namespace {

/// More than any device has. Each checks its own limit at the launch.
constexpr std::int64_t max_shared_bytes = 1 << 24;

void check_grid_figure(const char* what, std::int64_t given, std::int64_t least, std::int64_t most) {
  if (given < least || given > most)
    throw error(fmt::format("a kernel cannot have {} {}. Give from {} to {}.", given, what, least, most));
}

/// A thread's own item needs no check, and so no length among the arguments, where the table has one for each.
void drop_needless_checks(function& body, std::int64_t all_threads, std::int64_t block_threads) {
  for (fusion::statement& s : body.statements) {
    if (s.code != op::load && !fusion::writes_table(s.code)) continue;
    const fusion::statement& position = body.statements[s.a];
    const std::int64_t length = static_cast<const node*>(body.operands[s.slot].source.get())->over.length();
    const bool is_local = position.code == op::cast && body.statements[position.a].code == op::local_index;
    if (is_local ? length >= block_threads : position.code == op::index && length >= all_threads) s.bits = 0;
  }
}

}  // namespace

node_ptr make_kernel(const char* name, const function_ptr& body, std::int64_t blocks, std::int64_t threads,
                     std::int64_t shared_bytes) {
  check_grid_figure("blocks", blocks, 0, std::numeric_limits<std::int32_t>::max());
  check_grid_figure("threads in a block", threads, 1, fusion::max_block_threads);
  check_grid_figure("bytes of shared memory", shared_bytes, 0, max_shared_bytes);
  drop_needless_checks(*body, blocks * threads, threads);
  fusion::draft<fusion::stages::grid> made(name, nullptr);
  made.stage() = {made->adopt(body), blocks, threads, shared_bytes};
  made->effects |= body->has_kept_call();
  made->shape = rank::effect;
  made->over = {blocks * threads};
  return made;
}

node_ptr make_shared_array(const layout* element, std::int64_t size) {
  check_grid_figure("such items in a shared array", size, 0, max_shared_bytes / element->size);
  fusion::draft<fusion::stages::shared_array> made("shared", element, {size});
  made->over = {size};
  return made;
}

}  // namespace fuselage::detail
