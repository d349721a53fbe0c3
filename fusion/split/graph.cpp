#include "fusion/split/graph.hpp"

#include <fmt/core.h>

#include <fuselage/error.hpp>
#include <string>

#include "fusion/graph/shards.hpp"
#include "fusion/split/columns.hpp"
#include "fusion/split/nodes.hpp"
#include "fusion/split/simplify.hpp"

namespace fuselage::detail::fusion::split {
namespace {

/// The sequences that a stage runs over, as against the tables and single values that it consults.
std::vector<const node*> sources_of(const node& stage) {
  if (is_one_of<stages::all_rows>(stage)) return {stage.inputs[0].to->row->inputs[0].to.get()};
  if (is_one_of<stages::slice, stages::stencil, stages::reverse, stages::shuffle, stages::merge,
                stages::dynamic_length>(stage))
    return {stage.inputs[0].to.get()};
  const bool takes_all = is_one_of<stages::concat, stages::store, stages::store_prefix>(stage);
  std::vector<const node*> all;
  for (const edge& input : stage.inputs) {
    if (takes_all || has_items(input)) all.push_back(input.to.get());
  }
  return all;
}

class hasher {
 public:
  template <class T>
  void add(const T& plain) {
    bytes_.append(reinterpret_cast<const char*>(&plain), sizeof plain);
  }
  void add(const std::string& text) { bytes_ += text; }
  void add(const size& number) { add(number.number()); }

  void add(const layout* element) {
    if (element == nullptr) return;
    for (const field& leaf : element->fields) add(leaf.of), add(leaf.offset);
  }

  void add(const view& memory) {
    const shards* parts = memory.current().parts.get();
    if (parts == nullptr) return;
    add(memory.offset);
    for (const std::int64_t start : parts->starts) add(start);
  }

  /// The bytes of a source functor are left out, as they may hold addresses.
  void add(const functor& given) {
    if (!given.code) return;
    for (const statement& s : given.code->statements) {
      add(s);
      if (s.code == op::argument) add(given.code->numbers[s.slot]);
    }
    for (const callee& called : given.code->callees) add(called.text->name);
  }

  digest result() const { return digest_of(bytes_); }

 private:
  std::string bytes_;
};

}  // namespace

bool is_itemwise(const node& stage) {
  return is_one_of<stages::map, stages::label, stages::reshape, stages::search, stages::tabulate>(stage) &&
         !has_own_effects(stage);
}

graph::graph(std::span<const node_ptr> roots, bool is_in_chunks) : roots_(simplified(roots, is_in_chunks)) {
  for (const node_ptr& root : roots_) list(*root);
}

void graph::list(const node& stage) {
  if (!residences_.emplace(&stage, residence::whole).second) return;
  for (const edge& input : stage.inputs) list(*input.to);
  nodes_.push_back(&stage);
}

void graph::divide(division by) {
  by_ = by;
  for (const node* stage : nodes_) residences_[stage] = classify(*stage);
}

bool graph::reads_parts(const node& stage) const {
  return std::ranges::any_of(sources_of(stage), [&](const node* source) { return !is_whole(*source); });
}

residence graph::classify(const node& stage) const {
  if (stage.row != nullptr) return residence::whole;
  const bool is_long = by_.is_in_chunks() && length_of(stage) > by_.chunk_items;
  if (const view* memory = memory_of(stage))
    return memory->current().parts ? residence::divided : is_long ? residence::addressable : residence::whole;

  const bool has_parts = reads_parts(stage);
  if (is_one_of<stages::merge, stages::shuffle, stages::order_statistic, stages::grid>(stage) ||
      (by_.is_in_chunks() && is_one_of<stages::sort>(stage))) {
    if (has_parts) refuse(stage.name);
    return residence::whole;
  }
  if (is_one_of<stages::all_rows>(stage)) {
    const node& row = *stage.inputs[0].to->row;
    if (has_parts && row.inputs.size() > 1) refuse("per_segment");
    if (!has_parts) return residence::whole;
    const node* const fold = fold_of_columns(stage);
    if (fold == nullptr && crosses_parts(row))
      refuse("a pipeline along the first axis, other than of maps, reductions, plain scans, stencils and slices,");
    if (fold != nullptr && is_one_of<stages::reduce>(*fold)) return residence::whole;
  }
  const bool is_total = is_one_of<stages::top_k, stages::histogram, stages::reduce_by_index, stages::table_entries,
                                  stages::table_buckets, stages::shared_array>(stage) ||
                        stage.shape == rank::scalar || (by_.is_in_chunks() && is_one_of<stages::group_by>(stage));
  if (is_total) return residence::whole;
  if (by_.is_in_chunks() && is_one_of<stages::store>(stage)) return residence::divided;
  if (!has_parts && (!is_long || has_dynamic_length(stage))) return residence::whole;
  const auto is_divided = [&](const node* source) { return residence_of(*source) == residence::divided; };
  return is_itemwise(stage) && std::ranges::none_of(sources_of(stage), is_divided) ? residence::addressable
                                                                                   : residence::divided;
}

digest graph::fingerprint() const {
  hasher all;
  std::unordered_map<const node*, std::size_t> numbers;
  for (const node* stage : nodes_) {
    numbers.emplace(stage, numbers.size());
    all.add(std::string(stage->name));
    all.add(stage->element);
    for (const edge& input : stage->inputs) all.add(numbers.at(input.to.get()));
    each_field(stage->op, [&](const auto& field) { all.add(field); });
  }
  for (const node_ptr& root : roots_) all.add(numbers.at(root.get()));
  return all.result();
}

void graph::refuse(std::string_view what) const {
  if (by_.is_in_chunks()) {
    throw error(fmt::format(
        "{} cannot be split into chunks. Evaluate that stage apart, with no fl::in_chunks: on host data it runs on the "
        "CPU.",
        what));
  }
  throw error(fmt::format(
      "{} cannot be split across ranks. Give every rank all of its input with fl::mpi::all_gather, or apply it to each "
      "rank's own items with fl::mpi::local.",
      what));
}

}  // namespace fuselage::detail::fusion::split
