// What a kernel that was built for the host asks of the runner.
#pragma once

namespace runner {

struct index {
  unsigned x;
};

/// Of the block that this system thread runs, and of the fiber that is running in it.
struct place {
  index thread;
  index block;
  index blocks;
  index threads;
  void* shared_memory;
};

[[gnu::visibility("default")]] place& here();

/// Waits for the whole warp, and gives what each lane brought. `polls` hints that the warp may be waiting for a block.
[[gnu::visibility("default")]] const unsigned* meet_warp(unsigned word, bool polls = false);

/// Waits for the whole block, and gives whether any thread's flag was set.
[[gnu::visibility("default")]] bool meet_block(bool flag);

}  // namespace runner
