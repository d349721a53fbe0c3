// The primitives of one evaluation as a flat list. This is what the planner cuts into kernels.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "fusion/algorithms/primitive.hpp"

namespace fuselage::detail::fusion {

/// What a primitive has in common with others.
struct traits {
  node_id buffer = none;       ///< Of an input: the first input on the very same memory.
  node_id overlap = none;      ///< Of an input: the same for all that overlap, if one of them is written.
  node_id same_rows = none;    ///< Of one with rows: the first that is cut into the same chunks.
  node_id same_length = none;  ///< Of a root or a reduced sequence: the first of those that is as long.
  bool is_shared = false;      ///< Whether it has several users.
  bool written = false;        ///< Of an input: whether the evaluation writes to its `overlap`.
  bool aligned = false;        ///< Of an input: whether it starts on a packet.
  bool open = false;           ///< Of an input: whether it is a bare pointer, whose end is unknown.
};

class dataflow {
 public:
  /// `roots` has a value for each of the module's, and after those the count of each sequence that has one.
  dataflow(std::span<const value> roots, const module& stages, size_table& sizes);
  dataflow(const dataflow&) = delete;
  dataflow& operator=(const dataflow&) = delete;
  ~dataflow();

  /// Operands come before their users.
  node_id node_count() const { return static_cast<node_id>(entries_.size()); }
  const primitive& operator[](node_id id) const { return *entries_[id].source; }
  const traits& traits_of(node_id id) const { return entries_[id].is; }
  std::span<const node_id> operands(node_id id) const {
    return {operands_.data() + entries_[id].first_operand, (*this)[id].operands.size()};
  }
  /// The operand that is used in this way, or `none`.
  node_id operand(node_id id, use as) const {
    const std::uint32_t slot = (*this)[id].slot_of(as);
    return slot == none ? none : operands(id)[slot];
  }
  node_id source(node_id id) const { return operands(id)[(*this)[id].source_slot]; }
  /// The sequence over whose positions a node is computed.
  node_id domain(node_id id) const { return (*this)[id].reduces_or_compacts() ? source(id) : id; }

  const std::vector<node_id>& roots() const { return roots_; }
  /// How many of them the module has.
  std::size_t stated_roots() const { return stated_roots_; }
  const std::vector<node_id>& inputs() const { return inputs_; }

  binding_id binding_of(size given) const { return sizes_.binding_of(given); }
  size bound_to(binding_id id) const { return sizes_[id]; }

  const bool fast_math;
  const bool unchecked;

 private:
  struct entry {
    value source;
    std::uint32_t first_operand;
    traits is = {};
  };

  node_id visit(const value& root);
  void compare_memory(const std::vector<memory_class>& memory);
  void find_shared();
  void compare_lengths();
  void compare_rows();

  size_table& sizes_;
  std::vector<entry> entries_;
  std::vector<node_id> operands_;
  std::vector<node_id> roots_;
  std::size_t stated_roots_;
  std::vector<node_id> inputs_;
  std::unordered_map<const primitive*, node_id> ids_;
};

/// One primitive a line.
std::string text_of(const dataflow& printed);

/// Throws if the primitives break a rule that the planner relies on.
void verify(const dataflow& checked);

}  // namespace fuselage::detail::fusion
