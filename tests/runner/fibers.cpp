#include "fibers.hpp"

#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <memory>
#include <mutex>
#include <numeric>
#include <random>
#include <semaphore>
#include <thread>
#include <vector>

#include "block.hpp"

namespace runner {
namespace {

namespace context = boost::context;

void insist(bool holds, const char* otherwise) {
  if (holds) return;
  static_cast<void>(std::fprintf(stderr, "runner: %s\n", otherwise));
  std::abort();
}

enum class state { at_warp_meeting, polling, at_barrier, done };

struct warp {
  state is = state::at_warp_meeting;
  unsigned meetings = 0;
  std::array<std::array<unsigned, 32>, 2> words{};  ///< Lanes read one while earlier lanes already write the other.
};

struct borrowed_stack {
  static constexpr std::size_t bytes = 128 << 10;
  char* memory;

  context::stack_context allocate() const { return {bytes, memory + bytes}; }
  void deallocate(context::stack_context&) const {}
};

class grid;

/// Runs one block after another, on a system thread that only moves while it has the turn.
class processor {
 public:
  void run(grid& whole);
  void yield(state why) {
    stopped_ = why;
    scheduler_ = std::move(scheduler_).resume();
  }

  place at{};
  std::binary_semaphore turn{0};
  std::vector<warp> warps;
  bool any_flag = false;
  bool had_flag = false;

 private:
  void run_block(grid& whole);
  void step(unsigned number, bool backwards);

  std::vector<context::fiber> fibers_;
  context::fiber scheduler_;
  state stopped_ = state::done;
  std::unique_ptr<char[]> stacks_;
};

thread_local processor* own = nullptr;

class grid {
 public:
  grid(const launch& given, unsigned seed) : wanted(given), random(seed), waiting(given.blocks) {
    std::iota(waiting.begin(), waiting.end(), 0);
    std::shuffle(waiting.begin(), waiting.end(), random);
  }

  void run() {
    // More than 64 blocks at once lets a look-back meet groups that are not complete.
    constexpr std::array choices{1U, 2U, 3U, 7U, 70U};
    std::deque<processor> processors(std::min(choices[random() % choices.size()], wanted.blocks));
    std::vector<std::jthread> threads;
    for (processor& each : processors) {
      busy_.push_back(&each);
      threads.emplace_back([&] { each.run(*this); });
    }
    processors.front().turn.release();
  }

  void pass_turn(processor& from, bool finished) {
    if (finished) std::erase(busy_, &from);
    if (busy_.empty()) return;
    busy_[random() % busy_.size()]->turn.release();
    if (!finished) from.turn.acquire();
  }

  const launch& wanted;
  std::minstd_rand random;
  std::vector<unsigned> waiting;

 private:
  std::vector<processor*> busy_;
};

void processor::run(grid& whole) {
  own = this;
  turn.acquire();
  stacks_.reset(new char[whole.wanted.threads * borrowed_stack::bytes]);
  while (!whole.waiting.empty()) {
    at.block.x = whole.waiting.back();
    whole.waiting.pop_back();
    run_block(whole);
  }
  whole.pass_turn(*this, true);
}

/// Runs each lane of a warp up to its next meeting.
void processor::step(unsigned number, bool backwards) {
  const auto lanes = std::min<unsigned>(32, fibers_.size() - number * 32);
  for (unsigned k = 0; k < lanes; ++k) {
    at.thread.x = number * 32 + (backwards ? lanes - 1 - k : k);
    fibers_[at.thread.x] = std::move(fibers_[at.thread.x]).resume();
    insist(k == 0 || stopped_ == warps[number].is, "the lanes of a warp went to different barriers");
    warps[number].is = stopped_;
  }
  ++warps[number].meetings;
}

void processor::run_block(grid& whole) {
  constexpr unsigned char garbage = 0xcd;
  constexpr std::size_t margin = 4096;
  const launch& wanted = whole.wanted;
  std::vector<unsigned char> shared_memory(wanted.shared_bytes + margin, garbage);
  at.shared_memory = shared_memory.data();
  at.blocks.x = wanted.blocks;
  at.threads.x = wanted.threads;
  warps.assign((wanted.threads + 31) / 32, {});
  fibers_.clear();
  for (unsigned thread = 0; thread < wanted.threads; ++thread) {
    fibers_.emplace_back(std::allocator_arg, borrowed_stack{stacks_.get() + thread * borrowed_stack::bytes},
                         [&](context::fiber&& caller) {
                           scheduler_ = std::move(caller);
                           wanted.thread(wanted.arguments);
                           stopped_ = state::done;
                           return std::move(scheduler_);
                         });
  }

  const auto count = [&](state is) {
    return static_cast<std::size_t>(
        std::count_if(warps.begin(), warps.end(), [&](const warp& each) { return each.is == is; }));
  };
  while (count(state::done) < warps.size()) {
    if (count(state::at_barrier) + count(state::done) == warps.size()) {
      insist(count(state::done) == 0, "some warps left while others wait at a barrier");
      had_flag = std::exchange(any_flag, false);
      for (warp& each : warps) each.is = state::at_warp_meeting;
    }
    const unsigned number = whole.random() % warps.size();
    if (warps[number].is == state::at_barrier || warps[number].is == state::done) continue;
    step(number, whole.random() % 2 == 0);
    if (whole.random() % (warps[number].is == state::polling ? 8 : 64) == 0) whole.pass_turn(*this, false);
  }
  insist(std::all_of(shared_memory.end() - margin, shared_memory.end(),
                     [](unsigned char byte) { return byte == garbage; }),
         "a block wrote past its shared memory");
}

}  // namespace

place& here() { return own->at; }

const unsigned* meet_warp(unsigned word, bool polls) {
  warp& mine = own->warps[own->at.thread.x / 32];
  auto& words = mine.words[mine.meetings % 2];
  words[own->at.thread.x % 32] = word;
  own->yield(polls ? state::polling : state::at_warp_meeting);
  return words.data();
}

bool meet_block(bool flag) {
  own->any_flag |= flag;
  own->yield(state::at_barrier);
  return own->had_flag;
}

void run_grid(const launch& wanted) {
  static std::mutex stream;
  static unsigned seed = std::getenv("RUNNER_SEED") != nullptr ? std::stoul(std::getenv("RUNNER_SEED")) : 0;
  const std::scoped_lock in_turn(stream);
  grid(wanted, ++seed * 2654435761U).run();
}

}  // namespace runner
