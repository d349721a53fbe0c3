// The candidates of a line that one thread has to itself: a task of the CPU, or a GPU's thread with a very short line.
#pragma once

#include "fusion/skeletons/select/device/narrowing.hpp"

namespace fuselage::parts {

template <int Room, class Line>
struct serial_pool {
  using T = typename Line::item;
  static constexpr answers kind = Line::kind;

  Line& line;
  cell<candidate<T>>* cells;
  int stride = 1;  // from one to the next

  FL_INLINE candidate<T>& at(int number) const { return cells[number * stride].item; }
  FL_INLINE bool has_nan() const { return line.has_nan; }

  template <class Body>
  static FL_INLINE void each(int count, const Body& body) {
    for (int k = 0; k < count; ++k) body(k);
  }

  template <class Place>
  FL_INLINE void take_sample(int count, const Place& place_of) const {
    for (int number = 0; number < count; ++number) at(number) = line.at(place_of(number));
  }

  // The tests have a loop of their own, which has no branch and so is vectorised.
  template <class Overflow>
  FL_INLINE census sift(const bracket<T> tried, u32 limit, int begin, int end, const Overflow& overflow) const {
    constexpr int batch = 256;
    census found{};
    Line own = line;
    for (int first = begin; first < end; first += batch) {
      const int count = end - first < batch ? end - first : batch;
      int is_within[batch];
      const auto test = [&](int k, const candidate<T>& met) {
        const int is_before = own.is_before(met, tried);
        found.before += is_before;
        is_within[k] = 1 ^ (is_before | own.is_after(met, tried));
      };
      if (own.spilled != nullptr) {
        for (int k = 0; k < count; ++k) test(k, own.spilled[first + k]);
      } else {
        for (int k = 0; k < count; ++k) test(k, {own.from_source(first + k), u32(first + k)});
      }
      for (int k = 0; k < count; ++k) {
        if (is_within[k] == 0) continue;
        ++found.within;
        if (own.random(first + k) > limit) continue;
        const candidate<T> met = own.at(first + k);
        found.kept < Room ? void(at(found.kept++) = met) : overflow(met);
      }
    }
    line.has_nan = own.has_nan;
    return found;
  }

  // Quickselect. The next in order is the least of the part just above the rank, which ends at an earlier pivot.
  FL_INLINE rank_pair<T> select(int count, int rank) const {
    int first = 0;
    int last = count;
    int middle = 0;
    do {
      exchange(last - 1, first + int(u64(line.random(last - first)) * (last - first) >> 32));
      const candidate<T> pivot = at(last - 1);
      middle = first;
      for (int k = first; k < last - 1; ++k) {
        const bool is_lower = line.goes_before(at(k), pivot);
        exchange(k, middle);
        middle += is_lower;
      }
      exchange(last - 1, middle);
      if (middle < rank) first = middle + 1;
      if (middle > rank) last = middle;
    } while (middle != rank);
    int next = rank + 1 < count ? rank + 1 : rank;
    for (int k = next + 1; k < last; ++k) next = line.goes_before(at(k), at(next)) ? k : next;
    return {at(rank), at(next)};
  }

  // After `select`, the first `count` candidates are the least.
  FL_INLINE void sort_front(const candidate<T>&, int count) const {
    for (int sorted = 1; sorted < count; ++sorted) {
      for (int k = sorted; k > 0 && line.goes_before(at(k), at(k - 1)); --k) exchange(k, k - 1);
    }
  }

 private:
  FL_INLINE void exchange(int a, int b) const {
    const candidate<T> held = at(a);
    at(a) = at(b);
    at(b) = held;
  }
};

}  // namespace fuselage::parts
