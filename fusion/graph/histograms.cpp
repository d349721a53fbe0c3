// The nodes of `histogram` and `reduce_by_index`, and the map that finds an item's bin.
#include <fmt/core.h>

#include <cmath>
#include <fuselage/error.hpp>
#include <fuselage/grouping.hpp>
#include <fuselage/math.hpp>
#include <limits>
#include <utility>

#include "fusion/graph/node.hpp"
#include "fusion/scalar/types.hpp"

namespace fuselage::detail {
namespace fusion {
namespace {

constexpr std::int64_t max_bins = std::numeric_limits<std::int32_t>::max();

void check_bins(std::int64_t bins, std::int64_t least) {
  if (bins < least || bins > max_bins)
    throw error(fmt::format("{} bins or groups are asked for. Ask for {} to 2^31 - 1.", bins, least));
}

[[noreturn]] void refuse_ends(long double low, long double high) {
  throw error(fmt::format(
      "a histogram from {} to {} is too wide or too narrow for its items' type. Give its edges as a sequence.", low,
      high));
}

/// Maps each item, as a T, to its bin.
template <class T, class Bin>
node_ptr bins_of(const node_ptr& items, const Bin& bin) {
  const trace recording;
  trace_result(leaf_access::read(bin(val<T>(from_id{trace_cast(type_of<T>(), trace_operand(items))}))));
  return make_map("bin", layout_of<int>(), recording.finish());
}

/// The scale is rounded up, so that an item on an edge falls in the bin above it.
template <class T>
val<int> bin_of_float(const val<T>& item, std::int64_t bins, T low, T high) {
  const long double exact = static_cast<long double>(bins) / (static_cast<long double>(high) - low);
  auto scale = static_cast<T>(exact);
  if (scale < exact) scale = std::nextafter(scale, std::numeric_limits<T>::infinity());
  if (!std::isfinite(high - low) || !std::isfinite(scale)) refuse_ends(low, high);
  return minimum(cast<int>((item - low) * scale), static_cast<int>(bins - 1));
}

/// Exact. Where the product would overflow, an estimate is put right against the edges.
val<int> bin_of_integer(const val<std::uint64_t>& distance, std::uint64_t bins, std::uint64_t range) {
  if (range <= std::numeric_limits<std::uint64_t>::max() / bins) return distance * bins / range;
  const auto edge = [&](const val<std::uint64_t>& k) {
    return k * (range / bins) + (k * (range % bins) + (bins - 1)) / bins;
  };
  const val<std::uint64_t> near = minimum(
      cast<std::uint64_t>(cast<double>(distance) * (static_cast<double>(bins) / static_cast<double>(range))), bins - 1);
  return val<int>(near) - val<int>(distance < edge(near)) + val<int>(distance >= edge(near + literal(1U)));
}

template <class T>
node_ptr float_bins(const node_ptr& items, std::int64_t bins, T low, T high) {
  return bins_of<T>(items, [&](const val<T>& item) {
    return select(item >= low && item < high, bin_of_float(item, bins, low, high), literal(-1));
  });
}

/// The ends may lie outside T, as a negative one does beside unsigned items.
template <class T>
node_ptr integer_bins(const node_ptr& items, std::int64_t bins, long double low, long double high) {
  if (high - low >= 0x1p64L) refuse_ends(low, high);
  const auto range = static_cast<std::uint64_t>(high - low);
  const auto clipped = [](long double end) {
    return std::clamp<long double>(end, std::numeric_limits<T>::min(), std::numeric_limits<T>::max() + 1.0L);
  };
  const auto count = static_cast<std::uint64_t>(clipped(high) - clipped(low));
  const T first = count == 0 ? 0 : static_cast<T>(clipped(low));
  const auto skipped = count == 0 ? 0 : static_cast<std::uint64_t>(clipped(low) - low);
  return bins_of<T>(items, [&](const val<T>& item) {
    const val<std::uint64_t> distance = item - first;
    return select(distance < count, bin_of_integer(skipped == 0 ? distance : distance + skipped, bins, range),
                  literal(-1));
  });
}

}  // namespace

}  // namespace fusion

node_ptr even_bins(const node_ptr& items, std::int64_t bins, long double low, long double high, type ends) {
  using namespace fusion;
  check_bins(bins, 1);
  if (!(low < high))
    throw error(fmt::format("a histogram runs from {} to {}. Give a low end below the high one.", low, high));
  const type of = items->element->fields[0].of;
  const bool ends_are_floats = static_cast<float>(low) == low && static_cast<float>(high) == high;
  // Past 2^53, doubles cannot tell neighbouring integers apart.
  const bool has_large_whole_ends =
      std::max(-low, high) > 0x1p53L && high - low < 0x1p64L && std::trunc(low) == low && std::trunc(high) == high;
  if (!is_float(of) && (!is_float(ends) || has_large_whole_ends)) {
    return of == type::u64 ? integer_bins<std::uint64_t>(items, bins, low, high)
                           : integer_bins<std::int64_t>(items, bins, low, high);
  }
  constexpr std::int64_t most_float_bins = 1 << 20;
  const bool floats_suffice =
      is_float(of) && of != type::f64 && ends != type::f64 && ends_are_floats && bins <= most_float_bins;
  return floats_suffice ? float_bins<float>(items, bins, low, high) : float_bins<double>(items, bins, low, high);
}

node_ptr make_histogram(node_ptr bins, std::int64_t count) {
  fusion::draft<fusion::stages::histogram> made("histogram", layout_of<std::int64_t>(), {count});
  made->add(std::move(bins), fusion::use::item);
  made->over = {count};
  return made;
}

node_ptr make_histogram(node_ptr bins, node_ptr edges) {
  if (edges->over.length() == 0) throw error("histogram is given no edges. Give one more than there are bins.");
  fusion::check_bins(edges->over.length() - 1, 0);
  fusion::draft<fusion::stages::histogram> made("histogram", layout_of<std::int64_t>());
  made->resize(edges->over, edges->over.length() - 1);
  made->add(std::move(bins), fusion::use::item);
  made->add(std::move(edges), fusion::use::table);
  return made;
}

node_ptr make_groups(node_ptr items, node_ptr indices, std::int64_t groups, node_ptr start,
                     const function_ptr& combine) {
  fusion::check_bins(groups, 0);
  fusion::draft<fusion::stages::reduce_by_index> made("reduce_by_index", items->element);
  made->add(std::move(indices), fusion::use::item);
  made->add(std::move(items), fusion::use::item);
  made->add(std::move(start), fusion::use::item);
  made.stage() = {made->adopt(combine), groups};
  made->infer_domain();
  made->over = {groups};
  return made;
}

}  // namespace fuselage::detail
