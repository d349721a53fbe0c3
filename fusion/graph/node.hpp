// The graph that the user builds. Nodes never change, so threads and expressions share them freely.
// Building one checks what the host can know, such as lengths, and chooses nothing.
#pragma once

#include <boost/container/small_vector.hpp>
#include <boost/container/static_vector.hpp>
#include <cstdint>
#include <functional>
#include <fuselage/detail/axes.hpp>
#include <memory>
#include <numeric>

#include "fusion/graph/stages.hpp"

namespace fuselage::detail {

namespace fusion {

constexpr std::uint32_t max_block_threads = 1024;

/// Leaves room to add two lengths, or to round one up to a tile.
constexpr std::int64_t max_length = std::int64_t{1} << 61;

/// The bound of a length that may be anything. No expansion may reach it.
constexpr std::int64_t unbounded = std::int64_t{1} << 56;

/// A lookup table has fewer rows than this.
constexpr std::int64_t max_table_rows = std::int64_t{1} << 31;

/// Most buckets hold no more than one key. A small table has more of them, as they then cost no cache misses.
inline size buckets_for(size rows) {
  return larger(2 * smaller(rows, max_table_rows - 1), 8 * smaller(rows, 4096)) + 1;
}

/// If no key of a built table occurs more often, a join tries that many rows for each item, and needs no scan.
constexpr std::int64_t most_padded_repeats = 4;

/// Whether a bound comes from `unbounded`, and so says nothing of the length.
inline bool is_unbounded(size bound) { return bound > std::int64_t{1} << 40; }

/// The product of two lengths, or `max_length` if that is less.
inline std::int64_t bounded_product(std::int64_t a, std::int64_t b) {
  return b != 0 && a > max_length / b ? max_length : a * b;
}

/// An empty sequence of the same element. It stands for an empty view of a row, since no row may have a width of 0.
node_ptr no_items_like(const node& items);

[[noreturn]] void refuse_large_graph();
[[noreturn]] void refuse_rank(std::int64_t rank, std::int64_t length);
[[noreturn]] void refuse_in_row(const char* stage);
[[noreturn]] void refuse_row_as_root();

// These are for lengths that were not known when the graph was built.
[[noreturn]] void refuse_unequal_lengths(std::int64_t a, std::int64_t b);
[[noreturn]] void refuse_long_slice(std::int64_t last, std::int64_t length);
[[noreturn]] void refuse_partial_row(std::int64_t length, std::int64_t width);

/// The positions that a sequence has.
struct domain {
  domain(std::int64_t length = 1, const node* decided_by = nullptr) : extents{length}, dynamic(decided_by) {}

  explicit domain(per_axis all) : extents(all.begin(), all.end()), dynamic(nullptr) {}

  per_axis axes() const { return {extents.data(), extents.size()}; }

  /// Only a bound, if it is dynamic.
  std::int64_t length() const {
    return std::accumulate(extents.begin(), extents.end(), std::int64_t{1}, std::multiplies());
  }

  friend bool operator==(const domain&, const domain&) = default;

  boost::container::static_vector<std::int64_t, max_axes> extents;  ///< A sequence has one axis.
  /// Set if only the device knows the length: the node that decides it. Sequences with the same are equally long.
  const node* dynamic;
};

struct edge {
  node_ptr to;
  use as;
};

}  // namespace fusion

struct node {
  node(const char* stage_name, const layout* gives, fusion::stage_kind&& what);
  node(const node&) = delete;
  node& operator=(const node&) = delete;
  ~node();

  /// Appends an input. Throws if it comes from a row, and this stage cannot be applied to rows.
  void add(node_ptr input, fusion::use as);

  /// Appends a functor's operands. `code` may be null.
  fusion::functor adopt(const function_ptr& code);

  /// Takes the rank and domain of the inputs that it reads item by item or overwrites. Sequences must be equally long,
  /// and tensors are broadcast.
  void infer_domain();

  /// Gives it a length that follows from another's, and so is dynamic if that is.
  void resize(const fusion::domain& from, std::int64_t length) { over = {length, from.dynamic ? this : nullptr}; }

  fusion::stage_kind op;
  const char* name;
  const layout* element;  ///< Null for an effect.
  rank shape = rank::sequence;
  bool effects = false;       ///< Whether any functor in or below it writes to memory, or may.
  bool has_pointers = false;  ///< Whether any input in or below it is a bare pointer.
  bool is_sharded = false;    ///< Whether any is spread across ranks.
  std::uint32_t depth = 0;
  fusion::domain over;
  const node* row = nullptr;  ///< The `stages::row` that it is computed from, if any.
  mutable boost::container::small_vector<fusion::edge, 2> inputs;  ///< Changed only as its last owner dies.
};

namespace fusion {

template <class... Stage>
bool is_one_of(const node& n) {
  return (std::holds_alternative<Stage>(n.op) || ...);
}

/// `make_reduction` with no start value, whose result is meaningless, and no error, if there are no items.
node_ptr make_partial_reduction(const char* name, node_ptr operand, const function_ptr& combine,
                                const function_ptr& any_order);

/// `make_store` and `make_tensor_store`, for any number of destinations.
node_ptr store_in_order(node_ptr operand, std::span<const node_ptr> destinations);
node_ptr store_in_views(node_ptr operand, std::span<const node_ptr> destinations);

/// A node that is being built.
template <class Stage>
struct draft : std::shared_ptr<node> {
  draft(const char* name, const layout* element, Stage stage = {})
      : shared_ptr(std::make_shared<node>(name, element, std::move(stage))) {}

  Stage& stage() const { return *std::get_if<Stage>(&get()->op); }
};

}  // namespace fusion

}  // namespace fuselage::detail
