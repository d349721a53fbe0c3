// A task takes whole blocks of the user's own grid. A block's threads are the turns of a loop.
#pragma once

#include "fusion/kernels/cpu/task.hpp"

namespace fuselage::parts {

// Each thread's value from before a barrier.
template <class T>
struct kept {
  T values[1024];

  FL_INLINE T& operator[](int thread) { return values[thread]; }
};

struct block {
  int number;
  int end;
  int count;
  int threads;
  char* memory;

  FL_INLINE explicit block(const task& work)
      : number(work.first / work.threads - 1),
        end(work.last / work.threads),
        count(work.blocks),
        threads(work.threads),
        memory(static_cast<char*>(work.shared_memory)) {}

  FL_INLINE bool next() { return ++number < end; }
  FL_INLINE void barrier() const {}

  template <class T>
  FL_INLINE T* shared(int offset) const {
    return reinterpret_cast<T*>(memory + offset);
  }

  FL_INLINE void clear(int bytes) const { __builtin_memset(memory, 0, bytes); }

  FL_INLINE void describe(u32& index, u32& size, u32& blocks) const {
    index = number;
    size = threads;
    blocks = count;
  }

  template <class Body>
  FL_INLINE void each_thread(const Body& body) const {
    for (int thread = 0; thread < threads; ++thread) body(thread, i64(number) * threads + thread);
  }
};

}  // namespace fuselage::parts
