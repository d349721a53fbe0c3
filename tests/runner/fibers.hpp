// Runs a grid on the host: a fiber for each thread, and several blocks at once, interleaved by a seed.
#pragma once

namespace runner {

struct launch {
  void (*thread)(const char* arguments);
  const char* arguments;
  unsigned blocks;
  unsigned threads;
  unsigned shared_bytes;
};

/// Aborts if a warp diverges at a barrier, or a block writes past its shared memory.
void run_grid(const launch& wanted);

}  // namespace runner
