// What sorts, merges, selection, bins, hash tables, segments and sliding windows have in common. Each is one
// hand-written kernel, which may be launched several times with the number of the pass as an argument, so that it
// compiles once.
//
// The generator gives it lambdas: a producer of its items, its key or operator, and a consumer of its results. The
// consumer is the kernel's body: every map up to the one output that all uses of the results pass through.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fusion/emit/statements.hpp"
#include "fusion/plan/inliner.hpp"
#include "fusion/skeletons/multipass/device/launch.hpp"
#include "fusion/skeletons/skeleton.hpp"
#include "fusion/skeletons/tuned_kernel.hpp"
#include "fusion/skeletons/tuning.hpp"

namespace fuselage::detail::fusion {

/// Stores the last node that all uses of a multi-pass primitive's items pass through, as it gives each item only once.
void cut_after_multipass(const dataflow& graph, partition& parts);

/// A sort reads its source twice, has few threads with which to hide that work, and has several copies of it to
/// compile.
constexpr std::int64_t sort_source_repeats = 5;

/// The rules of a skeleton that claims and lowers its primitives in these ways.
constexpr skeleton multipass_skeleton(decltype(skeleton::claim) claim, decltype(skeleton::lower) lower,
                                      skeleton_costs costs = {}) {
  return {.claim = claim,
          .add_cuts = cut_after_multipass,
          .lower = lower,
          .costs = costs,
          .why_alone = "a stage that sorts, groups or folds windows has its kernel to itself",
          .has_tiles = false};
}

/// What lowering settles, for any target.
struct multipass_plan {
  const layout* item;                      ///< That it reads.
  const layout* result;                    ///< That it gives.
  std::vector<argument_id> borrowed = {};  ///< Outputs that can hold its items until the last pass.
  bool borrows_one = false;          ///< True if a single output buffer can hold all keys and payloads between passes.
  std::uint32_t borrowed_bytes = 0;  ///< For each item.
  bool in_place = false;             ///< Whether the consumer writes what the producer reads.
};

/// Whether anything is left that reads a multi-pass primitive's items or their count.
inline bool has_consumer(const kernel& made) { return !made.body.empty() || made.epilogue.has(op::merged_count); }

/// Adds the helpers and arguments.
multipass_plan lower_multipass(kernel_context& context, node_id id, kernel& made);

class multipass_kernel : public tuned_kernel {
 public:
  multipass_kernel(std::shared_ptr<const kernel> lowered, const target& on, multipass_plan planned);

  std::vector<const section*> item_sections() const override;
  std::int64_t most_shared_bytes(const machine& device) const override { return device.shared_bytes; }

 protected:
  // The kernel's helpers, in their order.
  const section& producer() const { return code().helpers[0].body; }
  const section& work() const { return code().helpers[1].body; }  ///< The key, the comparator or the operator.
  const section& parameter() const { return code().helpers[2].body; }
  const section& offset() const { return code().helpers[3].body; }  ///< A segment's offset, or a query.

  /// The registers that an item takes.
  std::uint32_t item_registers() const;

  /// Two blocks must fit a processor, each with a radix sort's counters. A small processor takes one.
  static std::int64_t shared_budget(const machine& device);

  /// The columns of counters that pay for themselves, in a block that has `items` and room for `most_columns`.
  static std::int64_t columns_for(std::int64_t items, std::int64_t counters, std::int64_t most_columns);

  /// How many tasks the CPU runs.
  static std::int64_t tasks_for(std::int64_t items, const machine& device);

  /// Throws if there are too many items to sort or merge.
  static void check_items(const workload& given);

  void add_launch(launch_plan& to, std::int64_t blocks, std::int64_t runs, std::int64_t shared_bytes = 0) const;
  /// The shared memory in which a block merges its items.
  std::int64_t merged_tile_bytes() const;
  // These serve kernels whose blocks each sort whole rows.
  void tune_for_row_sort(std::uint32_t items_per_thread);
  void add_row_sort(launch_plan& to, std::int64_t items, std::int64_t width) const;

  static void take_workspace(launch_plan& to, std::int64_t bytes);
  /// Gives the number of passes, as device/pass_buffers.hpp counts them.
  int take_alternates(launch_plan& to, std::int64_t items, int needed) const;

  void print_lambda(listing& out, const std::string& heading, const section& body,
                    const layout* result = nullptr) const;
  /// `source` and `consume`, and then the parameter under this name, if there is one.
  void print_ends(listing& out, const char* parameter_name = nullptr) const;
  /// `name`, which takes two results and gives one.
  void print_operator(listing& out, const char* name) const;

  /// `before`, which compares two items.
  void print_comparator(listing& out) const;

  /// `finish`: the epilogue of a kernel that counts what it gives.
  void print_finish(listing& out) const;

  /// `now` and `buffers`.
  void print_buffers(listing& out) const;
  /// Nothing may follow the call. If only some of its paths went on, ptxas 13.0 would reuse a convergence barrier that
  /// is still open on the others, and a warp would reach __syncthreads in two parts. So the epilogue goes first.
  void print_epilogue(listing& out) const;
  void print_call(listing& out, const char* function, const std::string& flags, const std::string& arguments) const;

  multipass_plan plan_;
  std::uint32_t items_per_thread_ = 1;

 private:
  const char* launch_text() const { return on().is_gpu() ? "now" : "task, now"; }
};

}  // namespace fuselage::detail::fusion
