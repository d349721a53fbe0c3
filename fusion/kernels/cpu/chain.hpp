// Tasks that pass their scans' totals on, one to the next. A task's items stay in its core's cache between phases.
#pragma once

#include "fusion/kernels/common/scan.hpp"
#include "fusion/kernels/cpu/grid.hpp"

extern "C" int sched_yield() noexcept;

namespace fuselage::parts {

// Tasks must start in order, and `slots` must start as zeros.
struct chain : grid<false> {
  char* slots;
  int turns = 0;

  FL_INLINE chain(const task& given, i64 length, void* carries)
      : grid{given, length}, slots(static_cast<char*>(carries)) {}

  FL_INLINE bool next() { return turns++ == 0; }
  FL_INLINE bool is_last() const { return work.number == work.count - 1; }

  template <class... Scan>
  FL_INLINE void carry(Scan&... scans) {
    (carry_one(scans), ...);
  }

 private:
  template <class Scan>
  FL_INLINE void carry_one(Scan& scan) {
    struct alignas(8) slot {
      typename Scan::state total;
      bool ready;
    };
    slot* own = reinterpret_cast<slot*>(slots) + work.number;
    slots += work.count * sizeof(slot);
    if (work.number > 0) {
      for (int spins = 0; !__atomic_load_n(&own[-1].ready, __ATOMIC_ACQUIRE); ++spins) {
        if (spins > 20'000) sched_yield();  // The task before may have no core.
      }
      scan.before = own[-1].total;
    }
    own->total = scan.total = scan.join(scan.before, scan.now);
    __atomic_store_n(&own->ready, true, __ATOMIC_RELEASE);
  }
};

}  // namespace fuselage::parts
