// Pipelines on segments of any lengths. Nothing here reads outside its tables, whatever the offsets are.
#include <utility>

#include "fusion/algorithms/folds.hpp"
#include "fusion/algorithms/lengths.hpp"
#include "fusion/algorithms/multipass.hpp"
#include "fusion/algorithms/row_schemes.hpp"
#include "fusion/algorithms/selections.hpp"
#include "fusion/algorithms/sorts.hpp"

namespace fuselage::detail::fusion {
namespace {

/// Every item that needs its segment finds it by a search, so the work is even whatever the segments are.
class segment_scheme final : public row_scheme {
 public:
  segment_scheme(value items, value offsets, bool must_cover)
      : items_(std::move(items)), offsets_(searchable(std::move(offsets))), must_cover_(must_cover) {
    segments_ = one_fewer(offsets_->positions());
    check_ = stored(over_positions("check_offsets", offsets_->positions(), [&](const auto& k) { return check(k); }));
    passed_ = offsets_passed(offsets_, items_->positions());
    columns_ = map_of("column", [&] {
      const position_value passed = item_of(passed_);
      const auto start = branch(
          passed > literal(0), [&] { return offset(passed - literal(1)); }, [] { return literal(0); });
      return current_position() - start;
    });
    heads_ = map_of("equal", [&] { return item_of(columns_) == literal(0); });
  }

  // Where the items give only single values, each of those checks the offsets.
  value items() override {
    if (!must_cover_) return items_;
    return gather("segments", items_, over_positions("positions", items_->positions(), [&](const auto& i) {
                    table_of(check_);
                    return i;
                  }));
  }

  value columns() override { return columns_; }
  value in_each_row(const value& sequence) override { return gather("columns", sequence, columns_); }
  value one_for_each_row(const value& single) override { return single; }

  value scan(const row_fold& wanted, scan_form form) override {
    return new_scan(wanted.name, form, wanted.source, wanted.start, heads_, wanted.combine);
  }

  value sort(value source, const ordering& order) override {
    if (!has_close_bounds() || !choose_if_less(items_->length, segments_.bound * (short_segment_items / 2 + 1)))
      return sorted_within(std::move(source), order, passed_);
    return sorted_if_short(with_long_ones_sorted(source, order), order, segment_count(), offsets_);
  }

  value lengths() override {
    return over_positions("lengths", segments_, [&](const auto& k) {
      table_of(check_);
      return offset(k + literal(1)) - offset(k);
    });
  }

  value reduce(const row_fold& wanted) override {
    const primitive& source = *wanted.source;
    if (source.element->size > most_folded_bytes || source.from_scan() || !has_close_bounds())
      return reduce_by_scan(wanted);
    const value totals = new_multipass(primitives::segment_reduce{wanted.combine}, wanted.name, source.element,
                                       wanted.source, segments_, segment_count(), offsets_);
    return map_of("check_offsets", source.element, [&] {
      leaves total = item_leaves(totals);
      const position_value k = current_position();
      branch(k == literal(0), [&] { check(k); });
      const val<bool> has_items = has_items_if_needed(wanted, offset(k), check(k + literal(1)));
      if (!wanted.start) return total;
      const leaves start = item_leaves(wanted.start);
      return either_leaves(has_items, guarded_leaves(has_items, [&] { return replay(*wanted.combine, start, total); }),
                           start);
    });
  }

  value broadcast(const value& single) override {
    const value segment = map_of("segment", [&] {
      const position_value passed = item_of(passed_);
      return select(passed < length_of_table(table_of(offsets_)), passed - literal(1), literal(-1));
    });
    return gather("broadcast", stored(single), segment, true);
  }

  std::unique_ptr<row_scheme> contiguous(const value& source) override { return segments(source, offsets_, false); }

  row_bounds bounds() override {
    const value within = map_of("offsets", [&] { return minimum(maximum(item_of(check_), literal(0)), item_count()); });
    return {segments_, within, passed_, false};
  }

 private:
  position_value offset(const position_value& k) const { return number_at(offsets_, k); }
  position_value item_count() const { return item_of(dynamic_count(items_)); }
  value segment_count() const { return segments_.count ? segments_.count : single_number(segments_.bound); }

  /// Whether the host can size a launch for all items and segments.
  bool has_close_bounds() const { return !is_unbounded(segments_.bound); }

  position_value check(const position_value& k) const {
    const position_value length = item_count();
    position_value own = offset(k);
    const position_value before = select(k > literal(0), offset(maximum(k - literal(1), literal(0))), literal(0));
    const val<bool> fits = before <= own && own <= length;
    require(fits, parts::problem::bad_offset, k, own);
    if (must_cover_) {
      const val<bool> is_last = k + literal(1) == length_of_table(table_of(offsets_));
      require(!fits || ((k != literal(0) || own == literal(0)) && (!is_last || own == length)),
              parts::problem::offsets_leave_items, k, own);
    }
    return own;
  }

  /// Where the result goes only to the segment's items, an empty segment's is never read, and so is no error.
  val<bool> has_items_if_needed(const row_fold& wanted, const position_value& first, const position_value& last) const {
    if (!wanted.start && !must_cover_) require(first != last, parts::problem::no_items, literal(0), literal(0));
    return first < last;
  }

  /// A scan that starts again at each segment, read at the segment's end.
  value reduce_by_scan(const row_fold& wanted) {
    const value last = over_positions("segment_end", segments_, [&](const auto& k) {
      table_of(check_);
      const position_value end = offset(k + literal(1));
      const val<bool> has_items = has_items_if_needed(wanted, offset(k), end);
      return select(has_items && end > literal(0) && end <= item_count(), end - literal(1), literal(-1));
    });
    return gather(wanted.name, scan(wanted, scan_form::inclusive), last, true, wanted.start);
  }

  /// The items of the long segments are taken out, sorted, and put back.
  value with_long_ones_sorted(const value& source, const ordering& order) const {
    const value lengths = over_positions("long_segments", segments_, [&](const auto& k) {
      const position_value length = offset(k + literal(1)) - offset(k);
      return select(length > literal(short_segment_items) && length <= item_count(), length, literal(0));
    });
    const function_ptr add = integer_operator(op::add);
    const value ends = stored(new_scan("scan", scan_form::inclusive, lengths, nullptr, nullptr, add));
    const value total = new_reduction("reduce", lengths, single_number(0), add);
    const value count = as_loose_count(map_of("length", [&] { return minimum(item_of(total), item_count()); }));
    const auto distance_back = [&](const position_value& k) { return offset(k + literal(1)) - number_at(ends, k); };

    const value numbers = offsets_passed(ends, {items_->length, count});
    const value taken = map_of("long_segments", source->element, [&] {
      return nearest_leaves(source, current_position() + distance_back(item_of(numbers)));
    });
    const value in_order = sorted_within(taken, order, numbers);

    return over_positions("segments", source->element, items_->positions(), [&](const position_value& i) {
      const auto find_place = [&] {
        const position_value k = number_at(passed_, i) - literal(1);
        const val<bool> is_inside = k >= literal(0) && k < item_of(segment_count());
        const auto if_long = [&] {
          return select(number_at(lengths, k) > literal(0), i - distance_back(k), literal(-1));
        };
        return branch(is_inside, if_long, [] { return literal(-1); });
      };
      const position_value place = branch(item_of(count) > literal(0), find_place, [] { return literal(-1); });
      const val<bool> is_long = place >= literal(0);
      const leaves moved = guarded_leaves(is_long, [&] { return nearest_leaves(in_order, place); });
      return either_leaves(is_long, moved, loaded_leaves(source, leaf_access::read(i)));
    });
  }

  value items_;
  value offsets_;
  bool must_cover_;  ///< Whether the result has an item for each item.
  extent segments_{0};
  value check_;
  value passed_;
  value columns_;
  value heads_;
};

}  // namespace

std::unique_ptr<row_scheme> segments(value items, value offsets, bool must_cover) {
  return std::make_unique<segment_scheme>(compacted(std::move(items)), compacted(std::move(offsets)), must_cover);
}

}  // namespace fuselage::detail::fusion
