#include "fusion/algorithms/line_ranks.hpp"

#include "fusion/algorithms/sorts.hpp"
#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {
namespace {

using answers = primitives::rank_select::answers;

/// The kernel counts a line's items in an int, and may step a little past the last.
constexpr std::int64_t most_line_items = (std::int64_t{1} << 31) - (1 << 20);

/// A front is sorted in time that grows as the square of its length.
constexpr std::int64_t most_front_items = 128;

/// Each rank of a tall column needs room for over half of its bytes, so more ranks are best taken from a transposed
/// copy.
constexpr std::uint32_t most_column_ranges = 3;

/// Shorter columns are faster from a transposed copy too. On an H100, medians of 2^28 floats take 2.8 ms in place
/// and 2.3 from a copy at a height of 4,096, and 2.2 and 3.5 at 8,192. A front gains from a height of 1,024.
std::int64_t least_column_height(const wanted_ranks& wanted) { return wanted.front ? 1024 : 8192; }

size longest_line(const line_set& lines) {
  return lines.bounds().is_even ? lines.mean_length() : lines.items()->length;
}

/// `query` gives the numbers of one, from its position.
template <class Query>
value answers_to(const line_set& lines, value items, const ordering& order, answers gives, std::uint32_t per_line,
                 const extent& over, const Query& query) {
  const extent& rows = lines.bounds().rows;
  const extent all = derived(rows, rows.bound * per_line, [&](const auto& count) { return count * literal(per_line); });
  const layout* number = layout_of<std::int64_t>();
  const layout* element = join_layouts({number, number, number, number, lines.stride() ? number : nullptr});
  const value queries = over_positions("ranks", element, all, [&](const auto& i) {
    leaves numbers;
    for (const position_value& each : query(i)) numbers.push_back(leaf_access::read(each));
    if (lines.stride()) numbers.push_back(leaf_access::read(traced(*lines.stride())));
    return numbers;
  });
  return selected_by_ranks(std::move(items), order,
                           {nullptr, gives, lines.stride().has_value(), per_line, all.bound, longest_line(lines)},
                           queries, over);
}

}  // namespace

bool suits_line_ranks(const line_set& lines, const wanted_ranks& wanted) {
  if (lines.is_whole() || is_unbounded(lines.items()->length) || is_unbounded(lines.bounds().rows.bound) ||
      choose_if_less(most_line_items, longest_line(lines)))
    return false;
  if (lines.stride() && choose_if_less(lines.mean_length(), least_column_height(wanted))) return false;
  if (wanted.front) return *wanted.front <= most_front_items;
  if (lines.stride()) return wanted.ranges <= most_column_ranges;

  // On an H200, a rank of 2^28 floats takes 3 ms in lines of 512, and 0.9 in lines of 2^20. To sort them takes about
  // 12, or 3 to 4 in rows that fit a block and in segments of up to 32.
  const size bits = bit_width(lines.mean_length());
  const size most_ranges = lines.bounds().is_even ? bits - 9 : larger(bits - 9, smaller(larger(bits - 6, 1), 4));
  return wanted.ranges <= most_brackets && !choose_if_less(most_ranges, wanted.ranges);
}

value pairs_at_ranks(const line_set& lines, const wanted_ranks& wanted, const ordering& order) {
  const auto each = literal(std::int64_t{wanted.ranges});
  const bool is_widened = wanted.finds_nan && is_narrow(lines.items()->element->fields[0].of);
  const value items = is_widened ? converted(lines.items(), layout_of<float>()) : lines.items();
  const extent& rows = lines.bounds().rows;
  const extent over =
      derived(rows, rows.bound * wanted.ranges * 2, [&](const auto& count) { return count * each * literal(2); });
  return answers_to(lines, items, is_widened ? ordering{items->element, nullptr, nullptr, false} : order,
                    wanted.finds_nan ? answers::pair_or_nan : answers::pair, wanted.ranges, over,
                    [&](const position_value& i) {
                      const position_value line = i / each;
                      const position_value length = lines.length(line);
                      position_value rank = wanted.range(0, length).first;
                      for (std::uint32_t k = 1; k < wanted.ranges; ++k)
                        rank = select(i % each == literal(k), wanted.range(k, length).first, rank);
                      return std::array<position_value, 4>{lines.start(line), length, rank, i * literal(2)};
                    });
}

value fronts_of_lines(const line_set& lines, const value& offsets, const extent& over, const ordering& order) {
  return answers_to(lines, lines.items(), order, answers::front, 1, over, [&](const position_value& line) {
    // Segments that overlap may ask for more than there is room for.
    const position_value first = number_at(offsets, line);
    const position_value room = over.count ? item_of(over.count) : traced(over.bound);
    const position_value count = minimum(number_at(offsets, line + literal(1)), room) - first;
    const position_value length = select(count > literal(0), lines.length(line), literal(0));
    return std::array<position_value, 4>{lines.start(line), length, count - literal(1), first};
  });
}

}  // namespace fuselage::detail::fusion
