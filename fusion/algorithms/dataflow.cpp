#include "fusion/algorithms/dataflow.hpp"

#include <algorithm>

namespace fuselage::detail::fusion {

dataflow::dataflow(std::span<const value> roots, const module& stages, size_table& sizes)
    : fast_math(stages.fast_math), unchecked(stages.unchecked), sizes_(sizes), stated_roots_(stages.roots.size()) {
  for (const value& root : roots) roots_.push_back(visit(root));
  ids_ = {};
  compare_memory(stages.memory);
  find_shared();
  compare_lengths();
  compare_rows();
}

// Users go before their operands, so that a long chain needs no recursion.
dataflow::~dataflow() {
  while (!entries_.empty()) entries_.pop_back();
}

// The deepest operand goes first, so that few values are alive at once where a long graph must be split.
node_id dataflow::visit(const value& root) {
  for (std::vector<const value*> pending{&root}; !pending.empty();) {
    const value& top = *pending.back();
    const std::size_t before = pending.size();
    for (std::size_t slot = ids_.contains(top.get()) ? 0 : top->operands.size(); slot-- > 0;) {
      if (const value& operand = top->operands[slot].to; !ids_.contains(operand.get())) pending.push_back(&operand);
    }
    if (pending.size() > before) {
      const auto waiting = pending.rbegin() + static_cast<std::ptrdiff_t>(pending.size() - before);
      const auto deepest =
          std::max_element(pending.rbegin(), waiting, [](auto* a, auto* b) { return (*a)->depth < (*b)->depth; });
      std::rotate(pending.rbegin(), deepest, deepest + 1);
      continue;
    }
    pending.pop_back();
    if (!ids_.emplace(top.get(), node_count()).second) continue;
    if (top->is<primitives::input>()) inputs_.push_back(node_count());
    entries_.push_back({top, static_cast<std::uint32_t>(operands_.size())});
    for (const primitive::edge& operand : top->operands) operands_.push_back(ids_.at(operand.to.get()));
  }
  return ids_.at(root.get());
}

void dataflow::compare_memory(const std::vector<memory_class>& memory) {
  std::vector<node_id> first_on(memory.size(), none);
  std::vector<node_id> first_overlapping(memory.size(), none);
  for (const node_id id : inputs_) {
    const memory_class& its = memory[(*this)[id].as<primitives::input>().number];
    entries_[id].is = {.buffer = first_on[its.same] = std::min(first_on[its.same], id),
                       .overlap = first_overlapping[its.overlap] = std::min(first_overlapping[its.overlap], id),
                       .written = its.written,
                       .aligned = its.aligned,
                       .open = its.open};
  }
}

void dataflow::find_shared() {
  std::vector<node_id> user(node_count(), none);
  for (const node_id root : roots_) user[root] = root;
  for (node_id id = 0; id < node_count(); ++id) {
    for (const node_id operand : operands(id)) {
      entries_[operand].is.is_shared |= user[operand] != none && user[operand] != id;
      user[operand] = id;
    }
  }
}

void dataflow::compare_lengths() {
  std::vector<node_id> compared;
  for (const node_id root : roots_) {
    const primitive& n = (*this)[root];
    if (!n.single && !n.is_counted() && !n.is<primitives::grid>()) compared.push_back(root);
  }
  for (node_id id = 0; id < node_count(); ++id) {
    if ((*this)[id].reduces_or_compacts() && !(*this)[domain(id)].is_counted()) compared.push_back(domain(id));
  }
  std::sort(compared.begin(), compared.end());
  std::vector<size> lengths;
  lengths.reserve(compared.size());
  for (const node_id id : compared) lengths.push_back((*this)[id].length);
  const std::vector<std::size_t> firsts = sizes_.find_equal(lengths);
  for (std::size_t k = 0; k < compared.size(); ++k) entries_[compared[k]].is.same_length = compared[firsts[k]];
}

void dataflow::compare_rows() {
  std::vector<node_id> firsts;
  for (node_id id = 0; id < node_count(); ++id) {
    const row_shape* own = (*this)[id].rows();
    if (own == nullptr) continue;
    const auto same = std::find_if(firsts.begin(), firsts.end(), [&](node_id first) {
      const row_shape& other = *(*this)[first].rows();
      return other.is_columns() == own->is_columns() && other.width == own->width && other.chunk == own->chunk &&
             other.stride == own->stride;
    });
    entries_[id].is.same_rows = same != firsts.end() ? *same : firsts.emplace_back(id);
  }
}

}  // namespace fuselage::detail::fusion
