// The candidates of a line that one thread has to itself: a task of the CPU, or a GPU's thread with a very short line.
#pragma once

#include "fusion/skeletons/select/device/narrowing.hpp"

namespace fuselage::parts {

template <int Room, int Ranks, class Line>
struct serial_pool {
  using T = typename Line::item;
  static constexpr answers kind = Line::kind;
  static constexpr int room = Room;
  static constexpr int ranks = Ranks;

  Line& line;
  cell<candidate<T>>* cells;
  int stride = 1;  // from one to the next
  sieve<T> sieves[Ranks];

  FL_INLINE candidate<T>& at(int number) const { return cells[number * stride].item; }

  FL_INLINE serial_pool<Room, 1, Line> part(int number, int parts) const {
    return {line, cells + Room / parts * number * stride, stride};
  }

  FL_INLINE bool has_nan() const { return line.has_nan; }

  template <class Body>
  static FL_INLINE void each(int count, const Body& body) {
    for (int k = 0; k < count; ++k) body(k);
  }

  template <class Place>
  FL_INLINE void take_sample(int count, const Place& place_of) const {
    for (int number = 0; number < count; ++number) at(number) = line.at(place_of(number));
  }

  // `overflow` takes the items for which there is no room.
  template <class Overflow>
  FL_INLINE void sift(int count, u32 limit, int begin, int end, const Overflow& overflow) {
    Line own = line;
    for (int first = begin; first < end; first += batch) {
      const int size = end - first < batch ? end - first : batch;
      if (own.spilled != nullptr) {
        sift_batch(
            count, limit, first, size, [&](int k) { return own.spilled[first + k]; }, overflow);
      } else {
        T read[batch];
        for (int k = 0; k < size; ++k) read[k] = own.from_source(first + k);
        sift_batch(
            count, limit, first, size,
            [&](int k) {
              return candidate<T>{read[k], u32(first + k)};
            },
            overflow);
      }
    }
    line.has_nan = own.has_nan;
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
  static constexpr int batch = 256;

  // The tests have a loop of their own, which has no branch and so is vectorised.
  template <class Read, class Overflow>
  FL_INLINE void sift_batch(int count, u32 limit, int first, int size, const Read& read, const Overflow& overflow) {
    for (int number = 0; number < count; ++number) {
      const bracket<T> tried = sieves[number].tried;
      census found = sieves[number].found;
      int is_within[batch];
      for (int k = 0; k < size; ++k) {
        const int is_before = line.is_before(read(k), tried);
        found.before += is_before;
        is_within[k] = 1 ^ (is_before | line.is_after(read(k), tried));
      }
      const auto own = part(number, count);
      const int most = Room / count;
      for (int k = 0; k < size; ++k) {
        if (is_within[k] == 0) continue;
        ++found.within;
        if (line.random(first + k) > limit) continue;
        found.kept < most ? void(own.at(found.kept++) = read(k)) : overflow(number, read(k));
      }
      sieves[number].found = found;
    }
  }

  FL_INLINE void exchange(int a, int b) const {
    const candidate<T> held = at(a);
    at(a) = at(b);
    at(b) = held;
  }
};

}  // namespace fuselage::parts
