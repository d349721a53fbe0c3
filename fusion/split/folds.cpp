// The rules of scans and totals. Each part folds its own items into a summary, and the same stage then runs on those.
#include "fusion/scalar/tracer.hpp"
#include "fusion/split/rewrite.hpp"

namespace fuselage::detail::fusion::split {
namespace {

operator_maker maker_of(const node& stage, const functor& given, const operands& in) {
  return [made = bound(stage, given, in)] { return made ? std::make_shared<function>(*made) : nullptr; };
}

/// Asks for the folds of the parts' items, of which one that has none is left out.
request totals_request(request::kind what, const char* stage, const node_ptr& items, const operator_maker& combine,
                       const operator_maker& any_order = {}) {
  const auto fold = [=](node_ptr some) {
    return make_partial_reduction(stage, std::move(some), combine(), any_order ? any_order() : nullptr);
  };
  if (has_dynamic_length(*items)) return {what, fold(items), count_of(items), fold};
  return {what, length_of(*items) > 0 ? fold(items) : items, nullptr, fold};
}

/// The fold of each piece, in their order. Null if they are not ready.
node_ptr totals_of_pieces(const char* stage, std::optional<std::vector<piece>> pieces, const operator_maker& combine,
                          const operator_maker& any_order) {
  if (!pieces) return nullptr;
  if (pieces->size() == 1) return pieces->front().right_items();
  std::ranges::sort(*pieces, {}, [](const piece& each) { return each.right.first; });
  node_ptr totals;
  for (const piece& each : *pieces) {
    const node_ptr own =
        with_rank(make_partial_reduction(stage, each.right_items(), combine(), any_order()), rank::sequence);
    totals = totals ? end_to_end(totals, own) : own;
  }
  return totals;
}

/// On pairs of an item and a head: the fold since the last head, and whether there was one.
function_ptr since_last_head(const function& combine, const layout& pair) {
  return traced([&] {
    const leaves a = parameter_leaves(pair);
    const leaves given = parameter_leaves(pair);
    const value_id restarts = given.back();
    leaves b = replay_if(trace_op(op::logical_not, type::boolean, restarts), pair, given, combine, a, given);
    b.back() = trace_op(op::logical_or, type::boolean, a.back(), restarts);
    return b;
  });
}

/// A scan that goes on from the totals of earlier parts. `scan` runs on the items after their first `width` have taken
/// in what is `carried` for them. An item for which `heads` is true starts afresh.
node_ptr scan_after(const node_ptr& carried, std::int64_t width, const node_ptr& items, const node_ptr& heads,
                    scan_form form, const operator_maker& combine, const std::function<node_ptr(node_ptr)>& scan) {
  const layout& element = *items->element;
  const auto with_carry = [&](const node_ptr& some, bool goes_first) {
    const auto changed = [&] {
      const leaves item = item_of(some);
      const leaves carry = some_leaves(item_of(carried), 0, item.size());
      value_id takes_carry = trace_is_within({0, width});
      if (heads)
        takes_carry = trace_op(op::logical_and, type::boolean, takes_carry,
                               trace_op(op::logical_not, type::boolean, item_of(heads)[0]));
      return replay_if(takes_carry, element, item, *combine(), goes_first ? carry : item, goes_first ? item : carry);
    };
    return make_map("carry", &element, traced(changed));
  };
  const node_ptr made = scan(with_carry(items, true));
  // An exclusive scan's first results are its start value alone.
  return form == scan_form::exclusive ? with_carry(made, false) : made;
}

/// The fold of each column of a matrix.
node_ptr reduced_columns(const char* stage, node_ptr items, std::int64_t width, const node_ptr& start,
                         const operator_maker& combine, const operator_maker& any_order = {}) {
  return fold_columns(std::move(items), width, [&](node_ptr column) {
    return make_reduction(stage, std::move(column), start, combine(), any_order ? any_order() : nullptr);
  });
}

}  // namespace

node_ptr regrouped(const node& stage, const stages::group_by& fold, const node_ptr& groups, const operands& in) {
  const layout& key = *stage.inputs[0].to->element;
  const node_ptr totals = fold.combine.code ? member_after(key, groups, *stage.inputs[1].to->element) : nullptr;
  return make_group_by(stage.element, member_of(groups, key, 0), totals, bound(stage, fold.combine, in));
}

node_ptr rewrite::scan(const node_ptr& stage, const stages::scan& fold, placement& at) {
  const operands in = operands_of(*stage, &at);
  if (!are_ready(in)) return nullptr;
  if (fold.has_heads) return keyed_scan(stage, fold, in);
  const operator_maker combine = maker_of(*stage, fold.combine, in);
  const node_ptr earlier = ask({{stage.get(), carry}, {}},
                               [&] { return totals_request(request::kind::earlier, stage->name, in[0], combine); });
  if (!earlier) return nullptr;
  node_ptr start = fold.has_start ? in[1] : nullptr;
  if (length_of(*earlier) > 0) start = site_.keep(make_reduction("carry", earlier, start, combine(), nullptr));
  return make_scan(stage->name, fold.form, in[0], start, nullptr, combine());
}

/// A start value would be applied at every head, so the carry is folded into the first item instead.
node_ptr rewrite::keyed_scan(const node_ptr& stage, const stages::scan& fold, const operands& in) {
  const node_ptr start = fold.has_start ? in[1] : nullptr;
  const node_ptr& heads = in[fold.has_start ? 2 : 1];
  const node_ptr pairs = side_by_side(in[0], heads);
  const operator_maker combine = maker_of(*stage, fold.combine, in);
  const operator_maker on_pairs = [combine, pair = pairs->element] { return since_last_head(*combine(), *pair); };
  const node_ptr earlier = ask({{stage.get(), carry}, {}},
                               [&] { return totals_request(request::kind::earlier, stage->name, pairs, on_pairs); });
  if (!earlier) return nullptr;
  const auto scan_of = [&](node_ptr some) {
    return make_scan(stage->name, fold.form, std::move(some), start, heads, combine());
  };
  if (length_of(*earlier) == 0) return scan_of(in[0]);
  const node_ptr carried = site_.keep(make_reduction("carry", earlier, nullptr, on_pairs(), nullptr));
  return scan_after(carried, 1, in[0], heads, fold.form, combine, scan_of);
}

node_ptr rewrite::summaries(const node& stage, const std::function<node_ptr(const operands&)>& summarise,
                            std::function<node_ptr(node_ptr)> shorten) {
  return ask({{&stage, total}, {}}, [&] {
    placement* const at = common_home(stage);
    const operands in = at != nullptr ? operands_of(stage, at) : operands(1);
    return request{request::kind::all, are_ready(in) ? summarise(in) : nullptr, nullptr, std::move(shorten)};
  });
}

node_ptr rewrite::count(const node& stage, const std::function<node_ptr()>& own_items) {
  const node_ptr counts = ask({{&stage, total}, {}}, [&] {
    const node_ptr counted = own_items();
    return request{request::kind::all, counted ? count_of(counted) : nullptr, nullptr, sum_of};
  });
  return counts ? sum_of(counts) : nullptr;
}

node_ptr rewrite::reduce(const node_ptr& stage, const stages::reduce& fold) {
  operands in = operands_of(*stage, nullptr);
  const node_ptr start = fold.has_start ? std::exchange(in[1], in[0]) : nullptr;
  if (!are_ready(in)) return nullptr;
  const operator_maker combine = maker_of(*stage, fold.combine, in);
  const node_ptr totals = ask({{stage.get(), total}, {}}, [&] {
    placement* const at = common_home(*stage);
    const operator_maker any_order = maker_of(*stage, fold.any_order, in);
    node_ptr own_items;
    if (at != nullptr && runs_on_blocks(in[0], *at)) {
      own_items = totals_of_pieces(stage->name, pieces_of(in[0], *at), combine, any_order);
    } else if (at != nullptr) {
      own_items = take(in[0], *at);
    }
    return own_items ? totals_request(request::kind::all, stage->name, own_items, combine, any_order) : request{};
  });
  if (!totals || (fold.has_start && !start)) return nullptr;
  return make_reduction(stage->name, totals, start, combine(), nullptr);
}

node_ptr rewrite::column_totals(const node_ptr& stage, request::kind what, const operator_maker& combine,
                                const operator_maker& any_order) {
  return ask({{stage.get(), total}, {}}, [&] {
    const node& fold = *stage->inputs[0].to;
    const std::int64_t width = std::get<stages::row>(fold.row->op).stride.number();
    placement* const at = home_of_matrix(*stage);
    const node_ptr own_rows = at != nullptr ? take(fold.row->inputs[0].to, *at) : nullptr;
    if (!own_rows) return request{};
    const auto totals_of = [=, title = fold.name](node_ptr some) {
      return reduced_columns(title, std::move(some), width, nullptr, combine, any_order);
    };
    const interval all{0, own(*at).length()};
    return request{what, all.length() > 0 ? totals_of(items_within(own_rows, all)) : no_items_like(*stage), nullptr,
                   totals_of};
  });
}

node_ptr rewrite::reduce_columns(const node_ptr& stage) {
  const node& fold = *stage->inputs[0].to;
  const auto& reduction = std::get<stages::reduce>(fold.op);
  const operands in = operands_of(fold, nullptr);
  if (!are_ready(in)) return nullptr;
  const operator_maker combine = maker_of(fold, reduction.combine, in);
  const node_ptr totals = column_totals(stage, request::kind::all, combine, maker_of(fold, reduction.any_order, in));
  return totals ? reduced_columns(fold.name, totals, length_of(*stage), reduction.has_start ? in[1] : nullptr, combine)
                : nullptr;
}

node_ptr rewrite::scan_columns(const node_ptr& stage, placement& at) {
  const node& fold = *stage->inputs[0].to;
  const auto& scanning = std::get<stages::scan>(fold.op);
  const operands in = operands_of(fold, nullptr);
  if (!are_ready(in)) return nullptr;
  const operator_maker combine = maker_of(fold, scanning.combine, in);
  const node_ptr earlier = column_totals(stage, request::kind::earlier, combine);
  if (!earlier) return nullptr;
  if (own(at).length() == 0) return no_items_like(*stage);

  const std::int64_t width = std::get<stages::row>(fold.row->op).stride.number();
  const auto scan_of = [&](node_ptr some) {
    return fold_columns(std::move(some), width, [&](node_ptr column) {
      return make_scan(fold.name, scanning.form, std::move(column), scanning.has_start ? in[1] : nullptr, nullptr,
                       combine());
    });
  };
  const node_ptr own_rows = items_within(take(fold.row->inputs[0].to, at), {0, own(at).length()});
  if (length_of(*earlier) == 0) return scan_of(own_rows);
  const node_ptr carried = site_.keep(reduced_columns("carry", earlier, width, nullptr, combine));
  const std::array shape{own(at).length() / width, width};
  return scan_after(make_flat(make_broadcast(carried, shape)), width, own_rows, nullptr, scanning.form, combine,
                    scan_of);
}

node_ptr rewrite::total_of(const node_ptr& stage) {
  // For a stage whose result on the parts' summaries is its result.
  const auto of_summaries = [&](const std::function<node_ptr(const operands&)>& summarise,
                                const std::function<node_ptr(node_ptr, const operands&)>& fold) -> node_ptr {
    const operands others = operands_of(*stage, nullptr);
    if (!are_ready(others)) return nullptr;
    const node_ptr all =
        summaries(*stage, summarise, [=](node_ptr several) { return fold(std::move(several), others); });
    return all ? fold(all, others) : nullptr;
  };
  const auto rules = cases{
      [&](const stages::reduce& fold) { return reduce(stage, fold); },
      [&](const stages::all_rows&) { return reduce_columns(stage); },
      [&](const stages::dynamic_length&) {
        return count(*stage, [&] {
          placement* const at = home(stage->inputs[0].to);
          return at != nullptr ? take(stage->inputs[0].to, *at) : nullptr;
        });
      },
      [&](const stages::top_k& top) {
        const auto best_of = [stage, &top](node_ptr some, const operands& in) {
          return make_top(std::move(some), top.count.number(), bound(*stage, top.by, in));
        };
        return of_summaries([&](const operands& in) { return best_of(in[0], in); }, best_of);
      },
      [&](const stages::histogram& histogram) -> node_ptr {
        const std::optional<std::int64_t> edges =
            stage->inputs.size() > 1 ? known_length(stage->inputs[1].to) : histogram.bins.number() + 1;
        if (!edges) return nullptr;
        const std::int64_t bins = std::max<std::int64_t>(*edges - 1, 0);
        if (bins == 0) return no_items_like(*stage);
        return of_summaries(
            [&](const operands& in) { return make_histogram(in[0], bins); },
            [bins](node_ptr counts, const operands&) { return fold_columns(std::move(counts), bins, sum_of); });
      },
      [&](const stages::group_by& fold) {
        const auto summarise = [&](const operands& in) {
          return make_group_by(stage->element, in[0], fold.combine.code ? in[1] : nullptr,
                               bound(*stage, fold.combine, in));
        };
        return of_summaries(summarise, [stage, &fold](const node_ptr& groups, const operands& in) {
          return regrouped(*stage, fold, groups, in);
        });
      },
      // Its start value is no identity, so a part's summary has only the groups that occur in it.
      [&](const stages::reduce_by_index& fold) -> node_ptr {
        const operands others = operands_of(*stage, nullptr);
        if (!are_ready(others)) return nullptr;
        const layout* const index = layout_of<std::int64_t>();
        const layout* const pair = join_layouts({index, stage->element});
        const operator_maker combine = maker_of(*stage, fold.combine, others);
        const auto totals_of = [=](const node_ptr& pairs) { return member_after(*index, pairs, *stage->element); };
        const node_ptr all = summaries(
            *stage, [&](const operands& in) { return make_group_by(pair, in[0], in[1], combine()); },
            [=](const node_ptr& pairs) {
              return make_group_by(pair, member_of(pairs, *index, 0), totals_of(pairs), combine());
            });
        if (!all) return nullptr;
        return make_groups(totals_of(all), member_of(all, *index, 0), fold.groups.number(), others[2], combine());
      },
      [&](const auto&) -> node_ptr { graph_.refuse(stage->name); }};
  return std::visit([&](const auto& kind) -> node_ptr { return rules(kind); }, stage->op);
}

}  // namespace fuselage::detail::fusion::split
