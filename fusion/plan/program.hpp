// What the planner makes: kernels in launch order. It refers to a request's nodes by position only,
// and so serves every request with the same key.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "fusion/graph/code.hpp"
#include "fusion/graph/request.hpp"

namespace fuselage::detail::fusion {

/// Memory that a program uses.
struct buffer {
  enum class origin : std::uint8_t { result, input, temporary };

  origin from;
  node_id node;  ///< Gives its element and length.
  std::uint32_t first_kernel = none;
  std::uint32_t last_kernel = none;
};

/// A buffer's position in its program. The results come first, in the order of their roots.
using buffer_id = std::uint32_t;
using argument_id = std::uint32_t;

struct argument {
  enum class role : std::uint8_t {
    buffer,      ///< the address of buffer `number`
    length,      ///< of `node`
    first,       ///< of the slice `node`
    step,        ///< of the slice `node`
    number,      ///< the functor of `node` has it as its `number`
    multiplier,  ///< for dividing by that number
    scratch,     ///< where blocks leave their partial results
    fault,       ///< where errors are reported
  };

  role is;
  type of = type::none;  ///< `none` for an address.
  node_id node = none;
  std::uint32_t number = none;
  std::uint32_t offset = 0;  ///< In the packed arguments.

  // Buffers only.
  const layout* element = nullptr;
  bool exclusive = false;  ///< Whether no other argument's writes can reach it, nor its writes another.
  bool read = false;
  bool written = false;
  std::uint32_t passes =
      0;  ///< How many of its items are read, plus how many are written, for each item of the kernel.
  std::string label = {};

  std::uint32_t size() const;
};

/// A buffer whose items a tile reads or writes in order, and so in packets.
struct stream {
  argument_id buffer;
  argument_id start = none;  ///< The position of the kernel's item 0, if not 0.
  bool reversed = false;
  bool aligned = false;
  bool written = false;
  bool used = false;
};

/// Statements, and the names that the user gave to some.
struct section {
  code statements;
  std::map<value_id, std::string> labels;

  bool empty() const;
};

struct fold {
  const char* name;
  const layout* element;
  section combine;
  section merge;  ///< If not empty, takes its operands in either order. It may be `combine` itself.
  bool used = false;

  bool in_order() const { return merge.empty(); }
};

/// How a GPU block covers a tile: each thread takes `runs` runs of `run` neighbouring items.
struct tile_shape {
  std::uint32_t threads = 0;
  std::uint32_t run = 1;
  std::uint32_t runs = 1;
  std::uint32_t blocks_per_processor = 0;  ///< Caps the grid. 0 gives each tile its own block.
};

struct kernel {
  std::string name;
  std::vector<node_id> nodes;
  std::vector<std::string> fused;
  std::string cut_reason;
  bool fast_math = false;

  std::vector<argument> arguments;  ///< All that were considered.
  std::vector<argument_id> passed;  ///< Those that are used, in their packed order.
  std::uint32_t argument_bytes = 0;
  argument_id size = none;  ///< The number of items; `none` if there is only an epilogue.
  argument_id scratch = none;
  std::uint32_t partial_bytes = 0;  ///< Scratch for each block.

  std::vector<stream> streams;
  std::vector<fold> folds;
  section body;      ///< Runs for each item.
  section epilogue;  ///< Runs once, after the folds.
  bool has_epilogue = false;
  bool in_order = false;     ///< Whether some fold must see its items in order.
  bool independent = false;  ///< Whether items may share a vector instruction: no stores at computed positions.
  bool uneven = false;       ///< Whether some items may take much longer than others.
  tile_shape shape;
};

struct program {
  std::vector<buffer> buffers;
  std::vector<kernel> kernels;
  bool may_fault = false;
};

/// The scratch begins with a count of finished blocks, which is zero between launches.
constexpr std::uint32_t scratch_header_bytes = 16;

}  // namespace fuselage::detail::fusion
