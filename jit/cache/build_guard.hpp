// Holds `fork` and `exit` back while another thread builds a kernel.
// A fork during a compile leaves the child with locks that nobody will release, and an exit destroys NVRTC under it.
#pragma once

namespace fuselage::detail::jit {

/// Guards may nest.
class build_guard {
 public:
  build_guard();
  /// For a thread that works for the holder of `held`, and ends before that does. It never waits.
  explicit build_guard(const build_guard* held);
  build_guard(const build_guard&) = delete;
  build_guard& operator=(const build_guard&) = delete;
  ~build_guard();

 private:
  bool is_borrowed_ = false;
};

/// Makes `exit` wait for builds before it runs the destructors that are registered by now.
void finish_builds_first_at_exit();

}  // namespace fuselage::detail::jit
