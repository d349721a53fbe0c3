#include "jit/cache/build_guard.hpp"

#include <pthread.h>

#include <condition_variable>
#include <cstdlib>
#include <mutex>

namespace fuselage::detail::jit {
namespace {

struct gate {
  std::mutex entrance;  ///< Held from before a fork until after it, and for good once the program exits.
  std::mutex lock;
  std::condition_variable emptied;
  int builders = 0;
};

thread_local int depth = 0;
thread_local bool exiting = false;

gate& the_gate();

void close_gate() {
  if (exiting) return;
  gate& shared = the_gate();
  shared.entrance.lock();
  std::unique_lock held(shared.lock);
  shared.emptied.wait(held, [&] { return shared.builders == (depth > 0 ? 1 : 0); });
}

void open_gate() {
  if (!exiting) the_gate().entrance.unlock();
}

gate& the_gate() {
  static gate& shared = []() -> gate& {
    pthread_atfork(close_gate, open_gate, open_gate);
    finish_builds_first_at_exit();
    return *new gate;
  }();
  return shared;
}

}  // namespace

build_guard::build_guard() {
  if (depth++ > 0) return;
  gate& shared = the_gate();
  const auto passing = exiting ? std::unique_lock<std::mutex>() : std::unique_lock(shared.entrance);
  const std::scoped_lock held(shared.lock);
  ++shared.builders;
}

build_guard::build_guard(const build_guard*) : is_borrowed_(true) { ++depth; }

build_guard::~build_guard() {
  if (--depth > 0 || is_borrowed_) return;
  gate& shared = the_gate();
  const std::scoped_lock held(shared.lock);
  --shared.builders;
  shared.emptied.notify_all();
}

void finish_builds_first_at_exit() {
  static_cast<void>(std::atexit([] {
    close_gate();
    exiting = true;
  }));
}

}  // namespace fuselage::detail::jit
