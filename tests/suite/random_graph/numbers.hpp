// The stages that take only numbers. They work on a pipeline's words, whatever its items are.
#pragma once

#include "pipeline.hpp"

namespace random_graph {

inline void add_to_all(step<word>& x, const fl::scalar_expr<word>& lazy, word expected) {
  x.lazy = x.lazy + lazy;
  for (word& item : x.items) item += expected;
}

inline menu<word> map_stages() {
  using s = step<word>;
  return {{"map",
           [](s& x) {
             x.lazy = x.lazy * 157U + x.k;
             for (word& item : x.items) item = item * 157U + x.k;
           },
           4},
          {"branch and loop",
           [](s& x) {
             const auto odd_part = [](auto w) {
               const auto halved = [&] {
                 return fl::loop(
                     w, [](auto rest) { return rest % 2U == 0U; }, [](auto rest) { return rest / 2U; });
               };
               return w + fl::branch(w != 0U, halved, [] { return word{5}; });
             };
             x.lazy = x.lazy | fl::map(odd_part);
             for (word& item : x.items) item = odd_part(item);
           }},
          {"source functor",
           [](s& x) {
             x.lazy = x.lazy | fl::map(FUSELAGE_LAMBDA([](std::uint64_t w) { return w % 2 == 0 ? w + w / 2 : 3 * w; }));
             for (word& item : x.items) item = item % 2 == 0 ? item + item / 2 : 3 * item;
           }},
          {"enumerate",
           [](s& x) {
             x.lazy = x.lazy | fl::enumerate() | fl::map(fl::plus);
             x.items = tabulated(x.size(), [&](auto i) { return x.items[i] + i; });
           },
           4},
          {"iota and full",
           [](s& x) {
             x.lazy = x.lazy + fl::iota<word>(x.size()) * fl::full(x.size(), x.k);
             x.items = tabulated(x.size(), [&](auto i) { return x.items[i] + i * x.k; });
           }},
          {"random",
           [](s& x) {
             x.lazy = x.lazy ^ fl::random::bits<word>(x.size(), x.k);
             x.items =
                 tabulated(x.size(), [&](auto i) { return x.items[i] ^ fl::random::philox(i / 2, 0, x.k)[i % 2]; });
           }},
          {"kernel", [](s& x) {
             fl::vector<word> out = x.lazy;
             const auto count = [io = fl::span(out)](auto thread) { fl::atomic_add(io[thread.index() / 2], 1U); };
             fl::eval(fl::kernel({.blocks = x.size() / 2, .threads = 4}, count));
             x.lazy = out;
             for (std::int64_t i = 0; i < x.size() / 2 * 2; ++i) x.items[i] += 2;
           }}};
}

inline menu<word> reduction_stages() {
  using s = step<word>;
  return {{"sum and count",
           [](s& x) {
             const words& all = x.other.items;
             const auto is_even = [](auto w) { return w % 2U == 0U; };
             add_to_all(
                 x, (x.other.lazy | fl::sum()) + (x.other.lazy | fl::count()) * (x.other.lazy | fl::count(is_even)),
                 std::accumulate(all.begin(), all.end(), word{0}) + all.size() * std::ranges::count_if(all, is_even));
           }},
          {"min and max",
           [](s& x) {
             const auto [least, most] = x.items.empty() ? std::ranges::minmax(words{0}) : std::ranges::minmax(x.items);
             add_to_all(x, (x.lazy | fl::max()) - (x.lazy | fl::min()), most - least);
           }},
          {"argmin and argmax",
           [](s& x) {
             add_to_all(x, fl::cast<word>((x.lazy | fl::argmax()) - (x.lazy | fl::argmin())),
                        std::ranges::max_element(x.items) - std::ranges::min_element(x.items));
           }},
          {"any, all and find_first",
           [](s& x) {
             const words& all = x.other.items;
             const auto is_rare = [k = x.k](auto w) { return w % 200U == k; };
             const auto found = (x.other.lazy | fl::find_first(is_rare)) + (x.other.lazy | fl::any(is_rare)) +
                                ((x.other.lazy != x.k) | fl::all());
             add_to_all(x, fl::cast<word>(found),
                        std::ranges::find_if(all, is_rare) - all.begin() + std::ranges::any_of(all, is_rare) +
                            (std::ranges::count(all, x.k) == 0));
           }},
          {"scan(maximum)",
           [](s& x) {
             x.lazy = (x.lazy | fl::scan(x.k, fl::maximum)) - x.lazy;
             word peak = x.k;
             for (word& item : x.items) peak = std::max(peak, item), item = peak - item;
           }},
          // Floats hold these sums exactly, and a half's range ends long before they would not.
          {"scan of halves",
           [](s& x) {
             x.lazy = x.lazy + fl::bit_cast<std::uint16_t>(fl::cast<fl::half>(x.lazy % 2U) | fl::scan(fl::plus));
             word total = 0;
             for (word& item : x.items) item += fl::half(total += item % 2).bits();
           }},
          {"reduce_by_index",
           [](s& x) {
             const auto groups = static_cast<std::int64_t>(x.k < 6 ? 20 * x.k : 3000 * x.k);
             const auto indices = x.with_fault(fl::cast<std::int64_t>(x.lazy % groups), groups);
             const auto add_both = [](auto a, auto b) {
               return std::tuple{std::get<0>(a) + std::get<0>(b), std::get<1>(a) + std::get<1>(b)};
             };
             x.lazy = fl::zip(x.lazy, 1.0F) | fl::reduce_by_index(indices, groups, std::tuple{x.k, 0.0F}, add_both) |
                      fl::map([](auto total, auto count) { return total + fl::cast<word>(count); });
             const bool is_spoilt = x.bad_position() >= 0;
             for (const word item : std::exchange(x.items, words(groups, x.k))) x.items[item % groups] += item + 1;
             if (is_spoilt) x.spoil_all();
           },
           2, true},
          {"histogram", [](s& x) {
             const auto edges = fl::iota<word>(101) * 2U + 10U;
             const auto low_byte = fl::cast<std::uint8_t>(x.lazy);
             x.lazy = fl::cast<word>(x.k % 2 == 0 ? low_byte | fl::histogram(100, 10, 210)
                                                  : low_byte | fl::histogram(edges));
             for (const word item : std::exchange(x.items, words(100))) {
               if (item % 256 >= 10 && item % 256 < 210) ++x.items[(item % 256 - 10) / 2];
             }
           }}};
}

}  // namespace random_graph
