// What the planner makes: kernels in launch order. It refers to a request's nodes by position only,
// and so serves every request with the same key.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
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
    functor,     ///< the bytes of the source functor that is the kernel's callee `number`
    shared,      ///< the array `node`, which is not passed: `offset` is its place in shared memory
    width,       ///< of the rows of `node`
    piece,       ///< likewise
    runs,        ///< of the launch's geometry
    team,        ///< likewise
    carries,     ///< where tiles leave their scans' totals
    scratch,     ///< where blocks leave their partial results
    spare,       ///< where a routine keeps its items between passes
    turn,        ///< the number of a routine's step
    fault,       ///< where errors are reported
  };

  role is;
  type of = type::none;  ///< `none` for an address.
  node_id node = none;
  std::uint32_t number = none;
  std::uint32_t offset = 0;  ///< In the packed arguments.

  const call_signature* functor = nullptr;

  // Buffers and shared arrays only.
  const layout* element = nullptr;
  bool exclusive = false;  ///< Whether no other argument's writes can reach it, nor its writes another.
  bool read = false;
  bool written = false;
  std::uint32_t passes =
      0;  ///< How many of its items are read, plus how many are written, for each item of the kernel.
  std::string label = {};

  std::uint32_t size() const;
  std::uint32_t alignment() const;
};

/// Callee `number` of the functor of `node`.
struct kernel_callee : callee {
  node_id node;
  std::uint32_t number;
};

/// A buffer whose items a tile reads or writes in order, and so in packets.
struct stream {
  argument_id buffer;
  argument_id start = none;      ///< The position of the kernel's item 0, if not 0.
  int beside = 0;                ///< 1 or -1 for each item's neighbour.
  std::uint32_t lattice = none;  ///< If set, each item is a stencil's tap.
  tap_offset tap = {};
  bool reversed = false;
  bool aligned = false;
  bool written = false;
  bool used = false;
  bool prefetched = false;

  /// Whether it gives each item the one at its own place, after `start`.
  bool is_straight() const { return !reversed && beside == 0 && lattice == none; }
};

/// The array over which a stencil runs.
struct lattice {
  node_id node;
  stencil_form form;
  /// The result's extents, from the width on, each but the last followed by its multiplier. One may be a count's
  /// buffer.
  std::vector<argument_id> extents;
  bool used = false;
};

/// Statements, and the names that the user gave to some.
struct section {
  code statements;
  std::map<value_id, std::string> labels;

  bool empty() const;
  bool has(op what) const;
};

/// A reduction or a scan.
struct fold {
  const char* name;
  const layout* element;
  section combine;
  section merge;  ///< If not empty, takes its operands in either order. It may be `combine` itself.
  bool scans = false;
  bool restarts = false;
  std::optional<std::uint64_t> idle = {};  ///< If set, any other item settles the reduction.
  bool used = false;

  bool in_order() const { return merge.empty(); }

  /// Whether its operator may round floats, so that its items must be summed in blocks.
  bool is_inexact() const;
};

/// How a GPU block covers a tile: each thread takes `runs` runs of `run` neighbouring items.
/// With phases, `runs` are only those that it loads at once.
struct tile_shape {
  std::uint32_t threads = 0;
  std::uint32_t run = 1;
  std::uint32_t runs = 1;
  std::uint32_t blocks_per_processor = 0;  ///< Caps the grid. 0 gives each tile its own block.
  std::uint32_t prefetch_items = 0;
  std::uint32_t resident_blocks = 0;  ///< If set, that many must fit a processor's registers.
};

/// Stores of a mask's survivors, side by side.
struct compaction {
  std::uint32_t ranks;  ///< The scan that counts them.
  value_id mask;
  std::vector<value_id> stores = {};
  std::vector<argument_id> rooms = {};  ///< For each store: its buffer's length, or `none` if all are sure to fit.
};

/// One pass over a tile's items.
struct phase {
  section body;
  bool in_order;                                        ///< Whether each thread takes one stretch of them.
  std::vector<std::uint32_t> carried = {};              ///< The scans that cross threads and tiles after it.
  std::map<std::uint32_t, std::uint32_t> tallies = {};  ///< Those of them that only count an array of flags, with it.
};

/// A compaction from parked values, whose arrays it packs in place. In its body, the position is the survivor's rank.
struct drain {
  std::uint32_t ranks;
  std::uint32_t flags;  ///< The array that holds the mask.
  section body;
};

struct phasing {
  struct array {
    type of;
    bool is_flags;                ///< Bools, a bit each.
    std::uint32_t place;          ///< The array whose memory it has: itself, or an earlier one.
    std::uint32_t staged = none;  ///< The stream that is copied into it before the first phase.
    bool late = false;            ///< Whether that copy may end after the first phase.
  };

  std::vector<array> arrays;
  std::vector<phase> phases;
  std::vector<drain> drains;

  /// What a run of items takes in the arrays before `end`.
  std::uint32_t run_bytes(std::uint32_t run, std::uint32_t end = none) const;
};

enum class skeleton : std::uint8_t {
  tiles,    ///< One pass, with no order among tiles.
  chain,    ///< Phases, with a look-back after each round of scans.
  rows,     ///< Phases, over tiles of whole rows.
  blocks,   ///< The user's own grid, with a phase between each two barriers.
  routine,  ///< A hand-written one, in several steps. The kernel's body is its consumer.
};

/// What a routine is given, beside its consumer.
struct routine_plan {
  node_id node = none;
  routine_form form;
  const layout* item = nullptr;    ///< That it reads.
  const layout* result = nullptr;  ///< That it gives.
  section produce;
  section work;    ///< Its key, its comparator or its operator.
  section figure;  ///< Where a merge's second stretch starts, the width of rows, or the number of bins.
  std::vector<argument_id> borrowed;  ///< Outputs that can hold its items until the last pass.
  bool borrows_one = false;           ///< Whether that is one, which is large and aligned enough for all.
  std::uint32_t borrowed_bytes = 0;   ///< For each item.
  std::vector<op> atomics;            ///< For each leaf of a bin.
  bool in_place = false;              ///< Whether the consumer writes what the producer reads.
  argument_id spare = none;
  argument_id turn = none;
  std::uint32_t threads = 0;
  std::uint32_t items = 0;  ///< The most that a thread takes at once.
  bool is_light = false;    ///< Whether the producer is unrolled that many times.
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
  argument_id size = none;   ///< The number of items; `none` if there is only an epilogue.
  argument_id count = none;  ///< If set, the buffer that holds that number, and `size` is a bound.
  argument_id scratch = none;
  argument_id carries = none;
  argument_id runs = none;
  argument_id team = none;
  argument_id width = none;
  argument_id piece = none;
  std::uint32_t carry_words = 0;    ///< The four-byte words of all its scans' elements.
  std::uint32_t partial_bytes = 0;  ///< Scratch for each block.

  std::vector<stream> streams;
  std::vector<fold> folds;
  std::vector<lattice> lattices;
  std::vector<kernel_callee> callees;
  std::vector<argument_id> shared_arrays;
  std::uint32_t shared_bytes = 0;  ///< Of those arrays.
  section body;                    ///< Runs for each item.
  section per_piece;               ///< Runs for each row, or piece of one, after the phases.
  section epilogue;                ///< Runs once, after the folds.
  bool has_epilogue = false;
  bool in_order = false;         ///< Whether some fold must see its items in order.
  bool independent = false;      ///< Whether items may share a vector instruction: no stores at computed positions.
  bool uneven = false;           ///< Whether some items may take much longer than others.
  std::uint32_t stopper = none;  ///< A reduction that ends the kernel once it is settled.
  tile_shape shape;

  skeleton form = skeleton::tiles;
  traits rows;           ///< Of a node that has the rows' width.
  bool striped = false;  ///< Whether the threads of a row take its runs in turn, straight from memory.
  std::vector<compaction> compactions;
  phasing direct;
  phasing parked;
  phasing in_lanes;  ///< The CPU's parked form of a chain.
  routine_plan routine;

  /// All the code that it runs, before any division into phases.
  std::vector<const section*> sections() const;

  bool parks() const { return !parked.phases.empty(); }
  const phasing& on_gpu() const { return parks() ? parked : direct; }
  bool has_lanes() const { return !in_lanes.phases.empty(); }
  const phasing& on_cpu() const { return has_lanes() ? in_lanes : direct; }
};

struct program {
  std::vector<buffer> buffers;
  std::vector<kernel> kernels;
  bool may_fault = false;
};

/// A tile of rows parks no more than this, which fits the shared memory of sm_75.
constexpr std::uint32_t max_row_bytes = 56 * 1024;

/// The scratch begins with a count of finished blocks and a place to call a halt. Both are zero between launches.
constexpr std::uint32_t scratch_header_bytes = 16;

}  // namespace fuselage::detail::fusion
