// The stages that scan, filter, or work on rows and segments.
#pragma once

#include "pipeline.hpp"

namespace random_graph {

inline bool starts_run(const words& items, std::size_t i) { return items[i] % 3 != items[i - 1] % 3; }

template <class T>
menu<T> scan_stages() {
  using s = step<T>;
  return {{"scan",
           [](s& x) {
             x.lazy = x.lazy | fl::scan(composition<T>{});
             scan_runs(x.items, compose_words<T>{});
           }},
          {"exclusive_scan",
           [](s& x) {
             x.lazy = x.lazy | fl::exclusive_scan(x.k_item(), add<T>{});
             std::exclusive_scan(x.items.begin(), x.items.end(), x.items.begin(), x.k);
           }},
          {"scan_by_key",
           [](s& x) {
             x.lazy = x.lazy | fl::scan_by_key(x.mate.lazy_words() % 3U, composition<T>{});
             scan_runs(x.items, compose_words<T>{}, [&](auto&, auto i) { return starts_run(x.mate.items, i); });
           }},
          {"exclusive_scan_by_key",
           [](s& x) {
             x.lazy = x.lazy | fl::exclusive_scan_by_key(x.lazy_words() % 3U, x.k_item(), add<T>{});
             word total = 0;
             x.items = tabulated(x.size(), [&](auto i) {
               return total = i == 0 || starts_run(x.items, i) ? x.k : total + x.items[i - 1];
             });
           }},
          {"reduce",
           [](s& x) {
             const auto total = x.other.lazy | fl::reduce(x.k_item(), composition<T>{});
             x.lazy = fl::zip(x.lazy, total) | fl::map(add<T>{});
             const word folded = std::accumulate(x.other.items.begin(), x.other.items.end(), x.k, compose_words<T>{});
             for (word& item : x.items) item += folded;
           }},
          {"filter",
           [](s& x) {
             const auto keeps = [k = x.k, few = x.k == 9](auto w) { return (w % k == 0U) == few; };
             x.lazy = x.lazy | fl::filter(fl::chain(to_word<T>{}, keeps));
             std::erase_if(x.items, std::not_fn(keeps));
           },
           6},
          {"opposite filters",
           [](s& x) {
             // A functor with captures has arguments of its own, which would hide that the two are opposite.
             static constexpr auto is_rare = [](auto w) { return w % 64U == 5U; };
             const auto is_common = [](auto w) { return !is_rare(w); };
             const auto only = [&](auto keeps) {
               return x.lazy | fl::filter([](auto item) { return decltype(keeps){}(to_word<T>{}(item)); });
             };
             x.lazy = fl::concat(only(is_rare), only(is_common));
             std::stable_partition(x.items.begin(), x.items.end(), is_rare);
           }},
          {"unique",
           [](s& x) {
             const auto alike = [](auto a, auto b) { return to_word<T>{}(a) % 3U == to_word<T>{}(b) % 3U; };
             x.lazy = x.k < 5 ? x.lazy | fl::unique() : x.lazy | fl::unique(alike);
             const auto same = [&](word a, word b) { return x.k < 5 ? a == b : a % 3 == b % 3; };
             x.items.erase(std::unique(x.items.begin(), x.items.end(), same), x.items.end());
           }},
          {"adjacent",
           [](s& x) {
             x.lazy = x.lazy | fl::adjacent(composition<T>{});
             x.items = tabulated(std::max<std::int64_t>(x.size() - 1, 0),
                                 [&](auto i) { return compose_words<T>{}(x.items[i], x.items[i + 1]); });
           }},
          {"reduce_by_key", [](s& x) {
             const auto joined = [](auto key, auto total) { return to_item<T>{}(key ^ to_word<T>{}(total)); };
             x.lazy = x.lazy | fl::reduce_by_key(x.lazy_words() % 3U, composition<T>{}) | fl::map(joined);
             words totals = x.items;
             scan_runs(totals, compose_words<T>{}, starts_run);
             const words before = std::exchange(x.items, {});
             for (std::size_t i = 0; i < before.size(); ++i) {
               if (i + 1 == before.size() || starts_run(before, i + 1)) x.items.push_back(totals[i] ^ before[i] % 3);
             }
           }}};
}

/// Cuts the items into rows or segments. `on_part` is the pipeline for one, and `on_words` its sequential form.
template <class T, class Result>
void on_parts(step<T>& x, bool in_rows, const std::function<Result(fl::expr<T>)>& on_part,
              const std::function<words(words)>& on_words) {
  const std::int64_t size = x.size();
  const auto k = static_cast<std::int64_t>(x.k);
  longs offsets{0, 0, size / 9, std::min(size / 9 + k, size), size, size};
  if (in_rows) {
    const std::int64_t width = k < 8 ? k * k : 1100 * k;
    offsets.clear();
    for (std::int64_t first = 0; first <= size; first += width) offsets.push_back(first);
    x.lazy = x.lazy | fl::slice(0, offsets.back()) | fl::per_row(width, on_part);
  } else {
    longs given = offsets;
    if (x.is_faulty) given[3] = k % 2 == 0 ? size + 1 : -1;
    x.lazy = x.lazy | fl::per_segment(fl::vector(given), on_part);
  }
  const words before = std::exchange(x.items, {});
  for (std::size_t part = 0; part + 1 < offsets.size(); ++part) {
    const words made = on_words({before.begin() + offsets[part], before.begin() + offsets[part + 1]});
    x.items.insert(x.items.end(), made.begin(), made.end());
  }
  x.spoil_all();
}

template <class T>
void reduce_parts(step<T>& x, bool in_rows) {
  on_parts<T, fl::scalar_expr<T>>(
      x, in_rows, [&](const fl::expr<T>& part) { return part | fl::reduce(x.k_item(), composition<T>{}); },
      [&](const words& part) { return words{std::accumulate(part.begin(), part.end(), x.k, compose_words<T>{})}; });
}

/// A scan, and for an odd `k` the part's total too, which has no start value.
template <class T>
void scan_parts(step<T>& x, bool in_rows) {
  const auto on_part = [&](const fl::expr<T>& part) {
    const fl::expr<T> running = part | fl::scan(composition<T>{});
    return x.k % 2 == 0 ? running : fl::zip(running, part | fl::reduce(add<T>{})) | fl::map(add<T>{});
  };
  on_parts<T, fl::expr<T>>(x, in_rows, on_part, [&](words part) {
    const word total = x.k % 2 * std::accumulate(part.begin(), part.end(), word{0});
    scan_runs(part, compose_words<T>{});
    for (word& item : part) item += total;
    return part;
  });
}

template <class T>
void sort_parts(step<T>& x, bool in_rows) {
  const auto sorted = [](words part) {
    std::sort(part.begin(), part.end());
    return part;
  };
  on_parts<T, fl::expr<T>>(
      x, in_rows, [](const fl::expr<T>& part) { return part | fl::sort(); }, sorted);
}

template <class T>
menu<T> row_stages() {
  using s = step<T>;
  return {{"per_row(reduce)", [](s& x) { reduce_parts(x, true); }, 1},
          {"per_segment(reduce)", [](s& x) { reduce_parts(x, false); }, 1, true},
          {"per_row(scan)", [](s& x) { scan_parts(x, true); }},
          {"per_segment(scan)", [](s& x) { scan_parts(x, false); }, 2, true},
          {"per_row(sort) or per_segment(sort)", [](s& x) { sort_parts(x, x.k % 3 != 0); }, 1}};
}

}  // namespace random_graph
