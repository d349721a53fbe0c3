// The walk, and the rules of the stages that need nothing from other parts but their inputs.
#include "fusion/split/rewrite.hpp"

#include <fmt/core.h>

#include <fuselage/error.hpp>

#include "fusion/graph/shards.hpp"
#include "fusion/split/columns.hpp"
#include "fusion/split/views.hpp"

namespace fuselage::detail::fusion::split {
namespace {

/// Whether each chunk may as well compute it again.
bool is_cheap(const node& stage) {
  return is_itemwise(stage) || is_one_of<stages::known_length, stages::slice, stages::concat>(stage);
}

node_ptr probe(const node& stage, const stages::join& join, const operands& in, const table_nodes& table) {
  return make_join(join.kind, stage.element, in[0], in[1], table, join.kind == join_kind::left ? in[4] : nullptr);
}

}  // namespace

std::vector<std::optional<result>> rewrite::walk(std::span<const node_ptr> roots, arrangement wanted) {
  walk_ = ++shared_.walks;
  std::vector<std::optional<result>> all;
  for (const node_ptr& each : roots) all.push_back(root(each, wanted));
  return all;
}

node_ptr rewrite::ask(const request_id& id, const std::function<request()>& make) {
  if (const auto found = shared_.totals.find(id); found != shared_.totals.end()) return found->second;
  if (const auto found = answers_.find(id); found != answers_.end()) return found->second;
  if (request made = make(); made.items) {
    made.id = id;
    answers_[id] = nullptr;
    requests_.push_back(std::move(made));
  }
  return nullptr;
}

node_ptr rewrite::kept(const name& id, const std::function<node_ptr()>& make) {
  return remembered(kept_, id, [&] {
    const node_ptr value = make();
    return value ? site_.keep(value) : nullptr;
  });
}

node_ptr rewrite::whole(const node_ptr& stage) {
  if (!is_in_chunks() && !stage->is_sharded && !stage->effects) return stage;
  return remembered(shared_.wholes, stage.get(), [&]() -> node_ptr {
    node_ptr made = compute_whole(stage);
    if (!made || stage->row != nullptr || is_effect(*stage)) return made;
    const bool lacks_count = has_dynamic_length(*stage) && !has_dynamic_length(*made);
    // Other chunks would compute it again. Of totals there are so few that each item that uses one would fold them.
    const bool is_repeated =
        (is_in_chunks() && graph_.by().parts > 1 && !is_cheap(*stage)) || fold_of_columns(*stage) != nullptr;
    if (lacks_count || has_own_effects(*stage) || is_repeated) made = site_.keep(made);
    return has_dynamic_length(*stage) && !has_dynamic_length(*made) ? with_dynamic_length(*made) : made;
  });
}

node_ptr rewrite::compute_whole(const node_ptr& stage) {
  if (!graph_.is_whole(*stage)) return collect(stage);
  if (const view* memory = memory_of(*stage)) return site_.read(*stage, {0, exact_length(*memory)});
  if (stage->row == nullptr) {
    if (is_one_of<stages::store_prefix>(*stage) && (is_in_chunks() || graph_.reads_parts(*stage)))
      return store_prefix(stage);
    if (graph_.reads_parts(*stage) && !is_one_of<stages::table_entries>(*stage)) return total_of(stage);
  }
  operands in;
  for (const edge& input : stage->inputs) in.push_back(table_of(*stage, input));
  return are_ready(in) ? copy_on(*stage, in) : nullptr;
}

node_ptr rewrite::collect(const node_ptr& stage) {
  placement* at = nullptr;
  if (is_in_chunks() && graph_.residence_of(*stage) == residence::divided) {
    return ask({{stage.get(), everything}, {}}, [&] {
      at = home(stage);
      return request{request::kind::all, at != nullptr ? take(stage, *at) : nullptr};
    });
  }
  at = home(stage);
  return at != nullptr && is_counted(*at) ? take(stage, all_of(*stage, at->length)) : nullptr;
}

node_ptr rewrite::table_of(const node& stage, const edge& input) {
  const bool is_in_parts = !graph_.is_whole(*input.to);
  if (is_in_parts && !is_in_chunks() && !is_one_of<stages::table_entries>(stage))
    graph_.refuse(fmt::format("{}, which reads or writes a sharded sequence at any position,", stage.name));
  if (input.as != use::written_table || memory_of(*input.to) == nullptr) return whole(input.to);
  if (!is_in_chunks() && graph_.reads_parts(stage))
    graph_.refuse(fmt::format("{}, whose writes would reach only one rank's copy of its table,", stage.name));
  const view& memory = *memory_of(*input.to);
  if (is_in_chunks() && memory.length > 0 && memory.current().where != site_.where()) {
    throw error(
        fmt::format("{} writes at any position of a table on {}, and runs in chunks on {}. Put the table there.",
                    stage.name, memory.current().where.name(), site_.where().name()));
  }
  return input.to;
}

operands rewrite::operands_of(const node& stage, placement* at) {
  operands all;
  for (const edge& input : stage.inputs)
    all.push_back(!has_items(input) ? table_of(stage, input) : at != nullptr ? take(input.to, *at) : input.to);
  return all;
}

node_ptr rewrite::take(const node_ptr& stage, placement& want) {
  return remembered(taken_, request_id{{stage.get()}, want.id}, [&]() -> node_ptr {
    if (graph_.is_whole(*stage)) return take_whole(stage, want);
    if (is_itemwise(*stage) && !halo_of(*stage)) return take_itemwise(stage, want);
    if (graph_.residence_of(*stage) == residence::divided) return fetch(stage, want);
    return is_counted(want) ? site_.read(*stage, own(want)) : nullptr;
  });
}

node_ptr rewrite::take_whole(const node_ptr& stage, placement& want) {
  // A slice of a broadcast would cost a division for each item. So the range is passed down, and goes into the view.
  const auto is_counted_late = [](const edge& input) { return has_dynamic_length(*input.to); };
  const bool is_plain = !is_in_chunks() && !stage->effects && std::ranges::none_of(stage->inputs, is_counted_late);
  if (is_plain && is_itemwise(*stage)) return is_counted(want) ? compute_anew(stage, want) : nullptr;

  const node_ptr all = has_dynamic_length(*stage) ? kept({stage.get()}, [&] { return whole(stage); }) : whole(stage);
  if (!is_counted(want) || !all) return nullptr;
  const interval range = own(want);
  if (is_plain && is_one_of<stages::slice>(*all) && range.length() > 0) {
    const view_blocks blocks(*all);
    if (range.first % blocks.items == 0 && range.last % blocks.items == 0)
      return make_flat(
          blocks.on(make_flat(all->inputs[0].to), 0, {range.first / blocks.items, range.last / blocks.items}));
  }
  return items_within(all, range);
}

node_ptr rewrite::take_itemwise(const node_ptr& stage, placement& want) {
  // Finding its home compares the lengths of its inputs.
  return home(stage) != nullptr ? compute_anew(stage, want) : nullptr;
}

node_ptr rewrite::fetch(const node_ptr& stage, placement& want) {
  placement* const have = home(stage);
  if (have == nullptr) return nullptr;
  node_ptr own_items = compute(stage);
  if (have == &want) return own_items;
  const bool has_counts = is_counted(*have);
  if (!is_counted(want) || !has_counts || !own_items) return nullptr;

  const auto is_at_hand = [](interval wanted, interval had) { return wanted.within(had).length() == wanted.length(); };
  if (!is_in_chunks() && std::ranges::equal(want.parts, have->parts, is_at_hand))
    return items_within(own_items, own(want).shifted(-own(*have).first));
  return ask({{stage.get()}, want.id}, [&] {
    // A rank's items must be in memory to be sent, and its own stages then need not compute them again.
    if (!is_in_chunks()) own_items = computed_[stage.get()].value = site_.keep(own_items);
    return request{.what = request::kind::fetch, .items = own_items, .have = have, .want = &want};
  });
}

node_ptr rewrite::compute(const node_ptr& stage) {
  return remembered(computed_, stage.get(), [&]() -> node_ptr {
    placement* const at = home(stage);
    if (at == nullptr) return nullptr;
    node_ptr made = runs_on_blocks(stage, *at) ? patched(stage, *at) : compute_anew(stage, *at);
    if (!made || !stage->effects) return made;
    // Each round of requests computes its items afresh, and effects must happen once.
    const bool runs_effects = has_own_effects(*stage) || is_one_of<stages::all_rows>(*stage);
    if (runs_effects && shared_.effects.try_emplace(stage.get(), shared_.pass).first->second != shared_.pass)
      graph_.refuse(fmt::format("{}, which may have effects and is needed in two passes over the data,", stage->name));
    return runs_effects && !is_effect(*stage) ? site_.keep(made) : made;
  });
}

node_ptr rewrite::compute_anew(const node_ptr& stage, placement& at) {
  if (is_window(*stage)) return compute_window(stage, at);

  // `make` is given the operands, at the place where they meet.
  const auto on = [&](placement* where, const auto& make) -> node_ptr {
    if (where == nullptr) return nullptr;
    const operands in = operands_of(*stage, where);
    return are_ready(in) ? make(in) : nullptr;
  };
  const auto rules = cases{
      [&](const stages::input&) { return part_of_input(*stage, own(at).first, own(at).length()); },
      [&](const stages::map& map) -> node_ptr {
        const bool has_base = !map.body.code->has(op::index) || is_counted(at);
        return on(&at, [&](const operands& in) -> node_ptr {
          if (!has_base) return nullptr;
          const std::int64_t base = at.parts.empty() ? 0 : own(at).first;
          return make_map(stage->name, stage->element, counting_from(base, bound(*stage, map.body, in)));
        });
      },
      [&](const stages::tabulate& source) -> node_ptr {
        if (!is_counted(at)) return nullptr;
        return on(&at, [&](const operands& in) {
          const function_ptr body = counting_from(own(at).first, bound(*stage, source.body, in));
          return make_source(stage->name, stage->element, body, own(at).length());
        });
      },
      [&](const stages::label& label) {
        return on(&at, [&](const operands& in) { return make_label(in[0], label.text); });
      },
      [&](const stages::reshape&) { return take(stage->inputs[0].to, at); },
      [&](const stages::search& search) {
        return on(&at, [&](const operands& in) {
          return make_search(stage->name, in[0], in[1], bound(*stage, search.passes, in));
        });
      },
      [&](const stages::filter&) {
        return on(common_home(*stage), [&](const operands& in) { return make_filter(stage->name, in[0], in[1]); });
      },
      [&](const stages::expand&) {
        return on(common_home(*stage), [&](const operands& in) { return make_expansion(in[0], in[1]); });
      },
      [&](const stages::join& join) -> node_ptr {
        placement* const where = common_home(*stage);
        const node& entries = *stage->inputs[2].to;
        if (is_in_chunks() || !is_one_of<stages::table_entries>(entries) || !graph_.reads_parts(entries)) {
          return on(where, [&](const operands& in) {
            return probe(*stage, join, in, {join.key, join.key_in_row, in[2], in[3], join.most_repeats.number()});
          });
        }
        if (where == nullptr) return nullptr;
        operands in{take(stage->inputs[0].to, *where), take(stage->inputs[1].to, *where)};
        in.resize(4, matching_rows(stage, in[1]));
        if (join.kind == join_kind::left) in.push_back(whole(stage->inputs[4].to));
        if (!are_ready(in)) return nullptr;
        const node_ptr own_rows = member_after(*join.key, in[2], *entries.inputs[1].to->element);
        return probe(*stage, join, in, make_lookup_table(member_of(in[2], *join.key, 0), own_rows));
      },
      [&](const stages::concat&) { return concat(stage, at); },
      [&](const stages::scan& fold) { return scan(stage, fold, at); },
      [&](const stages::all_rows&) { return scan_columns(stage, at); },
      [&](const stages::sort& sorting) { return sort(stage, sorting); },
      [&](const stages::group_by& fold) { return group_by(stage, fold); },
      [&](const auto&) -> node_ptr { graph_.refuse(stage->name); }};
  return std::visit([&](const auto& kind) -> node_ptr { return rules(kind); }, stage->op);
}

}  // namespace fuselage::detail::fusion::split
