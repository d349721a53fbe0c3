// The stages that read or write items at other positions.
#pragma once

#include "pipeline.hpp"

namespace random_graph {

/// Two taps, on rows of `width` items. A width of 0 stands for one dimension.
template <class T>
void apply_stencil(step<T>& x, std::int64_t width) {
  const std::int64_t rows = width == 0 ? 1 : x.size() / width;
  const std::int64_t columns = width == 0 ? x.size() : width;
  const std::int64_t down = width == 0 ? 0 : 1;
  const std::int64_t across = x.k < 6 ? 1 : 5;
  const auto with_edge = [&](const auto& edge) -> fl::expr<T> {
    if (width == 0) return x.lazy | fl::stencil(edge, -1, across) | fl::map(composition<T>{});
    return x.lazy | fl::slice(0, rows * columns) |
           fl::stencil(fl::shape{rows, columns}, edge, fl::offset{0, -1}, fl::offset{down, across}) |
           fl::map(composition<T>{});
  };
  enum rule : word { clamp, wrap, valid, constant };
  const word edge = x.k % 4;
  x.lazy = edge == constant ? with_edge(fl::edge::constant(x.k_item()))
                            : with_edge(std::array{fl::edge::clamp, fl::edge::wrap, fl::edge::valid}[edge]);

  const words before = std::exchange(x.items, {});
  const auto tap = [&](std::int64_t row, std::int64_t column) {
    if (edge == constant && (row >= rows || column < 0 || column >= columns)) return x.k;
    if (edge == wrap) return before[row % rows * columns + (column + columns) % columns];
    return before[std::min(row, rows - 1) * columns + std::clamp<std::int64_t>(column, 0, columns - 1)];
  };
  const std::int64_t trim = edge == valid ? 1 : 0;
  for (std::int64_t row = 0; row < rows - trim * down; ++row) {
    for (std::int64_t column = trim; column < columns - trim * across; ++column)
      x.items.push_back(compose_words<T>{}(tap(row, column - 1), tap(row + down, column + across)));
  }
}

template <class T>
menu<T> view_stages() {
  using s = step<T>;
  return {{"reverse",
           [](s& x) {
             x.lazy = x.lazy | fl::reverse();
             std::reverse(x.items.begin(), x.items.end());
           }},
          {"slice",
           [](s& x) {
             const std::int64_t first = std::min<std::int64_t>(x.k / 2, x.size());
             const std::int64_t stride = x.k % 3 == 0 ? 2 : 1;
             x.lazy = x.lazy | fl::slice(first, x.size(), stride);
             x.items = tabulated((x.size() - first + stride - 1) / stride,
                                 [&](auto i) { return x.items[first + i * stride]; });
           }},
          {"gather",
           [](s& x) {
             x.lazy = x.lazy | fl::gather(x.with_fault(fl::iota(x.size()) * 7 % x.size(), x.size()));
             x.items = tabulated(x.size(), [&](auto i) { return x.items[i * 7 % x.size()] + (i == x.bad_position()); });
           },
           2, true},
          {"multi_gather",
           [](s& x) {
             const auto own = fl::iota(x.size());
             x.lazy = x.lazy | fl::multi_gather(fl::zip(own, x.with_fault(own / 2, x.size()))) | fl::map(add<T>{});
             x.items =
                 tabulated(x.size(), [&](auto i) { return x.items[i] + x.items[i / 2] + (i == x.bad_position()); });
           },
           2, true},
          {"shuffle",
           [](s& x) {
             x.lazy = x.lazy | fl::shuffle(x.k);
             longs order = fl::detail::shuffled_positions(x.size(), x.k);
             x.items = tabulated(x.size(), [&](auto i) { return x.items.at(order[i]); });
             std::sort(order.begin(), order.end());
             REQUIRE(std::adjacent_find(order.begin(), order.end()) == order.end());
           },
           1},
          {"stencil", [](s& x) { apply_stencil(x, 0); }},
          {"stencil(shape)", [](s& x) { apply_stencil(x, x.k < 8 ? 12 : 7); }},
          {"concat",
           [](s& x) {
             x.lazy = fl::concat(x.lazy, x.other.lazy);
             x.items.insert(x.items.end(), x.other.items.begin(), x.other.items.end());
           }},
          {"zip",
           [](s& x) {
             x.lazy = fl::zip(x.lazy, x.mate.lazy) | fl::map(composition<T>{});
             x.items = tabulated(x.size(), [&](auto i) { return compose_words<T>{}(x.items[i], x.mate.items[i]); });
           },
           6},
          {"label", [](s& x) { x.lazy = x.lazy | fl::label("so far"); }}};
}

/// Each evaluates into a vector, from which the pipeline goes on.
template <class T>
menu<T> effect_stages() {
  using s = step<T>;
  return {{"eval", [](s& x) { x.lazy = fl::eval(x.lazy); }},
          {"scatter",
           [](s& x) {
             fl::vector<T> out(x.size());
             fl::eval(x.lazy | fl::scatter(x.with_fault(x.size() - 1 - fl::iota(x.size()), x.size()), out));
             x.lazy = out;
             std::reverse(x.items.begin(), x.items.end());
             x.spoil_all();
           },
           2, true},
          {"multi_scatter",
           [](s& x) {
             fl::vector<T> out(2 * x.size());
             const auto even = fl::iota(x.size()) * 2;
             const auto both = fl::zip(even, x.with_fault(even + 1, out.size()));
             fl::eval(fl::zip(x.lazy, x.mate.lazy) | fl::multi_scatter(both, out));
             x.lazy = out;
             x.items = tabulated(out.size(), [&](auto i) { return (i % 2 == 0 ? x.items : x.mate.items)[i / 2]; });
             x.spoil_all();
           },
           1, true},
          {"for_each",
           [](s& x) {
             fl::vector<T> out(items_of<T>(x.mate.items));
             const auto add_to = [to = fl::span(out)](auto i, auto item) { to[i] = add<T>{}(to[i], item); };
             fl::eval(x.lazy | fl::enumerate() | fl::for_each(add_to));
             x.lazy = out;
             x.items = tabulated(x.size(), [&](auto i) { return x.items[i] + x.mate.items[i]; });
           }},
          {"kernel_chain", [](s& x) {
             constexpr std::int64_t threads = 32;
             const std::int64_t blocks = x.size() / threads;
             fl::vector<T> out = x.lazy;
             const fl::span<T> io = out;
             const fl::shared<T> tile(threads);
             const auto load = [=](auto thread) { return io[thread.index()]; };
             const auto share = [=](auto thread, auto item) { tile[thread.local_index()] = item; };
             const auto mirror = [=](auto thread) { io[thread.index()] = tile[threads - 1 - thread.local_index()]; };
             fl::eval(fl::kernel_chain({blocks, threads}, load, share, fl::barrier, mirror));
             x.lazy = out;
             for (std::int64_t block = 0; block < blocks; ++block)
               std::reverse(x.items.begin() + block * threads, x.items.begin() + (block + 1) * threads);
           }}};
}

}  // namespace random_graph
