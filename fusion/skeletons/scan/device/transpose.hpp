// Swaps the rows and columns of a square of numbers in place, 16 bytes at a time.
#pragma once

#include "fusion/kernels/cpu/task.hpp"

namespace fuselage::parts {

// The items at these positions of `a` followed by `b`. g++ 11 has only the second builtin, and clang only the first.
template <int... Positions, class Packet>
FL_INLINE Packet permute(Packet a, Packet b) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, Positions...);
#else
  return __builtin_shuffle(a, b, decltype(a < b){Positions...});
#endif
}

// Items from `a` and `b` in turn, from item `I` of each.
template <int I, class Packet>
FL_INLINE Packet interleave(Packet a, Packet b) {
  constexpr int n = sizeof a / sizeof a[0];
  if constexpr (n == 2) return permute<I, I + 2>(a, b);
  if constexpr (n == 4) return permute<I, I + 4, I + 1, I + 5>(a, b);
  if constexpr (n == 8) return permute<I, I + 8, I + 1, I + 9, I + 2, I + 10, I + 3, I + 11>(a, b);
  if constexpr (n == 16) {
    return permute<I, I + 16, I + 1, I + 17, I + 2, I + 18, I + 3, I + 19, I + 4, I + 20, I + 5, I + 21, I + 6, I + 22,
                   I + 7, I + 23>(a, b);
  }
}

// A square that is one packet wide.
template <class T>
struct patch {
  typedef T packet __attribute__((vector_size(16)));
  static constexpr int side = 16 / sizeof(T);

  packet rows[side];

  static FL_INLINE patch load(const T* from) {
    patch made;
    for (int row = 0; row < side; ++row) __builtin_memcpy(&made.rows[row], from + row * tile_items, 16);
    return made;
  }

  // Each riffle of the upper rows with the lower turns the bits of every position by one.
  template <int Left = side>
  FL_INLINE void store_transposed(T* to) const {
    if constexpr (Left == 1) {
      for (int row = 0; row < side; ++row) __builtin_memcpy(to + row * tile_items, &rows[row], 16);
    } else {
      patch riffled;
      for (int row = 0; row < side / 2; ++row) {
        riffled.rows[2 * row] = interleave<0>(rows[row], rows[row + side / 2]);
        riffled.rows[2 * row + 1] = interleave<side / 2>(rows[row], rows[row + side / 2]);
      }
      riffled.template store_transposed<Left / 2>(to);
    }
  }
};

template <class T>
__attribute__((noinline)) void transpose_square(T* square) {
  for (int row = 0; row < tile_items; row += patch<T>::side) {
#pragma GCC unroll 1
    for (int column = 0; column <= row; column += patch<T>::side) {
      T* below = square + row * tile_items + column;
      T* above = square + column * tile_items + row;
      const auto lower = patch<T>::load(below);
      patch<T>::load(above).store_transposed(below);
      lower.store_transposed(above);
    }
  }
}

FL_INLINE void transpose_square(bool* square) { transpose_square(reinterpret_cast<u8*>(square)); }

}  // namespace fuselage::parts
