// A graph that grows by random stages, beside a plain sequential evaluation of it.
#pragma once

#include <numeric>
#include <tuple>

#include "checks.hpp"

/// All arithmetic wraps.
template <class T>
class random_graph : public twin<T> {
 public:
  using twin<T>::lazy;
  using twin<T>::items;

  explicit random_graph(twin<T> source) : twin<T>(std::move(source)) {}

  void grow(std::mt19937& bits) {
    const unsigned choice = bits() % 34;
    const auto k = static_cast<T>(2 + bits() % 7);
    history += " " + std::to_string(choice);
    earlier.push_back({lazy, items});
    const twin<T>& other = earlier[bits() % earlier.size()];
    if (choice < 6) return grow_scans(choice, k);
    if (choice < 12) return grow_filters(choice, k);
    if (choice < 17) return grow_views(choice, k);
    if (choice < 22) return grow_joins(choice, k, other);
    if (choice < 26) return grow_parts(choice, k);
    if (choice < 30) return grow_orders(choice, k);
    grow_groups(choice, k, other);
  }

  std::vector<twin<T>> earlier;
  std::string history;

 private:
  static constexpr auto add = [](auto a, auto b) { return fl::cast<T>(a + b); };

  template <class Next>
  void become(const Next& next) {
    lazy = fl::cast<T>(next);
  }

  /// Replaces each item by the sum of its run so far. `is_head` is given a position.
  template <class IsHead>
  void sum_runs(const IsHead& is_head) {
    const std::vector<T> before = items;
    for (std::size_t i = 1; i < items.size(); ++i)
      items[i] = is_head(before, i) ? items[i] : add(items[i - 1], items[i]);
  }

  void grow_scans(unsigned choice, T k) {
    const auto high = [](auto v) { return v >> (8 * sizeof(T) - 2); };
    if (choice == 0) {
      become(lazy * 157U + k);
      for (T& item : items) item = item * 157U + k;
    } else if (choice == 1) {
      become(lazy | fl::exclusive_scan(k, add));
      T total = k;
      for (T& item : items) total += std::exchange(item, total);
    } else if (choice == 2) {
      become(fl::zip(lazy | 1U, lazy + 0U) | fl::scan(compose) | fl::map([](auto, auto b) { return b; }));
      for (std::size_t i = 1; i < items.size(); ++i) items[i] += items[i - 1] * (items[i] | 1U);
    } else if (choice == 3) {
      become((lazy | fl::scan(fl::maximum)) - lazy);
      T peak = 0;
      for (T& item : items) peak = std::max(peak, item), item = peak - item;
    } else if (choice == 4) {
      become(lazy | fl::scan_by_key(lazy | fl::map(high), add));
      sum_runs([&](const auto& x, std::size_t i) { return high(x[i]) != high(x[i - 1]); });
    } else {
      become(lazy ^ (lazy | fl::reduce(k, add)));
      const T total = std::accumulate(items.begin(), items.end(), k, add);
      for (T& item : items) item ^= total;
    }
  }

  void grow_filters(unsigned choice, T k) {
    if (choice <= 7) {
      const auto keeps = [k, rare = choice == 7](auto v) { return (v % k == 0) == rare; };
      become(lazy | fl::filter(keeps));
      std::erase_if(items, [&](T v) { return !keeps(v); });
    } else if (choice == 8) {
      const auto alike = [](auto a, auto b) { return a % 3U == b % 3U; };
      become(lazy | fl::unique(alike));
      items.erase(std::unique(items.begin(), items.end(), alike), items.end());
    } else if (choice == 9) {
      become(lazy | fl::adjacent([](auto previous, auto item) { return item * 3U - previous; }));
      for (std::size_t i = 0; i + 1 < items.size(); ++i) items[i] = items[i + 1] * 3U - items[i];
      if (!items.empty()) items.pop_back();
    } else if (choice == 10) {
      become(lazy | fl::reduce_by_key(lazy % 3U, add) | fl::map(fl::bit_xor));
      const std::vector<T> before = items;
      sum_runs([](const auto& x, std::size_t i) { return x[i] % 3 != x[i - 1] % 3; });
      std::vector<T> groups;
      for (std::size_t i = 0; i < items.size(); ++i) {
        if (i + 1 == items.size() || before[i] % 3 != before[i + 1] % 3) groups.push_back(items[i] ^ before[i] % 3);
      }
      items = groups;
    } else {
      become(lazy | fl::enumerate() | fl::map([](auto i, auto v) { return fl::cast<T>(i) + v; }));
      for (std::size_t i = 0; i < items.size(); ++i) items[i] += i;
    }
  }

  void grow_views(unsigned choice, T k) {
    const std::int64_t size = std::ssize(items);
    const auto running = [](auto row) { return row | fl::scan(add); };
    if (choice == 12) {
      become(lazy | fl::reverse());
      std::reverse(items.begin(), items.end());
    } else if (choice == 13) {
      lazy = fl::eval(lazy);
    } else if (choice == 14) {
      become(lazy + fl::iota<T>(size));
      for (std::int64_t i = 0; i < size; ++i) items[i] += i;
    } else if (choice == 15) {
      const std::int64_t width = k * k * k;
      items.resize(size / width * width);
      become(lazy | fl::slice(0, std::ssize(items)) | fl::per_row(width, running));
      sum_runs([&](const auto&, std::size_t i) { return i % width == 0; });
    } else {
      const longs offsets{0, size / 7, size / 7, size / 2, size};
      become(lazy | fl::per_segment(fl::vector<std::int64_t>(offsets), running));
      sum_runs([&](const auto&, std::size_t i) { return std::count(offsets.begin(), offsets.end(), i) > 0; });
    }
  }

  void grow_joins(unsigned choice, T k, const twin<T>& other) {
    const std::int64_t size = std::ssize(items);
    if (choice <= 18) {
      const auto is_as_long = [&](const twin<T>& each) { return each.items.size() == items.size(); };
      const twin<T>& mate = is_as_long(other) ? other : *std::find_if(earlier.begin(), earlier.end(), is_as_long);
      become(lazy * 3U + mate.lazy);
      for (std::int64_t i = 0; i < size; ++i) items[i] = items[i] * 3U + mate.items[i];
    } else if (choice == 19) {
      become(fl::concat(lazy, other.lazy));
      items.insert(items.end(), other.items.begin(), other.items.end());
    } else if (choice == 20) {
      become(lazy + (other.lazy | fl::reduce(k, add)));
      const T total = std::accumulate(other.items.begin(), other.items.end(), k, add);
      for (T& item : items) item += total;
    } else {
      become(lazy | fl::gather(fl::iota(size) * 7 % size));
      for (std::int64_t i = 0; i < size; ++i) items[i] = earlier.back().items[i * 7 % size];
    }
  }

  /// Rows or segments, each reduced, or with its total broadcast back.
  void grow_parts(unsigned choice, T k) {
    const std::int64_t size = std::ssize(items);
    const bool reduces = choice % 2 == 0;
    const auto total = [k](auto part) { return part | fl::reduce(k, add); };
    const auto spread = [total](auto part) { return (part | fl::scan(fl::maximum)) ^ total(part); };
    longs offsets{0, 0, size / 9, std::min<std::int64_t>(size / 9 + k, size), size, size};
    if (choice < 24) {
      const std::int64_t width = k < 6 ? k * k : 1500 * k;
      offsets.clear();
      for (std::int64_t first = 0; first <= size; first += width) offsets.push_back(first);
      const auto whole = lazy | fl::slice(0, offsets.back());
      reduces ? become(whole | fl::per_row(width, total)) : become(whole | fl::per_row(width, spread));
    } else {
      const fl::vector<std::int64_t> at(offsets);
      reduces ? become(lazy | fl::per_segment(at, total)) : become(lazy | fl::per_segment(at, spread));
    }

    const std::vector<T> before = std::exchange(items, {});
    for (std::size_t part = 0; part + 1 < offsets.size(); ++part) {
      const T sum = std::accumulate(before.begin() + offsets[part], before.begin() + offsets[part + 1], k, add);
      if (reduces) items.push_back(sum);
      T peak = 0;
      for (std::int64_t i = offsets[part]; !reduces && i < offsets[part + 1]; ++i) {
        peak = std::max(peak, before[i]);
        items.push_back(peak ^ sum);
      }
    }
  }

  void grow_orders(unsigned choice, T k) {
    const auto key = [k](auto v) { return v / k; };
    const auto by_key = [key](auto a, auto b) { return key(a) < key(b); };
    std::int64_t width = std::ssize(items);
    if (choice == 26) {
      become(lazy | fl::sort());
      return std::sort(items.begin(), items.end());
    }
    if (choice == 27) become(lazy | fl::sort_by(key));
    if (choice == 28) become(lazy | fl::top_k(k * k * k, by_key));
    if (choice == 29) {
      width = k < 6 ? k * k : 1500 * k;
      items.resize(items.size() / width * width);
      become(lazy | fl::slice(0, std::ssize(items)) |
             fl::per_row(width, [=](auto row) { return row | fl::sort(by_key); }));
    }
    for (auto first = items.begin(); first != items.end(); first += width)
      std::stable_sort(first, first + width, by_key);
    if (choice == 28) items.resize(std::min<std::size_t>(items.size(), k * k * k));
  }

  void grow_groups(unsigned choice, T k, twin<T> other) {
    std::vector<T> before = std::exchange(items, {});
    if (choice == 30) {
      become(lazy | fl::expand(lazy % 3U));
      for (const T item : before) items.insert(items.end(), item % 3, item);
    } else if (choice == 31) {
      const unsigned groups = k < 6 ? k : 3000U * k;
      become(lazy | fl::reduce_by_index(lazy % groups, groups, 0U, fl::plus));
      items.resize(groups);
      for (const T item : before) items[item % groups] += item;
    } else {
      std::sort(before.begin(), before.end());
      std::sort(other.items.begin(), other.items.end());
      const auto combine = [&](const auto& ours, const auto& standard) {
        become(ours(lazy | fl::sort(), other.lazy | fl::sort()));
        standard(before, other.items, std::back_inserter(items));
      };
      if (choice == 32) return combine(fl::merge, std::ranges::merge);
      k % 2 == 0 ? combine(fl::set_intersection, std::ranges::set_intersection)
                 : combine(fl::set_symmetric_difference, std::ranges::set_symmetric_difference);
    }
  }
};
