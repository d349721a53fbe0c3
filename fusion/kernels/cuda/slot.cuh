// How one block hands a value to another that is still running.
#pragma once

#include "fusion/kernels/common/slots.hpp"
#include "fusion/kernels/cuda/warp.cuh"

namespace fuselage::parts {

enum class status { missing, own, complete };  // `complete` includes all earlier groups

// A range in global memory. Every word has a tag beside its four bytes, so no access needs a fence.
// The tag holds the launch's epoch, so nothing is cleared between launches.
// Slots share no cache line, as a write waits behind all who poll its line.
template <class T>
struct alignas(line_bytes) slot {
  static constexpr int count = (sizeof(T) + 3) / 4;

  items<u64, count> tagged;

  FL_INLINE void publish(u32 epoch, status is, const aggregate<T>& given) {
    const u64 tag = epoch << 3 | (is == status::complete) << 2 | flags_of(given);
    const words<T> bits = words_of(given.value);
#pragma unroll(count <= 16 ? count : 1)
    for (int i = 0; i < count; ++i) const_cast<volatile u64&>(tagged[i]) = tag << 32 | bits[i];
  }

  FL_INLINE void refresh(const slot& from) {
#pragma unroll(count <= 16 ? count : 1)
    for (int i = 0; i < count; ++i) tagged[i] = const_cast<const volatile u64&>(from.tagged[i]);
  }

  FL_INLINE u32 tag() const { return u32(tagged[0] >> 32); }

  FL_INLINE status state(u32 epoch) const {
    bool whole = tag() >> 3 == epoch;
#pragma unroll(count <= 16 ? count : 1)
    for (int i = 1; i < count; ++i) whole &= u32(tagged[i] >> 32) == tag();
    return !whole ? status::missing : (tag() & 4) != 0 ? status::complete : status::own;
  }

  FL_INLINE aggregate<T> contents() const {
    words<T> bits;
#pragma unroll(count <= 16 ? count : 1)
    for (int i = 0; i < count; ++i) bits[i] = u32(tagged[i]);
    return aggregate_of<T>(bits, tag());
  }
};

// Run by one whole warp, whose lanes wait together. One that `wants` nothing gets an empty range.
template <class T>
FL_INLINE aggregate<T> await(const slot<T>* from, u32 epoch, bool wants) {
  slot<T> seen{};
  while (__any_sync(all_lanes, wants && seen.state(epoch) == status::missing)) {
    if (wants) seen.refresh(*from);
  }
  return seen.contents();
}

}  // namespace fuselage::parts
