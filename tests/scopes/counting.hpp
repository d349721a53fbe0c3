// What some work adds to the library's counters.
#pragma once

#include <fuselage/stl.hpp>

#include "tests/suite/checks.hpp"

namespace stl = fl::stl;

template <class Work>
fl::counts spent_by(const Work& work) {
  const fl::counts before = fl::counters();
  work();
  const fl::counts after = fl::counters();
  return {.compiles = after.compiles + after.disk_hits - before.compiles - before.disk_hits,
          .launches = after.launches - before.launches,
          .waits = after.waits - before.waits,
          .allocated_bytes = after.allocated_bytes - before.allocated_bytes};
}

template <class T>
std::vector<T> on_host(const stl::device_vector<T>& items) {
  std::vector<T> all(items.size());
  stl::copy(items.begin(), items.end(), all.begin());
  return all;
}
