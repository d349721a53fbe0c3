// The stages of tensors. Each takes the front of the sequence as planes of rows, and flattens its result.
#pragma once

#include "pipeline.hpp"
#include "strided.hpp"

namespace random_graph {

struct cube_shape {
  std::int64_t planes;
  std::int64_t rows;
  std::int64_t columns;

  std::int64_t size() const { return planes * rows * columns; }
  std::int64_t at(std::int64_t plane, std::int64_t row, std::int64_t column) const {
    return (plane * rows + row) * columns + column;
  }

  /// `f` of each item's indices.
  words each(const std::function<word(std::int64_t, std::int64_t, std::int64_t)>& f) const {
    return tabulated(size(), [&](std::int64_t i) { return f(i / columns / rows, i / columns % rows, i % columns); });
  }
};

template <class T>
std::pair<fl::tensor_expr<T, 3>, cube_shape> as_cube(const step<T>& x) {
  const auto columns = static_cast<std::int64_t>(x.k);
  const cube_shape of{x.size() / 3 / columns, 3, columns};
  return {x.lazy | fl::slice(0, of.size()) | fl::reshape(fl::shape{of.planes, of.rows, of.columns}), of};
}

template <class T>
menu<T> axis_stages() {
  using s = step<T>;
  return {
      {"permute",
       [](s& x) {
         const auto made = as_cube(x);
         const cube_shape of = made.second;
         x.lazy = made.first | fl::permute(2, 0, 1) | fl::flatten();
         x.items = cube_shape{of.columns, of.planes, of.rows}.each(
             [&](auto column, auto plane, auto row) { return x.items[of.at(plane, row, column)]; });
       }},
      {"along(scan)",
       [](s& x) {
         const auto made = as_cube(x);
         const cube_shape of = made.second;
         const std::int64_t axis = x.k % 2;
         x.lazy = made.first | fl::along(axis, fl::scan(composition<T>{})) | fl::flatten();
         const std::int64_t stride = axis == 0 ? of.at(1, 0, 0) : of.columns;
         x.items.resize(of.size());
         for (std::int64_t i = stride; i < of.size(); ++i) {
           if (axis == 0 || i / stride % of.rows > 0) x.items[i] = compose_words<T>{}(x.items[i - stride], x.items[i]);
         }
       }},
      {"along(slice, reduce), new_axis and broadcast",
       [](s& x) {
         const auto made = as_cube(x);
         const cube_shape of = made.second;
         const auto ends = made.first | fl::along(1, fl::slice(0, 3, 2) | fl::reverse() | fl::reduce(composition<T>{}));
         x.lazy = fl::zip(made.first, ends | fl::new_axis(1)) | fl::map(add<T>{}) | fl::flatten();
         x.items = of.each([&](auto plane, auto row, auto column) {
           const auto in_row = [&](std::int64_t k) { return x.items[of.at(plane, k, column)]; };
           return in_row(row) + compose_words<T>{}(in_row(2), in_row(0));
         });
       },
       1},
      {"along(concat, gather)",
       [](s& x) {
         const auto made = as_cube(x);
         const cube_shape of = made.second;
         const fl::vector<int> places{4, 0, 2, 5};
         const auto picked = [&](auto line) { return fl::concat(line, line | fl::reverse()) | fl::gather(places); };
         x.lazy = made.first | fl::along(1, picked) | fl::flatten();
         x.items = cube_shape{of.planes, 4, of.columns}.each([&](auto plane, auto row, auto column) {
           return x.items[of.at(plane, std::array{1, 0, 2, 0}[row], column)];
         });
       },
       1},
      {"concat(axis)",
       [](s& x) {
         const auto made = as_cube(x);
         const cube_shape of = made.second;
         x.lazy = fl::concat(1, made.first, made.first | fl::along(1, fl::slice(1, 2))) | fl::flatten();
         x.items = cube_shape{of.planes, 4, of.columns}.each(
             [&](auto plane, auto row, auto column) { return x.items[of.at(plane, row == 3 ? 1 : row, column)]; });
       },
       1},
      {"store(strides)",
       [](s& x) {
         const auto made = as_cube(x);
         const cube_shape of = made.second;
         fl::vector<T> out(of.size());
         const fl::tensor_span<T, 3> whole(out, made.first.shape());
         fl::eval(made.first | fl::along(2, fl::slice(1, of.columns)) | fl::store(whole.slice(2, 0, of.columns - 1)));
         x.lazy = out;
         x.items = of.each([&](auto plane, auto row, auto column) {
           return column + 1 < of.columns ? x.items[of.at(plane, row, column + 1)] : 0;
         });
       },
       1},
      {"permute, with random strides", apply_random_permutation<T>, 3},
      {"along(scan or reduce), with random strides", apply_random_fold<T>, 3},
      {"stencil chain, with random strides", apply_random_chain<T>, 5}};
}

}  // namespace random_graph
