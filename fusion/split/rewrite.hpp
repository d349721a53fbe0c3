// Turns a graph into the graph of one part: a rank's shard, or a chunk. The result is an ordinary graph, which is
// compiled like any other.
//
// Where a stage needs something from the other parts, its rule posts a request and gives null, and so does all that
// depends on it. The caller answers the requests of one walk together, and walks again. Ranks answer with a collective,
// and chunks from what the earlier chunks have left.
//
// Every part must post the same requests in the same order. So no rule decides whether to ask by what its own part
// holds.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "fusion/split/graph.hpp"
#include "fusion/split/nodes.hpp"

namespace fuselage::detail::fusion::split {

using request_id = std::pair<name, name>;

struct request {
  enum class kind : std::uint8_t {
    count,    ///< Fills in `have` with each part's number of `items`.
    earlier,  ///< The `items` of the parts before this one, end to end.
    all,      ///< Those of all parts. Chunks have them only once a pass is over.
    fetch,    ///< This part's range of `want`. Its `items` are its range of `have`.
    route,    ///< What the ranks send to this one. Each sends `numbers[k]` of its `items` to rank k, in order.
  };

  kind what;
  node_ptr items;
  /// For `earlier` and `all` it may be a count, and then `items` are a single value that exists only if that is not 0.
  node_ptr numbers = nullptr;
  /// If set, it gives a shorter sequence that can stand for the `items` of several parts.
  std::function<node_ptr(node_ptr)> shorten = {};
  placement* have = nullptr;
  const placement* want = nullptr;
  request_id id = {};

  const node& stage() const { return *id.first.stage; }
};

/// What a part writes when it has no more requests: items to a range of an input or, with no destination, an effect.
struct output {
  node_ptr items;
  const node* destination = nullptr;
  interval range = {};
};

/// How far the stencils under a value reach along the first axis, in items.
struct halo {
  std::int64_t plane_items;
  std::int64_t before;
  std::int64_t after;
  bool wraps;

  bool is_empty() const { return before + after == 0; }
};

/// A range of a value. Any items that are not `right` are replaced by those of later pieces.
struct piece {
  node_ptr items;
  interval range;
  interval right;

  node_ptr right_items() const;
};

/// How a root's items are to lie.
enum class arrangement : std::uint8_t { as_computed, even, whole };

struct result {
  node_ptr items;              ///< Null if the root is among the outputs.
  placement* where = nullptr;  ///< Null if every part has all of it.
};

/// What the rewrite needs of the device that its part runs on.
class site {
 public:
  virtual ~site() = default;

  /// Part of an input that is not sharded, on the device.
  virtual node_ptr read(const node& input, interval range) = 0;

  /// Evaluates, and gives an input whose length the host knows.
  virtual node_ptr keep(const node_ptr& value) = 0;

  /// Some sequences in one array, on which a stencil is many times faster than on a `concat`.
  virtual node_ptr join(const operands& sequences) = 0;

  virtual device where() const = 0;

  /// For `explain`, nothing runs. Lengths that only the device knows are then made up, and need not agree.
  virtual bool is_dry_run() const = 0;
};

/// A value, or null with the number of the walk that could not compute it.
template <class T>
struct memo {
  T value = {};
  std::int64_t walk = -1;
};

/// What the chunks of one evaluation share.
struct shared_state {
  std::map<const node*, memo<node_ptr>> wholes;
  std::map<request_id, node_ptr> totals;        ///< The answers to `all`, from earlier passes.
  std::map<const node*, std::int64_t> effects;  ///< The pass in which each stage with effects has run.
  std::int64_t pass = 0;
  std::int64_t walks = 0;
};

class rewrite {
 public:
  rewrite(const graph& stages, std::int64_t part, shared_state& shared, site& on)
      : graph_(stages), part_(part), shared_(shared), site_(on) {}

  /// Nothing stands for a root that awaits an answer.
  std::vector<std::optional<result>> walk(std::span<const node_ptr> roots, arrangement wanted);

  std::vector<request> take_requests() { return std::exchange(requests_, {}); }
  void answer(const request& asked, node_ptr items) { answers_[asked.id] = std::move(items); }

  const std::vector<output>& outputs() const { return outputs_; }

  interval own(const placement& where) const { return where.parts[is_in_chunks() ? 0 : part_]; }

 private:
  struct window;

  /// Names the several things that one stage may need.
  enum tag : std::int64_t { items, other_items, carry, total, samples, rows, keys, replies, everything, halos, blocks };

  bool is_in_chunks() const { return graph_.by().is_in_chunks(); }

  template <class Map, class Key, class Compute>
  auto remembered(Map& known, const Key& key, const Compute& compute) {
    if (const auto found = known.find(key);
        found != known.end() && (found->second.value || found->second.walk == walk_))
      return found->second.value;
    auto value = compute();
    known[key] = {value, walk_};
    return value;
  }

  /// Gives the answer, or else posts what `make` gives, unless its items are not ready.
  node_ptr ask(const request_id& id, const std::function<request()>& make);

  // rewrite.cpp: values.

  /// All of a stage's result.
  node_ptr whole(const node_ptr& stage);
  node_ptr compute_whole(const node_ptr& stage);
  node_ptr collect(const node_ptr& stage);

  /// The items that this part has of `want`.
  node_ptr take(const node_ptr& stage, placement& want);
  node_ptr take_whole(const node_ptr& stage, placement& want);
  node_ptr take_itemwise(const node_ptr& stage, placement& want);
  node_ptr fetch(const node_ptr& stage, placement& want);

  /// The items of a divided stage at its `home`.
  node_ptr compute(const node_ptr& stage);
  node_ptr compute_anew(const node_ptr& stage, placement& at);

  /// A stage's items at a placement, and all of its other operands. With none, its items are left out.
  operands operands_of(const node& stage, placement* at);
  node_ptr table_of(const node& stage, const edge& input);

  /// Evaluates what `make` gives, once.
  node_ptr kept(const name& id, const std::function<node_ptr()>& make);

  // outputs.cpp

  std::optional<result> root(const node_ptr& stage, arrangement wanted);
  bool emit(const node_ptr& effect);
  /// It has no items while they await an answer.
  output strided_output(const node& store, const node& view, std::uint32_t first_leaf);
  node_ptr store_prefix(const node_ptr& stage);

  // placements.cpp

  /// Where a stage's items are computed. Null while that awaits a count.
  placement* home(const node_ptr& stage);
  placement* find_home(const node_ptr& stage);
  /// Where a stage's per-item inputs meet.
  placement* common_home(const node& stage);
  placement* home_of_concat(const node_ptr& stage);
  /// For a reduction or a scan of its columns.
  placement* home_of_matrix(const node& all_columns);

  /// Whether `parts` is filled in. If not, it asks for that.
  bool is_counted(placement& where);
  /// The length of a stage that is whole or addressable.
  std::optional<std::int64_t> known_length(const node_ptr& stage);
  void check_equal(std::int64_t a, std::int64_t b) const;

  placement& place(const placement& made);
  placement& evenly(std::int64_t blocks, std::int64_t block_items = 1);
  placement& all_of(const node& stage, std::int64_t length);
  /// Each boundary of `from` moved, but for the last, which is `length`.
  placement& moved(const name& id, const placement& from, std::int64_t length,
                   const std::function<std::int64_t(std::int64_t)>& boundary);
  /// What the parts want for their ranges of `from`.
  placement& wanted_for(const name& id, const placement& from, const std::function<interval(interval)>& needs);
  placement* in_whole_rows(const node& stage, placement* from, std::int64_t width);

  // folds.cpp

  node_ptr scan(const node_ptr& stage, const stages::scan& fold, placement& at);
  node_ptr keyed_scan(const node_ptr& stage, const stages::scan& fold, const operands& in);
  /// For a stage that `reads_parts` and whose result is whole.
  node_ptr total_of(const node_ptr& stage);
  node_ptr reduce(const node_ptr& stage, const stages::reduce& fold);
  node_ptr count(const node& stage, const std::function<node_ptr()>& items);
  node_ptr reduce_columns(const node_ptr& stage);
  node_ptr scan_columns(const node_ptr& stage, placement& at);
  /// A row of totals for each part that has rows: of all parts, or of the earlier ones.
  node_ptr column_totals(const node_ptr& stage, request::kind what, const operator_maker& combine,
                         const operator_maker& any_order = {});
  /// All parts' results of `summarise`, end to end.
  node_ptr summaries(const node& stage, const std::function<node_ptr(const operands&)>& summarise,
                     std::function<node_ptr(node_ptr)> shorten);

  // windows.cpp

  std::optional<window> window_of(const node& stage);
  placement* home_of_window(const node& stage);
  node_ptr compute_window(const node_ptr& stage, placement& at);
  /// `take`, for ranges that may pass either end of the sequence, which then repeats. It uses the 3 names after `id`.
  node_ptr in_laps(const node_ptr& stage, const name& id, const placement& want);
  node_ptr neighbours(const node_ptr& stage, const functor& f, placement& at);
  node_ptr in_rows(const node_ptr& stage, const node_ptr& row, std::map<const node*, node_ptr>& copies);
  node_ptr concat(const node_ptr& stage, placement& at);

  // stencil_blocks.cpp

  /// Nothing unless the stage is a stencil on shards that keeps its shape, or follows one item by item.
  const std::optional<halo>& halo_of(const node& stage);
  bool runs_on_blocks(const node_ptr& stage, const placement& at);
  /// `take`, without joining the pieces. There is at least one.
  std::optional<std::vector<piece>> pieces_of(const node_ptr& stage, placement& at);
  /// The pieces, joined in memory.
  node_ptr patched(const node_ptr& stage, placement& at);
  node_ptr on_block(const node_ptr& stage, const name& id, placement& block);

  // exchanges.cpp

  using comparison = std::function<value_id(const leaves&, const leaves&)>;
  node_ptr sort(const node_ptr& stage, const stages::sort& sorting);
  node_ptr group_by(const node_ptr& stage, const stages::group_by& fold);
  node_ptr matching_rows(const node_ptr& stage, const node_ptr& probes);
  node_ptr splitters(const name& id, const node_ptr& own_items, const comparison& before);
  node_ptr route(const name& id, const std::function<node_ptr()>& with_ranks, const layout& element);

  const graph& graph_;
  std::int64_t part_;
  shared_state& shared_;
  site& site_;
  std::int64_t walk_ = 0;

  std::map<name, placement> placements_;
  std::map<const node*, memo<placement*>> homes_;
  std::map<const node*, memo<node_ptr>> computed_;
  std::map<request_id, memo<node_ptr>> taken_;
  std::map<name, memo<node_ptr>> kept_;
  std::map<const node*, std::optional<halo>> halos_;

  std::vector<request> requests_;
  std::map<request_id, node_ptr> answers_;  ///< Null for those that have only been posted.
  std::vector<output> outputs_;
  std::set<const node*> emitted_;
};

/// Whether a stage reads ranges of its input at other positions than its own.
bool is_window(const node& stage);

/// A `group_by` on other items.
node_ptr regrouped(const node& stage, const stages::group_by& fold, const node_ptr& groups, const operands& in);

}  // namespace fuselage::detail::fusion::split
