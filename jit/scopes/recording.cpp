#include "jit/scopes/recording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fuselage/detail/lazy.hpp>
#include <fuselage/error.hpp>
#include <utility>

#include "fusion/algorithms/lengths.hpp"
#include "fusion/graph/rewriting.hpp"
#include "jit/memory.hpp"
#include "jit/run.hpp"

namespace fuselage::detail {
namespace jit {
namespace {

/// A body is recorded again, with more room, while a vector outgrows its own. One vector's room may decide another's,
/// and one that is joined to itself never has enough. After this many tries, the device checks each length instead.
constexpr int most_tries = 5;

[[noreturn]] void refuse_host_read() {
  throw error(
      "the host reads a value, waits, or copies between devices while a program is recorded, and nothing has run yet. "
      "Keep the value in an fl::scalar, loop with fl::repeat_while, and read it after the program has run.");
}

[[noreturn]] void refuse_new_length(const variable_log::change& changed) {
  throw size_mismatch(
      fmt::format("the body of repeat_while takes a vector from {} items to {}, or to another device, so its rounds "
                  "would differ. Give it its length and device before the loop.",
                  changed.before.length, changed.after.length));
}

/// Only an `fl::vector` can have a length that the host does not know.
bool can_take_any_length(const variable_log::change& changed) {
  return changed.before.capacity == 0 && changed.after.capacity == 0 &&
         (changed.before.length == 0 || changed.after.length == 0 || changed.before.where == changed.after.where);
}

/// The same change, but to a storage with no memory that describes the room for both lengths.
variable_log::change with_room_for_both(const variable_log::change& changed) {
  const storage& typed = changed.after.length > 0 || changed.after.dynamic ? changed.after : changed.before;
  const auto room = std::max<std::int64_t>({changed.before.length, changed.after.length, 1});
  return {changed.variable, changed.before, describe(*typed.element, room, typed.where)};
}

/// Whether some variable has ended up with this memory.
bool is_taken_in(const std::vector<variable_log::change>& changes, const storage& old) {
  return old.allocation && std::ranges::any_of(changes, [&](const auto& each) { return each.after.data == old.data; });
}

/// Whether a variable that is still alive started with this memory.
bool is_memory_of_any(const variable_log& log, const storage& taken) {
  return taken.allocation && std::ranges::any_of(log.entries(), [&](const variable_log::entry& each) {
           return each.before.data == taken.data && !each.variable.expired();
         });
}

}  // namespace

/// While it lives, steps go to a body of their own, and its changes to variables are noted.
class recording::level {
 public:
  level(recording& owner, std::vector<recorded_step>& steps)
      : owner_(owner), outer_steps_(std::exchange(owner.steps_, &steps)) {
    owner.logs_.push_back(&log);
  }
  level(const level&) = delete;
  level& operator=(const level&) = delete;

  ~level() {
    owner_.pending_.clear();
    owner_.logs_.pop_back();
    owner_.steps_ = outer_steps_;
  }

  variable_log log;

 private:
  recording& owner_;
  std::vector<recorded_step>* outer_steps_;
};

recording* recording::current() { return dynamic_cast<recording*>(scope::current()); }

recorded_program recording::of(const std::function<void()>& body) {
  variable_log widened;
  for (int tries = 1;; ++tries) {
    std::vector<change> outgrown;
    {
      recording own;
      const entry inside(&own);
      level all(own, own.made_.steps);
      body();
      for (const change& each : all.log.changes()) {
        const bool may_vary = each.after.dynamic || each.before.dynamic;
        if (may_vary && !fits(each.after, each.before) && can_take_any_length(each) && own.is_used(each.variable))
          outgrown.push_back(with_room_for_both(each));
      }
      const bool gives_up = tries == most_tries || (tries > 1 && own.has_endless_growth_);
      if (outgrown.empty() || gives_up) return own.finish(all.log);
    }

    // Each run gives the variable such room. Until the recording ends, it holds a placeholder for that.
    for (const auto& [variable, before, roomy] : outgrown) {
      recording other;
      const entry inside(&other);
      widened.note(variable);
      *variable = reserve_dynamic(*roomy.element, roomy.length, roomy.length, roomy.where);
      other.flush();
    }
  }
}

void recording::add_loop(const std::function<node_ptr()>& condition, std::int64_t at_most,
                         const std::function<void()>& body) {
  storage flag = evaluate(condition());
  const auto flag_input = [&] { return make_input(flag.element, room_of(flag), rank::scalar); };
  for (int tries = 1;; ++tries) {
    flush();
    recorded_step loop{{}, {}, resolve({{flag_input()}, {}}).roots[0], at_most};
    std::vector<change> outgrown;
    {
      level round(*this, loop.body);
      body();
      const node_ptr test = make_store(condition(), {flag_input()});
      run({&test, 1}, {}, nullptr);

      for (const change& each : round.log.changes()) {
        if (fits(each.after, each.before)) continue;
        if (tries == most_tries && each.before.dynamic && each.after.dynamic) {
          has_endless_growth_ = true;
          continue;
        }
        if (!can_take_any_length(each) || tries == most_tries) refuse_new_length(each);
        outgrown.push_back(with_room_for_both(each));
      }
      if (outgrown.empty()) {
        copy_back(round.log.changes());
        round.log.restore();
        flush();
      }
    }
    if (outgrown.empty()) return steps_->push_back(std::move(loop));

    for (const auto& [variable, before, roomy] : outgrown) {
      detail::note_use(variable);
      note_change(variable);
      *variable = with_room(before, *roomy.element, roomy.length, roomy.where);
    }
  }
}

void recording::add_program(const recorded_program& other, const relocation& places) {
  if (other.where) check_device(*other.where);
  flush();
  for (const recorded_step& step : other.steps) steps_->push_back(relocated(step, places));
  std::ranges::copy(other.pointed_at, std::back_inserter(made_.pointed_at));
}

/// Gives each variable's new items to its old memory, all in one statement, as some may have been swapped.
void recording::copy_back(const std::vector<change>& changes) {
  std::vector<node_ptr> stores;
  for (const change& each : changes) {
    std::ranges::copy(stores_of(each.after, each.before), std::back_inserter(stores));
    if (const block_ptr old = block_at(each.before.data); old && old->made_in != serial()) used_blocks_.insert(old);
  }
  if (!stores.empty()) run(stores, {}, nullptr);
}

bool recording::is_used(const storage_ptr& variable) {
  const variable_log::entry& known = logs_[0]->note(variable);
  return known.is_used || used_blocks_.contains(block_at(known.before.data));
}

/// A variable keeps its memory where it can, and gets a copy of its new items. This gives the other changes, in which a
/// variable takes another's memory, or new memory.
std::vector<recording::change> recording::copy_back_or_hand_over(const variable_log& log) {
  const std::vector<change> changes = log.changes();
  std::vector<change> copied;
  std::vector<change> handed_over;
  for (change each : changes) {
    const bool takes_anothers = is_memory_of_any(log, each.after);
    const bool is_checked = each.before.dynamic && each.after.dynamic && is_used(each.variable);
    if ((fits(each.after, each.before) || is_checked) && !takes_anothers && !is_taken_in(changes, each.before)) {
      copied.push_back(each);
      continue;
    }
    // Memory whose variable has been destroyed is written again by the next run, so it cannot be given away.
    if (const block_ptr own = block_at(each.after.data); own && own->made_in != serial() && !takes_anothers) {
      const storage orphan = std::exchange(each.after, reserve_like(each.after));
      copied.push_back({each.variable, each.after, orphan});
    }
    handed_over.push_back(each);
  }
  copy_back(copied);
  return handed_over;
}

void recording::add_slots(const variable_log& log, const std::vector<change>& handed_over) {
  std::vector<recorded_program::slot>& slots = made_.slots;
  std::set<const storage*> counts;  // Each goes with its vector's slot.
  for (const variable_log::entry& each : log.entries()) {
    if (each.before.dynamic) counts.insert(count_memory(each.before).owner.get());
  }
  for (const variable_log::entry& each : log.entries()) {
    const storage_ptr variable = each.variable.lock();
    if (variable && !counts.contains(variable.get()) && (is_used(variable) || is_taken_in(handed_over, each.before)))
      slots.push_back({variable, with_known_length(each.before), each.used});
  }

  for (const change& each : handed_over) {
    if (each.after.length == 0 && each.after.capacity == 0 && !each.after.dynamic) {
      made_.handovers.push_back({each.variable, {}, 0});
      continue;
    }
    const auto from = std::ranges::find(slots, each.after.data, [](const auto& slot) { return slot.recorded.data; });
    made_.handovers.push_back({each.variable, from - slots.begin(), each.after.length});
    if (from != slots.end()) continue;
    const bool is_input = std::ranges::count(slots, each.variable, &recorded_program::slot::variable) > 0;
    slots.push_back({.variable = each.variable, .recorded = each.after, .is_new = true, .may_reuse = !is_input});
  }
}

recorded_program recording::finish(variable_log& log) {
  add_slots(log, copy_back_or_hand_over(log));
  log.restore();
  flush();
  made_.serial = serial();
  return std::move(made_);
}

void recording::note_use(const storage_ptr& variable, const memory_ranges& ranges) {
  for (const memory_range& range : ranges) {
    if (range.owner && range.owner->made_in == serial()) return;
    if (range.owner) used_blocks_.insert(range.owner);
  }
  variable_log::entry& known = logs_[0]->note(variable);
  if (!is_unchanged(known.before, *variable)) return;
  known.is_used = true;
  for (const memory_range& range : ranges) {
    if (std::ranges::find(known.used, range) == known.used.end()) known.used.push_back(range);
  }
}

void recording::note_change(const storage_ptr& variable) {
  for (variable_log* each : logs_) each->note(variable);
}

void recording::check_device(device where) {
  if (made_.where.value_or(where) != where) {
    throw error(fmt::format("a program that runs on {} is given work on {}. Record one program for each device.",
                            made_.where->name(), where.name()));
  }
  made_.where = where;
}

void recording::run(std::span<const node_ptr> roots, const options& how, storage* results) {
  const stream_scope any_stream(nullptr);
  const statement given({roots.begin(), roots.end()}, how);
  for (const node_ptr& root : roots) {
    if (!is_effect(*root) && has_dynamic_length(*root) && fusion::is_huge(length_of(*root), *root->element))
      refuse_unbounded_length();
  }
  defer(given, results);
}

void recording::after_adding(const statement& added, const resolved& as) {
  for (const input_use& use : added.inputs) note_use(holder_of(fusion::memory_of(*use.input)->owner), use.ranges);
  check_device(*added.how.where);
  std::ranges::copy(added.pointed_at, std::back_inserter(made_.pointed_at));
  if (added.may_follow_pointers) run_statement(as, "");
}

void recording::carry_out(std::vector<pending_write> writes, const char*) {
  store_destinations(writes);
  options how = options_of(writes);
  how.stream = {};
  how.waits = false;
  steps_->push_back({effects_of(writes), how});
}

void recording::run_to_host(const node_ptr&, void*) { refuse_host_read(); }
void recording::before_reading(const layout&, const view&) { refuse_host_read(); }
void recording::before_waiting() { refuse_host_read(); }

void recording::before_overwriting(const layout&, const view& items) {
  if (items.length > 0) refuse_host_read();
}

void recording::expose(const void*, bool is_taken) {
  if (!is_taken) return;
  throw error(
      "a raw pointer is taken while a program is recorded, and your own kernels and copies would not be part of it. "
      "Capture an fl::span in a traced functor. For a source functor, make the vector and take its pointer before "
      "fl::record.");
}

}  // namespace jit

bool is_recording() { return jit::recording::current() != nullptr; }

void note_use(const storage_ptr& variable) {
  jit::recording* open = jit::recording::current();
  if (open == nullptr) return;
  const jit::block_ptr own = jit::block_at(variable->data);
  open->note_use(variable, own ? jit::memory_ranges{{own, 0, own->bytes}} : jit::memory_ranges());
}

void note_change(const storage_ptr& variable) {
  if (jit::recording* open = jit::recording::current()) open->note_change(variable);
}

}  // namespace fuselage::detail
