#include "fusion/plan/folds.hpp"

#include <set>
#include <utility>

#include "fusion/plan/inliner.hpp"
#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {
namespace {

void give_items(builder& code, op what, const leaves& items, std::uint32_t slot) {
  std::uint16_t leaf = 0;
  for (const value_id item : items) code.add({.code = what, .leaf = leaf++, .a = item, .slot = slot});
}

/// Compares values that two functors compute. Each has its own copy of a captured number, so value numbering tells
/// them apart even where a call gives both the same.
class flag_comparer {
 public:
  flag_comparer(const builder& code, const kernel& owner, const dataflow& graph)
      : code_(code), owner_(owner), graph_(graph) {}

  /// If that depends on captured numbers, the plan serves only the calls in which it comes out the same.
  bool are_opposite(value_id a, value_id b) {
    return (opposes(a, b) || opposes(b, a)) && !choose_if_less(0, differences());
  }

 private:
  bool opposes(value_id a, value_id b) {
    assumed_equal_.clear();
    const statement& x = code_[a];
    const statement& y = code_[b];
    if (x.code == op::logical_not) return are_alike(x.a, b);
    // A NaN fails both of two opposite orderings.
    const bool orders =
        (x.code == op::less && y.code == op::greater_equal) || (x.code == op::greater && y.code == op::less_equal);
    return ((x.code == op::equal && y.code == op::not_equal) || (orders && !is_float(code_[x.a].of))) &&
           are_alike(x.region, y.region) && are_alike(x.a, y.a) && are_alike(x.b, y.b);
  }

  bool are_alike(value_id a, value_id b) {
    constexpr std::size_t most_pairs = 256;
    if (a == b || assumed_equal_.contains({a, b})) return true;
    if (a == no_value || b == no_value || assumed_equal_.size() == most_pairs) return false;
    assumed_equal_.emplace(a, b);
    const statement& x = code_[a];
    const statement& y = code_[b];
    if (x.code != y.code || x.of != y.of) return false;
    if (x.code == op::argument)
      return owner_.arguments[x.slot].is == owner_.arguments[y.slot].is && owner_.arguments[x.slot].binding != none;
    return (is_computation(x.code) || x.code == op::guard) && are_alike(x.region, y.region) && are_alike(x.a, y.a) &&
           are_alike(x.b, y.b) && are_alike(x.c, y.c);
  }

  /// Zero if the arguments that were taken to be equal are so.
  size differences() const {
    const auto value_of = [&](value_id id) { return graph_.bound_to(owner_.arguments[code_[id].slot].binding); };
    size sum = 0;
    for (const auto& [a, b] : assumed_equal_) {
      if (code_[a].code == op::argument) sum = sum + bit_width(value_of(a) - value_of(b));
    }
    return sum;
  }

  const builder& code_;
  const kernel& owner_;
  const dataflow& graph_;
  std::set<std::pair<value_id, value_id>> assumed_equal_;
};

}  // namespace

section fold_table::lower_operator(node_id id, const function& combine) {
  inliner code(context_);
  const leaves left = code.add_leaves(op::parameter, id, 0);
  const leaves right = code.add_leaves(op::parameter, id, 1);
  for (const value_id leaf : code.paste(id, combine, no_value, {left, right}))
    code.code().add(op::result, type::none, leaf);
  return code.finish();
}

fold_input fold_table::input_of(node_id id) {
  const dataflow& graph = context_.graph;
  inliner& body = *context_.body;
  const node_id source = graph.source(id);
  const bool scans = graph[id].is<primitives::scan>();
  return {body.item(source, body.own_position()), body.flag(graph.operand(source, use::mask)),
          body.flag(scans ? graph.operand(id, use::heads) : none)};
}

std::uint32_t fold_table::find(node_id id, const fold_input& input, bool scans) {
  const section combine = lower_operator(id, *context_.graph[id].body());
  for (std::uint32_t slot = 0; slot < inputs_.size(); ++slot) {
    const fold& known = kernel_.folds[slot];
    if (known.scans == scans && known.element == context_.graph[id].element && inputs_[slot] == input &&
        known.combine.statements == combine.statements)
      return slot;
  }
  return none;
}

value_id fold_table::counted_flag(const fold_input& input, const section& combine) const {
  if (input.items.size() != 1 || input.mask != no_value || input.heads != no_value) return no_value;
  const builder& code = context_.body->code();
  const statement& item = code[input.items[0]];
  const fusion::code& steps = combine.statements;
  const bool adds = steps.size() == 4 && steps[2].code == op::add && steps[2].a != steps[2].b && steps[3].a == 2;
  return adds && item.code == op::cast && item.of == type::i64 && code[item.a].of == type::boolean ? item.a : no_value;
}

std::uint32_t fold_table::find_opposite(node_id id, const fold_input& input) {
  const value_id own = counted_flag(input, lower_operator(id, *context_.graph[id].body()));
  flag_comparer flags(context_.body->code(), kernel_, context_.graph);
  for (std::uint32_t slot = 0; slot < inputs_.size() && own != no_value; ++slot) {
    const value_id other = reads_[slot].counted;
    if (other != no_value && flags.are_opposite(own, other)) return slot;
  }
  return none;
}

scan_reads fold_table::rest_of(scan_reads opposite) {
  builder& code = context_.body->code();
  const value_id position = context_.body->own_position();
  const value_id next = code.add(op::add, type::i64, position, code.constant(type::i64, 1));
  const value_id others =
      code.add(op::select, type::i64, opposite.has_before, opposite.before[0], code.constant(type::i64, 0));
  opposite.before = {code.add(op::subtract, type::i64, position, others)};
  opposite.has_before = no_value;
  opposite.after = {code.add(op::subtract, type::i64, next, opposite.after[0])};
  opposite.counts_rest = true;
  return opposite;
}

scan_reads fold_table::scan_of(node_id id) {
  const primitive& n = context_.graph[id];
  const fold_input input = input_of(id);
  if (const std::uint32_t known = find(id, input, true); known != none) return reads_[known];
  if (const std::uint32_t opposite = find_opposite(id, input); opposite != none) return rest_of(reads_[opposite]);

  const auto slot = static_cast<std::uint32_t>(inputs_.size());
  const section combine = lower_operator(id, *n.body());
  kernel_.folds.push_back({.name = n.name,
                           .element = n.element,
                           .combine = combine,
                           .merge = commutes(n.body()->statements) ? combine : section{},
                           .scans = true,
                           .restarts = input.heads != no_value});
  inputs_.push_back(input);

  inliner& body = *context_.body;
  builder& code = body.code();
  const guarded_by present(code, input.mask);
  if (input.heads != no_value) {
    const guarded_by at_head(code, input.heads);
    code.add({.code = op::restart, .slot = slot});
  }
  scan_reads made{slot, code.add({.code = op::has_prefix, .of = type::boolean, .slot = slot}),
                  body.add_leaves(op::prefix, id, slot)};
  give_items(code, op::feed, input.items, slot);
  made.after = body.add_leaves(op::prefix, id, slot);
  if (n.rows() == nullptr) made.counted = counted_flag(input, combine);
  return reads_.emplace_back(std::move(made));
}

total_source fold_table::scan_like(node_id id) {
  const fold_input input = input_of(id);
  const std::uint32_t same = find(id, input, true);
  return same != none ? total_source{same} : total_source{find_opposite(id, input), true};
}

std::uint32_t fold_table::reduction_of(node_id id) {
  const primitive& n = context_.graph[id];
  const fold_input input = input_of(id);
  if (const std::uint32_t known = find(id, input, false); known != none) return known;

  section combine = lower_operator(id, *n.body());
  const auto& reduction = n.as<primitives::reduce>();
  section merge = reduction.any_order    ? lower_operator(id, *reduction.any_order)
                  : n.reduces_in_order() ? section{}
                                         : combine;
  kernel_.folds.push_back({n.name, n.element, std::move(combine), std::move(merge)});
  kernel_.folds.back().identity = reduction.identity;
  inputs_.push_back(input);
  reads_.emplace_back();
  return static_cast<std::uint32_t>(inputs_.size() - 1);
}

void fold_table::accumulate() {
  builder& code = context_.body->code();
  for (std::uint32_t slot = 0; slot < inputs_.size(); ++slot) {
    if (!kernel_.folds[slot].used || kernel_.folds[slot].scans) continue;
    const guarded_by present(code, inputs_[slot].mask);
    give_items(code, op::accumulate, inputs_[slot].items, slot);
  }
}

}  // namespace fuselage::detail::fusion
