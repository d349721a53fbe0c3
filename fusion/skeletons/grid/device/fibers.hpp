// A block whose source functors call __syncthreads. Each thread has a stack, and runs until it waits or ends.
#pragma once

#include <stdlib.h>
#include <ucontext.h>

#include "fusion/skeletons/grid/device/block.hpp"

namespace fuselage::parts {

class fibers {
 public:
  // The functors read `thread` as threadIdx.x, and wait by calling `meet`.
  fibers(const block& of, u32& thread, void (*&meet)()) : block_(of), thread_(thread) {
    if (all_ == nullptr) abort();
    running_ = this;
    meet = [] { swapcontext(&running_->all_[running_->thread_].context, &running_->home_); };
  }
  ~fibers() { free(all_); }

  template <class Body>
  void each_thread(const Body& body) {
    body_ = &body;
    for (int thread = 0; thread < block_.threads; ++thread) start(all_[thread], run<Body>);
    for (unfinished_ = block_.threads; unfinished_ > 0;) {
      for (thread_ = 0; int(thread_) < block_.threads; ++thread_) {
        if (!all_[thread_].is_done) swapcontext(&home_, &all_[thread_].context);
      }
    }
  }

 private:
  struct fiber {
    ucontext_t context;
    bool is_done;
    char stack[64 << 10];
  };

  __attribute__((noinline)) void start(fiber& made, void (*entry)()) {
    getcontext(&made.context);
    made.context.uc_stack = {.ss_sp = made.stack, .ss_size = sizeof made.stack};
    made.context.uc_link = &home_;
    made.is_done = false;
    makecontext(&made.context, entry, 0);
  }

  template <class Body>
  static void run() {
    fibers& own = *running_;
    const int thread = own.thread_;
    (*static_cast<const Body*>(own.body_))(thread, i64(own.block_.number) * own.block_.threads + thread);
    own.all_[thread].is_done = true;
    --own.unfinished_;
  }

  static inline thread_local fibers* running_ = nullptr;
  const block& block_;
  u32& thread_;
  fiber* all_ = static_cast<fiber*>(malloc(block_.threads * sizeof(fiber)));
  const void* body_ = nullptr;
  int unfinished_ = 0;
  ucontext_t home_;
};

}  // namespace fuselage::parts
