#include "jit/scopes/pending.hpp"

#include <algorithm>
#include <utility>

#include "fusion/graph/rewriting.hpp"

namespace fuselage::detail::jit {
namespace {

/// Joining more costs a test for each piece at each item.
constexpr std::size_t most_pieces = 4;

bool has_fixed_items(const pending_write& write) { return write.value && !has_dynamic_length(*write.value); }

/// Whether a byte lies outside a write, or starts one of its items.
bool is_between_items(const pending_write& write, std::uint64_t at) {
  return at <= write.range.first || at >= write.range.last ||
         (at - write.range.first) % write.value->element->size == 0;
}

/// The part of a write from one byte to another.
pending_write within(const pending_write& whole, std::uint64_t first, std::uint64_t last) {
  const std::uint32_t size = whole.value->element->size;
  const auto skipped = static_cast<std::int64_t>((first - whole.range.first) / size);
  const auto count = static_cast<std::int64_t>((last - first) / size);
  return {{whole.range.owner, first, last},
          whole.to.part(skipped, count),
          fusion::part_of(whole.value, skipped, count),
          nullptr,
          1,
          whole.from};
}

bool must_run_with(const pending_write& other, const pending_write& running) {
  const bool share_new_block = running.range.lacks_memory() && other.range.owner == running.range.owner;
  const bool share_effect = (running.root && other.root == running.root) || (!running.value && !other.value);
  const bool may_share_work = running.from->is_costly && other.from->is_costly;
  return share_new_block || share_effect || may_share_work || other.from->reads(running.range);
}

}  // namespace

void lineage::add(const read& more) {
  if (std::ranges::find(sources, more) == sources.end()) sources.push_back(more);
}

void lineage::include(const lineage& earlier) {
  constexpr std::size_t most_repeated_operations = 256;
  for (const read& each : earlier.sources) add(each);
  operations = std::min(operations + earlier.operations, most_repeated_operations);
  is_costly |= earlier.is_costly || operations == most_repeated_operations;
  evaluations = std::max(evaluations, earlier.evaluations);
  how.waits |= earlier.how.waits;
}

bool lineage::reads(const memory_range& range, bool only_unplanned) const {
  return std::ranges::any_of(
      sources, [&](const read& each) { return (each.is_unplanned || !only_unplanned) && each.range.overlaps(range); });
}

bool pending_write::can_give_up(const memory_range& overwritten) const {
  if (!range.overlaps(overwritten) || (value && overwritten.contains(range))) return true;
  return has_fixed_items(*this) && is_between_items(*this, overwritten.first) &&
         is_between_items(*this, overwritten.last);
}

void pending_writes::drop_dead() {
  std::erase_if(
      writes_, [](const pending_write& each) { return each.value && each.range.owner && each.range.owner->is_dead(); });
}

void pending_writes::overwrite(const memory_range& range) {
  std::vector<pending_write> kept;
  for (pending_write& each : writes_) {
    if (!each.range.overlaps(range)) {
      kept.push_back(std::move(each));
      continue;
    }
    if (each.range.first < range.first) kept.push_back(within(each, each.range.first, range.first));
    if (range.last < each.range.last) kept.push_back(within(each, range.last, each.range.last));
  }
  writes_ = std::move(kept);
}

std::vector<const pending_write*> pending_writes::sources_of(const input_use& use) const {
  if (use.is_written || use.needs_memory || use.ranges.size() != 1) return {};
  const node& input = *use.input;
  const memory_range& wanted = use.ranges[0];
  std::vector<const pending_write*> found;
  for (const pending_write& each : writes_) {
    if (!each.range.overlaps(wanted)) continue;
    if (!each.value || each.value->element != input.element || (use.may_repeat && each.from->is_costly)) return {};
    found.push_back(&each);
  }
  if (found.empty()) return {};

  if (has_dynamic_length(input)) {
    if (has_fixed_items(*found[0]) || found[0]->range != wanted) found.clear();
    return found;
  }
  // The rest of a new block has never been written, so a pointer to its start can be meant only for the one value.
  if (input.has_pointers) {
    const bool is_at_start =
        wanted.lacks_memory() && fusion::memory_of(input)->address(*input.element) == wanted.owner->first;
    if (!is_at_start || found.size() > 1 || found[0]->range.first != 0 || !has_fixed_items(*found[0])) found.clear();
    return found;
  }

  // Pieces of memory that exists are better stored: an update in place would need a temporary for them.
  if (found.size() > (wanted.lacks_memory() ? most_pieces : 1)) return {};
  std::ranges::sort(found, {}, [](const pending_write* each) { return each->range.first; });
  std::uint64_t reached = wanted.first;
  for (const pending_write* each : found) {
    if (each->range.first > reached || !has_fixed_items(*each) || !is_between_items(*each, reached)) return {};
    reached = each->range.last;
  }
  if (reached < wanted.last) found.clear();
  return found;
}

std::vector<pending_write> pending_writes::take(const filter& is_wanted) {
  std::vector<bool> is_taken(writes_.size());
  std::vector<std::size_t> unvisited;
  const auto mark = [&](const auto& test) {
    for (std::size_t k = 0; k < writes_.size(); ++k) {
      if (is_taken[k] || !test(writes_[k])) continue;
      is_taken[k] = true;
      unvisited.push_back(k);
    }
  };
  mark(is_wanted);
  if (unvisited.empty()) return {};
  while (!unvisited.empty()) {
    const pending_write& running = writes_[unvisited.back()];
    unvisited.pop_back();
    mark([&](const pending_write& other) { return must_run_with(other, running); });
  }

  std::vector<pending_write> taken;
  std::vector<pending_write> kept;
  for (std::size_t k = 0; k < writes_.size(); ++k) (is_taken[k] ? taken : kept).push_back(std::move(writes_[k]));
  writes_ = std::move(kept);
  return taken;
}

node_ptr value_of(const input_use& use, const std::vector<const pending_write*>& sources) {
  const node& input = *use.input;
  if (has_dynamic_length(input) || input.has_pointers) return fusion::with_rank(sources[0]->value, rank::sequence);
  const memory_range& wanted = use.ranges[0];
  node_ptr all;
  for (const pending_write* each : sources) {
    node_ptr piece =
        within(*each, std::max(wanted.first, each->range.first), std::min(wanted.last, each->range.last)).value;
    all = all ? fusion::end_to_end(std::move(all), std::move(piece)) : std::move(piece);
  }
  return fusion::with_rank(std::move(all), input.shape);
}

const options& options_of(const std::vector<pending_write>& writes) {
  return std::ranges::min(writes, {}, [](const pending_write& each) { return each.from->is_new_vector; }).from->how;
}

std::vector<node_ptr> effects_of(const std::vector<pending_write>& writes) {
  // Neighbours of one length share a kernel. Values may be stored in any order, but keep their side of other effects.
  std::vector<const pending_write*> in_order;
  for (const pending_write& each : writes) {
    auto at = in_order.end();
    while (each.value && at != in_order.begin() && at[-1]->value && length_of(*at[-1]->value) < length_of(*each.value))
      --at;
    in_order.insert(at, &each);
  }

  std::vector<node_ptr> effects;
  for (const pending_write* each : in_order) {
    if (each->root && std::cmp_equal(std::ranges::count(writes, each->root, &pending_write::root), each->parts)) {
      if (std::ranges::find(effects, each->root) == effects.end()) effects.push_back(each->root);
    } else if (each->value) {
      effects.push_back(make_store(each->value, {make_input(each->value->element, each->to, each->value->shape)}));
    }
  }
  return effects;
}

}  // namespace fuselage::detail::jit
