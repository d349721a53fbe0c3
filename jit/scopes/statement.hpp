// What one call inside a scope reads and writes.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <vector>

#include "fusion/graph/node.hpp"
#include "fusion/hash.hpp"
#include "jit/blocks.hpp"

namespace fuselage::detail::jit {

/// Bytes of a block, or with no block the addresses of memory that is not the library's.
struct memory_range {
  bool overlaps(const memory_range& other) const {
    return owner == other.owner && first < other.last && other.first < last;
  }
  bool contains(const memory_range& other) const {
    return owner == other.owner && first <= other.first && other.last <= last;
  }
  bool lacks_memory() const { return owner && !owner->is_stored; }
  friend bool operator==(const memory_range&, const memory_range&) = default;

  block_ptr owner;
  std::uint64_t first = 0;
  std::uint64_t last = 0;
};

using memory_ranges = boost::container::small_vector<memory_range, 1>;

/// What a bare pointer may reach: the block that it lies in and the one that it ends, or else all foreign memory.
memory_ranges ranges_around(const void* address);

/// None for no items.
memory_ranges ranges_of(const layout& element, const view& items);

/// How a statement uses one of its inputs.
struct input_use {
  const node* input;
  memory_ranges ranges;
  bool is_read = false;
  bool is_written = false;
  bool is_overwritten = false;  ///< Whether every item is written.
  /// A grid's table must be memory, and cannot be an expression.
  bool needs_memory = false;
  bool may_repeat = false;  ///< Whether an item may be read many times, as by a gather or a stencil.
};

/// The `store_prefix` below a root that stores a filtered result and its count, or null.
const node* prefix_store_in(const node& root);

struct statement {
  /// Throws what an evaluation of these roots would before it is planned.
  statement(std::vector<node_ptr> given, const options& asked);

  std::vector<node_ptr> roots;
  options how;  ///< It names the device and the stream.
  fusion::digest key;
  std::vector<const node*> nodes;  ///< Each comes after its inputs.
  std::vector<input_use> inputs;

  /// Whether it only gives new values to whole ranges that do not overlap. Later statements can then use those values.
  bool is_assignment = false;
  /// Whether it stores the zeros that a vector starts with, which suit any options and any stream.
  bool is_new_vector = false;
  /// Whether a source functor in it may reach memory that is none of its inputs.
  bool may_follow_pointers = false;
  std::vector<block_ptr> pointed_at;  ///< The blocks whose addresses its source functors hold.

  bool is_costly = false;  ///< Whether computing it again would cost more than storing it.
  std::size_t operations = 0;
  bool has_loose_bound = false;    ///< Whether a length in it is usually far below its bound.
  std::int64_t longest_known = 0;  ///< The longest exact length in it, or that a bound in it grew from.

 private:
  void find_uses();
  void weigh(const node& stage);
  void inspect_calls(const function& code);
  bool only_assigns(std::size_t written_edges) const;
};

}  // namespace fuselage::detail::jit
