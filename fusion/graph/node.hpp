// The sequence graph. Nodes never change, so threads and expressions share them freely.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <fuselage/detail/graph.hpp>
#include <string>
#include <utility>
#include <vector>

#include "fusion/graph/code.hpp"

namespace fuselage::detail {

namespace fusion {

constexpr std::size_t max_nodes = 1'000'000;

/// Leaves room to add two lengths, or to round one up to a tile.
constexpr std::int64_t max_length = std::int64_t{1} << 61;

[[noreturn]] void refuse_large_graph();
void check_length(std::int64_t length);

/// How a node uses an operand.
enum class use : std::uint8_t {
  item,           ///< at its own position, or broadcast
  table,          ///< at any position
  written_table,  ///< at any position, with stores
  destination,    ///< overwritten
};

struct edge {
  node_ptr to;
  use as;
};

using edges = boost::container::small_vector<edge, 2>;

enum class kind : std::uint8_t {
  input,   ///< `memory`
  map,     ///< `body` at each position
  slice,   ///< item `first + step * i` of its table
  label,   ///< its operand, under the name `text`
  reduce,  ///< `body` folded over a sequence; the operands are the body's tables, the sequence and perhaps a start
  store,   ///< its first operand, dealt out to the others
};

}  // namespace fusion

/// A traced functor.
struct function {
  function() = default;
  function(fusion::code traced, std::vector<std::uint64_t> met, fusion::edges&& used)
      : statements(std::move(traced)), numbers(std::move(met)), operands(std::move(used)) {}

  fusion::code statements;
  std::vector<std::uint64_t> numbers;
  fusion::edges operands;  ///< Until a node takes them over.
};

struct node {
  node();
  node(const node&) = delete;
  node& operator=(const node&) = delete;
  ~node();

  fusion::kind what = fusion::kind::input;
  rank shape = rank::sequence;
  bool single = false;   ///< Whether it is done once, and not at each position. An effect may be either.
  bool writes = false;   ///< Whether its own functor stores.
  bool effects = false;  ///< Whether any functor below it does.
  bool has_start = false;
  std::uint32_t depth = 0;
  const char* name = "";
  const layout* element = nullptr;
  std::int64_t length = 1;
  mutable fusion::edges operands;  ///< Changed only by the destructor of its last owner.

  function_ptr body;
  function_ptr any_order;
  view memory;
  std::int64_t first = 0;
  std::int64_t step = 1;
  std::string text;

  /// A reduction's sequence, among its operands. Its start value comes next.
  std::size_t folded_operand() const { return operands.size() - (has_start ? 2 : 1); }
};

}  // namespace fuselage::detail
