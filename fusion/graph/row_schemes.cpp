#include "fusion/graph/row_schemes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <fuselage/error.hpp>
#include <fuselage/math.hpp>
#include <fuselage/sources.hpp>

#include "fusion/graph/lengths.hpp"
#include "fusion/graph/routines.hpp"

namespace fuselage::detail::fusion {
namespace {

using parts::problem;

expr<std::int64_t> as_numbers(node_ptr sequence) { return access::wrap<expr<std::int64_t>>(std::move(sequence)); }

std::shared_ptr<node> new_scan(const row_fold& wanted, scan_form form, node_ptr heads = {}) {
  const node& like = *wanted.like;
  auto made = new_fold(kind::scan, like.name, wanted.source, wanted.start, like.body,
                       edges(like.operands.begin(), like.operands.begin() + like.source_slot));
  if (heads) made->add(std::move(heads), use::heads);
  made->form = form;
  settle_length(*made);
  return made;
}

/// The most items that one block takes: 32 KiB of them, which leaves an SM room for several blocks.
std::int64_t piece_for(const layout& element) {
  return std::clamp(std::bit_floor(32'768U / element.size), 256U, 8192U);
}

/// Rows that fit a block need no look-back, and a reduced value is simply an item for each item.
/// Wider ones are reduced piece by piece, and the pieces' totals as rows again.
class even_scheme final : public row_scheme {
 public:
  even_scheme(node_ptr items, std::int64_t width)
      : items_(std::move(items)), width_(width), fits_(width <= piece_for(*items_->element)) {
    if (items_->is_counted()) {
      const auto check = [width](const auto& count) {
        require(count % width == literal(0), problem::width_does_not_divide, width, count);
        return count - count % width;
      };
      const extent whole_rows{items_->length / width * width,
                              access::node(lift("check_width", check, as_number(items_->count())))};
      items_ = pick("rows", items_, over_positions("positions", whole_rows, [](const auto& i) { return i; }));
    } else if (items_->length % width != 0) {
      throw size_mismatch(fmt::format("{} items do not make whole rows of {}. Give a width that divides the length.",
                                      items_->length, width));
    }
    rows_ = scaled(extent_of(*items_), width, 1);
    columns_ = over_positions("column", extent_of(*items_), [width](const auto& i) { return i % width; });
  }

  node_ptr items() override { return items_; }
  node_ptr columns() override { return columns_; }
  node_ptr lengths() override { return nullptr; }  // The stand-in for an even row has no count.

  node_ptr scan(const row_fold& wanted) override {
    if (fits_) return in_pieces(new_scan(wanted, wanted.like->form), width_, piece_for(*items_->element));
    return new_scan(wanted, wanted.like->form, access::node(as_numbers(columns_) == literal(0)));
  }

  node_ptr sort(node_ptr source, const ordering& order) override {
    const auto row_of = [width = width_](const auto& i) { return i / width; };
    return sort_within(std::move(source), order, over_positions("row", extent_of(*items_), row_of), width_);
  }

  node_ptr reduce(const row_fold& wanted) override {
    if (fits_) return in_pieces(new_scan(wanted, scan_form::total), width_, piece_for(*items_->element));
    const std::int64_t piece = piece_for(*wanted.source->element);
    node_ptr totals = wanted.source;
    for (std::int64_t width = width_; width > 1;) {
      const std::int64_t pieces = (width + piece - 1) / piece;
      const node_ptr each = in_pieces(
          new_scan({wanted.like, totals, pieces == 1 ? wanted.start : nullptr}, scan_form::total), width, piece);
      totals = first_of_each(each, width, piece, pieces == 1 ? rows_ : scaled(rows_, 1, pieces));
      width = pieces;
    }
    return totals;
  }

  node_ptr broadcast(const node_ptr& single) override {
    if (fits_) return single;
    // Written so, four neighbours share one division and one load.
    const auto shift = literal(width_ % 4 == 0 ? 2 : 0);
    const auto row_of = [shift, quads = width_ >> shift.value](const auto& i) { return (i >> shift) / quads; };
    return pick("broadcast", single, over_positions("row", extent_of(*items_), row_of));
  }

  node_ptr one_for_each_row(const node_ptr& single) override {
    return fits_ ? first_of_each(single, width_, piece_for(*items_->element), rows_) : single;
  }

 private:
  static extent scaled(const extent& size, std::int64_t divisor, std::int64_t factor) {
    return {size.bound / divisor * factor,
            size.count ? access::node(as_number(size.count) / divisor * factor) : nullptr};
  }

  static node_ptr in_pieces(std::shared_ptr<node> made, std::int64_t width, std::int64_t piece) {
    made->width = width;
    made->piece = std::min(width, piece);
    return made;
  }

  static node_ptr first_of_each(const node_ptr& source, std::int64_t width, std::int64_t piece, const extent& size) {
    auto made = new_node(kind::per_piece, "per_row", source->element, {{source, use::item}});
    made->source_slot = 0;
    made->scanned = false;
    made->stored = true;
    set_extent(*made, size);
    return in_pieces(std::move(made), width, piece);
  }

  node_ptr items_;
  std::int64_t width_;
  bool fits_;
  extent rows_{0};
  node_ptr columns_;
};

/// Every item finds its segment by a search, so the work is even whatever the segments are.
/// A reduction is a scan that starts again at each segment, read at the segment's end.
class segment_scheme final : public row_scheme {
 public:
  segment_scheme(node_ptr items, node_ptr offsets, bool must_cover)
      : items_(std::move(items)), offsets_(std::move(offsets)), must_cover_(must_cover) {
    if (offsets_->length == 0) throw error("per_segment is given no offsets. Give one more than there are segments.");
    segments_ = one_fewer(extent_of(*offsets_));
    check_ = stored(over_positions("check_offsets", extent_of(*offsets_), [&](const auto& k) { return check(k); }));
    passed_ = offsets_passed(offsets_, extent_of(*items_));
    columns_ = access::node(lift(
        "column",
        [&](const auto& passed) {
          return position() -
                 branch(
                     passed > literal(0), [&] { return offset(passed - literal(1)); }, [] { return literal(0); });
        },
        as_numbers(passed_)));
    heads_ = access::node(as_numbers(columns_) == literal(0));
  }

  node_ptr items() override {
    return pick("segments", items_, over_positions("positions", extent_of(*items_), [&](const auto& i) {
                  trace_table(check_);
                  return i;
                }));
  }

  node_ptr columns() override { return columns_; }
  node_ptr scan(const row_fold& wanted) override { return new_scan(wanted, wanted.like->form, heads_); }
  node_ptr one_for_each_row(const node_ptr& single) override { return single; }

  node_ptr sort(node_ptr source, const ordering& order) override {
    return sort_within(std::move(source), order, passed_, 0);
  }

  node_ptr lengths() override {
    return over_positions("lengths", segments_, [&](const auto& k) {
      trace_table(check_);
      return offset(k + literal(1)) - offset(k);
    });
  }

  node_ptr reduce(const row_fold& wanted) override {
    const node_ptr last = over_positions("segment_end", segments_, [&](const auto& k) {
      const auto end = offset(k + literal(1));
      // Where the result goes only to the segment's items, an empty segment's is never read.
      if (!wanted.start && !must_cover_) require(end != offset(k), problem::no_items, literal(0), literal(0));
      return select(end > maximum(offset(k), literal(0)) && end <= item_count(), end - literal(1), literal(-1));
    });
    return pick(wanted.like->name, new_scan(wanted, scan_form::inclusive, heads_), last, true, wanted.start);
  }

  node_ptr broadcast(const node_ptr& single) override {
    const auto segment = [&](const auto& passed) {
      return select(passed < size_of_table(trace_table(offsets_)), passed - literal(1), literal(-1));
    };
    return pick("broadcast", stored(single), access::node(lift("segment", segment, as_numbers(passed_))), true);
  }

 private:
  static position_value position() { return position_value(from_id{trace_op(op::index, type::i64)}); }
  position_value offset(const position_value& k) const { return load<std::int64_t>(trace_table(offsets_), k, false); }
  position_value item_count() const { return trace_input(as_number(count_of(items_))); }

  position_value check(const position_value& k) const {
    const position_value size = item_count();
    position_value own = offset(k);
    const position_value before = select(k > literal(0), offset(maximum(k - literal(1), literal(0))), literal(0));
    const val<bool> fits = before <= own && own <= size;
    require(fits, problem::bad_offset, k, own);
    if (must_cover_) {
      const val<bool> is_last = k + literal(1) == size_of_table(trace_table(offsets_));
      require(!fits || ((k != literal(0) || own == literal(0)) && (!is_last || own == size)),
              problem::offsets_leave_items, k, own);
    }
    return own;
  }

  node_ptr items_;
  node_ptr offsets_;
  bool must_cover_;  ///< Whether the result has an item for each item.
  extent segments_{0};
  node_ptr check_;
  node_ptr passed_;
  node_ptr columns_;
  node_ptr heads_;
};

}  // namespace

std::unique_ptr<row_scheme> even_rows(node_ptr items, std::int64_t width) {
  return std::make_unique<even_scheme>(std::move(items), width);
}

std::unique_ptr<row_scheme> segments(node_ptr items, node_ptr offsets, bool must_cover) {
  return std::make_unique<segment_scheme>(std::move(items), std::move(offsets), must_cover);
}

}  // namespace fuselage::detail::fusion
