// One evaluation's graph as a flat list, and the key under which its plan is kept.
// The planner may look at whatever the key covers, and at nothing else: no address, length or number.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "fusion/graph/hash.hpp"
#include "fusion/graph/node.hpp"

namespace fuselage::detail::fusion {

/// A node's position in a request.
using node_id = std::uint32_t;

/// The widest access that a GPU thread can make.
constexpr std::uint32_t packet_bytes = 16;

/// Lengths and addresses, reduced to what a plan depends on. Has no padding.
struct traits {
  node_id buffer = none;         ///< Of an input: the first input on the very same memory.
  node_id overlap = none;        ///< Of an input: the same for all that overlap, if one of them is written.
  node_id same_rows = none;      ///< Of a node with a width: the first that is cut into the same pieces.
  node_id same_length = none;    ///< Of a root or a reduced sequence: the first of those that is as long.
  std::uint8_t written = 0;      ///< Of an input: whether the evaluation writes to its `overlap`.
  std::uint8_t row_run = 0;      ///< Of a node with a width: 16, 4 or 1, whichever first divides it.
  std::uint8_t piece_kilos = 0;  ///< Likewise: 1, 4 or 8, whichever first holds a piece in units of 1,024 items.
  std::uint8_t aligned = 0;      ///< Of an input: whether it starts on a packet.
};

class request {
 public:
  struct entry {
    const node* source;
    std::uint32_t first_operand;
    traits is = {};
    void* address = nullptr;
  };

  /// Reuses the capacity of an earlier call. The roots must outlive the request's use.
  void assign(std::span<const node_ptr> roots, const options& how);

  /// Operands come before their users.
  const std::vector<entry>& entries() const { return entries_; }
  node_id size() const { return static_cast<node_id>(entries_.size()); }
  const node& operator[](node_id id) const { return *entries_[id].source; }
  const traits& traits_of(node_id id) const { return entries_[id].is; }
  std::span<const node_id> operands(node_id id) const {
    return {operands_.data() + entries_[id].first_operand, (*this)[id].operands.size()};
  }
  /// The operand that is used in this way, or `none`.
  node_id operand(node_id id, use as) const {
    const std::uint32_t slot = (*this)[id].slot_of(as);
    return slot == none ? none : operands(id)[slot];
  }
  /// The sequence over whose positions a node is computed.
  node_id domain(node_id id) const { return (*this)[id].gathers() ? operands(id)[(*this)[id].source_slot] : id; }
  const std::vector<node_id>& roots() const { return roots_; }
  const std::vector<node_id>& inputs() const { return inputs_; }
  const options& how() const { return how_; }

  /// Plans from now on are for inputs on that memory that do, or do not, start on a packet.
  void suppose_aligned(node_id buffer, bool aligned);

  /// `salt` stands for whatever else the caller's plans depend on.
  digest key(int salt);

 private:
  struct range {
    std::uintptr_t start;
    std::uintptr_t end;
    std::uintptr_t form;  ///< Stands for the element and the rank.
    node_id input;
  };

  node_id find(const node* wanted) const;
  node_id visit(const node* root);
  void append(const node* source);
  void compare_memory();
  void join_open_memory();
  void compare_lengths();
  void compare_rows();

  std::vector<entry> entries_;
  std::vector<node_id> operands_;
  std::vector<node_id> roots_;
  std::vector<node_id> inputs_;
  options how_;

  std::unordered_map<const node*, node_id> later_ids_;
  std::vector<const node*> pending_;
  std::vector<node_id> sorted_;
  std::vector<range> sorted_memory_;
  std::string key_bytes_;
};

}  // namespace fuselage::detail::fusion
