// Inputs for the table stages, and plain sequential models of them.
#pragma once

#include <map>
#include <numeric>
#include <tuple>

#include "tests/suite/checks.hpp"

inline constexpr auto itself = [](auto v) { return v; };
inline constexpr auto first_part = [](auto key, auto) { return key; };

/// Keys that lie far apart, drawn evenly from so many; or if `skewed`, with the k-th about 1/k as often as the first.
inline longs sparse_keys(std::int64_t size, std::int64_t groups, bool skewed = false, unsigned seed = 1) {
  std::mt19937_64 bits(seed);
  std::uniform_real_distribution<double> unit;
  longs keys(size);
  for (std::int64_t& key : keys) {
    const auto group = skewed ? static_cast<std::uint64_t>(std::pow(groups + 1.0, unit(bits))) - 1 : bits() % groups;
    key = static_cast<std::int64_t>(group * 0x2545f4914f6cdd1dU);
  }
  return keys;
}

template <class Key, class T, class Op>
std::vector<std::tuple<Key, T>> grouped_on_host(const std::vector<Key>& keys, const std::vector<T>& items,
                                                const Op& combine) {
  std::map<Key, T> groups;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const auto [group, is_new] = groups.try_emplace(keys[i], items[i]);
    if (!is_new) group->second = combine(group->second, items[i]);
  }
  return {groups.begin(), groups.end()};
}

/// Offsets from 0 to `size`, with lengths up to `usual`. Every `long_every`th is up to a thousand times that.
inline longs uneven_offsets(std::int64_t size, int usual, unsigned long_every = 0) {
  std::mt19937 bits(usual);
  longs offsets{0};
  while (offsets.back() < size) {
    const int most = long_every > 0 && bits() % long_every == 0 ? 1000 * usual : usual;
    offsets.push_back(std::min<std::int64_t>(offsets.back() + static_cast<std::int64_t>(bits() % (most + 1)), size));
  }
  return offsets;
}

inline longs even_offsets(std::int64_t size, std::int64_t width) {
  longs offsets;
  for (std::int64_t at = 0; at <= size; at += width) offsets.push_back(at);
  return offsets;
}

/// What `f` gives for each segment, end to end.
template <class T, class F>
auto for_segments(const std::vector<T>& items, const longs& offsets, const F& f) {
  decltype(f(items)) all;
  for (std::size_t k = 0; k + 1 < offsets.size(); ++k) {
    const auto own = f(std::vector<T>(items.begin() + offsets[k], items.begin() + offsets[k + 1]));
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

template <class T, class Compare = std::less<>>
std::vector<T> in_order(std::vector<T> items, const Compare& compare = {}) {
  std::stable_sort(items.begin(), items.end(), compare);
  return items;
}

template <class T>
std::vector<T> transposed(const std::vector<T>& items, std::int64_t width) {
  std::vector<T> moved(items.size());
  const std::int64_t height = std::ssize(items) / width;
  for (std::int64_t i = 0; i < std::ssize(items); ++i) moved[i % width * height + i / width] = items[i];
  return moved;
}

/// The bytes that an action allocates on any device.
template <class Action>
std::int64_t allocated_by(const Action& action) {
  const std::int64_t before = fl::counters().allocated_bytes;
  action();
  return fl::counters().allocated_bytes - before;
}

#define CHECK_SAME(lazy, expected) CHECK(first_difference((lazy).to_host(), (expected)) == -1)
