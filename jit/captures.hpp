// What the work in a CUDA graph capture reads and writes. That work has not run, and will run at each replay. So its
// memory must not be freed during the capture, and the capturing thread must not read its results yet.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace fuselage::detail::jit {

/// Starts to follow a capture by the calling thread. `is_open` tells whether it still goes on. The graph must own the
/// result, which calls no CUDA function when it is destroyed.
std::shared_ptr<void> open_capture(std::uint64_t id, std::function<bool()> is_open);

/// Adds the calling thread to a capture that is followed already. False if there is none.
bool rejoin_capture(std::uint64_t id);

/// A quick test. If it is false, no capture is open.
bool may_be_capturing();

bool thread_is_capturing();

[[noreturn]] void refuse_wait_in_capture();

/// Records an access by work that goes to the calling thread's stream, which is being captured.
void note_captured_access(const void* first, std::size_t bytes, bool writes);

/// For any other access. Throws if the calling thread has captured a write to that memory in a capture that is open.
void refuse_if_write_is_captured(const void* first, std::size_t bytes);

/// If an open capture uses that memory, postpones `release` until its graph has been destroyed, and gives true.
bool keep_for_graph(const void* first, std::size_t bytes, const std::function<void()>& release);

/// Runs what was postponed for graphs that have been destroyed since. That may be the user's code, so hold no lock.
void release_graph_memory();

}  // namespace fuselage::detail::jit
