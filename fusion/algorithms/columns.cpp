// Pipelines along an axis that is not the last. The items stay in their order, so nothing is transposed.
#include "fusion/algorithms/maps.hpp"
#include "fusion/algorithms/row_schemes.hpp"
#include "fusion/algorithms/views.hpp"
#include "fusion/scalar/builder.hpp"

namespace fuselage::detail::fusion {
namespace {

/// Of a column that is cut up. The chunks' totals add under 1% to the traffic, and a float sum of so many is accurate.
constexpr int chunk_bits = 8;
constexpr std::int64_t chunk_rows = 1 << chunk_bits;

/// So few rows are reduced by a plain map, which fuses with whatever follows.
constexpr std::int64_t most_unrolled_rows = 4;

/// A thread holds a fold's state for each of its columns, so larger elements are transposed and taken as rows.
constexpr std::uint32_t most_column_bytes = 64;

/// A reduction folds chunks, and then their totals. A scan walks down whole columns if those give enough work, and
/// otherwise starts each chunk from a scan of the totals before it. A column's single value is an item of a sequence.
class column_scheme final : public row_scheme {
 public:
  column_scheme(value items, size height, size width, const target& on)
      : items_(std::move(items)),
        height_(height),
        width_(width),
        matrices_(items_->length / (height * width)),
        on_(on) {}

  value items() override { return items_; }
  value columns() override { return in_each_row(positions(height_)); }
  value lengths() override { return single_number(height_); }
  size width() const override { return height_; }
  size stride() const override { return width_; }
  value one_for_each_row(const value& single) override { return single; }
  std::unique_ptr<row_scheme> contiguous(const value& source) override { return as_rows(source); }
  value in_each_row(const value& sequence) override { return view("rows", sequence, 0, 1, 0); }
  value broadcast(const value& single) override { return view("broadcast", single, width_, 0, 1); }

  value reduce(const row_fold& wanted) override {
    if (wanted.source->element->size > most_column_bytes) {
      const auto rows = as_rows(wanted.source);
      return rows->one_for_each_row(rows->reduce(wanted.of(rows->items(), wanted.start)));
    }
    if (height_ <= most_unrolled_rows && !wanted.source->from_scan()) return reduce_unrolled(wanted);
    if (height_ <= chunk_rows) return totals_of(wanted).items_;
    if (gains_by_folding(wanted)) return reduce_folded(wanted);
    column_scheme chunks = totals_of(wanted.of(wanted.source));
    return chunks.reduce(wanted.of(chunks.items_, wanted.start));
  }

  value scan(const row_fold& wanted, scan_form form) override {
    if (wanted.source->element->size > most_column_bytes) {
      const auto rows = as_rows(wanted.source);
      return from_rows(rows->scan(wanted.of(rows->items(), wanted.start), form));
    }
    if (is_walked_whole(*wanted.source->element)) return scan_in_chunks(wanted, form, {height_, height_, width_});

    column_scheme chunks = totals_of(wanted.of(wanted.source));
    const auto [before, has_earlier] = in_each_chunk(chunks.scan(wanted.of(chunks.items_), scan_form::exclusive));
    const row_shape shape{height_, smaller(height_, chunk_rows), width_};
    if (!wanted.start) return combined(wanted, before, scan_in_chunks(wanted, form, shape), has_earlier);
    return scan_in_chunks(wanted.of(wanted.source, after_start(wanted, before, has_earlier)), form, shape);
  }

  value sort(value source, const ordering& order) override {
    const auto rows = as_rows(source);
    return from_rows(rows->sort(rows->items(), order));
  }

  std::unique_ptr<row_scheme> sliced(const value& source, const index_map& within) override {
    index_map where{0, {{matrices_, height_ * width_}, {height_, width_}, {width_, 1}}};
    where.slice(1, within);
    return columns_of(viewed("slice", source, where, where.length()), within.axes[0].extent, width_, on_);
  }

  std::unique_ptr<row_scheme> with_rows(value items, size height, const target& on) override {
    const index_map where{0, {{matrices_, height * width_}, {height, 1}, {width_, height}}};
    return columns_of(viewed("transpose", std::move(items), where, where.length()), height, width_, on);
  }

 private:
  static value positions(size length) {
    return over_positions("positions", length, [](const auto& i) { return i; });
  }

  /// For each item, the value for its column in its chunk, and whether another chunk lies above.
  std::pair<value, value> in_each_chunk(const value& for_chunks) const {
    const size chunks = (height_ + (chunk_rows - 1)) / chunk_rows;
    if (matrices_ == 1) {
      return {viewed("chunk", for_chunks, {0, {{chunks, width_}, {chunk_rows, 0}, {width_, 1}}}, items_->length),
              over_positions("chunk", items_->length, [&](const auto& i) { return i >= traced(chunk_rows * width_); })};
    }
    const value row = view("rows", positions(height_), 0, 1, 0);
    const value first = view("chunk", positions(for_chunks->length), chunks * width_, 0, 1);
    const value own = map_of("chunk", [&] {
      const position_value start = item_of(first);
      return start + (item_of(row) >> literal(chunk_bits)) * traced(width_);
    });
    return {gather("chunk", for_chunks, own), map_of("chunk", [&] { return item_of(row) >= literal(chunk_rows); })};
  }

  /// The start value, and then what comes `before` if there is any.
  static value after_start(const row_fold& wanted, const value& before, const value& has_before) {
    auto swapped = wanted;
    swapped.combine = std::make_shared<function>(*wanted.combine);
    for (statement& s : swapped.combine->statements) s.slot ^= s.code == op::parameter ? 1 : 0;
    return combined(swapped, before, wanted.start, has_before);
  }

  /// A GPU's block takes 128 bytes of each row. A walk is also short enough for a float sum to stay accurate.
  bool is_walked_whole(const layout& element) const {
    if (!on_.is_gpu()) return height_ <= chunk_rows;
    if (width_ < least_wide_columns) return height_ * width_ <= most_narrow_items;
    if (height_ <= 8 * chunk_rows) return true;
    return height_ <= 128 * chunk_rows && matrices_ * width_ * element.size >= 128 * 128;
  }

  /// An item of `source` for each of the scheme's, with these strides between matrices, rows and columns.
  value view(const char* name, const value& source, size matrix, size row, size column) const {
    return viewed(name, source, {0, {{matrices_, matrix}, {height_, row}, {width_, column}}}, items_->length);
  }

  value reduce_unrolled(const row_fold& wanted) const {
    value total;
    for (std::int64_t row = 0; row < height_; ++row) {
      const index_map where{width_ * row, {{matrices_, height_ * width_}, {width_, 1}}};
      const value next = viewed("row", wanted.source, where, where.length());
      total = total ? combined(wanted, total, next) : next;
    }
    return wanted.start ? combined(wanted, wanted.start, total) : total;
  }

  /// Rows of a few items, or of an odd number, cannot be loaded as packets.
  bool gains_by_folding(const row_fold& wanted) const {
    return on_.is_gpu() && !wanted.source->from_scan() && commutes(wanted.combine->statements) &&
           height_ >= 16 * chunk_rows && matrices_ == 1 && (width_ < 32 || width_ % 4 != 0) &&
           choose_if_less(4 * std::int64_t{on_.bytes_per_launch}, items_->length);
  }

  /// Takes several rows as one wide row, and then reduces the parts of that row's totals. The last rows go by
  /// themselves.
  value reduce_folded(const row_fold& wanted) const {
    const std::int64_t folded = width_ < 64 ? 64 : 16;
    const auto reduce_as = [&](const value& items, size height, size width, const value& start = {}) {
      return column_scheme(items, height, width, on_).reduce(wanted.of(items, start));
    };
    const auto rows = [&](size first, size count) {
      return viewed("rows", wanted.source, strided(first * width_, 1, count * width_), count * width_);
    };
    const size wide_rows = height_ / folded - 1;
    const size front = wide_rows * folded;
    const value parts = reduce_as(rows(0, front), wide_rows, width_ * folded);
    return combined(wanted, reduce_as(parts, folded, width_, wanted.start),
                    reduce_as(rows(front, height_ - front), height_ - front, width_));
  }

  column_scheme totals_of(const row_fold& wanted) const {
    const size chunks = (height_ + (chunk_rows - 1)) / chunk_rows;
    const row_shape shape{height_, smaller(height_, chunk_rows), width_};
    return {chunk_totals(wanted, shape, matrices_ * chunks * width_), chunks, width_, on_};
  }

  std::unique_ptr<row_scheme> as_rows(const value& source) const {
    const index_map where{0, {{matrices_, height_ * width_}, {width_, 1}, {height_, width_}}};
    return even_rows(viewed("transpose", source, where, items_->length), height_, on_);
  }

  value from_rows(const value& source) const { return view("transpose", source, height_ * width_, 1, height_); }

  value items_;
  size height_;
  size width_;
  size matrices_;
  const target& on_;
};

}  // namespace

std::unique_ptr<row_scheme> columns_of(value items, size height, size width, const target& on) {
  return std::make_unique<column_scheme>(std::move(items), height, width, on);
}

}  // namespace fuselage::detail::fusion
