#include "fusion/algorithms/brackets.hpp"

#include <bit>

#include "fusion/algorithms/folds.hpp"
#include "fusion/algorithms/sorts.hpp"
#include "fusion/scalar/natural_order.hpp"

namespace fuselage::detail::fusion {
namespace {

/// A thread holds the ends of all brackets.
constexpr std::uint32_t most_bracket_bytes = 128;

/// One item in 2^shift is sampled. A larger sample than this saves too little.
constexpr std::int64_t least_shift = 3;

/// Fewer items are sorted in the time that the extra launches take.
std::int64_t least_sampled_items(const target& on) { return on.is_gpu() ? 1 << 20 : 1 << 15; }

/// These make the sample about as large as what the brackets keep.
size shift_for_ranks(size length, std::uint32_t ranges) {
  return (bit_width(length) - 2 * std::bit_width(ranges) - 2) / 3;
}

size shift_for_front(size length, size count) {
  const size bits = bit_width(length);
  return smaller((bits - 4) / 2, (2 * bits - bit_width(count) - 4) / 3);
}

const layout* repeated_layout(const layout* part, std::size_t times) {
  const layout* all = nullptr;
  for (; times > 0; --times) all = join_layouts({all, part});
  return all;
}

position_value as_position(value_id leaf) { return position_value(from_id{trace_cast(type::i64, leaf)}); }

/// For each range: the items before its bracket that no bracket keeps, all those before it, and those that are not
/// after it. A single range needs only the first. One more count, of the NaNs, may follow them all.
enum rank_count : std::uint8_t { dropped_before, before_bracket, through_bracket, counts_per_range };

class bracketing {
 public:
  bracketing(const line_set& lines, const wanted_ranks& wanted, const ordering& order, size shift)
      : lines_(lines),
        wanted_(wanted),
        order_(order),
        shift_(shift),
        items_(lines.items()),
        counter_(counter_for(items_->length)),
        is_packed_(!order.before && !order.key && digits_of(*items_->element) <= 4 && counter_->size == 4),
        end_(is_packed_ ? layout_of<std::uint64_t>() : join_layouts({items_->element, counter_, layout_of<bool>()})) {
    const value brackets = stored(find_brackets(sorted_sample()));
    const layout* count_list = repeated_layout(
        counter_, (wanted.ranges == 1 ? 1 : wanted.ranges * counts_per_range) + (wanted.finds_nan ? 1 : 0));
    const value verdicts = over_positions("bracket", join_layouts({count_list, layout_of<bool>()}), items_->positions(),
                                          [&](const position_value& i) { return judge(brackets, i); });
    const value flags = part_of("within", verdicts, count_list->fields.size(), layout_of<bool>());
    kept = compacted(filtered("bracket", with_lines(), flags));
    // Columns are read row by row, but `kept_start` needs each line's items together.
    if (lines.stride()) kept = sorted(kept, by_front({line_counter(), nullptr, nullptr, false}, *kept->element));
    if (!wanted.front) counts = add_up(part_of("counts", verdicts, 0, count_list));
  }

  const layout* line_counter() const { return counter_for(lines_.bounds().rows.bound + 2); }

  /// Each item, after its line's `passed` if there are several lines.
  value with_lines() const {
    if (lines_.is_whole()) return items_;
    return zipped(converted(lines_.bounds().passed, line_counter()), items_);
  }

  /// Inside a functor: where a line's kept items start.
  position_value kept_start(const position_value& line) const {
    const position_value all = length_of_table(table_of(kept));
    if (lines_.is_whole()) return line * all;
    return first_failing(literal(0), all, [&](const position_value& at) {
      return as_position(loaded_leaves(kept, leaf_access::read(at))[0]) <= line;
    });
  }

  /// A single value: whether all ranks lie in their brackets.
  value all_hold() const {
    value holds = lines_.for_each("bracketed", layout_of<bool>(), [&](const position_value& line) {
      const position_value length = lines_.length(line);
      val<bool> all = literal(true);
      const leaves counted = counts ? lines_.of_line(counts, line) : leaves{};
      for (std::size_t number = 0; number < wanted_.ranges; ++number) {
        const rank_range ranks = wanted_.range(literal(static_cast<std::int64_t>(number)), length);
        if (wanted_.ranges == 1) {
          const position_value dropped = counts ? as_position(counted[dropped_before]) : position_value(literal(0));
          all = dropped <= ranks.first && ranks.last - dropped < kept_start(line + literal(1)) - kept_start(line);
        } else {
          all = all && as_position(counted[number * counts_per_range + before_bracket]) <= ranks.first &&
                ranks.last < as_position(counted[number * counts_per_range + through_bracket]);
        }
      }
      return leaves{leaf_access::read(all || length == literal(0))};
    });
    if (lines_.is_whole()) return holds;
    const function_ptr both = function_of([] {
      const value_id a = trace_parameters(*layout_of<bool>());
      return leaves{trace_op(op::logical_and, type::boolean, a, trace_parameters(*layout_of<bool>()))};
    });
    return new_reduction("all", holds, map_of("value", [] { return val<bool>(literal(true)); }), both);
  }

  value kept;
  value counts;

 private:
  /// One place from each stratum of 2^shift, so that no period in the items can fool it.
  position_value sampled_place(const position_value& number) const {
    val<std::uint64_t> mixed = val<std::uint64_t>(number + literal(1)) * literal(0x9e3779b97f4a7c15U);
    mixed = (mixed ^ (mixed >> literal(29))) * literal(0xbf58476d1ce4e5b9U);
    const val<int> shift = traced<int>(shift_);
    return (number << shift) + position_value(mixed >> (literal(64) - shift));
  }

  value sorted_sample() const {
    const extent over = derived(items_->positions(), items_->length / (size(1) << shift_),
                                [&](const auto& count) { return count >> traced<int>(shift_); });
    const value positions =
        over_positions("sample", over, [&](const auto& j) { return lines_.position_at(sampled_place(j)); });
    const value sample = zipped(stored(gather("sample", items_, positions)), converted(positions, counter_));
    const value groups = lines_.is_whole() ? nullptr : gather("row", lines_.bounds().passed, positions);
    return sorted_within(sample, by_front(order_, *sample->element), groups);
  }

  /// Inside a functor: a word that rises in the order of a stable sort.
  val<std::uint64_t> packed(const leaves& item, value_id position) const {
    const auto widened = [](value_id half) { return val<std::uint64_t>(from_id{trace_cast(type::u64, half)}); };
    return widened(radix_words(*items_->element, item, order_.descends, 0)[0]) << literal(32) | widened(position);
  }

  /// For each line and range, a lower and an upper end: an item, its position, and whether there is such an end.
  value find_brackets(const value& sample) const {
    return lines_.for_each(
        "brackets", repeated_layout(end_, 2 * std::size_t{wanted_.ranges}), [&](const position_value& line) {
          const auto samples_before = [&](const position_value& place) {
            const position_value stratum = place >> traced<int>(shift_);
            const position_value passed = stratum + position_value(sampled_place(stratum) < place);
            return minimum(passed, length_of_table(table_of(sample)));
          };
          const position_value length = lines_.length(line);
          const position_value first = samples_before(lines_.first_place(line));
          const position_value count = samples_before(lines_.first_place(line) + length) - first;
          const val<double> all(count);
          leaves ends;
          // The samples below a rank are about binomial. Five deviations, and a little for few samples, fail once in
          // 3 million.
          const auto add_end = [&](const position_value& rank, double side, bool is_wanted) {
            const val<double> share = val<double>(rank) / val<double>(maximum(length, literal(1)));
            const val<double> margin = literal(5.0) * sqrt(all * share * (literal(1.0) - share)) + literal(12.0);
            const position_value place(floor(all * share + literal(side) * margin));
            const val<bool> exists = literal(is_wanted) && place >= literal(0) && place < count;
            const leaves end =
                leaves_if(exists, [&] { return loaded_leaves(sample, leaf_access::read(first + place)); });
            if (is_packed_) {
              const auto beyond_all = literal(side < 0 ? 0 : ~std::uint64_t{0});
              ends.push_back(leaf_access::read(
                  select(exists, packed(some_leaves(end, 0, end.size() - 1), end.back()), beyond_all)));
            } else {
              ends = join_leaves(join_leaves(ends, end), {leaf_access::read(exists)});
            }
          };
          for (std::uint32_t number = 0; number < wanted_.ranges; ++number) {
            const rank_range ranks = wanted_.range(literal(static_cast<std::int64_t>(number)), length);
            add_end(ranks.first, -1, !wanted_.front);
            add_end(ranks.last, 1, true);
          }
          return ends;
        });
  }

  /// Whether an item lies before an end, or else after it, in the order of a stable sort.
  val<bool> lies_outside(const leaves& end, const leaves& item, value_id position, bool is_upper) const {
    if (is_packed_) {
      const val<std::uint64_t> word(from_id{end[0]});
      return is_upper ? packed(item, position) > word : packed(item, position) < word;
    }
    const leaves other = some_leaves(end, 0, item.size());
    const val<bool> exists(from_id{end.back()});
    const auto compare = [&] {
      const leaves& a = is_upper ? other : item;
      const leaves& b = is_upper ? item : other;
      const val<bool> wins_tie(
          from_id{trace_op(is_upper ? op::greater : op::less, type::boolean, position, end[item.size()])});
      const val<bool> is_before = key_before(order_, a, b);
      return is_before || (wins_tie && !key_before(order_, b, a));
    };
    // The user's comparator must meet only real items.
    return order_.before ? branch(exists, compare, [] { return literal(false); }) : exists && compare();
  }

  /// What an item adds to each count, and then whether it is kept.
  leaves judge(const value& brackets, const position_value& i) const {
    const leaves item = item_leaves(items_);
    val<bool> is_in_line = literal(true);
    leaves ends;
    if (lines_.is_whole()) {
      ends = item_leaves(brackets);
    } else {
      const position_value line = item_of(lines_.bounds().passed) - literal(1);
      is_in_line = line >= literal(0) && line < length_of_table(table_of(brackets));
      ends = leaves_if(is_in_line, [&] { return loaded_leaves(brackets, leaf_access::read(line)); });
    }
    const type counter = counter_->fields[0].of;
    const value_id position = trace_cast(counter, leaf_access::read(i));
    const std::size_t width = end_->fields.size();
    std::vector<val<bool>> counted;
    val<bool> is_kept = literal(false);
    for (std::size_t first = 0; first < ends.size(); first += 2 * width) {
      const val<bool> is_before = wanted_.front ? val<bool>(literal(false))
                                                : lies_outside(some_leaves(ends, first, width), item, position, false);
      const val<bool> is_after = lies_outside(some_leaves(ends, first + width, width), item, position, true);
      is_kept = is_kept || !(is_before || is_after);
      counted.insert(counted.end(), {is_before, is_before, !is_after});
    }
    if (wanted_.ranges == 1) {
      counted.resize(1);
    } else {
      for (std::size_t k = dropped_before; k < counted.size(); k += counts_per_range)
        counted[k] = counted[k] && !is_kept;
    }
    if (wanted_.finds_nan) counted.emplace_back(from_id{trace_op(op::isnan, type::boolean, trace_widened(item[0]))});
    leaves verdict;
    for (const val<bool>& flag : counted) verdict.push_back(trace_cast(counter, leaf_access::read(flag)));
    verdict.push_back(leaf_access::read(is_kept && is_in_line));
    return verdict;
  }

  value add_up(const value& each) const {
    const layout& list = *each->element;
    const function_ptr add = function_of([&] {
      leaves a = parameter_leaves(list);
      const leaves b = parameter_leaves(list);
      for (std::size_t k = 0; k < a.size(); ++k) a[k] = trace_op(op::add, list.fields[k].of, a[k], b[k]);
      return a;
    });
    const value zeros =
        map_of("value", &list, [&] { return leaves(list.fields.size(), trace_constant(list.fields[0].of, 0)); });
    return lines_.reduce({"count", add, each, zeros});
  }

  const line_set& lines_;
  const wanted_ranks& wanted_;
  const ordering& order_;
  size shift_;
  value items_;
  const layout* counter_;
  bool is_packed_;  ///< Whether an end is one word, which halves the work for each item.
  const layout* end_;
};

/// Nothing, if all items are best sorted.
std::optional<size> sampling_shift(const line_set& lines, const wanted_ranks& wanted, const target& on) {
  const primitive& items = *lines.items();
  const size length = lines.mean_length();
  if (wanted.ranges > most_brackets || wanted.ranges * items.element->size > most_bracket_bytes ||
      choose_if_less(items.length, least_sampled_items(on)))
    return {};
  if (wanted.front && !choose_if_less(*wanted.front, length / 4)) return {};
  const size shift = wanted.front ? shift_for_front(length, *wanted.front) : shift_for_ranks(length, wanted.ranges);
  if (choose_if_less(shift, least_shift)) return {};
  // A bound may be far above the length.
  return larger(items.is_counted() ? smaller(shift, 7) : shift, 1);
}

}  // namespace

bool ranked_items::takes_columns(const line_set& columns, const wanted_ranks& wanted, const target& on) {
  return wanted.front && sampling_shift(columns, wanted, on);
}

ranked_items::ranked_items(const line_set& lines, const wanted_ranks& wanted, const ordering& order, const target& on)
    : lines_(lines) {
  const std::optional<size> shift = sampling_shift(lines, wanted, on);
  if (!shift) {
    sorted_ = lines.sort(order);
    return;
  }
  const bracketing found(lines, wanted, order, *shift);
  const value holds = stored(found.all_hold());
  const value candidates = chosen("candidates", holds, found.kept, found.with_lines());
  sorted_ = lines.is_whole() ? fusion::sorted(candidates, order)
                             : sorted_within(part_of("items", candidates, 1, lines.items()->element), order,
                                             part_of("row", candidates, 0, found.line_counter()));
  counts_ = found.counts;
  origins_ = stored(lines.for_each(
      "origins", repeated_layout(layout_of<std::int64_t>(), wanted.ranges), [&](const position_value& line) {
        const position_value start = found.kept_start(line);
        const leaves counted = counts_ ? lines.of_line(counts_, line) : leaves{};
        leaves origins;
        for (std::size_t number = 0; number < wanted.ranges; ++number) {
          const position_value own =
              counts_ ? start - as_position(counted[number * counts_per_range + dropped_before]) : start;
          origins.push_back(leaf_access::read(select(item_of<bool>(holds), own, lines.first_place(line))));
        }
        return origins;
      }));
}

leaves ranked_items::at(const position_value& line, const position_value& number, const position_value& rank) const {
  if (!origins_) return nearest_leaves(sorted_, lines_.start(line) + rank);
  const leaves origins = lines_.of_line(origins_, line);
  position_value origin = as_position(origins[0]);
  for (std::size_t k = 1; k < origins.size(); ++k)
    origin = select(number == literal(static_cast<std::int64_t>(k)), as_position(origins[k]), origin);
  return nearest_leaves(sorted_, origin + rank);
}

val<bool> ranked_items::has_nan(const position_value& line) const {
  if (counts_) return as_position(lines_.of_line(counts_, line).back()) > literal(0);
  const value_id last = at(line, literal(0), lines_.length(line) - literal(1))[0];
  return val<bool>(from_id{trace_op(op::isnan, type::boolean, trace_widened(last))});
}

}  // namespace fuselage::detail::fusion
