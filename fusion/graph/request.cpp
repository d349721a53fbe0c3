#include "fusion/graph/request.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <tuple>

namespace fuselage::detail::fusion {
namespace {

/// This many nodes are found by a search, which spares a small graph the hash table's allocations.
constexpr node_id searched_nodes = 32;

/// What every node puts in the key. Has no padding.
struct node_heading {
  const void* name;
  const void* element;
  std::uint32_t kind;
  std::uint32_t inputs;
};

}  // namespace

template <class T>
void request::write(const T* items, std::size_t count) {
  static_assert(std::has_unique_object_representations_v<T>, "padding would make equal graphs hash apart");
  const std::size_t bytes = count * sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer
  if (bytes == 0) return;
  if (key_size_ + bytes > key_bytes_.size()) key_bytes_.resize(2 * (key_size_ + bytes));
  std::memcpy(key_bytes_.data() + key_size_, items, bytes);
  key_size_ += bytes;
}

void request::assign(std::span<const node_ptr> roots, const options& how) {
  nodes_.clear();
  input_of_.clear();
  roots_.clear();
  memory_.clear();
  bound_.inputs.clear();
  bound_.values.clear();
  pending_.clear();
  key_size_ = 0;
  if (!later_ids_.empty()) later_ids_ = {};
  fast_math_ = how.fast_math;
  unchecked_ = how.unchecked;
  reproducible_ = how.reproducible;
  for (const node_ptr& root : roots) {
    if (root->row != nullptr) refuse_row_as_root();
    roots_.push_back(visit(root.get()));
  }
  compare_memory();
  join_open_memory();
  for (input_id id = 0; id < memory_.size(); ++id) bound_.inputs[id].written = memory_[id].written;
}

node_id request::find(const node* wanted) const {
  for (node_id id = 0; id < std::min<std::size_t>(nodes_.size(), searched_nodes); ++id) {
    if (nodes_[id] == wanted) return id;
  }
  if (later_ids_.empty()) return none;
  const auto known = later_ids_.find(wanted);
  return known == later_ids_.end() ? none : known->second;
}

node_id request::visit(const node* root) {
  if (const node_id known = find(root); known != none) return known;
  pending_.emplace_back(root, 0);
  while (!pending_.empty()) {
    auto& [top, next] = pending_.back();
    if (next == top->inputs.size()) {
      append(*top);
      pending_.pop_back();
    } else if (const node* input = top->inputs[next++].to.get(); find(input) == none) {
      pending_.emplace_back(input, 0);
    }
  }
  return static_cast<node_id>(nodes_.size() - 1);
}

void request::append(const node& added) {
  const auto id = static_cast<node_id>(nodes_.size());
  if (id >= max_nodes) refuse_large_graph();
  if (id >= searched_nodes) later_ids_.emplace(&added, id);
  nodes_.push_back(&added);
  input_of_.push_back(none);

  const node_heading heading{added.name, added.element, static_cast<std::uint32_t>(added.op.index()),
                             static_cast<std::uint32_t>(added.inputs.size())};
  write(&heading, 1);
  for (const auto& [input, as] : added.inputs) {
    const std::array<std::uint32_t, 2> link{find(input.get()), static_cast<std::uint32_t>(as)};
    write(link.data(), link.size());
    if (is_written(as) && input_of_[link[0]] != none) memory_[input_of_[link[0]]].written = true;
  }

  const auto bind_memory = [&](const view& memory) {
    void* address = memory.address(*added.element);
    input_of_.back() = memory_.size();
    bound_.inputs.push_back({&memory, added.element, address, false});
    memory_.push_back({.aligned = reinterpret_cast<std::uintptr_t>(address) % packet_bytes == 0,
                       .open = memory.reach == view_extent::open,
                       .is_sequence = added.shape == rank::sequence});
  };
  const auto write_functor = [&](const functor& given) {
    const std::array<std::size_t, 2> counts{given.code ? given.code->statements.size() + 1 : 0, given.inputs};
    write(counts.data(), counts.size());
    if (!given.code) return;
    write(given.code->statements.data(), given.code->statements.size());
    for (const callee& called : given.code->callees) {
      write(called.text->key.data(), called.text->key.size());
      write(&called.signature, 1);
    }
    bound_.values.insert(bound_.values.end(), given.code->numbers.begin(), given.code->numbers.end());
  };
  const auto write_text = [&](const std::string& text) {
    const std::size_t length = text.size();
    write(&length, 1);
    write(text.data(), length);
  };
  each_field(added.op, cases{bind_memory, write_functor, write_text,
                             [&](const size& bound) { bound_.values.push_back(bound.number()); },
                             [&](const auto& structure) { write(&structure, 1); }});
}

module request::to_module(size_table& sizes) const {
  module made{{}, roots_, memory_, fast_math_, unchecked_, reproducible_};
  made.nodes.reserve(nodes_.size());
  binding_id next = 0;
  const auto bind_numbers = [&](functor& given) {
    if (!given.code) return;
    given.code = std::make_shared<function>(*given.code);
    std::iota(given.code->numbers.begin(), given.code->numbers.end(), next);
    next += given.code->numbers.size();
  };
  for (const node* each : nodes_) {
    module::node& copy = made.nodes.emplace_back(module::node{each->op,
                                                              each->name,
                                                              each->element,
                                                              each->shape,
                                                              each->over.dynamic != nullptr,
                                                              each->row != nullptr ? find(each->row) : none,
                                                              {}});
    for (const auto& [input, as] : each->inputs) copy.inputs.push_back({find(input.get()), as});
    each_field(copy.op, cases{bind_numbers, [&](size& bound) { bound = sizes[next++]; },
                              [](view& memory) { memory = {}; }, [](const auto&) {}});
  }
  return made;
}

void request::compare_memory() {
  sorted_memory_.clear();
  for (input_id id = 0; id < memory_.size(); ++id) {
    const bindings::input& input = bound_.inputs[id];
    const auto start = reinterpret_cast<std::uintptr_t>(input.address);
    const std::uintptr_t known =
        memory_[id].open ? std::min<std::int64_t>(input.memory->length, 1) : input.memory->length;
    const std::uintptr_t rank = !memory_[id].is_sequence ? 1 : memory_[id].open ? 2 : 0;
    sorted_memory_.push_back(
        {start, start + known * input.element->size, reinterpret_cast<std::uintptr_t>(input.element) + rank, id});
  }
  std::sort(sorted_memory_.begin(), sorted_memory_.end(), [](const range& a, const range& b) {
    return a.start != b.start ? a.start < b.start : std::tie(a.end, a.form, a.input) < std::tie(b.end, b.form, b.input);
  });

  for (auto first = sorted_memory_.begin(); first != sorted_memory_.end();) {
    auto last = first;
    bool written = false;
    input_id lowest = none;
    for (std::uintptr_t reach = 0; last == first || (last != sorted_memory_.end() && last->start < reach); ++last) {
      reach = std::max(reach, last->end);
      written |= memory_[last->input].written;
      lowest = std::min(lowest, last->input);
    }
    for (auto at = first; at != last; ++at) {
      const bool repeats =
          at != first && std::tie(at[-1].start, at[-1].end, at[-1].form) == std::tie(at->start, at->end, at->form);
      memory_class& is = memory_[at->input];
      is.same = repeats ? memory_[at[-1].input].same : at->input;
      is.overlap = written ? lowest : is.same;
      is.written = written;
    }
    first = last;
  }
}

/// If memory of unknown extent is written, all such memory may be affected, and whatever that is known to overlap.
void request::join_open_memory() {
  open_overlaps_.clear();
  bool written = false;
  for (const memory_class& is : memory_) {
    if (!is.open) continue;
    open_overlaps_.push_back(is.overlap);
    written |= is.written;
  }
  if (!written) return;
  std::sort(open_overlaps_.begin(), open_overlaps_.end());
  for (memory_class& is : memory_) {
    if (!std::binary_search(open_overlaps_.begin(), open_overlaps_.end(), is.overlap)) continue;
    is.overlap = open_overlaps_.front();
    is.written = true;
  }
}

void request::suppose_aligned(input_id first, bool aligned) {
  for (memory_class& is : memory_) {
    if (is.same == first) is.aligned = aligned;
  }
}

digest request::key(int salt) {
  const std::size_t of_nodes = key_size_;
  write(memory_.data(), memory_.size());
  write(roots_.data(), roots_.size());
  const std::array<int, 6> ending{
      salt, fast_math_, unchecked_, reproducible_, static_cast<int>(nodes_.size()), static_cast<int>(roots_.size())};
  write(ending.data(), ending.size());
  return digest_of({key_bytes_.data(), std::exchange(key_size_, of_nodes)});
}

}  // namespace fuselage::detail::fusion
