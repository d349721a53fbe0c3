// The primitives that stages are expanded into, and that the planner knows how to fuse.
//
// A sequence's length may be known only on the device, in two ways. One with a `mask` keeps the positions of its
// source, and exists where the mask is true: that is how a filter fuses. One with a `count` is dense, and `length` is
// only a bound. A `compact` turns the first kind into the second, through memory.
#pragma once

#include <array>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "fusion/graph/module.hpp"
#include "fusion/graph/node.hpp"

namespace fuselage::detail::fusion {

/// 16, 4 or 1, whichever first divides a width. A thread's run of so many items lies within one row.
inline std::uint32_t run_within(size width) { return width % 16 == 0 ? 16 : width % 4 == 0 ? 4 : 1; }

/// Fewer columns than this do not fill a warp's access, so a GPU copies chunks of them whole to shared memory.
constexpr std::int64_t least_wide_columns = 16;
/// The most items in such a chunk.
constexpr std::int64_t most_narrow_items = 8192;

/// Rows of equal width. One that is wider than a block can take is cut into chunks.
struct row_shape {
  size width;
  size chunk;
  /// From one of a row's items to the next. If it is not the constant 1, the rows are columns: so many lie side by
  /// side.
  size stride = 1;

  bool is_columns() const { return !stride.is_constant(); }
};

// The operands of a functor come first among its primitive's. The `source` follows, where there is one.
namespace primitives {

struct input {
  input_id number;
};

/// `body` at each position.
struct map {
  function_ptr body;
};

/// The same, where `body` has taps. The extents are the result's, from the width on.
struct stencil {
  function_ptr body;
  stencil_form form;
  std::array<size, 3> extents;
};

/// `body` in each thread of the user's own grid.
struct grid {
  function_ptr body;
  size threads;
  size shared_bytes;
};

/// A table in a block's shared memory.
struct shared_array {
  std::uint32_t length;
};

/// Item `first + step * i` of its table.
struct slice {
  size first;
  size step;
  bool has_twin =
      false;  ///< Whether another slice gives its user nearly the same items, so that each is computed twice.
};

/// The item of its table that an index map with several axes leads to.
struct strided {
  index_map where;
};

/// Its operand, stored from the last position to the first. This reverses what can be computed only in order.
struct mirror {
  size last;
};

/// Item `i + step` of its table, or item `i` at the table's ends. `step` is 1 or -1.
struct neighbour {
  int step;
};

/// Its first operand again: under a label, under a new mask, or to be stored.
struct alias {
  std::string label = {};
};

/// `body` folded over its source, after the start value that may follow that.
struct reduce {
  function_ptr body;
  bool has_start;
  function_ptr any_order = {};
  std::optional<std::uint64_t> identity = {};  ///< If set, any item with other bits decides the result.
  bool is_partial = false;                     ///< Having no items is then no error.
};

/// The same operands, folded up to each position. With `rows`, it starts again at each chunk.
struct scan {
  function_ptr body;
  bool has_start;
  scan_form form;
  std::optional<row_shape> rows = {};
};

/// Each item of its source at its `position`: in memory of its own, or in its written tables, which share the leaves.
struct compact {
  bool fits = false;   ///< Whether those tables have room even if every item survives.
  bool fills = false;  ///< Whether it is an error if the survivors do not fill them.
};

/// The first item of each chunk of its source.
struct chunk_heads {
  row_shape rows;
};

// Those from here to `sliding` read their source as a table, and give their items through several passes over memory.

/// `body` gives a key's digits. `is_whole` says that items with equal keys are equal.
struct radix_sort {
  function_ptr body;
  std::uint8_t digits;
  bool is_whole;
};

/// `body` is the comparator.
struct merge_sort {
  function_ptr body;
};

/// Sorts rows that each fit a block. Their width also follows the source, as a single value.
struct row_sort {
  function_ptr body;
  size width;
  std::uint32_t items_per_thread;
};

/// The first `count` items of each row's sort, for up to `most_top_items`. `width` may be only a bound, if there is one
/// row. A single value with the true width and the count follows the source.
struct row_top {
  function_ptr body;
  size width;
  size count;
};

/// For each query, some items of a line's sort. The number of queries follows the source, and then the queries: a
/// line's start and length, a rank, where its answer starts among the results, and for a column its stride.
struct rank_select {
  enum class answers : std::uint8_t {
    pair,         ///< The item at the rank, and the next.
    pair_or_nan,  ///< The same, but NaN twice for a line that has one.
    front,        ///< All the items up to the rank.
  };

  enum class method : std::uint8_t {
    narrowing,      ///< Samples bracket each rank, in rows or segments of any lengths.
    short_columns,  ///< Columns whose candidates fit one warp or task, and so never go to memory.
    tall_columns,
    sorting,  ///< A block sorts a few rows or columns of one length.
  };

  function_ptr body;
  answers gives;
  method by;
  bool of_columns;  ///< Columns all have one length, and successive queries ask about neighbours.
  std::uint32_t queries_per_line;
  size most_queries;
  size longest_line;                   ///< A bound.
  std::uint32_t items_per_thread = 0;  ///< Of a sort.
};

/// Sorts each segment of up to 64 items, and passes all other items on. The number of segments follows the
/// source, and then their offsets.
struct segment_sort {
  function_ptr body;
};

/// A merge or set operation. The position at which the second sorted sequence starts follows the source.
struct merge {
  function_ptr body;
  combination how;
};

/// Folds each item's later leaves into the bin that its first names. The number of bins follows the source.
struct bins {
  function_ptr body;
};

/// Folds the items that have equal keys, and gives the groups in any order; or gives up, and then gives none. An item
/// is its key's words, its totals, and whether it exists. `body` joins two groups. The most slots follow the source.
struct hash_groups {
  function_ptr body;
  std::vector<op> atomics;  ///< For each leaf of the totals.
  size most_slots;
};

/// The fold of each segment. That of an empty one is unspecified. Its operands are those of `segment_sort`.
struct segment_reduce {
  function_ptr body;
};

/// The fold of each window of neighbouring items. Their width also follows the source, as a single value.
struct sliding {
  function_ptr body;
  size width;
};

/// How many items its source gives: a set operation, or `hash_groups`.
struct merged_count {};

/// Writes its first operand to the destinations, which share the leaves.
struct store {};

}  // namespace primitives

using primitive_kind =
    std::variant<primitives::input, primitives::map, primitives::stencil, primitives::grid, primitives::shared_array,
                 primitives::slice, primitives::strided, primitives::mirror, primitives::neighbour, primitives::alias,
                 primitives::reduce, primitives::scan, primitives::compact, primitives::chunk_heads,
                 primitives::radix_sort, primitives::merge_sort, primitives::row_sort, primitives::row_top,
                 primitives::rank_select, primitives::segment_sort, primitives::merge, primitives::bins,
                 primitives::hash_groups, primitives::segment_reduce, primitives::sliding, primitives::merged_count,
                 primitives::store>;

struct primitive;

/// What a primitive computes. Once shared, it never changes.
using value = std::shared_ptr<const primitive>;

/// A length. With a `count`, that single value gives it on the device, and `bound` is the most that it can be.
struct extent {
  extent(size most, value actual = {}) : bound(most), count(std::move(actual)) {}

  size bound;
  value count;
};

struct primitive {
  struct edge {
    value to;
    use as;
  };

  template <class... Op>
  bool is() const {
    return (std::holds_alternative<Op>(op) || ...);
  }
  template <class Op>
  const Op& as() const {
    return std::get<Op>(op);
  }

  /// Its functor, or null.
  const function* body() const;
  /// Its rows, or null.
  const row_shape* rows() const;
  const std::string& label() const;
  bool has_start() const;

  /// Whether its functor runs once for each item, as opposed to an operator or a comparator.
  bool maps() const { return is<primitives::map, primitives::stencil, primitives::grid>(); }

  /// Whether it is an input, or as cheap as `iota` and `full`, and so never worth storing.
  bool is_trivial() const;

  /// The distinct positions at which it reads its table operand `slot`, as values of its functor.
  std::set<value_id> taps(std::uint32_t slot) const;

  /// Whether it only does a little arithmetic on its operands' items, which cannot fail. Repeating that costs nothing.
  bool is_light() const;

  bool is_multipass() const {
    return is<primitives::radix_sort, primitives::merge_sort, primitives::row_sort, primitives::row_top,
              primitives::rank_select, primitives::merge, primitives::bins, primitives::segment_sort,
              primitives::hash_groups, primitives::segment_reduce, primitives::sliding>();
  }

  /// Whether it has read all of its source before it gives an item.
  bool reads_all_first() const { return is<primitives::radix_sort, primitives::merge_sort>(); }

  /// Whether a kernel computes it by running over its source, which has another length.
  bool reduces_or_compacts() const {
    return is<primitives::reduce, primitives::compact, primitives::chunk_heads, primitives::merged_count>();
  }

  /// Whether it is a reduction whose operator may not commute.
  bool reduces_in_order() const;

  /// Whether it replaces every item of an operand that it uses in this way.
  bool overwrites(use how) const {
    return how == use::destination ||
           (how == use::written_table && is<primitives::compact>() && as<primitives::compact>().fills);
  }

  /// Whether its items can be computed only in order.
  bool from_scan() const { return scan_rounds > 0; }

  value mask() const { return mask_slot == none ? nullptr : operands[mask_slot].to; }
  value count() const { return count_slot == none ? nullptr : operands[count_slot].to; }
  bool is_masked() const { return mask_slot != none; }
  bool is_counted() const { return count_slot != none; }
  bool has_dynamic_length() const { return is_masked() || is_counted(); }

  /// The positions that it lies over, masked out or not.
  extent positions() const { return {length, count()}; }

  std::uint32_t slot_of(use how) const;

  /// Appends an operand, and takes on what follows from it.
  void add(value operand, use how);
  void add_source(value operand, use how);
  void set_extent(extent given);
  void make_single();

  primitive_kind op;
  const char* name;
  const layout* element;
  rank shape = rank::sequence;
  bool single = false;          ///< Whether it is done once, and not at each position. An effect may be either.
  bool writes = false;          ///< Whether its own functor stores.
  bool effects = false;         ///< Whether any functor below it does, or may.
  bool from_multipass = false;  ///< Whether its items come from a sort, a merge or bins.
  bool stored = false;          ///< Whether it must go to memory.
  bool is_loose_count = false;  ///< Whether it is a length that is usually far below its bound, and so worth a wait.
  bool is_dense_mask = false;   ///< Whether it is a mask that keeps nearly all items wherever they are very many.
  std::uint32_t depth = 0;
  std::uint32_t scan_rounds = 0;  ///< The longest chain of scans that its items come from.
  std::uint32_t source_slot = none;
  std::uint32_t mask_slot = none;
  std::uint32_t count_slot = none;
  size length = 1;
  boost::container::small_vector<edge, 2> operands = {};
  std::string estimate = {};  ///< If it is stored only because that is faster: why, for `explain`.
  mutable std::weak_ptr<const primitive> compaction = {};  ///< Of a masked sequence, which all its users share.
};

/// It has no length yet. Its first operands are those of its functor, if it has one.
std::shared_ptr<primitive> new_primitive(primitive_kind op, const char* name, const layout* element);

}  // namespace fuselage::detail::fusion
