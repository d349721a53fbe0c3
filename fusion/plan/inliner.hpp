// Turns "this node's item at this position" into statements, by pasting functors into one another.
// A view only changes the position that its operand is asked for, which is why views cost no memory.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "fusion/kernels/common/fault.hpp"
#include "fusion/plan/arguments.hpp"
#include "fusion/plan/folds.hpp"
#include "fusion/plan/forwarding.hpp"
#include "fusion/plan/schedule.hpp"
#include "fusion/scalar/builder.hpp"

namespace fuselage::detail::fusion {

class inliner;

/// Lets a skeleton give some items, at the kernel's own position, from storage of its own.
class item_provider {
 public:
  item_provider() = default;
  item_provider(const item_provider&) = delete;
  item_provider& operator=(const item_provider&) = delete;
  virtual ~item_provider() = default;

  virtual bool provides(node_id id) const = 0;
  virtual leaves item(inliner& section, node_id id) = 0;
};

/// What the sections of one kernel share.
struct kernel_context {
  const dataflow& graph;
  const partition& parts;
  const schedule& planned;
  std::uint32_t number;
  node_id domain;  ///< A sequence that the kernel runs over, unless it computes single values only.
  argument_table arguments;
  fold_table folds;
  const skeleton& runs_in;
  std::unique_ptr<item_provider> provider = {};
  inliner* body = nullptr;
  std::set<node_id> fused = {};
};

/// Gives the kernel the length of `domain`, and has that passed to it.
void run_over(kernel_context& context, node_id domain, kernel& made);

/// A larger element would fill a thread's registers, so its leaves are accessed one by one.
constexpr std::uint32_t max_vectorised_bytes = 64;

/// Builds one section.
class inliner {
 public:
  /// `is_tiled` says that the section runs on tiles, whose accesses can be vectorised.
  explicit inliner(kernel_context& kernel, bool is_tiled = false)
      : kernel_(kernel), graph_(kernel.graph), is_tiled_(is_tiled) {}

  builder& code() { return code_; }
  value_id own_position() { return code_.add(op::index, type::i64); }
  value_id argument_value(argument_id id);

  /// `position` is ignored for a single value.
  leaves item(node_id id, value_id position);
  /// The value of a sequence of bools at the kernel's own position; for `none`, `no_value`.
  value_id flag(node_id id) { return id == none ? no_value : item(id, own_position())[0]; }
  /// A statement for each leaf of a node's element.
  leaves add_leaves(op what, node_id id, std::uint32_t slot);
  /// The node's operator on its start value and `rest`, which exists if `has_rest`. `no_value` says that it always
  /// does.
  leaves after_start(node_id id, value_id position, leaves rest, value_id has_rest);
  void require(value_id holds, parts::problem what);
  /// Settles what `item` gives for a single value.
  void define(node_id id, leaves value);

  /// Pastes a functor of node `id`. `operands` holds the items of its operands, or an operator's two sides.
  leaves paste(node_id id, const function& body, value_id position, const std::vector<leaves>& operands);

  /// Writes an item to the kernel's own position in a buffer or, with `last`, that far before the position it holds.
  void write(buffer_id to, const value_id* value, argument_id last = none);

  /// The length of a sequence that has no mask.
  value_id table_size(node_id table);

  /// The code so far, less what is dead. Scans that other sections use must be marked so.
  section finish(const std::vector<fold>& folds = {}) const;

  /// The buffer from which this kernel reads a node, or `none` if it computes it.
  buffer_id stored_in(node_id id) const;

 private:
  struct known_item {
    leaves value;
    value_id region;
  };

  const leaves* recall(node_id id, value_id position) const;
  leaves compute(node_id id, value_id position);
  leaves map(node_id id, value_id position);
  leaves scan(node_id id, value_id position);
  leaves read(buffer_id from, value_id position);
  std::uint32_t access_at(argument_id memory, value_id position, bool written = false);
  bool is_provided(node_id id, value_id position) const;
  value_id slice_position(node_id id, value_id position);
  value_id access_table(node_id user, statement access);
  value_id tap(node_id stencil, statement traced);
  value_id call(node_id user, statement traced);
  value_id divide(statement division);
  void label(node_id id, const leaves& value);

  kernel_context& kernel_;
  const dataflow& graph_;
  bool is_tiled_;
  builder code_;
  forwarder memory_{code_};
  std::map<std::pair<node_id, value_id>, known_item> known_;
  std::map<value_id, std::string> labels_;
};

}  // namespace fuselage::detail::fusion
