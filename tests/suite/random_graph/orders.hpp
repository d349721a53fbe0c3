// The stages that sort, merge, search and group.
#pragma once

#include "pipeline.hpp"

namespace random_graph {

/// Leaves ties, which show whether a sort is stable.
struct coarse_key {
  word k;

  auto operator()(const auto& w) const { return w / k; }
};

template <class T>
struct by_coarse_key {
  word k;

  auto operator()(const auto& a, const auto& b) const { return to_word<T>{}(a) / k < to_word<T>{}(b) / k; }
};

template <class T>
sequence<T> sorted(sequence<T> x) {
  std::sort(x.items.begin(), x.items.end());
  return {x.lazy | fl::sort(), x.items};
}

/// The other side is sorted on the host, which spares a kernel that the first already tests.
template <class T>
sequence<T> sorted_copy(words items) {
  std::sort(items.begin(), items.end());
  return {fl::vector<T>(items_of<T>(items)), items};
}

template <class T, class Ours, class Standard>
void combine(step<T>& x, const Ours& ours, const Standard& standard) {
  const sequence<T> a = sorted<T>(x);
  const sequence<T> b = x.k % 2 == 0 ? sorted(x.other) : sorted_copy<T>(x.other.items);
  x.lazy = ours(a.lazy, b.lazy);
  x.items.clear();
  standard(a.items, b.items, std::back_inserter(x.items));
}

template <class T>
void combine_sets(step<T>& x) {
  if (x.k < 4) return combine(x, fl::set_union, std::ranges::set_union);
  if (x.k < 6) return combine(x, fl::set_intersection, std::ranges::set_intersection);
  if (x.k < 8) return combine(x, fl::set_difference, std::ranges::set_difference);
  combine(x, fl::set_symmetric_difference, std::ranges::set_symmetric_difference);
}

template <class T>
menu<T> order_stages() {
  using s = step<T>;
  return {{"sort",
           [](s& x) {
             x.lazy = x.k % 2 == 0 ? x.lazy | fl::sort() : x.lazy | fl::sort(fl::greater);
             std::sort(x.items.begin(), x.items.end());
             if (x.k % 2 != 0) std::reverse(x.items.begin(), x.items.end());
           },
           1},
          {"sort_by or sort(compare)",
           [](s& x) {
             x.lazy = x.k % 2 == 0 ? x.lazy | fl::sort_by(fl::chain(to_word<T>{}, coarse_key{x.k}))
                                   : x.lazy | fl::sort(by_coarse_key<T>{x.k});
             std::stable_sort(x.items.begin(), x.items.end(), by_coarse_key<word>{x.k});
           },
           1},
          {"top_k",
           [](s& x) {
             const auto count = static_cast<std::int64_t>(x.k * x.k * x.k);
             x.lazy = x.lazy | fl::top_k(count, by_coarse_key<T>{x.k});
             std::stable_sort(x.items.begin(), x.items.end(), by_coarse_key<word>{x.k});
             x.items.resize(std::min(x.size(), count));
           },
           1},
          {"merge", [](s& x) { combine(x, fl::merge, std::ranges::merge); }, 1},
          {"set operation", combine_sets<T>, 1},
          {"lower_bound or upper_bound",
           [](s& x) {
             const sequence<T> table = x.k < 4 ? sorted(x.other) : sorted_copy<T>(x.other.items);
             const auto places =
                 x.k % 2 == 0 ? x.lazy | fl::lower_bound(table.lazy) : x.lazy | fl::upper_bound(table.lazy);
             x.lazy = (fl::cast<word>(places) + x.lazy_words()) | fl::map(to_item<T>{});
             for (word& item : x.items) {
               const auto found = std::equal_range(table.items.begin(), table.items.end(), item);
               item += (x.k % 2 == 0 ? found.first : found.second) - table.items.begin();
             }
           }},
          {"expand",
           [](s& x) {
             const auto counts = fl::cast<std::int64_t>(x.lazy_words() % 3U);
             x.lazy = x.lazy | fl::expand(x.with_fault(counts, -1));
             for (const word item : std::exchange(x.items, {})) x.items.insert(x.items.end(), item % 3, item);
             x.spoil_all();
           },
           2, true},
          {"reduce_by_index in order",
           [](s& x) {
             const auto groups = static_cast<std::int64_t>(x.k * 40);
             const auto indices = x.with_fault(fl::cast<std::int64_t>(x.lazy_words() % groups), groups);
             x.lazy = x.lazy | fl::reduce_by_index(indices, groups, x.k_item(), composition<T>{});
             const bool is_spoilt = x.bad_position() >= 0;
             for (const word item : std::exchange(x.items, words(groups, x.k)))
               x.items[item % groups] = compose_words<T>{}(x.items[item % groups], item);
             if (is_spoilt) x.spoil_all();
           },
           1, true}};
}

}  // namespace random_graph
