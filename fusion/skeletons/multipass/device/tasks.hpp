// What multi-pass kernels on the CPU share. All the tasks of a step end before the next step begins.
#pragma once

#include "fusion/kernels/cpu/task.hpp"
#include "fusion/skeletons/multipass/device/pass_buffers.hpp"

namespace fuselage::parts {

// True in one task of one step.
FL_INLINE bool is_first(const task& work, const launch& now) { return now.step == 0 && work.number == 0; }

struct share {
  i64 first, last;
};

// The tasks take even shares, which are whole multiples of `unit`.
FL_INLINE share share_of(const task& work, i64 size, i64 unit = 1) {
  const i64 length = ((size + unit - 1) / unit + work.count - 1) / work.count * unit;
  const i64 first = work.number * length < size ? work.number * length : size;
  return {first, first + length < size ? first + length : size};
}

// It chooses its way at every item, which spares the compiler a loop for each pair of ways.
template <class Buffers>
FL_INLINE auto writer_for(const Buffers& buffers, int pass, int passes) {
  return [=](i64 i, const typename Buffers::item& item) {
    buffers.to(pass, passes, [&](const auto& write) { write(i, item); });
  };
}

}  // namespace fuselage::parts
