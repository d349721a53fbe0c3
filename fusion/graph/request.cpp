#include "fusion/graph/request.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <fuselage/error.hpp>
#include <tuple>

namespace fuselage::detail::fusion {
namespace {

/// This many nodes are found by a search, which spares a small graph the hash table's allocations.
constexpr node_id searched_nodes = 32;

template <class T>
void write(std::string& bytes, const T* items, std::size_t count) {
  bytes.append(reinterpret_cast<const char*>(items), count * sizeof(T));
}

void write_code(std::string& bytes, const function_ptr& body) {
  if (!body) return;
  write(bytes, body->statements.data(), body->statements.size());
  if (body->stencil.dimensions != 0) write(bytes, &body->stencil, 1);
  for (const callee& called : body->callees) {
    write(bytes, &called.text->key, 1);
    const auto signature = reinterpret_cast<std::uintptr_t>(called.signature);
    write(bytes, &signature, 1);
  }
}

/// The fixed part of a node's key. Has no padding.
struct node_key {
  const void* name;
  const void* element;
  traits is;
  std::uint32_t operands;
  std::uint32_t statements;
  std::uint32_t text;
  kind what;
  bool single;
  bool has_start;
  std::int8_t unit_step;
  scan_form form;
  bool stops;
  bool stored;
  bool split_rows;
  std::uint32_t figure;
  std::uint32_t uses;
};

static_assert(std::has_unique_object_representations_v<node_key>);

/// The ways in which a node uses its operands, as a set. Their order follows from that and from its kind.
std::uint32_t uses_of(const node& n) {
  std::uint32_t set = 0;
  for (const edge& operand : n.operands) set |= 1U << static_cast<unsigned>(operand.as);
  return set;
}

/// What else a plan depends on, for the kinds of node that have such a thing.
std::uint32_t figure_of(const node& n) {
  if (n.what == kind::shared) return n.length;
  if (n.threads != 0) return n.most_threads();
  if (n.what == kind::routine) return std::bit_cast<std::uint32_t>(n.routine);
  return n.fits || n.is_open() ? 1 : 0;
}

}  // namespace

void request::assign(std::span<const node_ptr> roots, const options& how) {
  entries_.clear();
  operands_.clear();
  roots_.clear();
  inputs_.clear();
  pending_.clear();
  if (!later_ids_.empty()) later_ids_ = {};
  how_ = how;
  for (const node_ptr& root : roots) roots_.push_back(visit(root.get()));
  compare_memory();
  join_open_memory();
  compare_lengths();
  compare_rows();
}

node_id request::find(const node* wanted) const {
  for (node_id id = 0; id < std::min(size(), searched_nodes); ++id) {
    if (entries_[id].source == wanted) return id;
  }
  if (later_ids_.empty()) return none;
  const auto known = later_ids_.find(wanted);
  return known == later_ids_.end() ? none : known->second;
}

// The deepest operand goes first, so that few values are alive at once where a long graph must be split.
node_id request::visit(const node* root) {
  pending_.push_back(root);
  while (!pending_.empty()) {
    const node* top = pending_.back();
    if (find(top) != none) {
      pending_.pop_back();
      continue;
    }
    const std::size_t before = pending_.size();
    for (std::size_t slot = top->operands.size(); slot-- > 0;) {
      if (const node* operand = top->operands[slot].to.get(); find(operand) == none) pending_.push_back(operand);
    }
    if (pending_.size() == before) {
      append(top);
      pending_.pop_back();
    } else {
      const auto waiting = pending_.rbegin() + static_cast<std::ptrdiff_t>(pending_.size() - before);
      const auto deepest =
          std::max_element(pending_.rbegin(), waiting, [](auto* a, auto* b) { return a->depth < b->depth; });
      std::rotate(pending_.rbegin(), deepest, deepest + 1);
    }
  }
  return find(root);
}

void request::append(const node* source) {
  const node_id id = size();
  if (id >= max_nodes) refuse_large_graph();
  if (source->in_row) throw error("a row is used outside its per_row or per_segment. Return what is computed from it.");
  if (id >= searched_nodes) later_ids_.emplace(source, id);
  entries_.push_back({source, static_cast<std::uint32_t>(operands_.size())});
  for (const auto& [operand, as] : source->operands) {
    operands_.push_back(find(operand.get()));
    if (operand->what == kind::input && (as == use::written_table || as == use::destination))
      entries_[operands_.back()].is.written = 1;
  }
  if (source->what != kind::input) return;
  entry& input = entries_.back();
  input.address = source->memory.address(*source->element);
  input.is.aligned = reinterpret_cast<std::uintptr_t>(input.address) % packet_bytes == 0 ? 1 : 0;
  inputs_.push_back(id);
}

void request::compare_memory() {
  sorted_memory_.clear();
  for (const node_id id : inputs_) {
    const node& input = (*this)[id];
    const auto start = reinterpret_cast<std::uintptr_t>(entries_[id].address);
    const std::uintptr_t known = input.is_open() ? std::min<std::int64_t>(input.length, 1) : input.length;
    const std::uintptr_t rank = input.single ? 1 : input.is_open() ? 2 : 0;
    sorted_memory_.push_back(
        {start, start + known * input.element->size, reinterpret_cast<std::uintptr_t>(input.element) + rank, id});
  }
  std::sort(sorted_memory_.begin(), sorted_memory_.end(), [](const range& a, const range& b) {
    return a.start != b.start ? a.start < b.start : std::tie(a.end, a.form, a.input) < std::tie(b.end, b.form, b.input);
  });

  for (auto first = sorted_memory_.begin(); first != sorted_memory_.end();) {
    auto last = first;
    bool written = false;
    node_id lowest = none;
    for (std::uintptr_t reach = 0; last == first || (last != sorted_memory_.end() && last->start < reach); ++last) {
      reach = std::max(reach, last->end);
      written |= entries_[last->input].is.written != 0;
      lowest = std::min(lowest, last->input);
    }
    for (auto at = first; at != last; ++at) {
      const bool repeats =
          at != first && std::tie(at[-1].start, at[-1].end, at[-1].form) == std::tie(at->start, at->end, at->form);
      traits& is = entries_[at->input].is;
      is.buffer = repeats ? entries_[at[-1].input].is.buffer : at->input;
      is.overlap = written ? lowest : is.buffer;
      is.written = written ? 1 : 0;
    }
    first = last;
  }
}

/// If memory of unknown extent is written, all such memory may be affected, and whatever that is known to overlap.
void request::join_open_memory() {
  sorted_.clear();
  bool written = false;
  for (const node_id id : inputs_) {
    if (!(*this)[id].is_open()) continue;
    sorted_.push_back(entries_[id].is.overlap);
    written |= entries_[id].is.written != 0;
  }
  if (!written) return;
  std::sort(sorted_.begin(), sorted_.end());
  for (const node_id id : inputs_) {
    traits& is = entries_[id].is;
    if (!std::binary_search(sorted_.begin(), sorted_.end(), is.overlap)) continue;
    is.overlap = sorted_.front();
    is.written = 1;
  }
}

void request::compare_lengths() {
  sorted_.clear();
  for (const node_id root : roots_) {
    if (!(*this)[root].single && !(*this)[root].is_counted() && (*this)[root].threads == 0) sorted_.push_back(root);
  }
  for (node_id id = 0; id < size(); ++id) {
    if ((*this)[id].gathers() && !(*this)[domain(id)].is_counted()) sorted_.push_back(domain(id));
  }
  if (sorted_.size() < 2) return;
  const auto length = [&](node_id id) { return (*this)[id].length; };
  std::sort(sorted_.begin(), sorted_.end(),
            [&](node_id a, node_id b) { return std::pair(length(a), a) < std::pair(length(b), b); });
  node_id first = none;
  for (const node_id id : sorted_) {
    if (first == none || length(first) != length(id)) first = id;
    entries_[id].is.same_length = first;
  }
}

void request::compare_rows() {
  sorted_.clear();
  for (node_id id = 0; id < size(); ++id) {
    const node& n = (*this)[id];
    if (n.width == 0) continue;
    const auto same = std::find_if(sorted_.begin(), sorted_.end(), [&](node_id first) {
      return (*this)[first].width == n.width && (*this)[first].piece == n.piece;
    });
    traits& is = entries_[id].is;
    is.same_rows = same != sorted_.end() ? *same : sorted_.emplace_back(id);
    is.row_run = n.width % 16 == 0 ? 16 : n.width % 4 == 0 ? 4 : 1;
    is.piece_kilos = n.piece <= 1024 ? 1 : n.piece <= 4096 ? 4 : 8;
  }
}

void request::suppose_aligned(node_id buffer, bool aligned) {
  for (const node_id id : inputs_) {
    if (entries_[id].is.buffer == buffer) entries_[id].is.aligned = aligned ? 1 : 0;
  }
}

digest request::key(int salt) {
  key_bytes_.clear();
  const std::array<int, 5> head{salt, how_.fast_math, how_.unchecked, static_cast<int>(size()),
                                static_cast<int>(roots_.size())};
  write(key_bytes_, head.data(), head.size());
  write(key_bytes_, roots_.data(), roots_.size());
  for (const entry& item : entries_) {
    const node& n = *item.source;
    const node_key fixed{n.name,
                         n.element,
                         item.is,
                         static_cast<std::uint32_t>(n.operands.size()),
                         static_cast<std::uint32_t>(n.body ? n.body->statements.size() : 0),
                         static_cast<std::uint32_t>(n.text.size()),
                         n.what,
                         n.single,
                         n.has_start,
                         static_cast<std::int8_t>(n.step == 1 || n.step == -1 ? n.step : 0),
                         n.form,
                         n.idle.has_value(),
                         n.stored,
                         n.piece < n.width,
                         figure_of(n),
                         uses_of(n)};
    write(key_bytes_, &fixed, 1);
    write_code(key_bytes_, n.body);
    write_code(key_bytes_, n.any_order);
    key_bytes_ += n.text;
  }
  write(key_bytes_, operands_.data(), operands_.size());
  return digest_of(key_bytes_);
}

}  // namespace fuselage::detail::fusion
