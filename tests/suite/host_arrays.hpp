// Arrays of up to three axes on the host, with strided layouts and stencils, for the tests of tensors to compare with.
#pragma once

#include "checks.hpp"

namespace arrays {

/// Planes, rows and columns. An array with fewer axes has leading extents of 1, and leading offsets of 0.
using triple = std::array<std::int64_t, 3>;

inline std::int64_t items_in(const triple& extents) { return extents[0] * extents[1] * extents[2]; }

inline std::string to_text(const triple& x) {
  return std::to_string(x[0]) + " x " + std::to_string(x[1]) + " x " + std::to_string(x[2]);
}

template <std::size_t N>
std::array<std::int64_t, N> last_axes(const triple& all) {
  std::array<std::int64_t, N> last{};
  std::copy(all.end() - N, all.end(), last.begin());
  return last;
}

template <std::size_t N>
fl::shape<N> shape_of(const triple& extents) {
  return fl::shape<N>(last_axes<N>(extents));
}

/// Random in every bit for an integer type, and from 0 to 1 for a floating one.
template <class T>
std::vector<T> noise(std::int64_t size, unsigned seed = 1) {
  std::mt19937_64 bits(seed);
  std::vector<T> items(size);
  for (T& item : items) item = std::is_integral_v<T> ? static_cast<T>(bits()) : static_cast<T>(bits() % 9973) / 9973;
  return items;
}

/// How to lay out an array of any shape in memory.
struct layout_rule {
  const char* name = "dense";
  std::array<int, 3> order{0, 1, 2};  ///< The axes, from the one with the longest stride to the one with the shortest.
  triple steps{1, 1, 1};              ///< Multiply the strides: -1 runs backwards, 2 leaves gaps, and 0 repeats.
  std::int64_t pitch_multiple = 1;    ///< The innermost axis is padded to a multiple of so many items,
  std::int64_t padding = 0;           ///< and then by so many more.
  std::int64_t margin = 0;            ///< Unused items before the array, and after it.
};

inline constexpr layout_rule dense{};
inline constexpr layout_rule unaligned{.name = "unaligned", .margin = 1};
inline constexpr layout_rule pitched{.name = "pitched", .pitch_multiple = 16, .padding = 16, .margin = 16};
inline constexpr layout_rule pitched_unaligned{
    .name = "pitched, unaligned", .pitch_multiple = 16, .padding = 16, .margin = 3};
inline constexpr layout_rule odd_pitch{.name = "odd pitch", .pitch_multiple = 2, .padding = 1};
inline constexpr layout_rule column_major{.name = "column-major", .order = {2, 1, 0}};
inline constexpr layout_rule upside_down{.name = "upside down", .steps = {1, -1, 1}, .pitch_multiple = 4};
inline constexpr layout_rule mirrored{.name = "mirrored", .steps = {1, 1, -1}};
inline constexpr layout_rule every_other{.name = "every other column", .steps = {1, 1, 2}};
inline constexpr layout_rule one_row{.name = "one row, repeated", .steps = {1, 0, 1}};
inline constexpr layout_rule one_column{.name = "one column, repeated", .steps = {1, 1, 0}};

/// Where the items of an array lie in a buffer.
struct layout {
  layout(const triple& of, const layout_rule& rule) : extents(of), first(rule.margin) {
    std::int64_t reach = 1;
    for (const int axis : {rule.order[2], rule.order[1], rule.order[0]}) {
      const std::int64_t extent = std::max<std::int64_t>(extents[axis], 1);
      strides[axis] = reach * rule.steps[axis];
      if (strides[axis] < 0) first -= strides[axis] * (extent - 1);
      if (strides[axis] != 0) reach = std::abs(strides[axis]) * extent;
      if (axis == rule.order[2])
        reach = (reach + rule.pitch_multiple - 1) / rule.pitch_multiple * rule.pitch_multiple + rule.padding;
    }
    buffer_size = reach + 2 * rule.margin;
  }

  /// Each item's position in the buffer, in row-major order.
  longs positions() const {
    longs all(items_in(extents));
    std::int64_t* next = all.data();
    const auto [planes, rows, columns] = extents;
    const auto [plane_stride, row_stride, column_stride] = strides;
    for (std::int64_t i = 0; i < planes; ++i) {
      for (std::int64_t j = 0; j < rows; ++j) {
        for (std::int64_t k = 0; k < columns; ++k)
          *next++ = first + i * plane_stride + j * row_stride + k * column_stride;
      }
    }
    return all;
  }

  template <class T>
  std::vector<T> read(const std::vector<T>& buffer) const {
    std::vector<T> items;
    for (const std::int64_t at : positions()) items.push_back(buffer[at]);
    return items;
  }

  /// The buffer once the items are stored in it.
  template <class T>
  std::vector<T> written(std::vector<T> buffer, const std::vector<T>& items) const {
    const T* next = items.data();
    for (const std::int64_t at : positions()) buffer[at] = *next++;
    return buffer;
  }

  /// The span does not keep the buffer alive.
  template <std::size_t N, class T>
  fl::tensor_span<T, N> span_in(fl::vector<T>& buffer) const {
    return {buffer.data() + first, shape_of<N>(extents), last_axes<N>(strides)};
  }

  triple extents;
  triple strides{};
  std::int64_t first;  ///< The position of the item whose indices are all 0.
  std::int64_t buffer_size;
};

template <class T>
struct host_array {
  triple extents;
  std::vector<T> items;  ///< In row-major order.
};

/// Axis k of the result is axis `order[k]` of `x`.
template <class T>
host_array<T> permuted(const host_array<T>& x, const std::array<int, 3>& order) {
  const layout before(x.extents, dense);
  layout after = before;
  for (int k = 0; k < 3; ++k) {
    after.extents[k] = before.extents[order[k]];
    after.strides[k] = before.strides[order[k]];
  }
  return {after.extents, after.read(x.items)};
}

/// Applies `f` to the vector of items along `axis`, at each position of the other axes.
/// It returns a vector of `length` items, which take their place.
template <class Result, class T, class F>
host_array<Result> along_on_host(const host_array<T>& x, int axis, std::int64_t length, const F& f) {
  host_array<Result> made{x.extents, {}};
  made.extents[axis] = length;
  made.items.resize(items_in(made.extents));
  const std::int64_t extent = x.extents[axis];
  const std::int64_t outer = (axis > 0 ? x.extents[0] : 1) * (axis > 1 ? x.extents[1] : 1);
  const std::int64_t inner = (axis < 1 ? x.extents[1] : 1) * (axis < 2 ? x.extents[2] : 1);
  std::vector<T> line(extent);
  for (std::int64_t i = 0; i < outer; ++i) {
    for (std::int64_t j = 0; j < inner; ++j) {
      for (std::int64_t k = 0; k < extent; ++k) line[k] = x.items[(i * extent + k) * inner + j];
      const std::vector<Result> result = f(line);
      for (std::int64_t k = 0; k < length; ++k) made.items[(i * length + k) * inner + j] = result[k];
    }
  }
  return made;
}

enum class edge { clamp, wrap, constant, valid };

/// A stencil, whose taps are folded from left to right.
template <std::size_t Taps>
struct stencil {
  edge rule;
  std::array<triple, Taps> offsets;
};

/// The index that stands for `index`, or -1 where the constant does.
inline std::int64_t index_within(std::int64_t index, std::int64_t extent, edge rule) {
  if (index >= 0 && index < extent) return index;
  if (rule == edge::wrap) return (index % extent + extent) % extent;
  return rule == edge::clamp ? std::clamp<std::int64_t>(index, 0, extent - 1) : -1;
}

template <class T, std::size_t Taps, class Op>
host_array<T> stencil_on_host(const host_array<T>& x, const stencil<Taps>& taps, const T& fill, const Op& combine) {
  host_array<T> made{x.extents, {}};
  triple corner{};
  for (int axis = 0; axis < 3 && taps.rule == edge::valid; ++axis) {
    std::int64_t ahead = 0;
    for (const triple& offset : taps.offsets) {
      corner[axis] = std::max(corner[axis], -offset[axis]);
      ahead = std::max(ahead, offset[axis]);
    }
    made.extents[axis] = std::max<std::int64_t>(x.extents[axis] - corner[axis] - ahead, 0);
  }
  made.items.resize(items_in(made.extents));
  const auto [planes, rows, columns] = x.extents;
  for (std::size_t tap = 0; tap < Taps; ++tap) {
    const std::int64_t across = corner[2] + taps.offsets[tap][2];
    T* next = made.items.data();
    for (std::int64_t i = 0; i < made.extents[0]; ++i) {
      const std::int64_t plane = index_within(i + corner[0] + taps.offsets[tap][0], planes, taps.rule);
      for (std::int64_t j = 0; j < made.extents[1]; ++j) {
        const std::int64_t row = index_within(j + corner[1] + taps.offsets[tap][1], rows, taps.rule);
        for (std::int64_t k = 0, end = made.extents[2]; k < end; ++k, ++next) {
          const std::int64_t column = index_within(k + across, columns, taps.rule);
          const T& item = plane < 0 || row < 0 || column < 0 ? fill : x.items[(plane * rows + row) * columns + column];
          *next = tap == 0 ? item : combine(*next, item);
        }
      }
    }
  }
  return made;
}

template <class T, std::size_t N, std::size_t Taps, class Op>
fl::tensor_expr<T, N> lazy_stencil(const fl::tensor_expr<T, N>& x, const stencil<Taps>& taps, const T& fill,
                                   const Op& combine) {
  std::array<fl::offset<N>, Taps> offsets;
  for (std::size_t tap = 0; tap < Taps; ++tap) offsets[tap].steps = last_axes<N>(taps.offsets[tap]);
  const auto other = taps.rule == edge::clamp  ? fl::edge::clamp
                     : taps.rule == edge::wrap ? fl::edge::wrap
                                               : fl::edge::valid;
  const auto neighbours = taps.rule == edge::constant ? x | fl::stencil(fl::edge::constant(fill), offsets)
                                                      : x | fl::stencil(other, offsets);
  return neighbours | fl::map([&](const auto& items) {
           auto total = items[0];
           for (std::size_t tap = 1; tap < Taps; ++tap) total = combine(total, items[tap]);
           return total;
         });
}

/// A tensor, and what it should give.
template <class T, std::size_t N>
struct twin_array {
  fl::tensor_expr<T, N> lazy;
  host_array<T> host;
};

/// Random items in a buffer of their own, whose gaps are random too.
template <class T, std::size_t N>
struct strided_array {
  strided_array(const triple& extents, const layout_rule& rule, unsigned seed = 1)
      : place(extents, rule), before(noise<T>(place.buffer_size, seed)), buffer(before) {}

  fl::tensor_span<T, N> span() { return place.span_in<N>(buffer); }
  twin_array<T, N> twin() { return {span(), {place.extents, place.read(before)}}; }

  /// Stores `x`, and checks the whole buffer, so that a write to a gap is caught.
  void check_store(const twin_array<T, N>& x) {
    fl::eval(x.lazy | fl::store(span()));
    CHECK(first_difference(buffer.to_host(), place.written(before, x.host.items)) == -1);
  }

  layout place;
  std::vector<T> before;
  fl::vector<T> buffer;
};

template <class T, std::size_t N>
void check_values(const twin_array<T, N>& x) {
  CHECK(x.lazy.shape() == shape_of<N>(x.host.extents));
  CHECK(first_difference(x.lazy.to_host(), x.host.items) == -1);
}

}  // namespace arrays
