// From `eval` to launch: choose the device, find the program, and run its steps on the call's bindings.
#include "jit/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstring>
#include <fuselage/detail/graph.hpp>
#include <fuselage/error.hpp>
#include <optional>
#include <span>
#include <utility>

#include "fusion/algorithms/lengths.hpp"
#include "fusion/per_thread.hpp"
#include "jit/access.hpp"
#include "jit/counters.hpp"
#include "jit/cuda/gpus.hpp"
#include "jit/launch.hpp"
#include "jit/memory.hpp"
#include "jit/programs.hpp"
#include "jit/propagation.hpp"
#include "jit/scopes/scope.hpp"
#include "jit/split/split.hpp"

namespace fuselage::detail {
namespace {

using boost::container::small_vector;
using fusion::argument;
using fusion::buffer;
using fusion::buffer_id;

/// One run of a program. With a list of commands, its launches go there.
class evaluation {
 public:
  evaluation(fusion::request& wanted, const options& how, jit::command_list* commands = nullptr)
      : bound_(wanted.bound()),
        where_(jit::choose_device(bound_, how.where)),
        state_(jit::state_of(where_)),
        launcher_(commands != nullptr ? static_cast<jit::launcher&>(*commands) : *state_.engine),
        program_(jit::find_program(wanted, state_)),
        memory_(program_.buffers.size()),
        is_captured_(commands != nullptr || state_.engine->is_capturing()),
        report_(program_.may_fault && !is_captured_ ? state_.slots.take() : nullptr) {}

  void record() {
    check_can_be_captured(false);
    for (const fusion::bindings::input& input : bound_.inputs) check_not_reset(input.memory->current());
    take_steps();
  }

  status_ptr run(storage* results, bool waits) {
    if (is_captured_) check_can_be_captured(waits);
    small_vector<storage, 1> made(program_.sources.results.size());
    results_ = made.data();
    run_steps();
    status_ptr of_all;
    if (report_ || !state_.errors.is_clear())
      of_all = jit::propagate_errors(program_.sources, bound_, state_.errors, std::move(report_), made.data());
    for (const auto [items, count] : program_.results) {
      if (count != fusion::none) made[items].dynamic = dynamic_length_of(items, std::move(made[count]));
      *results++ = std::move(made[items]);
    }
    if (waits) state_.errors.await(of_all);
    return of_all;
  }

  /// The kernel writes a small value where the host can read it, which saves a copy.
  void run_to_host(const node& root, void* to) {
    refuse_new_result_if_captured();
    if (root.element->size > jit::slot_pool::slot_bytes) {
      auto result = std::make_shared<storage>();
      run(result.get(), false);
      return copy_to_host(*root.element, {std::move(result), 0, 1, 1}, to);
    }
    const jit::slot_pool::slot result = state_.slots.take();
    memory_[0].address = result.get();
    run_steps();
    // With no other output to carry it, an error is thrown here and goes no further.
    jit::slot_pool::slot shared_report = root.effects ? std::move(report_) : nullptr;
    const status_ptr last_status =
        !shared_report && state_.errors.is_clear()
            ? nullptr
            : jit::propagate_errors(program_.sources, bound_, state_.errors, std::move(shared_report), nullptr);
    state_.errors.await(last_status);
    if (report_) jit::throw_if_set(*static_cast<const parts::fault*>(report_.get()));
    std::memcpy(to, result.get(), root.element->size);
  }

 private:
  struct memory {
    void* address = nullptr;
    std::shared_ptr<void> temporary;
    std::int64_t count = -1;  ///< What it holds, if it is a count that the host has read.
  };

  std::int64_t value_of(fusion::binding_id id) const { return static_cast<std::int64_t>(bound_.values[id]); }

  void* address_of(buffer_id id) const {
    const fusion::input_id input = program_.buffers[id].input;
    return input != fusion::none ? bound_.inputs[input].address : memory_[id].address;
  }

  void refuse_new_result_if_captured() const {
    if (!is_captured_) return;
    throw error(
        "an evaluation that is captured in a CUDA graph cannot give a new result. Write it to a vector or scalar that "
        "exists, with fl::store or fl::store_prefix(...) | fl::store(count).");
  }

  /// It throws before the first launch, so that the graph gets all of an evaluation or none of it.
  void check_can_be_captured(bool waits) const {
    if (!program_.results.empty()) refuse_new_result_if_captured();
    if (waits) jit::refuse_wait_in_capture();
    const auto reads_count = [&](const auto& step) { return needs_count(step); };
    if (std::ranges::any_of(program_.steps, [&](const auto& step) { return std::visit(reads_count, step); }))
      jit::refuse_unbounded_length();
  }

  void prepare_inputs() {
    for (const auto& [memory, element, address, written] : bound_.inputs) {
      storage& contents = memory->current();
      if (!jit::needs_preparing(contents, *state_.engine) || memory->length == 0) continue;
      const bool has_unknown_end = memory->reach == view_extent::open && !contents.is_pinned;
      const std::size_t bytes = (has_unknown_end ? 1 : memory->length) * element->size;
      jit::prepare_access(contents, {address, bytes, written}, *state_.engine);
    }
  }

  /// The longest length that the host knows exactly, or that the bound of an input grew from.
  std::int64_t longest_known_length() const {
    if (longest_known_) return *longest_known_;
    std::int64_t longest = 0;
    for (const fusion::binding_id length : program_.exact_lengths) longest = std::max(longest, value_of(length));
    for (const fusion::bindings::input& input : bound_.inputs)
      longest = std::max(longest, input.memory->dynamic ? input.memory->dynamic->grown_from : 0);
    return *(longest_known_ = longest);
  }

  /// A captured evaluation cannot wait, and makes do with any bound that memory can hold.
  bool has_outgrown(std::int64_t bound) const {
    return !is_captured_ && jit::has_outgrown(bound, longest_known_length());
  }

  /// Whether memory for it is worth a wait for its count.
  bool is_worth_counting(const buffer& wanted) const {
    const std::int64_t bound = value_of(wanted.length);
    return wanted.is_bound && (fusion::is_huge(bound, *wanted.element) || has_outgrown(bound));
  }

  /// Whether a bound takes much room, and is likely to be far above its count. An evaluation that has waited once takes
  /// all later bounds to be so.
  bool is_loose(buffer_id count, std::int64_t bound, std::int64_t item_bytes) const {
    return !is_captured_ && bound >= fusion::least_counted_bytes / item_bytes &&
           (has_waited_ || program_.buffers[count].is_loose_count);
  }

  bool needs_count(const fusion::steps::allocate& step) const {
    if (step.count == fusion::none) return false;
    const buffer& wanted = program_.buffers[step.buffer];
    return is_worth_counting(wanted) || is_loose(step.count, value_of(wanted.length), wanted.element->size);
  }

  bool needs_count(const fusion::steps::launch& step) const {
    const fusion::tuned_kernel& planned = *program_.kernels[step.kernel];
    if (planned.code().count == fusion::none || planned.takes_any_bound()) return false;
    const std::int64_t bound = value_of(planned.code().arguments[planned.code().size].binding);
    return fusion::is_unbounded(bound) || has_outgrown(bound) ||
           is_loose(planned.code().arguments[planned.code().count].number, bound, sizeof(std::int64_t));
  }

  static bool needs_count(const fusion::steps::release&) { return false; }

  /// It waits, the first time.
  std::int64_t read_count(buffer_id id) {
    std::int64_t& count = memory_[id].count;
    if (count < 0) state_.engine->copy(&count, address_of(id), sizeof count);
    has_waited_ = true;
    return count;
  }

  void take_memory(buffer_id id, std::int64_t length) {
    const buffer& wanted = program_.buffers[id];
    if (wanted.from == buffer::origin::result) {
      results_[id] = allocate(*wanted.element, length, where_);
      memory_[id].address = results_[id].data;
    } else {
      jit::temporary taken = jit::allocate_temporary(*wanted.element, length, launcher_);
      memory_[id].address = taken.items;
      memory_[id].temporary = std::move(taken.allocation);
    }
  }

  void take(const fusion::steps::allocate& step) {
    if (memory_[step.buffer].address != nullptr) return;
    const std::int64_t bound = value_of(program_.buffers[step.buffer].length);
    if (!needs_count(step)) return take_memory(step.buffer, bound);
    const std::int64_t length = std::min(bound, read_count(step.count));
    try {
      take_memory(step.buffer, length);
    } catch (const out_of_memory& failure) {
      // The user cannot know a length that was counted on the device.
      throw out_of_memory(fmt::format("there is no room for a sequence of {} items: {}", length, failure.what()));
    }
  }

  void take(const fusion::steps::launch& step) {
    const fusion::tuned_kernel& planned = *program_.kernels[step.kernel];
    const fusion::kernel& code = planned.code();
    const jit::cuda::profiler_range range(code.name.c_str());
    std::int64_t items = code.size == fusion::none ? 0 : value_of(code.arguments[code.size].binding);
    if (code.count != fusion::none) {
      const buffer_id count = code.arguments[code.count].number;
      if (needs_count(step) || memory_[count].count >= 0) items = read_count(count);
    }
    if (items == 0 && !planned.runs_if_empty) return;

    small_vector<std::uint64_t, 32> words(code.argument_bytes / sizeof(std::uint64_t) + 1);
    auto* arguments = reinterpret_cast<std::byte*>(words.data());
    for (const fusion::argument_id id : code.passed) {
      const argument& wanted = code.arguments[id];
      if (wanted.binding != fusion::none) {
        jit::set_bound_argument(arguments, wanted, bound_);
      } else if (wanted.is == argument::role::buffer) {
        jit::set_argument(arguments, wanted, jit::bits_of_address(address_of(wanted.number)));
      } else if (wanted.is == argument::role::fault) {
        void* report = is_captured_ ? state_.errors.graph_report() : report_.get();
        jit::set_argument(arguments, wanted, jit::bits_of_address(report));
      }
    }
    launches_ += jit::launch_kernel(launcher_, planned, program_.code[step.kernel], arguments, {items, bound_.values});
  }

  void take(const fusion::steps::release& step) { memory_[step.buffer].temporary.reset(); }

  void take_steps() {
    for (const fusion::program_step& step : program_.steps) std::visit([this](const auto& each) { take(each); }, step);
  }

  void run_steps() {
    prepare_inputs();
    try {
      take_steps();
      jit::tally(&counts::launches, launches_);
    } catch (const error&) {
      // Earlier kernels may still write to the slots that are about to be given back.
      if (!is_captured_) state_.engine->wait();
      throw;
    }
  }

  std::shared_ptr<dynamic_length> dynamic_length_of(buffer_id items, storage count) const {
    const std::int64_t room = results_[items].length;
    auto made = std::make_shared<dynamic_length>();
    made->grown_from = is_worth_counting(program_.buffers[items]) ? room : std::min(room, longest_known_length());
    made->count =
        make_input(layout_of<std::int64_t>(), {std::make_shared<storage>(std::move(count)), 0, 1, 1}, rank::scalar);
    return made;
  }

  const fusion::bindings& bound_;
  device where_;
  jit::device_state& state_;
  jit::launcher& launcher_;
  const jit::loaded_program& program_;
  small_vector<memory, 8> memory_;
  bool is_captured_;
  bool has_waited_ = false;
  std::int64_t launches_ = 0;
  jit::slot_pool::slot report_;
  storage* results_ = nullptr;  ///< By buffer.
  mutable std::optional<std::int64_t> longest_known_;
};

}  // namespace

fusion::request& jit::request_for(std::span<const node_ptr> roots, const options& how) {
  auto& wanted = fusion::per_thread<fusion::request>();
  wanted.assign(roots, how);
  return wanted;
}

device jit::choose_device(const fusion::bindings& bound, std::optional<device> chosen) {
  std::optional<device> of_empty_input;
  for (const fusion::bindings::input& input : bound.inputs) {
    const storage& contents = input.memory->current();
    if (input.memory->length == 0) {
      if (contents.allocation) of_empty_input = contents.where;
    } else if (chosen.value_or(contents.where) == contents.where) {
      chosen = contents.where;
    } else {
      throw error(fmt::format(
          "an evaluation on {} was given data on {}. Copy the data over first, with fl::vector<T>(data, device).",
          chosen->name(), contents.where.name()));
    }
  }
  if (chosen) return *chosen;
  return of_empty_input ? *of_empty_input : default_device();
}

void jit::refuse_unbounded_length() {
  throw error(
      "this evaluation waits to read a length, as it has no bound that memory can hold, and the host cannot wait in a "
      "captured stream or a recorded program. Write that sequence to a vector that exists first, with "
      "fl::store_prefix.");
}

status_ptr jit::start_evaluation(std::span<const node_ptr> roots, const options& how, storage* results) {
  return evaluation(request_for(roots, how), how).run(results, false);
}

void jit::evaluate_to_host(const node_ptr& root, void* to) {
  evaluation(request_for({&root, 1}, {}), {}).run_to_host(*root, to);
}

void jit::add_commands(std::span<const node_ptr> effects, const options& how, command_list& to) {
  evaluation(request_for(effects, how), how, &to).record();
}

void run(const node_ptr* roots, std::size_t count, const options& how, storage* results) {
  jit::release_graph_memory();
  std::optional<stream_scope> on_stream;
  if (how.stream) on_stream.emplace(*how.stream);
  if (jit::is_split({roots, count}, how)) return jit::run_split({roots, count}, how, results);
  if (jit::scope* open = jit::scope::current()) return open->run({roots, count}, how, results);
  evaluation(jit::request_for({roots, count}, how), how).run(results, how.waits);
}

void run_to_host(const node_ptr& root, void* to) {
  if (root->is_sharded) return jit::run_split_to_host(root, to);
  jit::scope* open = jit::scope::current();
  open != nullptr ? open->run_to_host(root, to) : jit::evaluate_to_host(root, to);
}

}  // namespace fuselage::detail
