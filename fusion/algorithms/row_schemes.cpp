#include "fusion/algorithms/row_schemes.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "fusion/algorithms/folds.hpp"
#include "fusion/algorithms/lengths.hpp"
#include "fusion/algorithms/sorts.hpp"
#include "fusion/algorithms/views.hpp"
#include "fusion/scalar/builder.hpp"
#include "fusion/scalar/types.hpp"
#include "fusion/verify.hpp"

namespace fuselage::detail::fusion {
namespace {

using parts::problem;

std::shared_ptr<primitive> scan_of(const row_fold& wanted, scan_form form, value heads = {}) {
  return new_scan(wanted.name, form, wanted.source, wanted.start, std::move(heads), wanted.combine);
}

value is_zero(const value& numbers) {
  return map_of("equal", [&] { return item_of(numbers) == literal(0); });
}

value first_of_each(const value& source, const row_shape& shape, const extent& over) {
  auto made = new_primitive(primitives::chunk_heads{shape}, "per_row", source->element);
  made->add_source(source, use::item);
  made->stored = true;
  made->set_extent(over);
  return made;
}

/// The items of a wide row that one block takes: 32 KiB of them, which leaves a processor room for several blocks.
std::int64_t chunk_for(const layout& element) {
  return std::clamp(std::bit_floor(32'768U / element.size), 256U, 8192U);
}

/// Integers are often widened from narrow items, of which a block needs more to be kept busy. A reduction in any order
/// keeps none of them in shared memory.
std::int64_t reduced_chunk_for(const row_fold& wanted) {
  const layout& element = *wanted.source->element;
  const bool takes_more = is_bare(element) && !is_float(element.fields[0].of) && commutes(wanted.combine->statements);
  return takes_more ? 32'768 : chunk_for(element);
}

/// The widest row that is taken whole. That saves reading it again, which is worth a tile of 64 KiB where a
/// multiprocessor can hold three of those. A cluster holds eight such tiles, and so does the CPU's cache.
std::int64_t widest_row(const layout& element, const target& on) {
  const std::int64_t chunk = chunk_for(element);
  if (on.is_gpu() && on.block_shared_bytes < 3 * 65'536) return chunk;
  return 2 * chunk * ((on.has_clusters || !on.is_gpu()) && element.size <= 8 ? most_cluster_blocks : 1);
}

/// Rows that fit a block need no look-back, and a reduced value is simply an item for each item.
/// Wider ones are reduced chunk by chunk, and the chunks' totals as rows again.
class even_scheme final : public row_scheme {
 public:
  even_scheme(value items, size width, const target& on)
      : items_(std::move(items)), width_(width), on_(on), fits_(width <= widest_row(*items_->element, on)) {
    if (items_->is_counted()) {
      const value in_whole_rows = map_of("check_width", [&] {
        const position_value count = item_of(items_->count());
        const position_value each = traced(width);
        const position_value rest = count % each;
        require(rest == literal(0), problem::width_does_not_divide, each, count);
        return count - rest;
      });
      items_ = front_of("rows", items_, {items_->length / width * width, in_whole_rows});
    }
    rows_ = scaled(items_->positions(), width, 1);
    columns_ = over_positions("column", items_->positions(), [&](const auto& i) { return i % traced(width); });
  }

  value items() override { return items_; }
  value columns() override { return columns_; }
  value lengths() override { return single_number(width_); }
  size width() const override { return width_; }

  value scan(const row_fold& wanted, scan_form form) override {
    return fits_ ? scan_in_chunks(wanted, form, {width_, width_}) : scan_of(wanted, form, is_zero(columns_));
  }

  value sort(value source, const ordering& order) override { return sorted_rows(std::move(source), order, width_); }

  std::unique_ptr<row_scheme> contiguous(const value& source) override { return even_rows(source, width_, on_); }

  row_bounds bounds() override {
    const extent ends = derived(rows_, rows_.bound + 1, [](const auto& rows) { return rows + literal(1); });
    const auto passed = [&](const auto& i) { return i / traced(width_) + literal(1); };
    return {rows_, over_positions("offsets", ends, [&](const auto& k) { return k * traced(width_); }),
            over_positions("row", items_->positions(), passed), true};
  }

  value reduce(const row_fold& wanted) override {
    if (fits_) return scan_in_chunks(wanted, scan_form::total, {width_, width_});
    const std::int64_t most = reduced_chunk_for(wanted);
    value totals = wanted.source;
    for (size width = width_; width > 1;) {
      const row_shape shape{width, smaller(width, most)};
      const size chunks = (width + (most - 1)) / most;
      const bool is_last = chunks == 1;
      totals = chunk_totals(wanted.of(totals, is_last ? wanted.start : nullptr), shape,
                            is_last ? rows_ : scaled(rows_, 1, chunks));
      width = chunks;
    }
    return totals;
  }

  value broadcast(const value& single) override { return fits_ ? single : spread(single); }

  value as_single(const value& for_each_row) override {
    return fits_ ? spread_from_.emplace(spread(for_each_row), for_each_row).first->first : for_each_row;
  }

  std::unique_ptr<row_scheme> sliced(const value& source, const index_map& within) override {
    const axis columns = within.axes[0];
    const index_map where{within.offset, {{rows_.bound, width_}, columns}};
    return even_rows(viewed("slice", source, where, scaled(rows_, 1, columns.extent)), columns.extent, on_);
  }

  value in_each_row(const value& sequence) override {
    return viewed("columns", sequence, {0, {{rows_.bound, 0}, {width_, 1}}}, items_->positions());
  }

  value one_for_each_row(const value& single) override {
    if (const auto known = spread_from_.find(single); known != spread_from_.end()) return known->second;
    return fits_ ? first_of_each(single, {width_, width_}, rows_) : single;
  }

 private:
  value spread(const value& for_each_row) const {
    return viewed("broadcast", for_each_row, {0, {{rows_.bound, 1}, {width_, 0}}}, items_->positions());
  }

  static extent scaled(const extent& from, size divisor, size factor) {
    return derived(from, from.bound / divisor * factor, [&](const auto& count) {
      const position_value quotient = count / traced(divisor);
      return quotient * traced(factor);
    });
  }

  value items_;
  size width_;
  const target& on_;
  bool fits_;
  extent rows_{0};
  value columns_;
  std::map<value, value> spread_from_;  ///< What `as_single` was given, by its result.
};

}  // namespace

value scan_in_chunks(const row_fold& wanted, scan_form form, const row_shape& shape) {
  auto made = scan_of(wanted, form);
  std::get<primitives::scan>(made->op).rows = shape;
  return made;
}

value chunk_totals(const row_fold& wanted, const row_shape& shape, const extent& over) {
  return first_of_each(scan_in_chunks(wanted, scan_form::total, shape), shape, over);
}

value combined(const row_fold& wanted, const value& left, const value& right, const value& has_left) {
  return map_of(wanted.name, right->element, [&] {
    const leaves a = item_leaves(left);
    const leaves b = item_leaves(right);
    if (!has_left) return replay(*wanted.combine, a, b);
    const val<bool> present = item_of<bool>(has_left);
    return either_leaves(present, guarded_leaves(present, [&] { return replay(*wanted.combine, a, b); }), b);
  });
}

std::unique_ptr<row_scheme> row_scheme::sliced(const value&, const index_map&) { report_bug("a segment is sliced"); }
size row_scheme::width() const { report_bug("a segment is viewed"); }
row_bounds row_scheme::bounds() { report_bug("columns are taken to lie side by side"); }

std::unique_ptr<row_scheme> row_scheme::with_rows(value items, size width, const target& on) {
  return even_rows(std::move(items), width, on);
}

std::unique_ptr<row_scheme> even_rows(value items, size width, const target& on) {
  return std::make_unique<even_scheme>(compacted(std::move(items)), width, on);
}

}  // namespace fuselage::detail::fusion
