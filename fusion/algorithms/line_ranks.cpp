#include "fusion/algorithms/line_ranks.hpp"

#include "fusion/algorithms/sorts.hpp"
#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {
namespace {

using answers = primitives::rank_select::answers;
using method = primitives::rank_select::method;

/// The kernel counts a line's items in an int, and may step a little past the last.
constexpr std::int64_t most_line_items = (std::int64_t{1} << 31) - (1 << 20);

/// Narrowing sorts a front in time that grows as the square of its length.
constexpr std::int64_t most_front_items = 128;

/// A task's pool has room for a column up to this height, and a warp's for what a bracket keeps of one. Larger items
/// mean less room, and in a warp also a smaller sample and so a wider bracket.
std::int64_t most_short_height(std::int64_t item_bytes, const target& on) {
  const std::int64_t words = (item_bytes + 3) / 4;
  return 6144 / (on.is_gpu() ? words * words : words);
}

size longest_line(const line_set& lines) {
  return lines.bounds().is_even ? lines.mean_length() : lines.items()->length;
}

/// Whether lines that fit a block are better sorted there than narrowed down. For 2^28 floats on an H100, that sort
/// takes 3 to 4 ms, and narrowing 1.3 to 2.7 ms for each rank.
bool is_block_sort_faster(const line_set& lines, const wanted_ranks& wanted) {
  if (wanted.ranges > 1 || choose_if_less(lines.mean_length(), lines.stride() ? 1024 : 512)) return true;
  return wanted.front && (!lines.stride() || *wanted.front > most_front_items);
}

/// Whether narrowing beats a sort in memory. For 2^28 floats on an H100, that sort takes about 12 ms, or 4 in segments
/// of up to 32. Narrowing takes 2.3 ms a rank in lines of 1,024, and 0.5 in lines of 2^20. On a CPU, a rank costs about
/// two passes of a merge sort.
bool is_narrowing_faster(const line_set& lines, const wanted_ranks& wanted, const target& on) {
  if (wanted.front)
    return (lines.stride() || !on.is_gpu() || !lines.bounds().is_even) && *wanted.front <= most_front_items;
  const size bits = bit_width(lines.mean_length());
  size in_short_lines = lines.bounds().is_even ? 0 : smaller(larger(bits - 6, 1), 4);
  if (!on.is_gpu()) in_short_lines = larger(bits / 2 - 1, lines.stride() ? 1 : in_short_lines);
  // Each doubling of the length past 512 makes narrowing pay for one more rank, and past 8,192 for two more.
  const size in_long_lines = larger(bits - 9, 2 * bits - 23);
  return wanted.ranges <= most_brackets && !choose_if_less(larger(in_long_lines, in_short_lines), wanted.ranges);
}

}  // namespace

line_ranks::line_ranks(const line_set& lines, const wanted_ranks& wanted, const ordering& order)
    : lines_(lines), wanted_(wanted), items_(lines.items()), order_(order) {
  if (!wanted.finds_nan || !is_narrow(items_->element->fields[0].of)) return;
  items_ = converted(items_, layout_of<float>());
  order_ = {items_->element, nullptr, nullptr, false};
}

std::optional<line_ranks> line_ranks::of(const line_set& lines, const wanted_ranks& wanted, const ordering& order,
                                         const target& on) {
  if (lines.is_whole() || is_unbounded(lines.items()->length) || is_unbounded(lines.bounds().rows.bound) ||
      choose_if_less(most_line_items, longest_line(lines)))
    return {};
  line_ranks made(lines, wanted, order);
  const std::optional<method> chosen = made.choose_method(on);
  if (!chosen) return {};
  made.method_ = *chosen;
  return made;
}

std::optional<method> line_ranks::choose_method(const target& on) const {
  const size length = lines_.mean_length();
  const std::uint32_t bytes = moved_bytes(items_, order_);
  // A query costs about as much as storing eight sorted items.
  if (on.is_gpu() && lines_.bounds().is_even && length <= widest_sorted_row(bytes) &&
      wanted_.all_ranges <= larger(length / 8, 1) && is_block_sort_faster(lines_, wanted_))
    return method::sorting;
  if (!is_narrowing_faster(lines_, wanted_, on)) return {};
  if (!lines_.stride()) return method::narrowing;
  // The GPU's kernel for short columns has room for the candidates of one rank, but not for those of a `top_k`.
  const bool can_be_short = !on.is_gpu() || (!wanted_.front && wanted_.ranges == 1);
  return can_be_short && !choose_if_less(most_short_height(bytes, on), length) ? method::short_columns
                                                                               : method::tall_columns;
}

template <class Query>
value line_ranks::answers_to(answers gives, const extent& over, const Query& query) const {
  const extent& rows = lines_.bounds().rows;
  const size each = wanted_.all_ranges;
  const extent all = derived(rows, rows.bound * each, [&](const auto& count) { return count * traced(each); });
  const layout* number = layout_of<std::int64_t>();
  const layout* element = join_layouts({number, number, number, number, lines_.stride() ? number : nullptr});
  const value queries = over_positions("ranks", element, all, [&](const auto& i) {
    leaves numbers;
    for (const position_value& part : query(i)) numbers.push_back(leaf_access::read(part));
    if (lines_.stride()) numbers.push_back(leaf_access::read(traced(*lines_.stride())));
    return numbers;
  });
  return selected_by_ranks(
      items_, order_,
      {nullptr, gives, method_, lines_.stride().has_value(), wanted_.ranges, all.bound, longest_line(lines_)}, queries,
      over);
}

value line_ranks::pairs() const {
  const size each = wanted_.all_ranges;
  const extent& rows = lines_.bounds().rows;
  const extent over = derived(rows, rows.bound * each * 2, [&](const auto& count) { return count * traced(each * 2); });
  return answers_to(wanted_.finds_nan ? answers::pair_or_nan : answers::pair, over, [&](const position_value& i) {
    const position_value width = traced(each);
    const position_value line = i / width;
    const position_value length = lines_.length(line);
    return std::array<position_value, 4>{lines_.start(line), length, wanted_.range(i - line * width, length).first,
                                         i * literal(2)};
  });
}

value line_ranks::fronts(const value& offsets, const extent& over) const {
  return answers_to(answers::front, over, [&](const position_value& line) {
    // Segments that overlap may ask for more than there is room for.
    const position_value first = number_at(offsets, line);
    const position_value room = over.count ? item_of(over.count) : traced(over.bound);
    const position_value count = minimum(number_at(offsets, line + literal(1)), room) - first;
    const position_value length = select(count > literal(0), lines_.length(line), literal(0));
    return std::array<position_value, 4>{lines_.start(line), length, count - literal(1), first};
  });
}

}  // namespace fuselage::detail::fusion
