// `fl::fuse`: a scope that runs its evaluations when the host, or the user's own code, could tell the difference.
#include <fmt/core.h>

#include <algorithm>
#include <fuselage/program.hpp>
#include <sstream>
#include <utility>

#include "fusion/algorithms/lengths.hpp"
#include "jit/cuda/gpus.hpp"
#include "jit/log.hpp"
#include "jit/run.hpp"
#include "jit/scopes/scope.hpp"

namespace fuselage {
namespace detail::jit {
namespace {

/// A value that has no memory is computed anew for each read by the host, as it may die before anything else needs it.
/// From then on it is stored.
constexpr int most_evaluations = 2;

/// Whether it is better to wait for a result's length than to take room for its bound.
bool needs_counting(const statement& given) {
  return std::ranges::any_of(given.roots, [&](const node_ptr& root) {
    if (is_effect(*root) || !has_dynamic_length(*root)) return false;
    return given.has_loose_bound || fusion::is_huge(length_of(*root), *root->element) ||
           has_outgrown(length_of(*root), given.longest_known);
  });
}

void log_plan(const std::vector<node_ptr>& roots, const options& how, const char* reason) {
  if (configured_log_level() != log_level::all) return;
  std::ostringstream text;
  text << explain(roots.data(), roots.size(), how);
  say(fmt::format("fl::fuse runs a plan, as {}: {}", reason, text.view().substr(0, text.view().size() - 1)));
}

void mark_not_run(const std::vector<pending_write>& writes, deferred_errors& errors) {
  const status_ptr failed = errors.resolved_as({static_cast<std::uint64_t>(parts::problem::not_run), 0});
  const auto held = errors.lock();
  for (const pending_write& each : writes) {
    if (each.to.owner) *each.to.owner->last_status = failed;
  }
}

/// Deferred work may be launched in the middle of a call on another stream, and after the user has ordered the two. So
/// that call's stream is made to wait for all others.
void catch_up_with(CUstream_st* used, backend& engine) {
  stream_scope* const interrupted = stream_scope::current();
  if (interrupted == nullptr || interrupted->handle == used) return;
  const stream_scope all(nullptr);
  engine.mark();
  engine.follow_default_stream();
  interrupted->begun_by = nullptr;
}

class fusing_scope final : public scope {
 public:
  storage reserve(const layout& element, std::int64_t length, device where) override {
    return is_captured(where) ? allocate(element, length, where) : scope::reserve(element, length, where);
  }

  void run(std::span<const node_ptr> roots, const options& how, storage* results) override {
    const statement given({roots.begin(), roots.end()}, how);
    if (is_captured(*given.how.where)) {
      flush("a stream is being captured");
      const entry outside(nullptr);
      detail::run(roots.data(), roots.size(), how, results);
    } else if (needs_counting(given)) {
      const resolved as = resolve(given);
      start(as.roots, take_for(as), given.how, results, "a result's length decides its memory");
    } else {
      defer(given, results);
    }
  }

  void run_to_host(const node_ptr& root, void* to) override {
    constexpr const char* reason = "the host reads a value";
    const statement given({root}, {});
    const resolved as = resolve(given);
    std::vector<pending_write> writes = take_for(as);
    const entry outside(nullptr);
    if (writes.empty()) {
      log_plan(as.roots, given.how, reason);
      return evaluate_to_host(as.roots[0], to);
    }
    const auto result = std::make_shared<storage>();
    start(as.roots, writes, given.how, result.get(), reason);
    copy_to_host(*root->element, {result, 0, 1, 1}, to);
  }

  bool defers(const layout& element, const view& items) const override {
    const device where = items.current().where;
    return !is_captured(where) && !is_exposed(ranges_of(element, items)[0], where);
  }

  void before_reading(const layout& element, const view& items) override {
    last_ = nullptr;
    for (const memory_range& range : ranges_of(element, items)) settle(range, false, "a copy or the host reads it");
  }

  void before_overwriting(const layout& element, const view& items) override {
    constexpr const char* reason = "a copy overwrites what it uses";
    last_ = nullptr;
    for (const memory_range& range : ranges_of(element, items)) {
      run_pending([&](const pending_write& each) { return !each.can_give_up(range); }, reason);
      pending_.overwrite(range);
      settle(range, true, reason);
    }
  }

  void before_waiting() override { flush("the host waits"); }

  void expose(const void* address, bool) override {
    for (const memory_range& range : ranges_around(address)) {
      if (!range.owner && !cuda::locate(address).where.is_gpu()) continue;
      settle(range, true, "the user has a raw pointer to its memory");
      if (range.owner) range.owner->exposed_in = serial();
      is_foreign_memory_exposed_ |= !range.owner;
    }
  }

  bool defers_wait() override {
    if (last_) last_->how.waits = true;
    return last_ != nullptr;
  }

  bool defers_check(const layout& element, const view& items) override {
    for (const memory_range& range : ranges_of(element, items)) {
      for (const pending_write& each : pending_.all()) {
        if (!each.range.contains(range)) continue;
        each.from->how.waits = true;
        return true;
      }
    }
    return false;
  }

 private:
  static bool is_captured(device where) { return state_of(where).engine->is_capturing(); }

  /// Whether the user's own code may touch it at any time. The host's memory is always open to that.
  bool is_exposed(const memory_range& range, device where) const {
    return range.owner ? range.owner->exposed_in == serial() : is_foreign_memory_exposed_ || !where.is_gpu();
  }

  void after_adding(const statement& added, const resolved& as) override {
    last_ = as.from;
    bool runs_now = added.may_follow_pointers;
    for (const input_use& use : added.inputs) {
      for (const memory_range& range : use.ranges) runs_now |= is_exposed(range, *added.how.where);
    }
    // An error in the old items ends here, even if a later statement leaves only a part of this write.
    for (const pending_write& each : as.written) {
      if (!added.is_assignment || each.to.length != each.to.whole_length) continue;
      const auto held = state_of(*added.how.where).errors.lock();
      *each.to.owner->last_status = nullptr;
    }
    if (!runs_now) return;
    last_ = nullptr;
    run_statement(as, "the user's own code may touch its memory");
  }

  /// The writes to run with a statement that cannot be deferred.
  std::vector<pending_write> take_for(const resolved& as) {
    const auto is_worth_storing = [&](const pending_write& each) {
      if (std::ranges::find(as.used, &each) == as.used.end()) return false;
      return !each.range.lacks_memory() || each.from->is_costly || each.value->shape == rank::scalar ||
             each.from->evaluations > most_evaluations;
    };
    for (const pending_write* each : as.used) each->from->evaluations = as.from->evaluations + 1;
    return pending_.take([&](const pending_write& each) {
      const auto is_read = [&](const pending_write& own) { return each.from->reads(own.range); };
      return is_worth_storing(each) || std::ranges::any_of(as.written, is_read);
    });
  }

  void carry_out(std::vector<pending_write> writes, const char* reason) override {
    start({}, writes, options_of(writes), nullptr, reason);
  }

  void make_stored(const block_ptr& placeholder) override {
    {
      const stream_scope all(nullptr);
      give_memory(placeholder);
    }
    catch_up_with(nullptr, *state_of(placeholder->where).engine);
    placeholder->is_stored = true;
  }

  /// Runs `roots` and `writes` as one evaluation.
  void start(std::vector<node_ptr> roots, const std::vector<pending_write>& writes, options how, storage* results,
             const char* reason) {
    const entry outside(nullptr);
    device_state& state = state_of(*how.where);
    status_ptr of_all;
    try {
      store_destinations(writes);
      for (const pending_write& each : writes) how.waits |= each.from->how.waits;
      std::ranges::copy(effects_of(writes), std::back_inserter(roots));
      log_plan(roots, how, reason);
      const stream_scope on_stream(*how.stream);
      of_all = start_evaluation(roots, how, results);
    } catch (...) {
      mark_not_run(writes, state.errors);
      throw;
    }
    catch_up_with(*how.stream, *state.engine);
    const stream_scope on_stream(*how.stream);
    if (how.waits) state.errors.await(of_all);
  }

  std::shared_ptr<lineage> last_;  ///< Of the last call, if that was deferred.
  bool is_foreign_memory_exposed_ = false;
};

}  // namespace
}  // namespace detail::jit

void detail::run_fused(const std::function<void()>& body) {
  if (jit::scope::current() != nullptr) return body();
  jit::fusing_scope own;
  const jit::scope::entry inside(&own);
  try {
    body();
  } catch (...) {
    try {
      own.flush("an exception leaves the scope");
    } catch (const std::exception&) {
      // The body's exception came first. The vectors that this failure has left unset report it when they are read.
    }
    throw;
  }
  own.flush("the scope ends");
}

void flush() {
  if (detail::jit::scope* open = detail::jit::scope::current()) open->flush("fl::flush is called");
}

}  // namespace fuselage
