// Splits the graph of one evaluation into a key and bindings. This is all that a warm call does with the graph.
// Only on a miss is its module made.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "fusion/graph/module.hpp"
#include "fusion/graph/node.hpp"
#include "fusion/hash.hpp"

namespace fuselage::detail::fusion {

class request {
 public:
  /// Reuses the capacity of an earlier call. The roots must outlive the request's use.
  void assign(std::span<const node_ptr> roots, const options& how);

  bindings& bound() { return bound_; }
  /// Each comes after its inputs.
  const std::vector<const node*>& nodes() const { return nodes_; }
  const std::vector<memory_class>& memory() const { return memory_; }

  /// `salt` stands for whatever else the caller's plans depend on.
  digest key(int salt);

  /// The table must have been made from this request's values.
  module to_module(size_table& sizes) const;

  /// Modules from now on are for inputs on the same memory as this one that do, or do not, start on a packet.
  void suppose_aligned(input_id first, bool aligned);

 private:
  struct range {
    std::uintptr_t start;
    std::uintptr_t end;
    std::uintptr_t form;  ///< Stands for the element and the rank.
    input_id input;
  };

  node_id find(const node* wanted) const;
  node_id visit(const node* root);
  void append(const node& added);
  void compare_memory();
  void join_open_memory();

  template <class T>
  void write(const T* items, std::size_t count);

  std::vector<const node*> nodes_;
  std::vector<input_id> input_of_;  ///< By node.
  std::vector<node_id> roots_;
  std::vector<memory_class> memory_;
  bindings bound_;
  bool fast_math_ = false;
  bool unchecked_ = false;
  bool reproducible_ = false;

  std::vector<char> key_bytes_;  ///< The first `key_size_` describe the nodes.
  std::size_t key_size_ = 0;

  std::unordered_map<const node*, node_id> later_ids_;
  std::vector<std::pair<const node*, std::size_t>> pending_;  ///< Each with the next input to visit.
  std::vector<input_id> open_overlaps_;
  std::vector<range> sorted_memory_;
};

}  // namespace fuselage::detail::fusion
