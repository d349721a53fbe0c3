// From `eval` to launch: choose the device, find the program, pack each kernel's arguments.
#include <fmt/core.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstring>
#include <fuselage/detail/graph.hpp>
#include <fuselage/error.hpp>
#include <optional>
#include <span>
#include <utility>

#include "fusion/graph/bounds.hpp"
#include "fusion/graph/lengths.hpp"
#include "fusion/graph/per_thread.hpp"
#include "fusion/plan/arguments.hpp"
#include "fusion/plan/planner.hpp"
#include "jit/access.hpp"
#include "jit/cache/once_map.hpp"
#include "jit/counters.hpp"
#include "jit/cuda/gpus.hpp"
#include "jit/devices.hpp"
#include "jit/dump.hpp"
#include "jit/history.hpp"
#include "jit/log.hpp"
#include "jit/routines.hpp"

namespace fuselage::detail {
namespace {

using boost::container::small_vector;
using fusion::argument;
using fusion::buffer;

/// Work runs where its data is.
device choose_device(const fusion::request& graph) {
  std::optional<device> chosen = graph.how().where;
  std::optional<device> of_empty_input;
  for (const fusion::node_id id : graph.inputs()) {
    const storage& contents = graph[id].memory.current();
    if (graph[id].memory.length == 0) {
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

struct loaded_program : fusion::program {
  std::vector<void*> code;
};

const loaded_program& find_program(fusion::request& graph, const jit::device_state& state) {
  static auto& programs = *new jit::once_map<loaded_program>;
  const auto [found, is_new] = programs.get(graph.key(state.serial), [&] {
    loaded_program made{fusion::make_program(graph, state.engine->where().is_gpu()), {}};
    for (const fusion::kernel& planned : made.kernels) {
      jit::dump_if_asked(planned);
      made.code.push_back(state.engine->load(planned));
    }
    if (!made.kernels.empty()) jit::watch_for_recompiles(graph, made.kernels.back().name);
    return made;
  });
  if (!is_new) jit::tally(&counts::memory_hits, std::ssize(found.kernels));
  return found;
}

/// Reuses the thread's last request, whose capacity spares a warm call its allocations.
fusion::request& flatten(std::span<const node_ptr> roots, const options& how) {
  auto& graph = fusion::per_thread<fusion::request>();
  graph.assign(roots, how);
  return graph;
}

class evaluation {
 public:
  evaluation(std::span<const node_ptr> roots, const options& how)
      : graph_(flatten(roots, how)),
        where_(choose_device(graph_)),
        state_(jit::state_of(where_)),
        program_(find_program(graph_, state_)),
        memory_(program_.buffers.size()),
        is_captured_(state_.engine->is_capturing()),
        report_(program_.may_fault && !is_captured_ ? state_.slots.take() : nullptr) {}

  void run(storage* results) {
    results_ = results;
    if (is_captured_) check_can_be_captured();
    prepare_inputs();
    for (fusion::buffer_id k = 0; k < memory_.size() && program_.buffers[k].from == buffer::origin::result; ++k) {
      if (!is_worth_counting(graph_[program_.buffers[k].node])) address_of(k);
    }
    launch_all();
    std::vector<outcome_ptr> histories;
    if (report_ || !state_.outcomes.is_clear())
      histories = jit::record_history(graph_, state_.outcomes, std::move(report_));
    for (std::size_t k = 0; k < histories.size(); ++k) {
      if (graph_[graph_.roots()[k]].shape != rank::effect) (results++)->history = histories[k];
    }
    if (!graph_.how().waits) return;
    state_.outcomes.wait();
    for (const outcome_ptr& history : histories) jit::throw_if_set(state_.outcomes.error_of(history));
  }

  /// The kernel writes a small value where the host can read it, which saves a copy.
  void run_to_host(void* to) {
    refuse_new_result_if_captured();
    const layout& element = *graph_[graph_.roots()[0]].element;
    if (element.size > jit::slot_pool::slot_bytes) {
      auto result = std::make_shared<storage>();
      run(result.get());
      return copy_to_host(element, {std::move(result), 0, 1, 1}, to);
    }
    prepare_inputs();
    const jit::slot_pool::slot result = state_.slots.take();
    memory_[0].address = result.get();
    launch_all();
    // With no other output to carry it, an error is thrown here and goes no further.
    jit::slot_pool::slot shared_report = graph_[graph_.roots()[0]].effects ? std::move(report_) : nullptr;
    const outcome_ptr history = !shared_report && state_.outcomes.is_clear()
                                    ? nullptr
                                    : jit::record_history(graph_, state_.outcomes, std::move(shared_report))[0];
    state_.outcomes.wait();
    jit::throw_if_set(state_.outcomes.error_of(history));
    if (report_) jit::throw_if_set(*static_cast<const parts::fault*>(report_.get()));
    std::memcpy(to, result.get(), element.size);
  }

  /// For a result with a count and this much room: the exact length that its bound goes back to.
  std::int64_t origin_of_bound(const node& result, std::int64_t room) const {
    return is_worth_counting(result) ? room : std::min(room, longest_known_length());
  }

 private:
  struct memory {
    void* address = nullptr;
    std::shared_ptr<void> temporary;
  };

  void refuse_new_result_if_captured() const {
    if (!is_captured_) return;
    throw error(
        "an evaluation that is captured in a CUDA graph cannot give a new result. Write it to a vector or scalar that "
        "exists, with fl::store or fl::store_prefix(...) | fl::store(count).");
  }

  /// It throws before the first launch, so that the graph gets all of an evaluation or none of it.
  void check_can_be_captured() const {
    if (!program_.buffers.empty() && program_.buffers[0].from == buffer::origin::result)
      refuse_new_result_if_captured();
    const auto waits = [&](const fusion::kernel& planned) {
      const auto is_sized_by_count = [&](const argument& used) {
        return used.is == argument::role::buffer && program_.buffers[used.number].from != buffer::origin::input &&
               needs_count(planned, graph_[program_.buffers[used.number].node]);
      };
      return needs_count(planned) || std::any_of(planned.arguments.begin(), planned.arguments.end(), is_sized_by_count);
    };
    if (graph_.how().waits) jit::refuse_wait_in_capture();
    if (std::none_of(program_.kernels.begin(), program_.kernels.end(), waits)) return;
    throw error(
        "this evaluation waits to read a length, as it has no bound that memory can hold, and the host cannot wait for "
        "a stream that is being captured. Write that sequence to a vector that exists first, with fl::store_prefix.");
  }

  void prepare_inputs() {
    for (const fusion::node_id id : graph_.inputs()) {
      const node& input = graph_[id];
      storage& contents = input.memory.current();
      if (!jit::needs_preparing(contents, *state_.engine) || input.memory.length == 0) continue;
      const bool has_unknown_end = input.is_open() && !contents.is_pinned;
      const std::size_t bytes = (has_unknown_end ? 1 : input.memory.length) * input.element->size;
      jit::prepare_access(contents, {graph_.entries()[id].address, bytes, graph_.traits_of(id).written != 0},
                          *state_.engine);
    }
  }

  std::int64_t longest_known_length() const {
    if (!longest_known_) longest_known_ = fusion::longest_known_length(graph_);
    return *longest_known_;
  }

  /// A captured evaluation cannot wait, and makes do with any bound that memory can hold.
  bool has_outgrown(std::int64_t bound) const {
    return !is_captured_ && fusion::has_outgrown(bound, longest_known_length());
  }

  /// Whether memory for it is worth a wait for its count.
  bool is_worth_counting(const node& holds) const {
    return holds.is_counted() && (fusion::is_huge(holds) || has_outgrown(holds.length));
  }

  /// A GPU's blocks take tiles in turn, however many there are. Any other grid follows the length.
  bool needs_count(const fusion::kernel& planned) const {
    if (planned.count == fusion::none || planned.size == fusion::none) return false;
    const auto bound = static_cast<std::int64_t>(fusion::value_of(planned.arguments[planned.size], graph_));
    return (planned.form != fusion::skeleton::tiles || !where_.is_gpu()) &&
           (fusion::is_unbounded(bound) || has_outgrown(bound));
  }

  /// To allocate what the kernel writes. No kernel but a histogram gives more items than it takes.
  bool needs_count(const fusion::kernel& planned, const node& holds) const {
    return is_worth_counting(holds) && planned.count != fusion::none && planned.routine.atomics.empty();
  }

  /// The number of items of the kernel that is being launched, which has a count. It waits.
  std::int64_t read_count() {
    if (!count_) {
      const void* address = address_of(launching_->arguments[launching_->count].number);
      state_.engine->copy(&count_.emplace(), address, sizeof(std::int64_t));
    }
    return *count_;
  }

  storage allocate_for(const node& holds) {
    const bool is_counted = launching_ != nullptr && needs_count(*launching_, holds);
    return allocate(*holds.element, is_counted ? std::min(holds.length, read_count()) : holds.length, where_);
  }

  void* address_of(fusion::buffer_id id) {
    const buffer& wanted = program_.buffers[id];
    if (wanted.from == buffer::origin::input) return graph_.entries()[wanted.node].address;
    if (memory_[id].address != nullptr) return memory_[id].address;
    storage made = allocate_for(graph_[wanted.node]);
    memory_[id].address = made.data;
    if (wanted.from == buffer::origin::result) {
      results_[id] = std::move(made);
    } else {
      memory_[id].temporary = std::move(made.allocation);
    }
    return memory_[id].address;
  }

  std::uint64_t value_of(const argument& wanted) {
    if (wanted.is == argument::role::buffer) return jit::bits_of_address(address_of(wanted.number));
    if (wanted.is == argument::role::fault)
      return jit::bits_of_address(is_captured_ ? state_.outcomes.graph_report() : report_.get());
    return fusion::value_of(wanted, graph_);
  }

  void launch(std::uint32_t number) {
    const fusion::kernel& planned = program_.kernels[number];
    const jit::cuda::profiler_range range(planned.name.c_str());
    launching_ = &planned;
    count_.reset();
    small_vector<std::uint64_t, 32> words(planned.argument_bytes / sizeof(std::uint64_t) + 1);
    auto* arguments = reinterpret_cast<std::byte*>(words.data());
    for (const fusion::argument_id id : planned.passed) {
      const argument& wanted = planned.arguments[id];
      if (wanted.is == argument::role::functor) {
        const std::uint64_t* bytes = &graph_[wanted.node].body->numbers[planned.callees[wanted.number].first_number];
        std::memcpy(arguments + wanted.offset, bytes, wanted.size());
      } else {
        jit::set_argument(arguments, planned, id, value_of(wanted));
      }
    }
    const auto figure = [&](fusion::argument_id id) {
      return static_cast<std::int64_t>(id == fusion::none ? 0 : value_of(planned.arguments[id]));
    };
    fusion::workload work{figure(planned.size), figure(planned.width), figure(planned.piece)};
    if (planned.form == fusion::skeleton::blocks) {
      const node& grid = graph_[planned.arguments[planned.size].node];
      work.threads = grid.threads;
      work.shared_bytes = std::int64_t{planned.shared_bytes} + grid.shared_bytes;
    }
    if (needs_count(planned)) work.size = read_count();
    if (planned.form == fusion::skeleton::routine) {
      work.figure_bound = graph_[planned.routine.node].figure_bound;
      if (count_) work.size = *count_;
      jit::launch_routine(*state_.engine, where_, planned, program_.code[number], arguments, work);
    } else if (work.size > 0 || planned.has_epilogue) {
      state_.engine->launch(planned, program_.code[number], arguments, work);
      jit::tally(&counts::launches);
    }
    for (const argument& used : planned.arguments) {
      if (used.is == argument::role::buffer && program_.buffers[used.number].last_kernel == number) {
        memory_[used.number].temporary.reset();
      }
    }
  }

  void launch_all() {
    try {
      for (std::uint32_t number = 0; number < program_.kernels.size(); ++number) launch(number);
    } catch (const error&) {
      // Earlier kernels may still write to the slots that are about to be given back.
      if (!is_captured_) state_.engine->wait();
      throw;
    }
  }

  fusion::request& graph_;
  device where_;
  jit::device_state& state_;
  const loaded_program& program_;
  small_vector<memory, 8> memory_;
  bool is_captured_;
  jit::slot_pool::slot report_;
  storage* results_ = nullptr;
  const fusion::kernel* launching_ = nullptr;
  std::optional<std::int64_t> count_;
  mutable std::optional<std::int64_t> longest_known_;
};

bool has_late_result(const node_ptr& root) { return root->shape == rank::sequence && is_late(*root); }

/// A filtered result gets room for its bound. If that is huge, the survivors are counted first, at the cost of a wait.
node_ptr with_room(const node_ptr& root, const options& how) {
  if (!has_late_result(root) || !root->is_masked() || root->effects || !fusion::is_huge(*root)) return root;
  const node_ptr counted = count_of(root);
  std::int64_t count = 0;
  evaluation({&counted, 1}, how).run_to_host(&count);
  return fusion::pack_into(root, count);
}

void run_with_counts(std::span<const node_ptr> roots, const options& how, storage* results) {
  std::vector<node_ptr> all;
  for (const node_ptr& root : roots) all.push_back(with_room(root, how));
  all = fusion::with_counts(all);
  std::vector<storage> made(all.size());
  evaluation together(all, how);
  together.run(made.data());

  auto next = made.begin();
  auto count = next + std::count_if(roots.begin(), roots.end(),
                                    [](const node_ptr& root) { return root->shape != rank::effect; });
  for (std::size_t k = 0; k < roots.size(); ++k) {
    if (roots[k]->shape == rank::effect) continue;
    if (has_late_result(roots[k])) {
      next->late = std::make_shared<late_length>();
      next->late->grown_from = together.origin_of_bound(*all[k], next->length);
      next->late->count = make_input(layout_of<std::int64_t>(),
                                     {std::make_shared<storage>(std::move(*count++)), 0, 1, 1}, rank::scalar);
    }
    *results++ = std::move(*next++);
  }
}

}  // namespace

void run(const node_ptr* roots, std::size_t count, const options& how, storage* results) {
  jit::release_graph_memory();
  std::optional<stream_scope> scope;
  if (how.stream) scope.emplace(*how.stream);
  if (std::any_of(roots, roots + count, has_late_result)) return run_with_counts({roots, count}, how, results);
  evaluation({roots, count}, how).run(results);
}

void run_to_host(const node_ptr& root, void* to) { evaluation({&root, 1}, {}).run_to_host(to); }

}  // namespace fuselage::detail
