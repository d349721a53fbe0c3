// A radix sort's key: words whose order as one unsigned number is the order wanted, the least significant first.
#pragma once

#include "fusion/skeletons/radix/device/workspace.hpp"

namespace fuselage::parts {

template <int Digits>
struct radix_key {
  static constexpr int digits = Digits;

  u32 words[(Digits + 3) / 4];

  static FL_INLINE radix_key greatest() {
    radix_key made;
    for (u32& word : made.words) word = ~0U;
    return made;
  }

  FL_INLINE bool operator<(const radix_key& other) const {
    bool is_less = false;
    for (int k = 0; k < (Digits + 3) / 4; ++k)
      is_less = words[k] == other.words[k] ? is_less : words[k] < other.words[k];
    return is_less;
  }

  FL_INLINE u32 digit(int place) const {
#ifdef __CUDA_ARCH__
    // It joins a digit from every word, of which all but one are zero. Indexing the words would put them in local
    // memory.
    u32 found = 0;
#pragma unroll
    for (int k = 0; k < (Digits + 3) / 4; ++k)
      found |= __byte_perm(words[k], 0, Digits <= 4 || place / 4 == k ? 0x4440 + place % 4 : 0x4444);
    return found;
#else
    return words[Digits <= 4 ? 0 : place / 4] >> place % 4 * 8 & 255;
#endif
  }

  // The digits up to `place`, of a key with at most eight.
  FL_INLINE auto up_to(int place) const {
    if constexpr (Digits <= 4) return words[0] << (24 - 8 * place);
    if constexpr (Digits > 4) return (u64(words[1]) << 32 | words[0]) << (56 - 8 * place);
  }
};

// The digits that differ between keys. Only they need a pass.
template <int Digits>
struct varying_digits {
  u32 places = 0;
  int count = 0;

  FL_INLINE void note(int place, bool varies) {
    places |= u32(varies) << place;
    count += varies;
  }

  FL_INLINE int passes() const { return count > 0 ? count : 1; }

  // A pass that only has to move the items takes the top digit, by which they are in order already.
  FL_INLINE int place_of(int pass) const {
    int place = 0;
    while (place < Digits - 1 && ((places >> place & 1) == 0 || pass-- > 0)) ++place;
    return place;
  }
};

}  // namespace fuselage::parts
