#include "jit/scopes/scope.hpp"

#include <algorithm>
#include <atomic>
#include <fuselage/detail/linked_function.hpp>
#include <set>
#include <tuple>
#include <utility>

#include "fusion/graph/own_items.hpp"
#include "fusion/graph/rewriting.hpp"
#include "jit/access.hpp"
#include "jit/devices.hpp"
#include "jit/memory.hpp"

namespace fuselage::detail {
namespace jit {
namespace {

thread_local scope* open_scope = nullptr;

// A batch ends after the first number of statements, at one that repeats its first, so that a loop's batches are alike
// and compile once. It ends at the second number in any case.
constexpr std::size_t usual_statements = 32;
constexpr std::size_t most_statements = 128;
constexpr std::size_t most_batch_nodes = 1 << 14;

/// Of vectors that have died, and that deferred work has yet to read.
constexpr std::size_t most_dead_bytes = 256 << 20;

bool everything(const pending_write&) { return true; }

bool can_share_evaluation(const lineage& earlier, const statement& next) {
  const auto all_of = [](const options& each) {
    return std::tie(each.fast_math, each.unchecked, each.reproducible, each.stream);
  };
  return earlier.how.where == next.how.where &&
         (earlier.is_new_vector || next.is_new_vector || all_of(earlier.how) == all_of(next.how));
}

std::size_t dead_bytes_in(const pending_writes& pending) {
  std::set<const block*> dead;
  for (const pending_write& write : pending.all()) {
    for (const lineage::read& each : write.from->sources) {
      if (each.range.owner && each.range.owner->items != nullptr && each.range.owner->is_dead())
        dead.insert(each.range.owner.get());
    }
  }
  std::size_t bytes = 0;
  for (const block* each : dead) bytes += each->bytes;
  return bytes;
}

/// An input's memory, whatever its variable is given later. It keeps the memory alive, but not the vector.
view snapshot_of(const input_use& use) {
  view taken = *fusion::memory_of(*use.input);
  storage& now = taken.current();
  if (now.is_pinned && !now.where.is_gpu()) receive_status(now);
  const auto copy = std::make_shared<storage>();
  if (use.ranges.empty()) return {copy};

  copy->allocation = use.ranges[0].owner ? use.ranges[0].owner : now.allocation;
  copy->data = now.address();
  copy->length = taken.whole_length;
  copy->where = now.where;
  copy->is_pinned = now.is_pinned;
  copy->home = now.home;
  if (taken.dynamic) {
    copy->dynamic = std::make_shared<dynamic_length>();
    copy->dynamic->grown_from = taken.dynamic->grown_from;
  }
  const auto held = state_of(now.where).errors.lock();
  if (use.is_written) {
    copy->last_status = now.last_status.share();
  } else {
    *copy->last_status = *now.last_status;
  }
  return {copy, taken.offset, taken.length, taken.whole_length, copy->dynamic, taken.reach};
}

}  // namespace

scope::entry::entry(scope* entered) : outer_(std::exchange(open_scope, entered)) {}
scope::entry::~entry() { open_scope = outer_; }

scope::scope() {
  static std::atomic<std::uint64_t> serials = 0;
  serial_ = ++serials;
}

scope* scope::current() { return open_scope; }

storage scope::reserve(const layout& element, std::int64_t length, device where) {
  storage made = describe(element, length, where);
  if (length == 0 || !list_placeholder(made)) return allocate(element, length, where);
  const block_ptr added = block_at(made.data);
  added->made_in = serial_;
  if (placeholders_.size() == placeholders_.capacity()) {
    std::erase_if(placeholders_, [](const std::weak_ptr<block>& each) { return each.expired(); });
    placeholders_.reserve(2 * placeholders_.size());
  }
  placeholders_.push_back(added);
  return made;
}

void scope::assign(node_ptr value, const view& to) {
  const node_ptr destination = make_input(value->element, to, rank::sequence);
  add({{make_store(std::move(value), {destination})}, {}});
}

void scope::clear(const layout& element, const view& to) {
  const node_ptr destination = make_input(&element, to, rank::sequence);
  statement zeros({make_store(fusion::copies_of(element, nullptr, to.length), {destination})}, {});
  zeros.is_new_vector = ranges_of(element, to)[0].lacks_memory();
  add(zeros);
}

bool scope::has_work_on(const layout& element, const view& items) const {
  const memory_range range = ranges_of(element, items).at(0);
  return range.lacks_memory() || std::ranges::any_of(pending_.all(), [&](const pending_write& each) {
           return each.range.overlaps(range) || each.from->reads(range);
         });
}

void scope::defer(const statement& given, storage* results) {
  std::vector<node_ptr> effects;
  for (const node_ptr& root : given.roots) {
    if (is_effect(*root)) {
      std::ranges::copy(given.roots.size() == 1 ? as_assignments(root) : std::vector{root},
                        std::back_inserter(effects));
    } else if (const std::int64_t length = length_of(*root); has_dynamic_length(*root)) {
      *results = reserve_dynamic(*root->element, length, std::min(length, given.longest_known), *given.how.where);
      effects.push_back(store_with_count(root, *results++));
    } else {
      *results = reserve(*root->element, length, *given.how.where);
      effects.push_back(make_store(make_flat(root), {make_input(root->element, room_of(*results++), root->shape)}));
    }
  }
  effects == given.roots ? add(given) : add({std::move(effects), given.how});
}

/// The same effect in a form whose values later statements can use, if there is one.
std::vector<node_ptr> scope::as_assignments(const node_ptr& effect) const {
  if (std::holds_alternative<fusion::stages::store>(effect->op) && effect->inputs.size() == 2) {
    const node_ptr& items = effect->inputs[0].to;
    const node& to = *effect->inputs[1].to;
    storage& contents = fusion::memory_of(to)->current();
    if (has_dynamic_length(to) && is_same_length(*items, to) && is_placeholder(contents.address()) &&
        !block_at(contents.data)->is_stored)
      return {store_with_count(items, contents)};
  }
  std::vector<node_ptr> stores = fusion::as_stores(*effect, [&](const node& items) {
    const memory_ranges wanted = ranges_of(*items.element, *fusion::memory_of(items));
    return !wanted.empty() && std::ranges::any_of(pending_.all(), [&](const pending_write& each) {
      return each.value && each.range.contains(wanted[0]);
    });
  });
  return stores.empty() ? std::vector{effect} : stores;
}

void scope::add(const statement& given) {
  limit_batch(given);
  resolved as = resolve(given);
  as.from->is_new_vector = given.is_new_vector;
  for (const node_ptr& root : as.roots) {
    given.is_assignment ? add_assignment(root, as.from) : pending_.add({{}, {}, nullptr, root, 1, as.from});
  }
  if (!given.is_assignment) {
    for (const pending_write& each : as.written) pending_.add(each);
  }
  after_adding(given, as);
}

void scope::add_assignment(const node_ptr& root, const std::shared_ptr<lineage>& from) {
  const node* prefix = prefix_store_in(*root);
  const std::size_t parts = prefix != nullptr ? 2 : root->inputs.size() - 1;
  const auto add_part = [&](node_ptr value, const node& to) {
    const view& memory = *fusion::memory_of(to);
    const memory_range range = ranges_of(*to.element, memory)[0];
    pending_.overwrite(range);
    pending_.add({range, memory, std::move(value), root, parts, from});
  };

  if (prefix != nullptr) {
    add_part(prefix->inputs[0].to, *prefix->inputs[1].to);
    return add_part(count_of(prefix->inputs[0].to), *root->inputs[1].to);
  }
  std::uint32_t leaf = 0;
  for (std::size_t k = 1; k <= parts; ++k) {
    const node& to = *root->inputs[k].to;
    add_part(fusion::member_of(root->inputs[0].to, *to.element, leaf), to);
    leaf += to.element->fields.size();
  }
}

void scope::limit_batch(const statement& next) {
  pending_.drop_dead();
  if (statements_ >= (next.key == first_key_ ? usual_statements : most_statements) ||
      nodes_ + next.nodes.size() > most_batch_nodes)
    run_pending(everything, "the batch is full");
  if (dead_bytes_in(pending_) > most_dead_bytes) run_pending(everything, "vectors that have died hold much memory");
  if (pending_.all().empty()) {
    statements_ = nodes_ = 0;
    first_key_ = next.key;
  }
  ++statements_;
  nodes_ += next.nodes.size();
}

void scope::clear_the_way(const statement& given) {
  run_pending([&](const pending_write& each) { return !can_share_evaluation(*each.from, given); },
              "the next statement has another device, stream or option");
  if (given.may_follow_pointers) {
    run_pending([](const pending_write& each) { return !each.from->is_new_vector; },
                "a source functor may hold a pointer");
  }

  for (const input_use& use : given.inputs) {
    for (const memory_range& range : use.is_written ? use.ranges : memory_ranges()) {
      // A value that has no memory may die unstored, so it stays if the planner can keep its read ahead of this write.
      const auto is_in_the_way = [&](const pending_write& each) {
        if (given.is_assignment) return !each.can_give_up(range) || each.from->reads(range, true);
        return each.from->reads(range, each.range.lacks_memory() && !use.input->has_pointers);
      };
      run_pending(is_in_the_way, "the next statement overwrites what it uses");
      if (!given.is_assignment) settle(range, false, "the next statement changes only some of its items");
    }
  }
  // Storing one value may store others, on which an input that was passed earlier counted.
  std::size_t before = 0;
  do {
    before = pending_.all().size();
    for (const input_use& use : given.inputs) {
      if (!use.is_read || !pending_.sources_of(use).empty()) continue;
      for (const memory_range& range : use.ranges) settle(range, false, "the next statement needs its items in memory");
    }
  } while (pending_.all().size() != before);
}

scope::resolved scope::resolve(const statement& given) {
  pending_.drop_dead();
  clear_the_way(given);

  resolved made{{}, std::make_shared<lineage>(lineage{given.how})};
  made.from->include({.how = {}, .operations = given.operations, .is_costly = given.is_costly});
  auto use = given.inputs.begin();
  made.roots = fusion::with_inputs_replaced(given.roots, given.nodes, [&](const node& input, const node_ptr& count) {
    const input_use& own = *use++;
    if (const auto sources = pending_.sources_of(own); !sources.empty()) {
      for (const pending_write* each : sources) made.from->include(*made.used.emplace_back(each)->from);
      return value_of(own, sources);
    }
    const view memory = snapshot_of(own);
    for (const memory_range& range : own.ranges) {
      if (own.is_written) made.written.push_back({range, memory, nullptr, nullptr, 1, made.from});
      if (own.is_read) made.from->add({range, input.has_pointers || own.needs_memory});
    }
    return fusion::input_on(input, memory, count);
  });
  return made;
}

void scope::run_pending(const pending_writes::filter& is_wanted, const char* reason) {
  pending_.drop_dead();
  if (std::vector<pending_write> taken = pending_.take(is_wanted); !taken.empty()) carry_out(std::move(taken), reason);
}

void scope::run_statement(const resolved& added, const char* reason) {
  run_pending([&](const pending_write& each) { return each.from == added.from; }, reason);
}

void scope::store_destinations(const std::vector<pending_write>& writes) {
  for (const pending_write& each : writes) {
    if (each.range.lacks_memory()) make_stored(each.range.owner);
  }
}

void scope::settle(const memory_range& range, bool and_readers, const char* reason) {
  const memory_range written = range.lacks_memory() ? memory_range{range.owner, 0, range.owner->bytes} : range;
  run_pending(
      [&](const pending_write& each) {
        return each.range.overlaps(written) || (and_readers && each.from->reads(range));
      },
      reason);
  if (!range.lacks_memory()) return;
  if (range.owner->made_in != serial_) refuse_placeholder();
  make_stored(range.owner);
}

void scope::flush(const char* reason) {
  run_pending(everything, reason);
  for (const std::weak_ptr<block>& each : std::exchange(placeholders_, {})) {
    if (const block_ptr unset = each.lock(); unset && !unset->is_stored && !unset->is_dead()) make_stored(unset);
  }
}

}  // namespace jit

namespace {

/// A linked functor that takes a pointer does so in a kernel, for which the scope has already cleared the way.
void expose(const void* address, bool is_taken) {
  jit::scope* open = jit::scope::current();
  if (open != nullptr && address != nullptr && !is_in_linked_call()) open->expose(address, is_taken);
}

}  // namespace

void* take_pointer(const void* address) {
  expose(address, true);
  void* const real = resolve_placeholder(address);
  if (is_placeholder(real) && jit::block_at(real)) jit::refuse_placeholder();
  return real;
}

void await_pointer(const void* address) {
  if (jit::scope::current() == nullptr || is_in_linked_call()) return;
  expose(address, true);
  jit::state_of(current_device()).engine->wait();
}

void note_raw_pointer(const void* address) { expose(address, false); }

}  // namespace fuselage::detail
