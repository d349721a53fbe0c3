#include "jit/scopes/replayer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fuselage/error.hpp>
#include <map>
#include <utility>

#include "fusion/graph/rewriting.hpp"
#include "jit/access.hpp"
#include "jit/memory.hpp"
#include "jit/run.hpp"
#include "jit/scopes/recording.hpp"

namespace fuselage::detail::jit {
namespace {

/// Vectors that are swapped or rotated between runs come back to a few layouts, each of which has its own graph.
constexpr std::size_t most_instances = 4;

/// Of a variable's items and of their count. Either may be null.
std::pair<block_ptr, block_ptr> blocks_of(const storage& contents) {
  return {contents.element != nullptr ? block_at(contents.data) : nullptr,
          contents.dynamic ? block_at(count_memory(contents).current().data) : nullptr};
}

bool has_same_shape(const storage& now, const storage& recorded) {
  return now.allocation && now.where == recorded.where && now.length == recorded.length &&
         (now.dynamic == nullptr) == (recorded.dynamic == nullptr) && room_in(now) >= room_in(recorded);
}

/// The variable's items in memory that suits the program, or nothing if its own does. `reach` is in bytes.
std::optional<storage> made_to_suit(storage& now, const storage& recorded, std::uint64_t reach) {
  if (recorded.dynamic && has_same_shape(now, recorded)) return {};
  const std::int64_t length = now.size();
  if (recorded.dynamic ? length > recorded.length : length != recorded.length) {
    throw size_mismatch(
        fmt::format("a vector had {} {} items when a program was recorded, and now has {}. Record the program again.",
                    recorded.dynamic ? "room for" : "exactly", recorded.length, length));
  }
  if (length > 0 && now.where != recorded.where) {
    throw error(
        fmt::format("a vector was on {} when a program was recorded, and is now on {}. Record the program again.",
                    recorded.where.name(), now.where.name()));
  }
  if (recorded.dynamic) return with_room(with_known_length(now), *recorded.element, recorded.length, recorded.where);
  if (recorded.capacity == 0 || std::cmp_greater_equal(room_in(now) * recorded.element->size, reach)) return {};
  storage larger = reserve_like(recorded);
  copy_memory(*recorded.element, room_of(now), room_of(larger));
  return larger;
}

void add_step(const recorded_step& step, command_list& to) {
  if (!step.condition) return add_commands(step.effects, step.how, to);
  to.open_loop(fusion::memory_of(*step.condition)->address(*step.condition->element), step.at_most);
  for (const recorded_step& inner : step.body) add_step(inner, to);
  to.close_loop();
}

}  // namespace

replayer::replayer(recorded_program recorded) : recorded_(std::move(recorded)), uses_(recorded_.slots.size()) {
  for (std::size_t k = 0; k < recorded_.steps.size(); ++k) survey(recorded_.steps[k], k);
  for (const recorded_program::slot& each : recorded_.slots) {
    if (!each.is_new) continue;
    const auto own = blocks_of(each.recorded);
    std::erase_if(temporaries_,
                  [&](const lifetime& other) { return other.temporary == own.first || other.temporary == own.second; });
  }
}

void replayer::survey(const recorded_step& step, std::size_t top_step) {
  if (step.condition) {
    // A loop may take no round, so it is not sure to overwrite anything.
    const std::vector<slot_use> before = uses_;
    for (const recorded_step& inner : step.body) survey(inner, top_step);
    for (std::size_t k = 0; k < uses_.size(); ++k) uses_[k].is_overwritten = before[k].is_overwritten;
    return;
  }

  const statement all(step.effects, step.how);
  const std::vector<slot_use> before = uses_;
  for (const input_use& use : all.inputs) {
    for (const memory_range& range : use.ranges) {
      if (range.owner && range.owner->made_in == recorded_.serial) {
        auto known = std::ranges::find(temporaries_, range.owner, &lifetime::temporary);
        if (known == temporaries_.end()) known = temporaries_.insert(known, {range.owner, top_step, top_step});
        known->last_step = top_step;
      }
      for (std::size_t k = 0; k < uses_.size(); ++k) {
        const recorded_program::slot& slot = recorded_.slots[k];
        const auto [items, count] = blocks_of(slot.recorded);
        const auto overlaps = [&](const memory_range& own) { return own.overlaps(range); };
        const bool is_own = range.owner && (range.owner == items || range.owner == count);
        if (!is_own && std::ranges::none_of(slot.used, overlaps)) continue;
        uses_[k].is_read |= use.is_read && !before[k].is_overwritten;
        uses_[k].is_written |= use.is_written;
        if (!is_own || range.owner == count) continue;
        uses_[k].is_overwritten |= use.is_overwritten && range.first == 0 &&
                                   std::cmp_greater_equal(range.last, slot.recorded.length * items->element->size);
        uses_[k].reach = std::max(uses_[k].reach, range.last);
      }
    }
  }
}

replayer::binding replayer::bind() const {
  binding bound;
  for (std::size_t k = 0; k < recorded_.slots.size(); ++k) {
    const recorded_program::slot& slot = recorded_.slots[k];
    storage& now = slot.variable->moved_to ? *holder_of(slot.variable) : *slot.variable;
    std::optional<storage> other;
    if (!slot.is_new) {
      other = made_to_suit(now, slot.recorded, uses_[k].reach);
    } else if (!slot.may_reuse || !has_same_shape(now, slot.recorded)) {
      other = reserve_like(slot.recorded);
    }
    bound.of_slot.push_back(other ? &bound.fresh.emplace_back(k, *std::move(other)).second : &now);
  }
  return bound;
}

relocation replayer::places_in(const binding& bound) const {
  relocation places;
  std::map<const void*, std::size_t> owners;
  for (std::size_t k = 0; k < recorded_.slots.size(); ++k) {
    const storage& then = recorded_.slots[k].recorded;
    const storage& now = *bound.of_slot[k];
    const auto [own, count] = blocks_of(then);
    if (count) places[count.get()] = count_memory(now).current().address();
    if (then.element == nullptr || room_in(then) == 0) continue;
    if (now.address() != then.address() && (!own || std::ranges::count(recorded_.pointed_at, own) > 0)) {
      throw error(
          "a vector has other memory than when a program was recorded, and it is pinned or a source functor points "
          "into it. Assign to it in place, or record the program again.");
    }
    if (now.address() != nullptr && !owners.try_emplace(now.address(), k).second)
      throw error("one of a program's vectors has been moved into another of them. Record the program again.");
    if (own) places[own.get()] = now.address();
  }
  return places;
}

command_list& replayer::commands_for(const binding& bound) {
  device_state& state = state_of(*recorded_.where);
  boost::container::small_vector<void*, 16> wanted{&state};
  for (std::size_t k = 0; k < bound.of_slot.size(); ++k) {
    wanted.push_back(bound.of_slot[k]->address());
    if (recorded_.slots[k].recorded.dynamic) wanted.push_back(count_memory(*bound.of_slot[k]).current().address());
  }
  const auto is_wanted = [&](const instance& each) { return std::ranges::equal(each.made_for, wanted); };
  if (const auto found = std::ranges::find_if(instances_, is_wanted); found != instances_.end()) {
    instances_.splice(instances_.begin(), instances_, found);
    return *instances_.front().commands;
  }

  if (instances_.size() == most_instances) instances_.pop_back();
  auto commands = std::make_unique<command_list>(state);
  relocation places = places_in(bound);
  std::vector<temporary> memory(temporaries_.size());
  for (std::size_t step = 0; step < recorded_.steps.size(); ++step) {
    for (std::size_t k = 0; k < memory.size(); ++k) {
      const block& wanted_block = *temporaries_[k].temporary;
      if (temporaries_[k].last_step + 1 == step) memory[k] = {};
      if (temporaries_[k].first_step != step) continue;
      memory[k] = allocate_temporary(*wanted_block.element, wanted_block.length(), *commands);
      places[&wanted_block] = memory[k].items;
    }
    add_step(relocated(recorded_.steps[step], places), *commands);
  }
  commands->finish();
  return *instances_.emplace_front(instance{{wanted.begin(), wanted.end()}, std::move(commands)}).commands;
}

/// All that a program writes shares the errors of its kernels, and those of all that it reads.
void replayer::pass_on_errors(const binding& bound, slot_pool::slot report, deferred_errors& errors) const {
  const auto held = errors.lock();
  status_ptr of_all = report ? errors.enter(std::move(report)) : nullptr;
  for (std::size_t k = 0; k < uses_.size(); ++k) {
    if (uses_[k].is_read && !recorded_.slots[k].is_new) of_all = errors.join(*bound.of_slot[k]->last_status, of_all);
  }
  for (std::size_t k = 0; k < uses_.size(); ++k) {
    if (!uses_[k].is_written) continue;
    storage& written = *bound.of_slot[k];
    const bool is_all_new = uses_[k].is_overwritten || recorded_.slots[k].is_new;
    *written.last_status = is_all_new ? of_all : errors.join(*written.last_status, of_all);
    if (recorded_.slots[k].recorded.dynamic) *count_memory(written).current().last_status = *written.last_status;
  }
}

void replayer::hand_over(binding& bound) const {
  for (std::size_t k = 0; k < uses_.size(); ++k) {
    if (recorded_.slots[k].recorded.dynamic && uses_[k].is_written) bound.of_slot[k]->dynamic->known = -1;
  }
  std::vector<std::pair<storage_ptr, storage>> moves;
  for (const auto& [k, other] : bound.fresh) {
    if (!recorded_.slots[k].is_new) moves.emplace_back(holder_of(recorded_.slots[k].variable), other);
  }
  for (const auto& [variable, slot, length] : recorded_.handovers) {
    storage& taken = moves.emplace_back(holder_of(variable), slot ? *bound.of_slot[*slot] : storage()).second;
    if (slot && length != recorded_.slots[*slot].recorded.length) taken.length = length;
  }
  for (auto& [variable, contents] : moves) {
    note_change(variable);
    *variable = std::move(contents);
  }
}

void replayer::prepare() {
  const scope::entry outside(nullptr);
  const stream_scope all(nullptr);
  if (!recorded_.where) return;
  const binding bound = bind();
  commands_for(bound);
  if (!bound.fresh.empty()) instances_.clear();  // A run gets other addresses.
}

void replayer::run_in_recording() {
  recording& outer = *recording::current();
  for (const recorded_program::slot& each : recorded_.slots) {
    if (each.is_new) continue;
    each.recorded.element != nullptr ? note_use(holder_of(each.variable)) : outer.note_use(each.variable, each.used);
  }
  binding bound = bind();
  relocation places = places_in(bound);
  std::vector<storage> memory;
  for (const lifetime& each : temporaries_) {
    const block& old = *each.temporary;
    places[&old] = memory.emplace_back(reserve(*old.element, old.length(), old.where)).data;
  }
  outer.add_program(recorded_, places);
  hand_over(bound);
}

void replayer::run(CUstream_st* on) {
  if (recording::current() != nullptr) return run_in_recording();
  if (scope* open = scope::current()) open->flush("a program runs");
  const scope::entry outside(nullptr);
  const std::scoped_lock held(lock_);
  binding bound = bind();
  if (recorded_.where) {
    command_list& commands = commands_for(bound);
    backend& engine = *commands.state().engine;
    const stream_scope on_stream(on);
    if ((!bound.fresh.empty() || !recorded_.handovers.empty()) && engine.is_capturing()) {
      throw error(
          "a program that swaps or resizes its vectors cannot be captured in another CUDA graph. Assign to them in "
          "place.");
    }
    for (std::size_t k = 0; k < uses_.size(); ++k) {
      storage& contents = *bound.of_slot[k];
      if (contents.length == 0 || !needs_preparing(contents, engine)) continue;
      const std::size_t bytes = contents.element != nullptr ? contents.length * contents.element->size : 1;
      prepare_access(contents, {contents.address(), bytes, uses_[k].is_written}, engine);
    }
    slot_pool::slot report = commands.run();
    if (report || !commands.state().errors.is_clear())
      pass_on_errors(bound, std::move(report), commands.state().errors);
  }
  hand_over(bound);
}

}  // namespace fuselage::detail::jit
