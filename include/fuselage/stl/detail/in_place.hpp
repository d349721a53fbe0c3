// For device code, which has no memory to spare: a rotation, and a stable sort that is made of rotations.
#pragma once

#include <fuselage/stl/detail/adaptor.hpp>

FUSELAGE_DETAIL_BEGIN_SHARED
namespace fuselage::stl::detail::algorithms {

/// Makes item `middle` the first of those from `first` up to `last`.
template <class It>
FUSELAGE_DETAIL_HD void rotate_items(const It& items, std::ptrdiff_t first, std::ptrdiff_t middle,
                                     std::ptrdiff_t last) {
  const auto reverse = [&](std::ptrdiff_t low, std::ptrdiff_t high) {
    for (; low < --high; ++low) {
      auto&& front = *detail::moved_by(items, low);
      auto&& back = *detail::moved_by(items, high);
      value_of<It> saved = std::move(front);
      front = std::move(back);
      back = std::move(saved);
    }
  };
  if (first == middle || middle == last) return;
  reverse(first, middle);
  reverse(middle, last);
  reverse(first, last);
}

/// A merge sort, in O(n log^2 n) steps. A merge halves its longer side, finds that item's place in the other, rotates
/// what lies between, and is left with two smaller merges.
template <class It, class Before>
FUSELAGE_DETAIL_HD void sort_in_place(const It& items, std::ptrdiff_t size, const Before& before) {
  struct merge {
    std::ptrdiff_t first, middle, last;
  };
  const auto precedes = [&](std::ptrdiff_t a, std::ptrdiff_t b) {
    return before(*detail::moved_by(items, a), *detail::moved_by(items, b));
  };
  const auto first_failing = [](std::ptrdiff_t low, std::ptrdiff_t high, const auto& holds) {
    while (low < high) {
      const std::ptrdiff_t probe = low + (high - low) / 2;
      holds(probe) ? low = probe + 1 : high = probe;
    }
    return low;
  };

  merge waiting[40];  // The larger of each two waits, so this is enough for 2^40 items.
  for (std::ptrdiff_t width = 1; width < size; width *= 2) {
    for (std::ptrdiff_t start = 0; start + width < size; start += 2 * width) {
      int count = 0;
      waiting[count++] = {start, start + width, start + 2 * width < size ? start + 2 * width : size};
      while (count > 0) {
        const merge own = waiting[--count];
        if (own.first == own.middle || own.middle == own.last || !precedes(own.middle, own.middle - 1)) continue;
        std::ptrdiff_t left = own.first + (own.middle - own.first) / 2;
        std::ptrdiff_t right = own.middle + (own.last - own.middle + 1) / 2;
        if (own.middle - own.first >= own.last - own.middle) {
          right = first_failing(own.middle, own.last, [&](std::ptrdiff_t k) { return precedes(k, left); });
        } else {
          left = first_failing(own.first, own.middle, [&](std::ptrdiff_t k) { return !precedes(right - 1, k); });
        }
        algorithms::rotate_items(items, left, own.middle, right);
        const std::ptrdiff_t split = left + (right - own.middle);
        const merge halves[] = {{own.first, left, split}, {split, right, own.last}};
        const int larger = split - own.first < own.last - split ? 1 : 0;
        waiting[count++] = halves[larger];
        waiting[count++] = halves[1 - larger];
      }
    }
  }
}

}  // namespace fuselage::stl::detail::algorithms
FUSELAGE_DETAIL_END_SHARED
