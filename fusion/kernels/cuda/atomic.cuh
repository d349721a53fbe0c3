// The atomic operations that a GPU has instructions for.
#pragma once

#include "fusion/kernels/common/atomic.hpp"

namespace fuselage::parts {

// clang-format off
template <class T> FL_INLINE word_of<T>* word_at(T& item) { return reinterpret_cast<word_of<T>*>(&item); }

template <class Word> FL_INLINE Word compare_exchange(Word* item, Word expected, Word desired) { return atomicCAS(item, expected, desired); }
template <class T> FL_INLINE T atomic_add(T& item, T x) { return atomicAdd(&item, x); }
FL_INLINE i64 atomic_add(i64& item, i64 x) { return i64(atomicAdd(word_at(item), u64(x))); }
template <class T> FL_INLINE T atomic_min(T& item, T x) { return atomicMin(&item, x); }
template <class T> FL_INLINE T atomic_max(T& item, T x) { return atomicMax(&item, x); }
template <class T> FL_INLINE T atomic_and(T& item, T x) { return T(atomicAnd(word_at(item), as_unsigned(x))); }
template <class T> FL_INLINE T atomic_or(T& item, T x) { return T(atomicOr(word_at(item), as_unsigned(x))); }
template <class T> FL_INLINE T atomic_xor(T& item, T x) { return T(atomicXor(word_at(item), as_unsigned(x))); }
template <class T> FL_INLINE T atomic_exchange(T& item, T x) { return bit_cast<T>(atomicExch(word_at(item), bit_cast<word_of<T>>(x))); }
// clang-format on

}  // namespace fuselage::parts
