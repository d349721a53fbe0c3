// A kernel after lowering: its arguments and its statements. It serves any target, until a skeleton tunes it for one.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fusion/graph/module.hpp"
#include "fusion/scalar/code.hpp"
#include "fusion/target.hpp"

namespace fuselage::detail::fusion {

/// A buffer's position in its program. The results come first, in the order of their roots.
using buffer_id = std::uint32_t;
using argument_id = std::uint32_t;

struct argument {
  enum class role : std::uint8_t {
    buffer,  ///< the address of buffer `number`

    // These have a `binding`.
    length,      ///< of `node`
    first,       ///< of the slice `node`
    step,        ///< of the slice `node`
    number,      ///< the functor of `node` has it as its `number`
    multiplier,  ///< for dividing by that number
    functor,     ///< the bytes of the source functor that is the kernel's callee `number`, from `binding` on
    width,       ///< of the rows of `node`
    chunk,       ///< likewise
    stride,      ///< likewise, if they are columns

    shared,  ///< the array `node`, which is not passed: `offset` is its place in shared memory

    // A `launch_plan` gives these.
    runs,             ///< how much each thread takes
    threads_per_row,  ///< a power of two
    carries,          ///< where tiles leave their scans' totals
    scratch,          ///< where blocks leave their partial results, or a multi-pass kernel's workspace
    alternate,        ///< where a multi-pass kernel keeps its items between passes
    pass,             ///< the number of this launch among the kernel's

    fault,  ///< where errors are reported
  };

  role is;
  type of = type::none;  ///< `none` for an address.
  node_id node = none;
  std::uint32_t number = none;
  binding_id binding = none;
  std::uint32_t offset = 0;  ///< In the packed arguments.
  bool required = false;     ///< Whether the skeleton takes it, even if no statement does.

  const call_signature* functor = nullptr;

  // Buffers and shared arrays only.
  const layout* element = nullptr;
  bool exclusive = false;  ///< Whether no other argument's writes can reach it, nor its writes another.
  bool read = false;
  bool written = false;
  std::uint32_t accesses_per_item = 0;  ///< Loads and stores of whole items, for each item of the kernel.
  std::string label = {};

  std::uint32_t bytes() const;
  std::uint32_t alignment() const;
};

/// What generated source calls an argument with this role.
const char* name_of(argument::role is);

/// Callee `number` of the functor of `node`.
struct kernel_callee : callee {
  node_id node;
  std::uint32_t number;
};

/// A buffer whose items a tile reads or writes in order, so that its accesses can be vectorised.
struct tile_access {
  argument_id buffer;
  argument_id start = none;      ///< The position of the kernel's item 0, if not 0.
  int beside = 0;                ///< 1 or -1 for each item's neighbour.
  std::uint32_t stencil = none;  ///< If set, each item is a tap of that stencil.
  tap_offset tap = {};
  std::uint32_t view = none;  ///< If set, each item lies where that view's index map says.
  bool reversed = false;
  bool aligned = false;
  bool written = false;
  bool used = false;

  /// Whether it gives each item the one at its own place, after `start`.
  bool is_straight() const { return !reversed && is_in_sequence(); }
  /// The same, or backwards from `start`.
  bool is_in_sequence() const { return beside == 0 && stencil == none && view == none; }
};

/// The array over which a stencil runs.
struct stencil_domain {
  node_id node;
  stencil_form form;
  /// The result's extents, from the width on, each but the last followed by its multiplier. One may be a count's
  /// buffer.
  std::vector<argument_id> extents;
  bool used = false;
};

/// The index map of a view with several axes.
struct view_map {
  struct axis {
    argument_id extent = none;  ///< The first axis needs neither this nor its multiplier.
    argument_id multiplier = none;
    argument_id stride = none;  ///< If this is `none`, the stride is `constant`.
    std::int64_t constant = 0;
  };

  node_id node;
  argument_id offset;
  std::vector<axis> axes;
  std::uint32_t run;            ///< 16, 4 or 1, whichever first divides the last extent.
  std::uint32_t across = none;  ///< If set, a tile's runs follow one another along this axis.
  bool used = false;

  bool has_dense_rows() const { return axes.back().constant == 1; }
};

/// Statements, and the names that the user gave to some.
struct section {
  code statements;
  std::map<value_id, std::string> labels;

  bool empty() const;
  bool has(op what) const;
};

/// Whether an operator may round floats, so that its items must be summed in blocks.
bool is_inexact(const section& combine, const layout& element);

/// A reduction or a scan.
struct fold {
  const char* name;
  const layout* element;
  section combine;
  section merge;  ///< If not empty, takes its operands in either order. It may be `combine` itself.
  bool scans = false;
  bool restarts = false;
  std::optional<std::uint64_t> identity = {};  ///< If set, any other item decides the reduction.
  bool used = false;

  bool in_order() const { return merge.empty(); }

  bool is_inexact() const { return fusion::is_inexact(combine, *element); }
};

/// Stores of a mask's survivors, side by side.
struct compaction {
  std::uint32_t ranks;  ///< The scan that counts them.
  value_id mask;
  bool takes_rest;  ///< Whether it stores the items that the mask drops instead.
  std::vector<value_id> stores = {};
  std::vector<argument_id> rooms = {};  ///< For each store: its buffer's length, or `none` if all are sure to fit.
};

/// A section that a skeleton calls as a function of its own, such as a comparator.
struct helper {
  section body;
  bool is_per_item;  ///< Whether its loads count as traffic for each item.
};

struct kernel;
class tuned_kernel;

/// Holds what a skeleton has settled while lowering, and finishes its work for a target.
using tuner = std::function<std::unique_ptr<const tuned_kernel>(std::shared_ptr<const kernel>, const target&)>;

struct kernel {
  std::string name;
  std::vector<node_id> nodes;
  std::vector<std::string> fused;
  std::string cut_reason;
  bool fast_math = false;
  bool may_alias = false;  ///< Whether unseen pointers may reach its buffers, in an order that matters.

  std::vector<argument> arguments;  ///< All that were considered.
  std::vector<argument_id> passed;  ///< Those that are used, in their packed order.
  std::uint32_t argument_bytes = 0;
  argument_id size = none;   ///< The number of items; `none` if there is only an epilogue.
  argument_id count = none;  ///< If set, the buffer that holds that number, and `size` is a bound.

  std::vector<tile_access> accesses;
  std::vector<fold> folds;
  std::vector<stencil_domain> stencils;
  std::vector<view_map> views;
  std::vector<kernel_callee> callees;
  std::vector<compaction> compactions;
  std::vector<argument_id> shared_arrays;
  std::uint32_t shared_bytes = 0;  ///< Of those arrays.

  section body;       ///< Runs for each item.
  section per_chunk;  ///< Runs for each row, or chunk of one, after the body.
  section epilogue;   ///< Runs once, after the folds.
  std::vector<helper> helpers;
  std::vector<const layout*> helper_elements;  ///< That the helpers take or give.

  tuner tune;

  /// The argument with a role that occurs once, or `none`.
  argument_id argument_for(argument::role is) const;

  /// All the code that it runs.
  std::vector<const section*> sections() const;
};

/// Its arguments, and each section with one statement a line.
std::string text_of(const kernel& printed);

/// Throws if a statement uses a value that comes later or is dead, or refers to something that the kernel lacks.
void verify(const kernel& checked);

}  // namespace fuselage::detail::fusion
