// The writes that a scope has deferred.
//
// No two overlap, and each is computed from memory as it is now: where a statement reads what an earlier one wrote, it
// holds that expression instead. So any of them can run as one evaluation, which reads before it stores, provided that
// all who read what it overwrites run with it.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "jit/scopes/statement.hpp"

namespace fuselage::detail::jit {

/// What a statement's writes are computed from, with the earlier statements whose values it holds.
struct lineage {
  struct read {
    memory_range range;
    bool is_unplanned;  ///< The planner cannot keep it ahead of a store: it is through a bare pointer, or by a grid.
    friend bool operator==(const read&, const read&) = default;
  };

  void add(const read& more);
  void include(const lineage& earlier);
  bool reads(const memory_range& range, bool only_unplanned = false) const;

  options how;
  std::vector<read> sources = {};
  std::size_t operations = 0;
  bool is_costly = false;
  bool is_new_vector = false;  ///< As in `statement`.
  int evaluations = 0;         ///< How often it has been computed for the host, and not stored.
};

struct pending_write {
  /// Whether a later statement can leave it out for a range, and keep the rest.
  bool can_give_up(const memory_range& overwritten) const;

  memory_range range;
  view to;
  node_ptr value;  ///< Null if only running `root` tells: a scatter, say.
  /// The statement's own effect, which is run if all of its `parts` are still wanted. It may be null.
  node_ptr root;
  std::size_t parts;
  std::shared_ptr<lineage> from;
};

class pending_writes {
 public:
  using filter = std::function<bool(const pending_write&)>;

  const std::vector<pending_write>& all() const { return writes_; }
  void add(pending_write added) { writes_.push_back(std::move(added)); }
  void clear() { writes_.clear(); }

  /// Drops the values of vectors that have died.
  void drop_dead();

  /// Drops the values in a range. Each that overlaps it must be able to give it up.
  void overwrite(const memory_range& range);

  /// The writes whose values make up what an input reads, in their order. None if there are no such writes, or if they
  /// must be stored first.
  std::vector<const pending_write*> sources_of(const input_use& use) const;

  /// Removes the wanted writes, and those that must run with them.
  std::vector<pending_write> take(const filter& is_wanted);

 private:
  std::vector<pending_write> writes_;
};

/// What an input reads, as an expression of its `sources_of`.
node_ptr value_of(const input_use& use, const std::vector<const pending_write*>& sources);

/// The options for the evaluation that carries out some writes.
const options& options_of(const std::vector<pending_write>& writes);

/// The effects that carry out some writes.
std::vector<node_ptr> effects_of(const std::vector<pending_write>& writes);

}  // namespace fuselage::detail::jit
