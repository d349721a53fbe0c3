// Working memory that each thread keeps between calls, for its capacity.
#pragma once

#include <utility>

namespace fuselage::detail::fusion {

/// Unlike a plain thread_local, it also serves the destructors of static objects, which run after the thread's own.
template <class T>
T& per_thread() {
  thread_local T* own = nullptr;
  struct release {
    ~release() { delete std::exchange(own, nullptr); }
  };
  if (own == nullptr) {
    thread_local const release at_end;
    own = new T;
  }
  return *own;
}

}  // namespace fuselage::detail::fusion
