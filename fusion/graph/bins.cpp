// Histograms and reduce_by_index.
#include <fmt/core.h>

#include <cmath>
#include <fuselage/error.hpp>
#include <fuselage/grouping.hpp>
#include <fuselage/math.hpp>
#include <limits>

#include "fusion/graph/leaves.hpp"
#include "fusion/graph/lengths.hpp"
#include "fusion/graph/routines.hpp"
#include "fusion/graph/row_schemes.hpp"
#include "fusion/graph/types.hpp"
#include "fusion/graph/wide_sums.hpp"

namespace fuselage::detail {
namespace fusion {
namespace {

constexpr std::int64_t max_bins = std::numeric_limits<std::int32_t>::max();

void check_bins(std::int64_t bins, std::int64_t least) {
  if (bins < least || bins > max_bins)
    throw error(fmt::format("{} bins or groups are asked for. Ask for {} to 2^31 - 1.", bins, least));
}

/// `numbered` has a bin's number, or -1, and then what goes into it. Where it is filtered, the dropped
/// items go to no bin, so nothing is packed.
node_ptr into_bins(const char* name, node_ptr numbered, const layout* total, const function_ptr& combine, extent size) {
  if (numbered->is_masked()) {
    const auto unmasked = new_map("survivors", numbered->element, function_of([&] {
                                    leaves item = operand_leaves(numbered);
                                    const val<bool> survives(from_id{trace_operand(numbered->mask())});
                                    item[0] =
                                        leaf_access::read(select(survives, val<int>(from_id{item[0]}), literal(-1)));
                                    return item;
                                  }));
    set_extent(*unmasked, extent_of(*numbered));
    numbered = unmasked;
  }
  const auto made = new_routine(name, {routine_form::method::fold_into_bins}, total, std::move(numbered), combine,
                                size.count ? size.count : node_as<std::int64_t>(size.bound));
  made->figure_bound = size.bound;
  set_extent(*made, std::move(size));
  return made;
}

/// Sorts the items by their groups, which are then segments.
node_ptr fold_in_order(const node_ptr& numbered, const layout* element, std::int64_t groups, const node_ptr& start,
                       const function_ptr& combine) {
  const layout* number = layout_of<int>();
  const function_ptr key = function_of([&] { return leaves{parameter_leaves(*numbered->element)[0]}; });
  const node_ptr sorted = make_sort(numbered, {number, key, nullptr, false});
  const auto numbers = access::wrap<expr<int>>(part_of("group", sorted, 0, number));
  const node_ptr offsets = stored(access::node(iota<int>(groups + 1) | lower_bound(numbers)));
  const auto parts = segments(part_of("items", sorted, 1, element), offsets, false);
  const node_ptr items = parts->items();
  const node_ptr like = make_reduction("reduce_by_index", items, start, combine, nullptr);
  return parts->reduce({like.get(), items, start});
}

[[noreturn]] void refuse_ends(long double low, long double high) {
  throw error(fmt::format(
      "a histogram from {} to {} is too wide or too narrow for its items' type. Give its edges as a sequence.", low,
      high));
}

/// Maps each item, as a T, to its bin.
template <class T, class Bin>
node_ptr bins_of(const node_ptr& items, const Bin& bin) {
  return map_of("bin", layout_of<int>(), [&] {
    return leaves{leaf_access::read(bin(val<T>(from_id{trace_cast(type_of<T>(), trace_operand(items))})))};
  });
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

std::vector<op> atomic_forms(const function& combine, const layout& element) {
  constexpr std::array<std::pair<op, op>, 6> known{{{op::add, op::atomic_add},
                                                    {op::minimum, op::atomic_min},
                                                    {op::maximum, op::atomic_max},
                                                    {op::bit_and, op::atomic_and},
                                                    {op::bit_or, op::atomic_or},
                                                    {op::bit_xor, op::atomic_xor}}};
  const code& all = combine.statements;
  std::vector<op> forms;
  for (const statement& s : all) {
    if (s.code != op::result && is_observable(s.code)) return {};
    if (s.code != op::result) continue;
    const statement& made = all[s.a];
    const auto found = std::find_if(known.begin(), known.end(), [&](auto pair) { return pair.first == made.code; });
    const auto is_own_leaf = [&](value_id id) { return all[id].code == op::parameter && all[id].leaf == forms.size(); };
    if (found == known.end() || !is_own_leaf(made.a) || !is_own_leaf(made.b) || made.a == made.b ||
        size_of(element.fields[forms.size()].of) < 4)
      return {};
    forms.push_back(found->second);
  }
  return forms;
}

std::uint64_t neutral_bits(op atomic, type of) {
  const std::uint64_t all = truncated(of, ~std::uint64_t{0});
  const std::uint64_t sign = all - all / 2;
  if (is_float(of)) return atomic == op::atomic_add ? sign : infinity_bits(of) | (atomic == op::atomic_max ? sign : 0);
  if (atomic == op::atomic_min) return is_signed(of) ? all - sign : all;
  if (atomic == op::atomic_max) return is_signed(of) ? sign : 0;
  return atomic == op::atomic_and ? all : 0;
}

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

extent bins_between(const node_ptr& edges) {
  if (edges->length == 0) throw error("histogram is given no edges. Give one more than there are bins.");
  fusion::check_bins(edges->length - 1, 0);
  return fusion::one_fewer(fusion::extent_of(*edges));
}

// A block counts in 32 bits, for which shared memory has atomics.
node_ptr make_histogram(node_ptr bins, extent size) {
  using namespace fusion;
  refuse_row("histogram", *bins);
  const node_ptr numbered = map_of("one", join_layouts({layout_of<int>(), layout_of<std::uint32_t>()}), [&] {
    return leaves{trace_cast(type::i32, trace_operand(bins)), trace_constant(type::u32, 1)};
  });
  return into_bins("histogram", numbered, layout_of<std::int64_t>(), trace_operator<std::int64_t>(plus),
                   std::move(size));
}

node_ptr make_groups(node_ptr items, node_ptr indices, std::int64_t groups, node_ptr start,
                     const function_ptr& combine) {
  using namespace fusion;
  check_bins(groups, 0);
  refuse_row("reduce_by_index", items->in_row ? *items : *indices);
  const layout* element = items->element;
  if (const auto wide = with_float_totals(*combine, *element)) {
    const node_ptr floats = converted(items, wide->element);
    return converted(make_groups(floats, indices, groups, converted(start, wide->element), wide->combine), element);
  }
  const node_ptr numbered = map_of("reduce_by_index", join_layouts({layout_of<int>(), element}), [&] {
    const position_value index(from_id{trace_operand(indices)});
    const position_value size = groups;
    const val<bool> fits = val<std::uint64_t>(index) < val<std::uint64_t>(size);
    require(fits, parts::problem::bad_index, size, index);
    return join_leaves({leaf_access::read(select(fits, val<int>(index), literal(-1)))}, operand_leaves(items));
  });
  if (atomic_forms(*combine, *element).empty()) return fold_in_order(numbered, element, groups, start, combine);

  const wide_operator wide = with_double_totals(*combine, *element);
  const node_ptr totals = into_bins("bins", numbered, wide.element, wide.combine, groups);
  return map_of("start", element, [&] {
    const leaves first = converted_leaves(operand_leaves(start), *wide.element);
    return converted_leaves(replay(*wide.combine, first, operand_leaves(totals)), *element);
  });
}

}  // namespace fuselage::detail
