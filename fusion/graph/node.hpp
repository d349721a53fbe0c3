// The sequence graph. Nodes never change, so threads and expressions share them freely.
//
// A sequence's length may be known only on the device, in two ways. One with a `mask` keeps the positions of its
// source, and exists where the mask is true: that is how a filter fuses. One with a `count` is dense, and `length` is
// only a bound. A `pack` turns the first kind into the second, through memory.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <fuselage/detail/graph.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fusion/graph/code.hpp"
#include "fusion/graph/source_text.hpp"
#include "fusion/graph/stencil.hpp"

namespace fuselage::detail {

struct ordering;

namespace fusion {

constexpr std::size_t max_nodes = 1'000'000;
constexpr std::uint32_t max_block_threads = 1024;
constexpr std::uint32_t none = ~std::uint32_t{0};

/// Leaves room to add two lengths, or to round one up to a tile.
constexpr std::int64_t max_length = std::int64_t{1} << 61;

/// The bound of a length that may be anything. No expansion may reach it.
constexpr std::int64_t unbounded = std::int64_t{1} << 56;

/// Whether a bound comes from that one, and so says nothing of the length.
constexpr bool is_unbounded(std::int64_t bound) { return bound > std::int64_t{1} << 40; }

[[noreturn]] void refuse_large_graph();

/// How a node uses an operand.
enum class use : std::uint8_t {
  item,           ///< at its own position, or broadcast
  heads,          ///< likewise: a scan starts again where it is true
  position,       ///< likewise: stands in for the position, which after a filter or in a row is not the kernel's
  mask,           ///< likewise: the node exists where it is true
  count,          ///< a single value: the node's length
  table,          ///< at any position
  written_table,  ///< at any position, with stores
  destination,    ///< overwritten
};

constexpr bool is_per_item(use as) { return as <= use::mask; }
constexpr bool is_table(use as) { return as == use::table || as == use::written_table; }

struct edge {
  node_ptr to;
  use as;
};

using edges = boost::container::small_vector<edge, 2>;

enum class kind : std::uint8_t {
  input,      ///< `memory`
  map,        ///< `body` at each position, or with `threads` in each thread of a grid
  shared,     ///< a table in a block's shared memory
  slice,      ///< item `first + step * i` of its table
  neighbour,  ///< item `i + step` of its table, or item `i` at the table's ends
  label,      ///< its first operand, under the name `text` or under a new mask
  reduce,     ///< `body` folded over its `source`; the body's tables come before that, and a start may follow
  scan,       ///< the same operands, folded up to each position; within each piece of a row if there is a `width`
  pack,       ///< its `source`, each item at its `position`: in memory of its own, or dealt out to written tables
  per_piece,  ///< the first item of each piece of a row of its `source`
  routine,    ///< its `source` sorted, merged or folded into bins with `body`; a single figure follows the source
  kept,       ///< how many items its `source`, a set operation, gives
  store,      ///< its first operand, dealt out to the destinations
  row,        ///< stands for a row, or for a segment's length, until per_row or per_segment replaces it
};

/// What a routine does. Has no padding.
struct routine_form {
  enum class method : std::uint8_t { radix_sort, merge_sort, sort_rows, merge, combine_sets, fold_into_bins };

  method by = method::radix_sort;
  std::uint8_t rule = 0;    ///< Of a set operation.
  std::uint8_t digits = 0;  ///< Of a radix sort's key.
  bool is_whole = false;    ///< Whether items with equal keys are equal.

  /// Whether it makes passes, and so reads all its source before it gives an item.
  bool has_passes() const { return by <= method::merge_sort; }
};

}  // namespace fusion

/// A traced functor.
struct function {
  function() = default;
  function(fusion::code traced, std::vector<std::uint64_t> met, fusion::edges&& used,
           std::vector<fusion::callee>&& called)
      : statements(std::move(traced)), numbers(std::move(met)), operands(std::move(used)), callees(std::move(called)) {}

  /// Whether a source functor in it may have effects.
  bool has_kept_call() const;

  fusion::code statements;
  std::vector<std::uint64_t> numbers;
  fusion::edges operands;  ///< Until a node takes them over.
  std::vector<fusion::callee> callees;
  fusion::stencil_form stencil;
};

struct node {
  node();
  node(const node&) = delete;
  node& operator=(const node&) = delete;
  ~node();

  fusion::kind what = fusion::kind::input;
  rank shape = rank::sequence;
  scan_form form = scan_form::inclusive;
  bool single = false;   ///< Whether it is done once, and not at each position. An effect may be either.
  bool writes = false;   ///< Whether its own functor stores.
  bool effects = false;  ///< Whether any functor below it does, or may.
  bool scanned = false;  ///< Whether its items come from a scan, and so can be computed only in order.
  bool routed = false;   ///< Whether they come from a routine.
  bool stored = false;   ///< Whether it must go to memory.
  bool in_row = false;   ///< Whether it depends on a `row`.
  bool has_start = false;
  bool fits = false;   ///< Whether a pack's destinations have room even if every item survives.
  bool fills = false;  ///< Whether it is an error if the survivors do not fill them.
  fusion::routine_form routine;
  std::uint32_t depth = 0;
  std::uint32_t threads = 0;  ///< In each block of an explicit grid.
  std::uint32_t shared_bytes = 0;
  std::uint32_t source_slot = fusion::none;
  std::uint32_t mask_slot = fusion::none;
  std::uint32_t count_slot = fusion::none;
  const char* name = "";
  const layout* element = nullptr;
  std::int64_t length = 1;
  mutable fusion::edges operands;  ///< Changed only by the destructor of its last owner.

  function_ptr body;
  function_ptr any_order;
  std::shared_ptr<const ordering> order;  ///< Of a label that stands for the sort of a row.
  view memory;
  std::int64_t first = 0;
  std::int64_t step = 1;
  std::int64_t width = 0;             ///< Of a row.
  std::int64_t piece = 0;             ///< The most items of a row that one block takes.
  std::int64_t figure_bound = 0;      ///< Of a routine's rows' width, or of its number of bins.
  std::optional<std::uint64_t> idle;  ///< If set, any item with other bits settles a reduction.
  std::string text;

  node_ptr mask() const { return mask_slot == fusion::none ? nullptr : operands[mask_slot].to; }
  node_ptr count() const { return count_slot == fusion::none ? nullptr : operands[count_slot].to; }
  bool is_masked() const { return mask_slot != fusion::none; }
  bool is_open() const { return memory.reach == view_extent::open; }
  bool is_stencil() const { return body && body->stencil.dimensions != 0; }
  bool is_counted() const { return count_slot != fusion::none; }

  /// Whether a kernel computes it by running over its `source`, which has another length.
  bool gathers() const {
    return what == fusion::kind::reduce || what == fusion::kind::pack || what == fusion::kind::per_piece ||
           what == fusion::kind::kept;
  }

  /// Whether it replaces every item of an operand that it uses in this way.
  bool overwrites(fusion::use as) const {
    return as == fusion::use::destination || (fills && as == fusion::use::written_table);
  }

  /// What a grid's kernel is compiled for. The smaller bound leaves each thread more registers.
  std::uint32_t most_threads() const { return threads <= 256 ? 256 : fusion::max_block_threads; }

  std::uint32_t slot_of(fusion::use as) const;

  /// Appends an operand, and takes on what follows from it.
  void add(node_ptr operand, fusion::use as);
};

namespace fusion {

std::shared_ptr<node> new_node(kind what, const char* name, const layout* element, edges&& operands);

/// A map with no length yet. It takes over the operands of `body`.
std::shared_ptr<node> new_map(const char* name, const layout* element, const function_ptr& body);

/// Gives a node its length, with a count if there is one.
void set_extent(node& made, extent given);

/// Whether its length is known only on the device, and has no bound to speak of.
inline bool has_unknown_length(const node& sequence) { return sequence.is_counted() && is_unbounded(sequence.length); }

/// The positions that a sequence lies over, masked out or not.
extent extent_of(const node& sequence);

bool uses_position(const function& body);

/// A reduction or scan of `source`, with no length yet.
std::shared_ptr<node> new_fold(kind what, const char* name, node_ptr source, node_ptr start,
                               const function_ptr& combine, edges&& tables);

}  // namespace fusion

}  // namespace fuselage::detail
