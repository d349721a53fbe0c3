// The nodes of `store`, to sequences and tensors, and of `store_prefix`.
#include <fmt/core.h>

#include <algorithm>
#include <fuselage/detail/trace.hpp>
#include <fuselage/error.hpp>
#include <utility>

#include "fusion/graph/axes.hpp"
#include "fusion/graph/rewriting.hpp"

namespace fuselage::detail {
namespace {

/// How many items each destination can take before it runs into another. Throws if that is under `needed`.
std::int64_t room_apart(const char* stage, std::span<const node_ptr> destinations, std::int64_t needed) {
  const auto start_of = [](const node_ptr& output) {
    const view& memory = std::get<fusion::stages::input>(output->op).memory;
    return reinterpret_cast<std::intptr_t>(memory.address(*output->element));
  };
  std::int64_t room = fusion::max_length;
  for (const node_ptr& lower : destinations) {
    for (const node_ptr& upper : destinations) {
      if (&lower == &upper || upper->over.length() == 0) continue;
      // No rank can tell where another's shard lies, but all must agree.
      if (lower->is_sharded || upper->is_sharded) {
        const view& below = *fusion::memory_of(*lower);
        const view& above = *fusion::memory_of(*upper);
        const std::int64_t between = above.offset - below.offset;
        if (&below.current() == &above.current() && between >= 0 && between < below.length)
          room = std::min(room, between);
        continue;
      }
      if (start_of(upper) < start_of(lower)) continue;
      const std::int64_t between = (start_of(upper) - start_of(lower)) / lower->element->size;
      if (between < lower->over.length()) room = std::min(room, between);
    }
  }
  if (room < needed) throw error(fmt::format("two outputs of one fl::{} overlap. Store to them separately.", stage));
  return room;
}

/// Whether a view takes all the items of its base, in their order.
bool is_whole(const fusion::strided_view& view) {
  std::int64_t inner = 1;
  for (auto each = view.where.axes.rbegin(); each != view.where.axes.rend(); ++each) {
    if (each->extent > 1 && each->stride != inner) return length_of(*view.base) == 0;
    inner *= each->extent.number();
  }
  return true;
}

/// Each stride must step over all that the shorter ones reach. Strides that interleave, such as 2 and 3, are refused
/// too.
void check_no_item_repeats(const fusion::strided_view& view) {
  std::vector<std::pair<std::int64_t, std::int64_t>> by_stride;
  for (const auto& [extent, stride] : view.where.axes)
    by_stride.emplace_back(std::abs(stride.number()), extent.number());
  std::ranges::sort(by_stride);
  std::int64_t reach = 0;
  for (const auto& [stride, extent] : by_stride) {
    if (extent > 1 && stride <= reach) {
      throw error(fmt::format(
          "an output's strides overlap: along an axis of {} items it steps by {}, within the {} items that its other "
          "axes span. Give each item a place of its own.",
          extent, stride, reach + 1));
    }
    reach += (extent - 1) * stride;
  }
}

/// Scatters each part of an item to the position that its destination's view gives.
node_ptr store_with_strides(node_ptr operand, std::span<const fusion::strided_view> destinations) {
  const trace recording;
  value_id next = trace_operand(std::move(operand));
  for (fusion::strided_view to : destinations) {
    const layout& element = *to.base->element;
    const table_id table = trace_table(to.base);
    to.base = fusion::own_positions(length_of(*to.base));
    const value_id position = trace_operand(to.node("strided"));
    for (std::uint32_t leaf = 0; leaf < element.fields.size(); ++leaf) {
      traced_value place(element.fields[leaf].of);
      leaf_access::refer(place, table, position, leaf);
      leaf_access::write(place, next++);
    }
  }
  const function_ptr body = recording.finish();
  for (fusion::statement& s : body->statements) {
    if (s.code == op::store) s.bits = fusion::stores_whole_item;
  }
  return make_map("store", nullptr, body);
}

}  // namespace

node_ptr fusion::store_in_order(node_ptr operand, std::span<const node_ptr> destinations) {
  fusion::draft<fusion::stages::store> made("store", nullptr);
  made->add(std::move(operand), fusion::use::item);
  room_apart("store", destinations, fusion::max_length);
  for (const node_ptr& destination : destinations) made->add(destination, fusion::use::destination);
  made->infer_domain();
  return made;
}

node_ptr make_store(node_ptr operand, std::initializer_list<node_ptr> destinations) {
  return fusion::store_in_order(std::move(operand), destinations);
}

node_ptr make_tensor_store(node_ptr operand, std::initializer_list<node_ptr> destinations) {
  return fusion::store_in_views(std::move(operand), destinations);
}

node_ptr fusion::store_in_views(node_ptr operand, std::span<const node_ptr> destinations) {
  const fusion::domain& shape = destinations[0]->over;
  std::vector<fusion::strided_view> views;
  std::vector<node_ptr> ranges;
  for (const node_ptr& each : destinations) {
    ranges.push_back(views.emplace_back(each).base);
    if (each->over == shape) continue;
    throw size_mismatch(fmt::format("store is given outputs of {} and {}. Give them one shape.",
                                    fusion::text_of(shape.axes()), fusion::text_of(each->over.axes())));
  }
  operand = make_broadcast(std::move(operand), shape.axes());
  if (std::ranges::all_of(views, is_whole)) return fusion::store_in_order(make_flat(std::move(operand)), ranges);
  room_apart("store", ranges, fusion::max_length);
  std::ranges::for_each(views, check_no_item_repeats);
  if (!operand->is_sharded && std::ranges::none_of(ranges, &node::is_sharded))
    return store_with_strides(std::move(operand), views);

  // The views stay, so that each rank can find its own part of them.
  fusion::draft<fusion::stages::store> made("store", nullptr);
  made->add(std::move(operand), fusion::use::item);
  for (const fusion::strided_view& each : views) made->add(each.node("strided"), fusion::use::destination);
  made->infer_domain();
  return made;
}

node_ptr make_store_prefix(node_ptr operand, std::initializer_list<node_ptr> destinations) {
  fusion::draft<fusion::stages::store_prefix> made("store_prefix", layout_of<std::int64_t>());
  made->add(std::move(operand), fusion::use::item);
  made.stage().room_apart = room_apart("store_prefix", destinations, 1);
  for (const node_ptr& destination : destinations) made->add(destination, fusion::use::written_table);
  made->shape = rank::scalar;
  return made;
}

}  // namespace fuselage::detail
