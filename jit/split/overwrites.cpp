#include "jit/split/overwrites.hpp"

#include <algorithm>

#include "fusion/graph/rewriting.hpp"
#include "jit/backend.hpp"

namespace fuselage::detail::jit {
namespace {

namespace stages = fusion::stages;
using fusion::is_one_of;

std::uint64_t start_of_input(const node& input) {
  return bits_of_address(fusion::memory_of(input)->address(*input.element));
}

bool inputs_overlap(const node& a, const node& b) {
  const auto end_of = [](const node& input) { return start_of_input(input) + length_of(input) * input.element->size; };
  return start_of_input(a) < end_of(b) && start_of_input(b) < end_of(a);
}

/// Whether it takes one pass, in which each chunk reads no item before the first that it writes.
bool only_moves_forward(const fusion::split::graph& all) {
  const auto is_forward = [&](const node* stage) {
    const auto is_fit = [](const fusion::edge& input) {
      const bool is_total = is_one_of<stages::reduce, stages::store_prefix>(*input.to);
      return !is_total && (!is_table(input.as) || fusion::memory_of(*input.to) != nullptr);
    };
    return std::ranges::all_of(stage->inputs, is_fit) &&
           (is_one_of<stages::input, stages::known_length, stages::map, stages::label, stages::tabulate,
                      stages::reshape, stages::scan, stages::reduce, stages::store, stages::store_prefix>(*stage) ||
            (is_one_of<stages::filter>(*stage) && all.roots().size() == 1));
  };
  return std::ranges::all_of(all.nodes(), is_forward);
}

}  // namespace

std::vector<const node*> overwritten_too_early(const fusion::split::graph& all) {
  std::vector<std::pair<const node*, const fusion::edge*>> uses;
  for (const node* stage : all.nodes()) {
    for (const fusion::edge& input : stage->inputs) {
      if (fusion::memory_of(*input.to) != nullptr) uses.emplace_back(stage, &input);
    }
  }
  std::vector<fusion::edge> results;
  for (const node_ptr& root : all.roots()) {
    if (fusion::memory_of(*root) != nullptr) results.push_back({root, fusion::use::item});
  }
  for (const fusion::edge& each : results) uses.emplace_back(nullptr, &each);

  const bool is_forward = only_moves_forward(all);
  std::vector<const node*> found;
  for (const auto& [writer, write] : uses) {
    if (!is_written(write->as)) continue;
    const node& to = *write->to;
    for (const auto& [reader, read] : uses) {
      const node& from = *read->to;
      if (is_written(read->as) || !inputs_overlap(to, from)) continue;
      if (!is_one_of<stages::store, stages::store_prefix>(*writer)) {
        if (!all.is_whole(*writer) || writer->element != nullptr)
          all.refuse("a functor that writes to memory which the evaluation also reads");
        continue;
      }
      const bool is_in_place = start_of_input(to) == start_of_input(from) && to.element->size == from.element->size &&
                               length_of(to) == length_of(from) && !all.is_whole(from) && !is_table(read->as);
      if (!is_forward || !is_in_place) found.push_back(&to);
    }
  }
  return found;
}

}  // namespace fuselage::detail::jit
