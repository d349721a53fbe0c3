#include "fusion/algorithms/line_ranks.hpp"

#include "fusion/algorithms/folds.hpp"
#include "fusion/algorithms/sorts.hpp"
#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {
namespace {

/// Shorter lines are sorted within a block or a thread, in less time.
constexpr std::int64_t least_mean_length = 1024;

/// With more, a line that is a 64th of them would pass 2^30 items, which the kernel counts in an int.
constexpr std::int64_t most_items = std::int64_t{1} << 36;

/// The longest line that one block may take. A longer one would leave the device idle.
size longest_line(size items, const target& on) {
  return smaller(larger(items / (on.is_gpu() ? 64 : 2), 1 << 16), 1 << 30);
}

}  // namespace

bool suits_line_ranks(const line_set& lines, const wanted_ranks& wanted, const target& on) {
  constexpr std::uint32_t faster_than_a_sort = 4;
  if (lines.is_whole() || wanted.ranges > faster_than_a_sort || lines.items()->length > most_items) return false;
  return !choose_if_less(lines.mean_length(), least_mean_length) &&
         lines.mean_length() <= longest_line(lines.items()->length, on);
}

line_ranks::line_ranks(const line_set& lines, const wanted_ranks& wanted, const ordering& order, const target& on)
    : lines_(lines), wanted_(wanted) {
  const row_bounds& bounds = lines.bounds();
  const auto each = literal(std::int64_t{wanted.ranges});
  const bool is_widened = wanted.finds_nan && is_narrow(lines.items()->element->fields[0].of);
  const value items = is_widened ? converted(lines.items(), layout_of<float>()) : lines.items();
  const ordering by = is_widened ? ordering{items->element, nullptr, nullptr, false} : order;
  extent queries =
      derived(bounds.rows, bounds.rows.bound * wanted.ranges, [&](const auto& rows) { return rows * each; });

  if (!bounds.is_even) {
    const value lengths = over_positions("lengths", bounds.rows, [&](const auto& line) { return lines.length(line); });
    const value longest = new_reduction("longest", lengths, single_number(0), integer_operator(op::maximum));
    is_skewed_ =
        stored(map_of("is_skewed", [&] { return item_of(longest) > traced(longest_line(items->length, on)); }));
    const extent over = positions_if(is_skewed_, items);
    sorted_ = sorted_within(front_of("items", items, over), by, front_of("row", bounds.passed, over));
    queries.count = map_of("length", [&, all = queries] {
      return select(item_of<bool>(is_skewed_), literal(0), all.count ? item_of(all.count) : traced(all.bound));
    });
  }

  const layout* number = layout_of<std::int64_t>();
  const value asked = over_positions("ranks", join_layouts({number, number, number}), queries, [&](const auto& i) {
    const position_value line = i / each;
    const position_value length = lines.length(line);
    position_value rank = wanted.range(0, length).first;
    for (std::uint32_t k = 1; k < wanted.ranges; ++k)
      rank = select(i % each == literal(k), wanted.range(k, length).first, rank);
    return leaves{leaf_access::read(lines.start(line)), leaf_access::read(length), leaf_access::read(rank)};
  });
  pairs_ = pairs_at_ranks(items, by, asked, wanted.finds_nan);
}

leaves line_ranks::at(const position_value& line, const position_value& number, const position_value& rank,
                      int later) const {
  const position_value query = line * literal(std::int64_t{wanted_.ranges}) + number;
  leaves selected = nearest_leaves(pairs_, query * literal(2) + literal(later));
  if (!is_skewed_) return selected;

  const position_value start = lines_.start(line);
  leaves found = nearest_leaves(sorted_, start + rank + literal(later));
  if (wanted_.finds_nan) {
    const leaves last = nearest_leaves(sorted_, start + lines_.length(line) - literal(1));
    found = either_leaves(val<bool>(from_id{trace_op(op::isnan, type::boolean, last[0])}), last, found);
  }
  return either_leaves(item_of<bool>(is_skewed_), found, selected);
}

}  // namespace fuselage::detail::fusion
