// The untyped sequence graph, as far as the typed handles need it.
#pragma once

#include <cstdint>
#include <fuselage/detail/scalar_type.hpp>
#include <fuselage/detail/storage.hpp>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>

namespace fuselage::detail {

struct node;
struct function;
using node_ptr = std::shared_ptr<const node>;
using function_ptr = std::shared_ptr<function>;

/// What a node stands for: many values, one value, or only a change to memory.
enum class rank : std::uint8_t { sequence, scalar, effect };

std::int64_t length_of(const node& sequence);

/// The sum of two lengths. Throws if it is too large.
std::int64_t joined_length(std::int64_t a, std::int64_t b);

/// Whether any functor in the graph writes to memory.
bool has_effects(const node& root);

node_ptr make_input(const layout* element, view memory, rank shape);

/// Applies `body` at each position of the operands that it was traced with. A null `element` makes an effect.
node_ptr make_map(const char* name, const layout* element, const function_ptr& body);

/// Applies `body`, which has no sequence operand, at each position below `length`.
node_ptr make_source(const char* name, const layout* element, const function_ptr& body, std::int64_t length);

node_ptr make_label(node_ptr operand, std::string text);
node_ptr make_slice(node_ptr operand, std::int64_t first, std::int64_t last, std::int64_t step);
node_ptr make_reverse(node_ptr operand);

/// Folds `operand` with `combine`, after `start` if that is not null.
/// `any_order`, if not null, is a form of `combine` that also accepts its operands swapped.
node_ptr make_reduction(const char* name, node_ptr operand, node_ptr start, const function_ptr& combine,
                        const function_ptr& any_order);

/// Deals the leaves of `operand` out to the destinations, in order.
node_ptr make_store(node_ptr operand, std::initializer_list<node_ptr> destinations);

struct options {
  bool fast_math = false;
  bool unchecked = false;
  std::optional<device> where;
};

/// Evaluates `count` roots together. Each that is not an effect fills the next of `results`.
void run(const node_ptr* roots, std::size_t count, const options& how, storage* results);

/// Evaluates a scalar, waits, and copies it to the host.
void run_to_host(const node_ptr& root, void* to);

}  // namespace fuselage::detail
