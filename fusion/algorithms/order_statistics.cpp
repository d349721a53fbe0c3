#include "fusion/algorithms/order_statistics.hpp"

#include <limits>
#include <optional>

#include "fusion/algorithms/brackets.hpp"
#include "fusion/algorithms/folds.hpp"
#include "fusion/algorithms/line_ranks.hpp"
#include "fusion/algorithms/selections.hpp"
#include "fusion/algorithms/sorts.hpp"
#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {
namespace {

using real = val<double>;

/// A narrower row is sorted whole in the time that a block takes to sort its candidates for `top_k`.
constexpr std::int64_t least_filtered_width = 4096;

/// Where a statistic lies among a line's sorted items: `beyond` of the way from one rank to the next.
struct place_in_order {
  position_value rank;
  real beyond;
};

real fraction_at(const statistic& wanted, const position_value& number) {
  if (wanted.which->single) return item_of<double>(wanted.which);
  return real(from_id{loaded_leaves(wanted.which, leaf_access::read(number))[0]});
}

val<bool> is_fraction(const real& given) { return given >= literal(0) && given <= literal(1); }

place_in_order place_of(const statistic& wanted, const position_value& number, const position_value& length) {
  const position_value last = maximum(length - literal(1), literal(0));
  if (!wanted.interpolates) return {minimum(item_of(wanted.which), last), literal(0.0)};
  const real fraction = fraction_at(wanted, number);
  const real exact = select(is_fraction(fraction), fraction, literal(0.0)) * real(last);
  return {minimum(position_value(exact), last), exact - floor(exact)};
}

/// It keeps infinities, and does not overflow between finite numbers.
real interpolated(const real& low, const real& high, const real& beyond) {
  const real gap = high - low;
  const real near = select(beyond < literal(0.5), low + gap * beyond, high - gap * (literal(1.0) - beyond));
  const real weighted = low * (literal(1.0) - beyond) + high * beyond;
  return select(beyond == literal(0), low, select(isfinite(gap), near, weighted));
}

std::uint32_t count_ranges(const primitive& which) {
  std::uint32_t count = 1;
  while (!which.single && count <= most_brackets && which.length > count) ++count;
  return count;
}

wanted_ranks ranks_for(const statistic& wanted, const layout& item) {
  const auto range = [&wanted](const position_value& number, const position_value& length) {
    const place_in_order place = place_of(wanted, number, length);
    return rank_range{place.rank, place.rank + position_value(place.beyond > literal(0))};
  };
  return {wanted.which->single ? size(1) : wanted.which->length,
          count_ranges(*wanted.which),
          range,
          {},
          wanted.interpolates && is_float(item.fields[0].of)};
}

/// The scheme's lines where they lie, if they are columns and need no transposed copy.
std::optional<line_set> as_columns(const row_scheme& rows, const value& source, const wanted_ranks& ranks,
                                   const ordering& order, const target& on) {
  if (rows.stride() == 1) return {};
  const line_set columns(source, rows.width(), rows.stride());
  return line_ranks::of(columns, ranks, order, on) || ranked_items::takes_columns(columns, ranks, on)
             ? std::optional(columns)
             : std::nullopt;
}

value statistic_of_lines(const line_set& lines, const statistic& wanted, const target& on) {
  const wanted_ranks ranks = ranks_for(wanted, *lines.items()->element);
  value pairs;
  std::optional<ranked_items> ranked;
  if (const auto in_one_kernel = line_ranks::of(lines, ranks, wanted.order, on)) {
    pairs = in_one_kernel->pairs();
  } else {
    ranked.emplace(lines, ranks, wanted.order, on);
  }

  const auto result = [&](const position_value& line, const position_value& number) {
    const position_value length = lines.length(line);
    const place_in_order place = place_of(wanted, number, length);
    const auto item = [&](int later) {
      if (ranked) return ranked->at(line, number, place.rank + literal(later));
      return nearest_leaves(pairs, (line * traced(ranks.all_ranges) + number) * literal(2) + literal(later));
    };
    leaves low = item(0);
    if (!wanted.interpolates) {
      const position_value rank = item_of(wanted.which);
      require(rank < length, parts::problem::bad_rank, length, rank);
      return low;
    }
    if (!wanted.which->single)
      require(is_fraction(fraction_at(wanted, number)), parts::problem::bad_fraction, number, literal(0));
    const auto as_real = [](const leaves& item) { return real(from_id{trace_cast(type::f64, item[0])}); };
    const real high = as_real(item(1));
    val<bool> is_missing = length == literal(0);
    if (ranks.finds_nan && ranked) is_missing = is_missing || ranked->has_nan(line);
    const real found = select(is_missing, literal(std::numeric_limits<double>::quiet_NaN()),
                              interpolated(as_real(low), high, place.beyond));
    return converted_leaves({leaf_access::read(found)}, *wanted.element);
  };

  if (wanted.which->single)
    return lines.for_each(wanted.name, wanted.element,
                          [&](const position_value& line) { return result(line, literal(0)); });
  const size each = ranks.all_ranges;
  const extent rows = lines.is_whole() ? extent(1) : lines.bounds().rows;
  return over_positions(wanted.name, wanted.element,
                        derived(rows, smaller(rows.bound, max_length / each) * each,
                                [&](const auto& count) { return count * traced(each); }),
                        [&](const position_value& i) {
                          const position_value width = traced(each);
                          const position_value line = i / width;
                          return result(line, i - line * width);
                        });
}

wanted_ranks front_ranks(size count) {
  const auto range = [count](const position_value&, const position_value& length) {
    return rank_range{literal(0), maximum(minimum(length, traced(count)) - literal(1), literal(0))};
  };
  return {1, 1, range, count};
}

/// The first `count` items of each line of `rows`, which all have one length.
std::unique_ptr<row_scheme> top_of_even_lines(row_scheme& rows, const line_set& lines, size count,
                                              const ordering& order, const target& on) {
  const size kept = smaller(rows.width(), count);
  const extent& all = lines.bounds().rows;
  const extent over = derived(all, all.bound * kept, [&](const auto& number) { return number * traced(kept); });
  if (!lines.stride() && count <= most_top_items && !choose_if_less(rows.width(), least_filtered_width))
    return rows.with_rows(first_of_sorted_rows(lines.items(), order, rows.width(), count, over), kept, on);
  if (const auto in_one_kernel = line_ranks::of(lines, front_ranks(count), order, on)) {
    const value offsets = over_positions("offsets", all.bound + 1, [&](const auto& k) { return k * traced(kept); });
    return rows.with_rows(in_one_kernel->fronts(offsets, over), kept, on);
  }
  const ranked_items ranked(lines, front_ranks(count), order, on);
  const auto item = [&](const position_value& i) {
    const position_value width = traced(kept);
    const position_value line = i / width;
    return ranked.at(line, literal(0), i - line * width);
  };
  return rows.with_rows(over_positions("top_k", lines.items()->element, over, item), kept, on);
}

}  // namespace

value statistic_of(value items, const statistic& wanted, const target& on) {
  return statistic_of_lines(line_set(std::move(items)), wanted, on);
}

value statistic_of_rows(row_scheme& rows, const value& source, const statistic& wanted, const target& on) {
  if (const auto columns = as_columns(rows, source, ranks_for(wanted, *source->element), wanted.order, on))
    return statistic_of_lines(*columns, wanted, on);
  return statistic_of_lines(line_set(*rows.contiguous(source)), wanted, on);
}

value top_of(value items, size count, const ordering& order, const target& on) {
  items = compacted(std::move(items));
  const auto capped = [&](const auto& length) { return minimum(length, traced(count)); };
  const extent over = derived(items->positions(), smaller(items->length, count), capped);
  if (count <= most_top_items) return first_of_sorted_rows(items, order, items->positions(), count, over);
  return front_of("top_k", ranked_items(line_set(items), front_ranks(count), order, on).sorted(), over);
}

std::unique_ptr<row_scheme> top_of_rows(row_scheme& rows, const value& source, size count, const ordering& order,
                                        const target& on) {
  if (const auto columns = as_columns(rows, source, front_ranks(count), order, on))
    return top_of_even_lines(rows, *columns, count, order, on);

  const std::unique_ptr<row_scheme> contiguous = rows.contiguous(source);
  const line_set lines(*contiguous);
  const row_bounds& bounds = lines.bounds();
  if (bounds.is_even) return top_of_even_lines(rows, lines, count, order, on);

  const value kept_before = over_positions("top_k", bounds.offsets->positions(), [&](const position_value& k) {
    const auto kept = [&] { return minimum(lines.length(k - literal(1)), traced(count)); };
    return branch(k > literal(0), kept, [] { return literal(0); });
  });
  const running_counts counts = added_up(kept_before);
  const value offsets = stored(counts.ends);
  const auto within_items = [&] { return minimum(item_of(counts.total), item_of(dynamic_count(source))); };
  const extent over{source->length, as_loose_count(map_of("length", within_items))};
  if (const auto in_one_kernel = line_ranks::of(lines, front_ranks(count), order, on))
    return segments(in_one_kernel->fronts(offsets, over), offsets, false);

  const ranked_items ranked(lines, front_ranks(count), order, on);
  const value passed = offsets_passed(offsets, over);
  const value best = map_of("top_k", source->element, [&] {
    const position_value line = item_of(passed) - literal(1);
    return ranked.at(line, literal(0), current_position() - number_at(offsets, line));
  });
  return segments(best, offsets, false);
}

}  // namespace fuselage::detail::fusion
