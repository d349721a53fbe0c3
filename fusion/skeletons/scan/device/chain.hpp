// Tasks that pass their scans' totals on, one to the next. A task's items stay in its core's cache between phases.
#pragma once

#include "fusion/kernels/common/scan.hpp"
#include "fusion/kernels/cpu/cascade.hpp"
#include "fusion/kernels/cpu/grid.hpp"

extern "C" int sched_yield() noexcept;

namespace fuselage::parts {

// Tasks must start in order, and `slots` must start as zeros.
struct chain : grid<false> {
  char* slots;
  int calls = 0;

  FL_INLINE chain(const task& given, i64 length, void* carries)
      : grid{given, length}, slots(static_cast<char*>(carries)) {}

  FL_INLINE bool next() { return calls++ == 0; }
  FL_INLINE bool is_last() const { return work.number == work.count - 1; }

  template <class... Scan>
  FL_INLINE void carry(Scan&... scans) {
    (carry_one(scans), ...);
  }

 private:
  template <class Scan>
  FL_INLINE void carry_one(Scan& scan) {
    constexpr int levels = Scan::inexact ? cascade_levels : 1;
    constexpr u32 ring_slots = carry_slots / levels;
    using totals = cascade<typename Scan::state, levels>;
    struct alignas(8) slot {
      totals so_far;
      u32 next;  // the task that it is for
    };
    totals so_far{};
    slot* ring = reinterpret_cast<slot*>(slots);
    slots += ring_slots * sizeof(slot);
    if (work.number > 0) {
      const slot& given = ring[work.number % ring_slots];
      for (int spins = 0; __atomic_load_n(&given.next, __ATOMIC_ACQUIRE) != work.number; ++spins) {
        if (spins > 20'000) sched_yield();  // The task before may have no core.
      }
      so_far = given.so_far;
    }
    slot& passed = ring[(work.number + 1) % ring_slots];
    totals with_own = so_far;
    with_own.add(scan, scan.own_total(), work.number + 1);
    passed.so_far = with_own;
    __atomic_store_n(&passed.next, work.number + 1, __ATOMIC_RELEASE);
    scan.before = so_far.total(scan);
    scan.total = with_own.total(scan);
  }
};

}  // namespace fuselage::parts
