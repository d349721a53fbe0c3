// What a test can ask of the stand-in driver.
#pragma once

#include <cstdint>

namespace runner {

/// The driver reads it at each call. Set it before the library starts.
struct machine {
  int driver_version = 1'000'000;
  int gpus = 1;
  int architecture = 75;
  std::int64_t memory_bytes = std::int64_t{1} << 40;
  std::int64_t failing_call = -1;  ///< Counted from 0. One that frees still does so.
  bool has_memory_pools = true;
  int waiting_gives = 0;  ///< The result of each wait for a stream.
};

struct usage {
  std::int64_t calls;
  std::int64_t handles;  ///< Allocations, events, streams, pools, modules, and contexts retained or pushed.
  std::int64_t bytes;
  bool is_started;
};

machine& settings();
usage used();

}  // namespace runner
