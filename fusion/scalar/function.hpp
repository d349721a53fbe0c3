// A traced functor: its statements, and all that they refer to by number.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <memory>
#include <vector>

#include "fusion/scalar/code.hpp"
#include "fusion/scalar/source_text.hpp"

namespace fuselage::detail {

namespace fusion {

/// Stands for a missing position in any list.
constexpr std::uint32_t none = ~std::uint32_t{0};

/// The most nodes in a graph, and the most statements in a functor.
constexpr std::size_t max_nodes = 1'000'000;

/// How a functor or a node uses an operand.
enum class use : std::uint8_t {
  item,           ///< at its own position, or broadcast
  heads,          ///< likewise: a scan starts again where it is true
  position,       ///< likewise: stands in for the position, which after a filter or in a row is not the kernel's
  mask,           ///< likewise: the node exists where it is true
  count,          ///< only for a length
  table,          ///< at any position
  written_table,  ///< at any position, with stores
  destination,    ///< overwritten
};

constexpr bool is_per_item(use as) { return as <= use::mask; }
constexpr bool is_table(use as) { return as == use::table || as == use::written_table; }
constexpr bool is_written(use as) { return as == use::written_table || as == use::destination; }

/// A sequence or single value that a functor reads. Only the graph that it belongs to knows the type of `source`.
struct operand {
  std::shared_ptr<const void> source;
  const layout* element;
  use as;
};

using operand_list = boost::container::small_vector<operand, 2>;

}  // namespace fusion

struct function {
  /// Whether a source functor in it may have effects.
  bool has_kept_call() const;
  bool has(op what) const;

  fusion::code statements;
  /// The host numbers that it captured, and the bytes of its source functors. In a module, their binding ids.
  std::vector<std::uint64_t> numbers;
  fusion::operand_list operands;  ///< Until a node takes them over.
  std::vector<fusion::callee> callees;
};

}  // namespace fuselage::detail
