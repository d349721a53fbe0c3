// The untyped sequence graph, as far as the typed handles need it.
#pragma once

#include <cstdint>
#include <fuselage/detail/scalar_type.hpp>
#include <fuselage/detail/storage.hpp>
#include <fuselage/stream.hpp>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

namespace fuselage::detail {

struct node;
struct function;
using node_ptr = std::shared_ptr<const node>;
using function_ptr = std::shared_ptr<function>;

void check_length(std::int64_t length);

/// What a node stands for: many values, one value, or only a change to memory.
enum class rank : std::uint8_t { sequence, scalar, effect };

/// Whether a sequence's length is known only on the device. If so, `length_of` gives a bound.
bool has_dynamic_length(const node& sequence);
std::int64_t length_of(const node& sequence);

/// Whether it uses a bare pointer, or a source functor that may hold one. No overlap with those can be ruled out.
bool may_read_any_memory(const node& root);

/// Whether two sequences are sure to be equally long.
bool is_same_length(const node& a, const node& b);

/// The length of any sequence, as a std::int64_t scalar.
node_ptr count_of(const node_ptr& sequence);

bool is_effect(const node& root);

/// Whether any functor in the graph writes to memory.
bool has_effects(const node& root);

node_ptr make_input(const layout* element, view memory, rank shape);

/// Applies `body` at each position of the operands that it was traced with. A null `element` makes an effect.
node_ptr make_map(const char* name, const layout* element, const function_ptr& body);

/// Applies `body`, which has no sequence operand, at each position below `length`.
node_ptr make_source(const char* name, const layout* element, const function_ptr& body, std::int64_t length);

/// Applies `body` at each position of its two tables, end to end.
node_ptr make_concat(const layout* element, const function_ptr& body);

/// Runs `body` in each thread of a grid. Throws if there can be no such grid.
node_ptr make_kernel(const char* name, const function_ptr& body, std::int64_t blocks, std::int64_t threads,
                     std::int64_t shared_bytes);
node_ptr make_shared_array(const layout* element, std::int64_t size);

node_ptr make_label(node_ptr operand, std::string text);
node_ptr make_slice(node_ptr operand, std::int64_t first, std::int64_t last, std::int64_t step);
node_ptr make_reverse(node_ptr operand);

/// Applies `f` to each item's predecessor and the item. The first parameter is a tuple of whether there is one, and it.
node_ptr make_with_previous(const char* name, const layout* element, node_ptr operand, const function_ptr& f);

/// Applies `f` to the predecessor and the item, for each item but the first.
node_ptr make_adjacent(const layout* element, node_ptr operand, const function_ptr& f);

enum class edge_kind : std::uint8_t { clamp, wrap, constant, valid };

/// `steps` has `dimensions` figures for each tap, as has `extents`, unless it is null for the operand's own length.
/// `fill` is the single value of a constant edge.
node_ptr make_stencil(const node_ptr& operand, const layout* taps, std::size_t dimensions, const std::int64_t* extents,
                      edge_kind edge, const node_ptr& fill, std::span<const std::int64_t> steps);

node_ptr make_filter(const char* name, node_ptr operand, node_ptr flags);

/// Folds `operand` with `combine`, after `start` if that is not null.
/// `any_order`, if not null, is a form of `combine` that also accepts its operands swapped.
/// With an `identity`, the result is decided by the first item whose bits differ from it.
node_ptr make_reduction(const char* name, node_ptr operand, node_ptr start, const function_ptr& combine,
                        const function_ptr& any_order, std::optional<std::uint64_t> identity = {});

/// What a scan gives at each item: the fold up to and with it, the fold before it, or that of its whole row.
enum class scan_form : std::uint8_t { inclusive, exclusive, total };

/// `start` and `heads` may be null. With no start, the fold of nothing is zero.
node_ptr make_scan(const char* name, scan_form form, node_ptr operand, node_ptr start, node_ptr heads,
                   const function_ptr& combine);

/// For each run of keys, a tuple of its first key and the fold of its items. `starts_run` is as for
/// `make_with_previous`.
node_ptr make_keyed_reduction(const layout* element, node_ptr keys, node_ptr items, const function_ptr& starts_run,
                              const function_ptr& combine, bool equal_keys_are_identical);

/// Each stands for any one row, or segment, of `items`.
node_ptr make_row(node_ptr items, std::int64_t width);
node_ptr make_segment(node_ptr items, node_ptr offsets);

/// `result` was computed from `row`. This is the same for all rows, end to end.
node_ptr make_all_rows(const node_ptr& row, node_ptr result);

/// Throws, in the name of a stage that rows do not take, if `items` are computed from a row.
void refuse_row(const char* stage, const node& items);

/// Writes the leaves of `operand` to the destinations, in order.
node_ptr make_store(node_ptr operand, std::initializer_list<node_ptr> destinations);

/// The same into the front of the destinations. It is a scalar: the count.
node_ptr make_store_prefix(node_ptr operand, std::initializer_list<node_ptr> destinations);

struct chunking;

struct options {
  bool fast_math = false;
  bool unchecked = false;
  bool reproducible = false;
  std::optional<device> where;
  std::optional<CUstream_st*> stream = {};
  bool waits = false;  ///< And then throws an error that belongs to these roots.
  const chunking* chunks = nullptr;
};

/// Evaluates `count` roots together. Each that is not an effect fills the next of `results`.
void run(const node_ptr* roots, std::size_t count, const options& how, storage* results);

/// Evaluates a scalar, waits, and copies it to the host.
void run_to_host(const node_ptr& root, void* to);

}  // namespace fuselage::detail
