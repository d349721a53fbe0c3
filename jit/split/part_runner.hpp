// Runs the graphs of one part on its device. For `explain` it only lists them, and makes up their results.
#pragma once

#include <fuselage/plan.hpp>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "fusion/split/rewrite.hpp"

namespace fuselage::detail::jit {

/// What an evaluation in parts would do, in order.
struct dry_run {
  struct step {
    std::vector<node_ptr> roots;  ///< Of an evaluation, or else there is a transfer.
    planned_transfer transfer = {};
  };

  std::vector<step> steps;
  options how;
};

/// What a request's graphs came to.
struct contribution {
  node_ptr items;          ///< In memory. Null for a count.
  std::int64_t count = 0;  ///< Of the items.
  std::vector<std::int64_t> numbers = {};
};

class part_runner {
 public:
  /// `how` names the device. `listed` is null unless it is a dry run.
  part_runner(const options& how, dry_run* listed);

  device where() const { return *how_.where; }
  bool is_dry_run() const { return listed_ != nullptr; }

  /// Evaluates together, waits, and throws any error. Each value becomes an input whose length the host knows, and
  /// one that is such already stays as it is.
  std::vector<node_ptr> run(std::span<const node_ptr> roots);
  node_ptr run(const node_ptr& root) { return run({&root, 1})[0]; }

  /// Some sequences, end to end. Unless at most one has items, they are copied into one array. There must be one.
  node_ptr join(std::vector<node_ptr> sequences);

  /// Evaluates what some requests need, together with `others`, which it replaces as `run` would.
  std::vector<contribution> contribute(std::span<const fusion::split::request> requests,
                                       std::span<node_ptr> others = {});

  node_ptr allocate(const layout& element, std::int64_t length, rank shape = rank::sequence);
  node_ptr from_host(const layout& element, std::string_view bytes);
  std::string to_host(const node& input) const;

  /// The memory of an input as a result for the user: taken over if this object made it, and otherwise copied.
  storage release(const node_ptr& input);

  // These three do nothing unless it is a dry run.

  void note(std::string transfer, std::int64_t bytes);
  std::size_t steps_listed() const { return is_dry_run() ? listed_->steps.size() : 0; }
  /// The transfers from that step on are those of one chunk, and stand for all.
  void repeat_steps(std::size_t first, std::int64_t chunks);

 private:
  node_ptr own(storage contents, const layout& element, rank shape);

  options how_;
  dry_run* listed_;
  std::set<std::weak_ptr<storage>, std::owner_less<>> made_;
  std::uint64_t next_address_;  ///< Of memory that is made up.
};

}  // namespace fuselage::detail::jit
