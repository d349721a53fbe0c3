#include "fusion/split/views.hpp"

#include <utility>

#include "fusion/graph/axes.hpp"

namespace fuselage::detail::fusion::split {
namespace {

const index_map& map_of(const node& view) { return std::get<stages::slice>(view.op).where; }

}  // namespace

view_blocks::view_blocks(const node& view, std::span<const axis> axes)
    : count(axes[0].extent.number()),
      first(map_of(view).offset.number()),
      step(axes[0].stride.number()),
      view_(&view),
      axes_(axes) {
  for (const axis& inner : axes.subspan(1)) {
    const std::int64_t reach = (std::max<std::int64_t>(inner.extent.number(), 1) - 1) * inner.stride.number();
    items *= inner.extent.number();
    first += std::min<std::int64_t>(reach, 0);
    span += std::abs(reach);
  }
}

view_blocks::view_blocks(const node& view) : view_blocks(view, map_of(view).axes) {
  while (count == 1 && axes_.size() > 1) {
    const view_blocks next(view, axes_.subspan(1));
    if (!next.are_separate()) break;
    *this = next;
  }
}

node_ptr view_blocks::on(const node_ptr& sequence, std::int64_t start, interval blocks) const {
  strided_view made(sequence);
  const index_map within = std::exchange(made.where, {0, {axes_.begin(), axes_.end()}});
  const std::int64_t offset = map_of(*view_).offset.number() + blocks.first * step - start;
  made.where.axes[0].extent = blocks.length();
  made.where.offset = within.offset + offset * within.axes[0].stride;
  for (axis& each : made.where.axes) each.stride = each.stride * within.axes[0].stride;
  return made.node(view_->name);
}

}  // namespace fuselage::detail::fusion::split
