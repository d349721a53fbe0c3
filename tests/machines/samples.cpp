#include "samples.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <fuselage/fuselage.hpp>
#include <iostream>
#include <limits>
#include <numeric>

namespace fl = fuselage;

FUSELAGE_FUNCTOR(
    limited_root, float most; int operator()(int v) const {
      const auto [whole, half] = std::make_tuple(std::sqrt(v * v), fl::half(0.5F));
      const float bound = std::isnan(NAN) && most < INFINITY ? most : std::numeric_limits<float>::infinity();
      return static_cast<int>(std::min<float>(whole, bound) / half);
    });

FUSELAGE_FUNCTOR(
    mirror_block, int* items; __device__ void operator()(char* shared) {
      int* tile = reinterpret_cast<int*>(shared);
      int* own = items + blockIdx.x * blockDim.x + threadIdx.x;
      tile[threadIdx.x] = *own;
      __syncthreads();
      *own = tile[blockDim.x - 1 - threadIdx.x];
    });

namespace {

using ints = std::vector<int>;

constexpr int width = 1000;

/// From 0 to 99, in no order.
ints scattered(int size) {
  ints items(size);
  for (int i = 0; i < size; ++i) items[i] = static_cast<int>(i * 2654435761U >> 8) % 100;
  return items;
}

template <class Change>
ints changed(ints items, const Change& change) {
  change(items.begin(), items.end());
  return items;
}

template <class Change>
ints changed_by_row(ints items, const Change& change) {
  for (auto row = items.begin(); row != items.end(); row += width) change(row, row + width);
  return items;
}

const auto sort_range = [](auto first, auto last) { std::sort(first, last); };
const auto scan_range = [](auto first, auto last) { std::partial_sum(first, last, first); };

sample giving(const char* name, const fl::expr<int>& lazy, const ints& expected) {
  return {name, fl::explain(lazy), [=] { return lazy.to_host() == expected; }};
}

sample giving(const char* name, const fl::scalar_expr<std::int64_t>& lazy, std::int64_t expected) {
  return {name, fl::explain(lazy), [=] { return lazy.get() == expected; }};
}

sample leaving(const char* name, const fl::effect& work, const fl::span<int>& out, const ints& expected) {
  return {name, fl::explain(work), [=] { return fl::eval(work), out.to_host() == expected; }};
}

void add_streaming_samples(std::vector<sample>& all, const fl::vector<int>& x, const ints& items) {
  std::int64_t variation = 0;
  for (std::size_t i = 1; i < items.size(); ++i) variation += std::abs(items[i] - items[i - 1]) / 3;
  const auto step = [by = 3](auto a, auto b) { return fl::cast<int>(fl::cast<fl::half>(fl::abs(a - b))) / by; };
  all.push_back(giving("grid", x | fl::stencil(fl::edge::clamp, 0, 1) | fl::map(step) | fl::sum(), variation));

  ints odd_sums = changed(items, scan_range);
  std::erase_if(odd_sums, [](int v) { return v % 2 == 0; });
  all.push_back(giving("chain", x | fl::scan(fl::plus) | fl::filter([](auto v) { return v % 2 == 1; }), odd_sums));
  all.push_back(giving("rows", x | fl::per_row(width, [](auto row) { return row | fl::scan(fl::plus); }),
                       changed_by_row(items, scan_range)));

  ints in_threes = items;
  for (std::size_t i = 0; i < items.size(); ++i) in_threes[i] += i % 3 == 0 ? 0 : in_threes[i - 1];
  all.push_back(giving("short rows", x | fl::per_row(3, [](auto row) { return row | fl::scan(fl::plus); }), in_threes));

  // As wide as any target's block takes whole.
  constexpr int widest = 16'384;
  const auto part = [&](int first) { return x | fl::slice(first, first + widest); };
  ints products(widest);
  for (int i = 0; i < widest; ++i) products[i] = items[i] * items[i + 4];
  std::partial_sum(products.begin(), products.end(), products.begin());
  const auto running_product = [](auto row) {
    return row | fl::map([](auto a, auto b) { return a * b; }) | fl::scan(fl::plus);
  };
  all.push_back(giving("widest rows", fl::zip(part(0), part(4)) | fl::per_row(widest, running_product), products));

  ints roots = items;
  for (int& v : roots) v = 2 * std::min(v, 50);
  all.push_back(giving("source functor", x | fl::map(limited_root{50}), roots));
}

void add_tensor_samples(std::vector<sample>& all, const fl::vector<int>& x, const ints& items) {
  const int height = static_cast<int>(items.size()) / width;
  const auto m = x | fl::reshape(fl::shape{height, width});
  ints transposed(items.size());
  ints down = items;
  ints stepped = items;
  for (int i = 0; i < height * width; ++i) {
    transposed[i % width * height + i / width] = items[i];
    down[i] += i < width ? 0 : down[i - width];
  }
  for (int step = 0; step < 2; ++step) {
    const ints before = stepped;
    for (int i = 0; i < height * width; ++i)
      stepped[i] = before[i % width + 1 < width ? i + 1 : i] - before[i < width ? i : i - width];
  }
  const auto step = fl::stencil(fl::edge::clamp, fl::offset{0, 1}, fl::offset{-1, 0}) | fl::map(fl::minus);
  all.push_back(giving("patches", m | fl::transpose() | fl::flatten(), transposed));
  all.push_back(giving("columns", m | fl::along(0, fl::scan(fl::plus)) | fl::flatten(), down));
  all.push_back(giving("stencil chain", m | step | step | fl::flatten(), stepped));
}

void add_block_samples(std::vector<sample>& all, const fl::vector<int>& x, const ints& items) {
  const ints mirrored = changed_by_row(items, [](auto first, auto last) { std::reverse(first, last); });
  const int blocks = static_cast<int>(items.size()) / width;
  fl::vector<int> first_copy = x;
  const fl::span<int> traced = first_copy;
  const fl::shared<int> tile(width);
  const auto load = [=](auto thread) { fl::atomic_exchange(tile[thread.local_index()], traced[thread.index()]); };
  const auto store = [=](auto thread) { traced[thread.index()] = tile[width - 1 - thread.local_index()]; };
  all.push_back(leaving("block", fl::kernel(fl::grid{blocks, width}, load, fl::barrier, store), traced, mirrored));

  fl::vector<int> second_copy = x;
  const fl::span<int> raw = second_copy;
  constexpr int least_shared_bytes = 64 << 10;
  all.push_back(leaving("block with all of a T4's shared memory",
                        fl::kernel(fl::grid{blocks, width, least_shared_bytes}, mirror_block{raw.data()}), raw,
                        mirrored));
}

void add_multipass_samples(std::vector<sample>& all, const fl::vector<int>& x, const ints& items) {
  const ints sorted = changed(items, sort_range);
  all.push_back(giving("radix sort", x | fl::sort(), sorted));

  // The largest items that a merge moves fill its tiles, and are the quickest to compile.
  const auto widen = fl::map([](auto v) { return std::array{v, v, v, v, v, v, v, v}; });
  const auto narrow = fl::map([](auto wide) { return wide[7]; });
  const auto by_first = [](auto a, auto b) { return a[0] < b[0]; };
  all.push_back(giving("merge sort", x | widen | fl::sort(by_first) | narrow, sorted));
  all.push_back(giving("row sort", x | fl::per_row(width, [](auto row) { return row | fl::sort(); }),
                       changed_by_row(items, sort_range)));

  const fl::vector<int> in_order(sorted);
  ints twice;
  std::merge(sorted.begin(), sorted.end(), sorted.begin(), sorted.end(), std::back_inserter(twice));
  all.push_back(giving("merge", fl::merge(in_order | widen, in_order | widen, by_first) | narrow, twice));
  all.push_back(giving("set operation", fl::set_union(in_order | widen, in_order | widen, by_first) | narrow, sorted));

  ints totals(100);
  for (const int v : items) totals[v] += v;
  all.push_back(giving("bins", x | fl::reduce_by_index(x, 100, 0, fl::plus), totals));
}

void add_table_samples(std::vector<sample>& all, const fl::vector<int>& x, const ints& items) {
  // Enough items for a hash table.
  constexpr int keys = 1 << 18;
  all.push_back(giving("hash table",
                       fl::full(keys, 1) | fl::group_by(fl::iota<int>(keys) % 4, fl::plus) | fl::member<1>(),
                       ints(4, keys / 4)));

  ints pairs = items;
  for (std::size_t i = 0; i < items.size(); i += 2)
    std::tie(pairs[i], pairs[i + 1]) = std::minmax(items[i], items[i + 1]);
  const fl::vector<int> offsets(fl::iota<int>(std::ssize(items) / 2 + 1) * 2);
  all.push_back(
      giving("short segments", x | fl::per_segment(offsets, [](auto own) { return own | fl::sort(); }), pairs));

  // The largest items that these move.
  const auto as_eight = fl::map([](auto v) { return std::array{v, v, v, v, v, v, v, v}; });
  const auto last = fl::map([](auto wide) { return wide[7]; });
  const auto by_first = [](auto a, auto b) { return a[0] < b[0]; };
  const ints sorted = changed(items, sort_range);
  all.push_back(giving("top", x | as_eight | fl::top_k(500, by_first) | last, {sorted.begin(), sorted.begin() + 500}));
  const auto middle = [&](auto row) { return row | fl::nth(std::ssize(items) / 2, by_first); };
  all.push_back(
      giving("ranks", x | as_eight | fl::per_row(std::ssize(items), middle) | last, {sorted[items.size() / 2]}));

  // The largest items that these fold in shared memory.
  const auto widen = fl::map([](auto v) { return std::array<fl::val<std::int64_t>, 8>{v, v, v, v, v, v, v, v}; });
  const auto narrow = fl::map([](auto wide) { return fl::cast<int>(wide[7]); });
  ints sums(items.size() - 1);
  std::transform(items.begin() + 1, items.end(), items.begin(), sums.begin(), std::plus());
  all.push_back(giving("sliding", x | widen | fl::sliding(2, fl::plus) | narrow, sums));
  ints pair_sums;
  for (std::size_t i = 0; i < sums.size(); i += 2) pair_sums.push_back(sums[i]);
  const auto total = [](auto own) { return own | fl::reduce(fl::plus); };
  all.push_back(giving("segments", x | widen | fl::per_segment(offsets, total) | narrow, pair_sums));
}

}  // namespace

std::vector<sample> skeleton_samples() {
  const ints items = scattered(30 * width);
  const fl::vector<int> x(items);
  std::vector<sample> all;
  add_streaming_samples(all, x, items);
  add_tensor_samples(all, x, items);
  add_block_samples(all, x, items);
  add_multipass_samples(all, x, items);
  add_table_samples(all, x, items);
  return all;
}

sample cluster_sample() {
  const ints row = scattered(50'001);
  const auto running = [](auto own) { return own | fl::scan(fl::plus); };
  return giving("a row for a cluster", fl::vector<int>(row) | fl::per_row(std::ssize(row), running),
                changed(row, scan_range));
}

std::vector<sample> large_element_samples() {
  const auto widen = fl::map([](auto v) {
    std::array<fl::val<std::int64_t>, 128> wide;
    wide.fill(v);
    return wide;
  });
  const auto add_last = [](auto a, const auto& b) { return a[127] += b[127], a; };
  const auto last = fl::map([](const auto& wide) { return fl::cast<int>(wide[127]); });
  std::vector<sample> all;

  // Enough items for the largest tiles on the stand-in's processors.
  const ints items = scattered(24 * 8192);
  const fl::vector<int> x(items);
  const ints sums = changed(items, scan_range);
  const auto total = x | fl::scan(fl::plus) | widen | fl::reduce(add_last);
  all.push_back({"a scan into a reduction", fl::explain(total),
                 [=] { return total.get()[127] == std::accumulate(sums.begin(), sums.end(), std::int64_t{0}); }});

  // A row of 8,192 would keep 56 KiB, in which each item has seven bytes.
  const ints row = scattered(8192);
  const fl::vector<int> y(row);
  const auto running = [&](auto own) {
    return fl::zip(own | widen | fl::scan(add_last) | last, fl::cast<std::int16_t>(own * own * own),
                   fl::cast<std::int8_t>(own * own + 1)) |
           fl::map([](auto sum, auto cube, auto square) { return sum + cube + square; });
  };
  ints expected = changed(row, scan_range);
  for (std::size_t i = 0; i < row.size(); ++i)
    expected[i] += static_cast<std::int16_t>(row[i] * row[i] * row[i]) + static_cast<std::int8_t>(row[i] * row[i] + 1);
  all.push_back(giving("a scan of rows", y | fl::per_row(8192, running), expected));
  return all;
}

int count_wrong(const std::vector<sample>& samples) {
  int wrong = 0;
  for (const sample& each : samples) {
    const bool is_right = each.is_right();
    std::cout << (is_right ? "ok: " : "WRONG: ") << each.name << std::endl;
    wrong += is_right ? 0 : 1;
  }
  return wrong;
}
