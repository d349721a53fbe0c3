// Checks on extents, strides and axes.
#include <fmt/format.h>

#include <algorithm>
#include <fuselage/error.hpp>

#include "fusion/graph/axes.hpp"

namespace fuselage::detail {

std::string fusion::text_of(per_axis extents) { return fmt::format("{}", fmt::join(extents, " x ")); }

// Empty axes are left out of the limit, so that no product of some of the extents can overflow.
std::int64_t items_in(per_axis extents) {
  std::int64_t items = 1;
  for (const std::int64_t extent : extents) {
    if (extent < 0 || __builtin_mul_overflow(items, std::max<std::int64_t>(extent, 1), &items) ||
        items > fusion::max_length) {
      throw error(fmt::format("{} is not a shape. Give extents from 0 up, whose product is at most 2^61.",
                              fusion::text_of(extents)));
    }
  }
  return std::ranges::count(extents, 0) > 0 ? 0 : items;
}

void check_items_in(per_axis extents, std::int64_t items) {
  if (items_in(extents) == items) return;
  throw size_mismatch(fmt::format("a shape of {} is given {} items. Make the extents multiply to the length.",
                                  fusion::text_of(extents), items));
}

per_axis extents_of(const node& items) { return items.over.axes(); }

std::size_t checked_axis(std::int64_t axis, std::size_t axes) {
  const auto count = static_cast<std::int64_t>(axes);
  if (axis < -count || axis >= count) {
    throw out_of_range(fmt::format("there is no axis {} among {}. Give one from 0 to {}, or from -1 back to -{}.", axis,
                                   count, count - 1, count));
  }
  return axis < 0 ? axis + count : axis;
}

strided_range range_of(per_axis extents, per_axis strides) {
  if (items_in(extents) == 0) return {0, 0};
  strided_range range{0, 1};
  for (std::size_t k = 0; k < extents.size(); ++k) {
    std::int64_t reach = 0;
    if (__builtin_mul_overflow(extents[k] - 1, strides[k], &reach) || reach < -fusion::max_length ||
        std::abs(reach) > fusion::max_length - range.length) {
      throw error(
          fmt::format("strides of {} take a shape of {} over more than 2^61 items. They count items, not bytes.",
                      fmt::join(strides, ", "), fusion::text_of(extents)));
    }
    range.first -= std::min<std::int64_t>(reach, 0);
    range.length += std::abs(reach);
  }
  return range;
}

void fill_dense_strides(per_axis extents, std::span<std::int64_t> strides) {
  items_in(extents);
  std::int64_t inner = 1;
  for (std::size_t k = extents.size(); k-- > 0; inner *= std::max<std::int64_t>(extents[k], 1)) strides[k] = inner;
}

std::vector<std::int64_t> fusion::with_axes_last(per_axis chosen, std::size_t axes) {
  std::vector<std::int64_t> last;
  for (const std::int64_t given : chosen) {
    const auto axis = static_cast<std::int64_t>(checked_axis(given, axes));
    if (std::ranges::count(last, axis) > 0)
      throw error(fmt::format("axis {} occurs twice among {}. Name each once.", axis, fmt::join(chosen, ", ")));
    last.push_back(axis);
  }
  std::vector<std::int64_t> order;
  for (std::int64_t axis = 0; axis < static_cast<std::int64_t>(axes); ++axis) {
    if (std::ranges::count(last, axis) == 0) order.push_back(axis);
  }
  order.insert(order.end(), last.begin(), last.end());
  return order;
}

}  // namespace fuselage::detail
