#include "jit/split/part_runner.hpp"

#include <bit>
#include <fuselage/error.hpp>
#include <map>

#include "jit/devices.hpp"
#include "jit/memory.hpp"

namespace fuselage::detail::jit {
namespace {

using fusion::memory_of;
using request_kind = fusion::split::request::kind;

/// In a dry run every item survives each filter. An expansion has no bound, so it gets an arbitrary length.
std::int64_t supposed_length(const node& items) {
  constexpr std::int64_t arbitrary = 1 << 20;
  return has_dynamic_length(items) && fusion::is_unbounded(length_of(items)) ? arbitrary : length_of(items);
}

bool is_in_memory(const node& value) { return memory_of(value) != nullptr && !has_dynamic_length(value); }

}  // namespace

part_runner::part_runner(const options& how, dry_run* listed)
    : how_(how), listed_(listed), next_address_(last_placeholder) {
  how_.stream.reset();
  how_.chunks = nullptr;
  how_.waits = true;
  if (listed != nullptr) listed->how = how_;
}

node_ptr part_runner::own(storage contents, const layout& element, rank shape) {
  const view memory = variable(std::move(contents)).whole();
  std::erase_if(made_, [](const std::weak_ptr<storage>& each) { return each.expired(); });
  made_.insert(memory.owner);
  return make_input(&element, memory, shape);
}

node_ptr part_runner::allocate(const layout& element, std::int64_t length, rank shape) {
  if (!is_dry_run()) return own(detail::allocate(element, length, where()), element, shape);
  storage made;
  made.length = length;
  made.where = where();
  made.data = std::bit_cast<void*>(next_address_);
  next_address_ += (bytes_of(element, length) / backend::alignment + 1) * backend::alignment;
  return own(std::move(made), element, shape);
}

node_ptr part_runner::from_host(const layout& element, std::string_view bytes) {
  node_ptr made = allocate(element, std::ssize(bytes) / element.size);
  if (!is_dry_run()) copy_from_host(element, bytes.data(), *memory_of(*made));
  return made;
}

std::string part_runner::to_host(const node& input) const {
  std::string bytes(length_of(input) * input.element->size, '\0');
  if (!is_dry_run() && !bytes.empty()) copy_to_host(*input.element, *memory_of(input), bytes.data());
  return bytes;
}

std::vector<node_ptr> part_runner::run(std::span<const node_ptr> roots) {
  std::map<const node*, node_ptr> results;
  std::vector<node_ptr> wanted;
  for (const node_ptr& root : roots) {
    if (!results.try_emplace(root.get(), root).second) continue;
    if (!is_in_memory(*root)) {
      wanted.push_back(root);
    } else if (!is_dry_run() && length_of(*root) > 0) {
      await_contents(*root->element, *memory_of(*root));
    }
  }

  std::vector<storage> made(wanted.size());
  if (is_dry_run() && !wanted.empty()) {
    listed_->steps.push_back({wanted});
  } else if (!wanted.empty()) {
    try {
      detail::run(wanted.data(), wanted.size(), how_, made.data());
    } catch (const error&) {
      // It is thrown now, so no later `wait` is to throw it again, on this rank alone.
      deferred_errors& errors = state_of(where()).errors;
      errors.take_first_error(state_of(where()).engine->stream_id());
      throw;
    }
  }
  auto next = made.begin();
  for (const node_ptr& root : wanted) {
    if (is_effect(*root)) continue;
    results[root.get()] = is_dry_run() ? allocate(*root->element, supposed_length(*root), root->shape)
                                       : own(std::move(*next++), *root->element, root->shape);
  }
  std::vector<node_ptr> all;
  for (const node_ptr& root : roots) all.push_back(results[root.get()]);
  return all;
}

node_ptr part_runner::join(std::vector<node_ptr> sequences) {
  node_ptr first = sequences[0];
  std::erase_if(sequences, [](const node_ptr& each) { return length_of(*each) == 0; });
  if (sequences.size() <= 1) return sequences.empty() ? first : sequences[0];
  sequences = run(sequences);
  std::int64_t length = 0;
  for (const node_ptr& each : sequences) length += length_of(*each);
  node_ptr all = allocate(*first->element, length);
  length = 0;
  for (const node_ptr& each : sequences) {
    if (!is_dry_run()) copy_memory(*all->element, *memory_of(*each), memory_of(*all)->part(length, length_of(*each)));
    length += length_of(*each);
  }
  return all;
}

std::vector<contribution> part_runner::contribute(std::span<const fusion::split::request> requests,
                                                  std::span<node_ptr> others) {
  std::vector<node_ptr> roots(others.begin(), others.end());
  const auto needs_nothing = [](const fusion::split::request& each) {
    const bool is_empty = each.items->shape == rank::sequence && length_of(*each.items) == 0 && !each.items->effects;
    return !has_dynamic_length(*each.items) && (each.what == request_kind::count || (is_empty && !each.numbers));
  };
  for (const fusion::split::request& each : requests) {
    if (needs_nothing(each)) continue;
    roots.push_back(each.what == request_kind::count ? count_of(each.items) : each.items);
    if (each.numbers) roots.push_back(each.numbers);
  }
  const std::vector<node_ptr> results = run(roots);
  std::copy_n(results.begin(), others.size(), others.begin());

  auto next = results.begin() + std::ssize(others);
  const auto read_numbers = [&](std::int64_t supposed) {
    const node& input = **next++;
    std::vector numbers(length_of(input), supposed);
    if (!is_dry_run()) copy_to_host(*input.element, *memory_of(input), numbers.data());
    return numbers;
  };
  std::vector<contribution> all;
  for (const fusion::split::request& each : requests) {
    contribution& made = all.emplace_back();
    if (each.what == request_kind::count) {
      made.count = needs_nothing(each) ? length_of(*each.items) : read_numbers(supposed_length(*each.items))[0];
      continue;
    }
    made.items = needs_nothing(each) ? allocate(*each.items->element, 0) : *next++;
    if (each.what == request_kind::route) {
      made.numbers = read_numbers(length_of(*made.items) / length_of(*each.numbers));
    } else if (each.numbers && read_numbers(1)[0] == 0) {
      made.items = allocate(*each.items->element, 0);
    }
    made.count = length_of(*made.items);
  }
  return all;
}

storage part_runner::release(const node_ptr& input) {
  const view& memory = *memory_of(*input);
  if (is_dry_run()) return {};
  if (memory.length == memory.whole_length && made_.erase(memory.owner) > 0) return memory.current();
  return allocate_copy(*input->element, memory, where());
}

void part_runner::note(std::string transfer, std::int64_t bytes) {
  if (is_dry_run()) listed_->steps.push_back({{}, {std::move(transfer), bytes}});
}

void part_runner::repeat_steps(std::size_t first, std::int64_t chunks) {
  for (std::size_t k = first; k < steps_listed(); ++k) listed_->steps[k].transfer.times = chunks;
}

}  // namespace fuselage::detail::jit
