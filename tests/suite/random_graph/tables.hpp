// The stages that group, join, select, and fold windows.
#pragma once

#include <map>

#include "orders.hpp"
#include "scans.hpp"
#include "strided.hpp"

namespace random_graph {

template <class T>
void group_by_remainder(step<T>& x) {
  const word groups = x.k * x.k * x.k;
  const auto keys = fl::cast<int>(x.lazy_words() % groups);
  const bool commutes = x.k % 2 == 0;
  const auto mixed = fl::map([](auto key, auto total) { return to_item<T>{}(fl::cast<word>(key) ^ total); });
  x.lazy = commutes ? x.lazy_words() | fl::group_by(keys, fl::plus) | mixed
                    : x.lazy_words() | fl::group_by(keys, compose_words<T>{}) | mixed;
  std::map<word, word> totals;
  for (const word item : std::exchange(x.items, {})) {
    const auto [group, is_new] = totals.try_emplace(item % groups, item);
    if (!is_new) group->second = commutes ? group->second + item : compose_words<T>{}(group->second, item);
  }
  for (const auto& [key, total] : totals) x.items.push_back(key ^ total);
}

/// The table has the first few of another sequence's items, so that the result stays short though keys repeat.
template <class T>
void join_with_other(step<T>& x, bool filters) {
  const auto key_of = fl::chain(to_word<T>{}, [keys = x.k * 5](auto w) { return w % keys; });
  const std::int64_t rows = std::min<std::int64_t>(x.other.size(), x.k < 4 ? 1 : x.k * 4);
  fl::lookup_table table(x.other.lazy | fl::slice(0, rows), key_of);
  if (x.k % 3 == 0) table = fl::eval(table);
  const bool takes_misses = x.k % 2 == 0;
  const auto mixed = fl::map(composition<T>{});
  if (filters) {
    x.lazy = takes_misses ? x.lazy | fl::anti_join(table, key_of) : x.lazy | fl::semi_join(table, key_of);
  } else {
    x.lazy = takes_misses ? x.lazy | fl::left_join(table, key_of, x.k_item()) | mixed
                          : x.lazy | fl::join(table, key_of) | mixed;
  }
  for (const word item : std::exchange(x.items, {})) {
    words matches;
    std::copy_if(x.other.items.begin(), x.other.items.begin() + rows, std::back_inserter(matches),
                 [&](word row) { return row % (x.k * 5) == item % (x.k * 5); });
    if (filters && matches.empty() == takes_misses) x.items.push_back(item);
    if (filters) continue;
    if (matches.empty() && takes_misses) matches.push_back(x.k);
    for (const word row : matches) x.items.push_back(compose_words<T>{}(item, row));
  }
}

/// Adds a statistic to each item. It is taken of small numbers, so it is exact.
template <class T>
void add_statistic(step<T>& x) {
  if (x.size() == 0) return;
  const auto small = fl::cast<int>(x.lazy_words() % 999U);
  words ordered = x.items;
  for (word& item : ordered) item %= 999;
  std::sort(ordered.begin(), ordered.end());
  const std::int64_t last = x.size() - 1;
  const auto quartile = [&](std::int64_t k) {
    const std::int64_t beyond = k * last % 4;
    return (4 - beyond) * ordered[k * last / 4] + beyond * ordered[std::min(k * last / 4 + 1, last)];
  };
  const auto add = [&](const auto& ours, word expected) {
    x.lazy = (x.lazy_words() + fl::cast<word>(ours)) | fl::map(to_item<T>{});
    for (word& item : x.items) item += expected;
  };
  if (x.k < 4) return add(small | fl::nth(last / 3), ordered[last / 3]);
  if (x.k < 6) return add((small | fl::median()) * 4, quartile(2));
  if (x.k < 8) return add((small | fl::quantiles({0.75, 0.25}) | fl::sum()) * 4, quartile(3) + quartile(1));
  const word total = std::accumulate(ordered.begin(), ordered.end(), word{0});
  add((small | fl::mean()) + ((small | fl::variance()) > 0), total / x.size() + (ordered.front() != ordered.back()));
}

template <class T>
void best_of_parts(step<T>& x) {
  const by_coarse_key<T> order{x.k};
  on_parts<T, fl::expr<T>>(
      x, x.k % 2 == 0, [&](const fl::expr<T>& part) { return part | fl::top_k(3, order); },
      [&](words part) {
        std::stable_sort(part.begin(), part.end(), by_coarse_key<word>{x.k});
        part.resize(std::min<std::size_t>(part.size(), 3));
        return part;
      });
}

/// Rows take their items by a comparator. Segments may be empty, so they take a median, which is then NaN.
template <class T>
void middle_of_parts(step<T>& x) {
  const bool in_rows = x.k % 3 != 0 || x.k == 9;
  const auto twice =
      fl::map([](auto median) { return to_item<T>{}(fl::cast<word>(fl::select(median > 0, median * 2, 0))); });
  on_parts<T, fl::scalar_expr<T>>(
      x, in_rows,
      [&](const fl::expr<T>& part) -> fl::scalar_expr<T> {
        if (in_rows) return part | fl::nth(x.k * x.k / 2, by_coarse_key<T>{x.k});
        return fl::cast<int>((part | fl::map(to_word<T>{})) % 999U) | fl::median() | twice;
      },
      [&](words part) {
        if (in_rows) {
          std::stable_sort(part.begin(), part.end(), by_coarse_key<word>{x.k});
          return words{part[x.k * x.k / 2]};
        }
        for (word& item : part) item %= 999;
        std::sort(part.begin(), part.end());
        return words{part.empty() ? 0 : part[(part.size() - 1) / 2] + part[part.size() / 2]};
      });
}

/// The item at a rank, or the first three, along any axis.
template <class T>
void select_along_axis(step<T>& x) {
  std::mt19937 bits = choices_for(x);
  const int rank = one_of(std::array{2, 3}, bits);
  const auto axis = static_cast<int>(2 - bits() % rank);
  const bool takes_front = bits() % 2 == 0;
  const by_coarse_key<T> order{x.k};
  on_random_tensor<T>(x, rank, bits, [&](cube<T>& c) {
    if (c.host.items.empty()) return;
    const std::int64_t extent = c.host.extents[axis];
    const std::int64_t first = takes_front ? 0 : extent / 3;
    const std::int64_t count = takes_front ? std::min<std::int64_t>(extent, 3) : 1;
    c.lazy = takes_front ? c.lazy | fl::along(axis, fl::top_k(3, order))
                         : c.lazy | fl::along(axis, fl::nth(first, order)) | fl::new_axis(axis);
    c.host = arrays::along_on_host<word>(c.host, axis, count, [&](words line) {
      std::stable_sort(line.begin(), line.end(), by_coarse_key<word>{x.k});
      return words(line.begin() + first, line.begin() + first + count);
    });
  });
}

template <class T>
menu<T> table_stages() {
  using s = step<T>;
  return {{"group_by", group_by_remainder<T>, 1},
          {"distinct",
           [](s& x) {
             x.lazy = x.lazy | fl::distinct();
             std::sort(x.items.begin(), x.items.end());
             x.items.erase(std::unique(x.items.begin(), x.items.end()), x.items.end());
           },
           1},
          {"join or left_join", [](s& x) { join_with_other(x, false); }, 1},
          {"semi_join or anti_join", [](s& x) { join_with_other(x, true); }, 1},
          {"nth, median, quantiles or moments", add_statistic<T>, 1},
          {"per_row(top_k) or per_segment(top_k)", best_of_parts<T>, 1},
          {"per_row(nth) or per_segment(median)", middle_of_parts<T>, 1},
          {"along(nth or top_k), with random strides", select_along_axis<T>, 1},
          {"sliding", [](s& x) {
             const auto width = static_cast<std::int64_t>(x.k < 9 ? x.k * x.k : 2001);
             x.lazy = x.lazy | fl::sliding(width, composition<T>{});
             // A window is the end of one block of `width` items, and the start of the next.
             const words before = x.items;
             words fronts = before;
             scan_runs(fronts, compose_words<T>{}, [&](const words&, std::size_t i) { return i % width == 0; });
             for (std::int64_t i = x.size() - 2; i >= 0; --i) {
               if ((i + 1) % width != 0) x.items[i] = compose_words<T>{}(before[i], x.items[i + 1]);
             }
             x.items = tabulated(std::max<std::int64_t>(x.size() - width + 1, 0), [&](std::int64_t i) {
               return i % width == 0 ? x.items[i] : compose_words<T>{}(x.items[i], fronts[i + width - 1]);
             });
           }}};
}

}  // namespace random_graph
