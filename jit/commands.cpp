#include "jit/commands.hpp"

#include <cstring>
#include <fuselage/error.hpp>

#include "fusion/graph/stages.hpp"
#include "jit/captures.hpp"
#include "jit/counters.hpp"
#include "jit/launch.hpp"

namespace fuselage::detail::jit {

device_command::words device_command::launch::arguments_with(void* fault) const {
  words all(arguments.begin(), arguments.end());
  for (const fusion::argument_id id : lowered->passed) {
    if (lowered->arguments[id].is == fusion::argument::role::fault)
      set_argument(reinterpret_cast<std::byte*>(all.data()), lowered->arguments[id], bits_of_address(fault));
  }
  return all;
}

void* command_list::keep(std::size_t bytes) {
  return memory_.emplace_back(state_.engine->allocate(bytes), bytes).first.get();
}

std::shared_ptr<void> command_list::allocate(std::size_t bytes) {
  auto fit = unused_.lower_bound(bytes);
  if (fit == unused_.end() || fit->first / 2 > bytes) fit = unused_.emplace(bytes, keep(bytes));
  const auto [size, memory] = *fit;
  unused_.erase(fit);
  return {memory, [this, size = size](void* given_back) { unused_.emplace(size, given_back); }};
}

/// A GPU's kernel leaves its scratch fit for its next launch. The CPU's does not.
std::shared_ptr<void> command_list::scratch(scratch_kind, std::size_t bytes) {
  void* memory = keep(bytes);
  tally(&counts::allocated_bytes, static_cast<std::int64_t>(bytes));
  if (state_.engine->where().is_gpu()) {
    state_.engine->zero(memory, bytes);
  } else {
    open_.back()->push_back({device_command::clear{memory, bytes}});
  }
  return {std::shared_ptr<void>(), memory};
}

void command_list::zero(void* to, std::size_t bytes) {
  open_.back()->push_back({device_command::clear{to, bytes}});
  ++launches_;
}

void command_list::launch(const fusion::kernel& lowered, void* code, std::byte* arguments,
                          const fusion::launch_shape& shape) {
  std::vector<std::uint64_t> words(lowered.argument_bytes / sizeof(std::uint64_t) + 1);
  std::memcpy(words.data(), arguments, lowered.argument_bytes);
  open_.back()->push_back({device_command::launch{&lowered, code, std::move(words), shape}});
  may_fault_ |= std::get<device_command::launch>(open_.back()->back().what).may_fault();
  ++launches_;
}

void command_list::open_loop(const void* condition, std::int64_t at_most) {
  open_.back()->push_back({device_command::loop{condition, at_most, keep(sizeof(std::int64_t)), {}}});
  open_.push_back(&std::get<device_command::loop>(open_.back()->back().what).body);
  has_loop_ = true;
}

void command_list::close_loop() { open_.pop_back(); }

/// One launch is quicker without a graph. A loop tests for an error in each round, so its graph has a record in the
/// device's memory, which each run clears first and copies afterwards.
void command_list::finish() {
  if (commands_.size() <= 1 && !has_loop_) return;
  std::vector<device_command> all = commands_;
  if (has_loop_) {
    loop_fault_ = keep(sizeof(parts::fault));
    all.insert(all.begin(), {device_command::clear{loop_fault_, sizeof(parts::fault)}});
  }
  graph_ = state_.engine->graph_of(all, loop_fault_);
}

slot_pool::slot command_list::run() {
  backend& engine = *state_.engine;
  if (engine.is_capturing()) {
    if (has_loop_) throw error("a program that loops cannot be captured in another CUDA graph. Run it on its own.");
    for (const auto& [memory, bytes] : memory_) note_captured_access(memory.get(), bytes, false);
    run_one_by_one(commands_, state_.errors.graph_report());
    tally(&counts::launches, launches_);
    return nullptr;
  }

  slot_pool::slot report = may_fault_ ? state_.slots.take() : nullptr;
  try {
    graph_ ? graph_->launch(has_loop_ ? loop_fault_ : report.get()) : run_one_by_one(commands_, report.get());
    if (graph_ && has_loop_ && report) engine.start_copy(report.get(), loop_fault_, sizeof(parts::fault));
  } catch (const error&) {
    engine.wait();  // Earlier kernels may still write to the slot that is about to be given back.
    throw;
  }
  tally(&counts::launches, launches_);
  return report;
}

void command_list::run_one_by_one(const std::vector<device_command>& commands, void* fault) {
  backend& engine = *state_.engine;
  const auto goes_on = [&](const device_command::loop& loop) {
    bool holds = false;
    engine.copy(&holds, loop.condition, sizeof holds);
    if (engine.where().is_gpu()) tally(&counts::waits);
    return holds && (fault == nullptr || static_cast<const parts::fault*>(fault)->cause == 0);
  };
  const fusion::cases run_command{[&](const device_command::launch& each) {
                                    engine.launch(*each.lowered, each.code,
                                                  reinterpret_cast<std::byte*>(each.arguments_with(fault).data()),
                                                  each.shape);
                                  },
                                  [&](const device_command::clear& each) { engine.zero(each.to, each.bytes); },
                                  [&](const device_command::loop& each) {
                                    for (std::int64_t round = 0; round < each.at_most && goes_on(each); ++round)
                                      run_one_by_one(each.body, fault);
                                  }};
  for (const device_command& each : commands) std::visit(run_command, each.what);
}

}  // namespace fuselage::detail::jit
