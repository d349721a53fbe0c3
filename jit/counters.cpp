#include "jit/counters.hpp"

#include <atomic>

namespace fuselage {
namespace {

constinit counts totals;

}  // namespace

void detail::jit::tally(std::int64_t counts::*counter, std::int64_t amount) {
  std::atomic_ref(totals.*counter).fetch_add(amount, std::memory_order_relaxed);
}

counts counters() {
  counts now;
  for (const auto counter : {&counts::compiles, &counts::disk_hits, &counts::memory_hits, &counts::launches,
                             &counts::waits, &counts::allocated_bytes}) {
    now.*counter = std::atomic_ref(totals.*counter).load(std::memory_order_relaxed);
  }
  return now;
}

}  // namespace fuselage
