#include "fusion/algorithms/expand.hpp"

#include <map>
#include <memory>
#include <set>
#include <utility>

#include "fusion/algorithms/bins.hpp"
#include "fusion/algorithms/even_runs.hpp"
#include "fusion/algorithms/folds.hpp"
#include "fusion/algorithms/groups.hpp"
#include "fusion/algorithms/joins.hpp"
#include "fusion/algorithms/lengths.hpp"
#include "fusion/algorithms/order_statistics.hpp"
#include "fusion/algorithms/row_schemes.hpp"
#include "fusion/algorithms/row_views.hpp"
#include "fusion/algorithms/runs.hpp"
#include "fusion/algorithms/searches.hpp"
#include "fusion/algorithms/selections.hpp"
#include "fusion/algorithms/sorts.hpp"
#include "fusion/algorithms/stores.hpp"
#include "fusion/algorithms/views.hpp"
#include "fusion/algorithms/wide_sums.hpp"
#include "fusion/algorithms/windows.hpp"
#include "fusion/verify.hpp"

namespace fuselage::detail::fusion {
namespace {

/// For each stage, whether its items reach the results and the stores through nothing but maps.
std::vector<bool> find_last_maps(const module& stages) {
  std::vector<bool> is_last(stages.nodes.size(), true);
  for (std::size_t id = stages.nodes.size(); id-- > 0;) {
    const stage_kind& op = stages.nodes[id].op;
    const bool passes_on =
        std::holds_alternative<stages::store>(op) || (std::holds_alternative<stages::map>(op) && is_last[id]);
    for (const auto [input, as] : stages.nodes[id].inputs)
      is_last[input] = is_last[input] && passes_on && !is_table(as);
  }
  return is_last;
}

/// The `stages::row` whose pipelines give a sequence that is no selection from the row.
std::set<node_id> find_rows_with_item_for_each(const module& stages) {
  std::set<node_id> found;
  std::vector<bool> follows_row(stages.nodes.size());
  for (node_id id = 0; id < stages.nodes.size(); ++id) {
    const module::node& n = stages.nodes[id];
    const bool follows_input = std::ranges::any_of(n.inputs, [&](const auto& each) { return follows_row[each.to]; });
    if (std::holds_alternative<stages::all_rows>(n.op) && follows_input) found.insert(stages.nodes[n.inputs[0].to].row);
    const bool selects =
        std::holds_alternative<stages::top_k>(n.op) || std::holds_alternative<stages::order_statistic>(n.op);
    follows_row[id] = n.row == id || (n.row != none && n.shape == rank::sequence && follows_input && !selects);
  }
  return found;
}

/// A stage that is computed from a row is expanded for all rows at once, by the scheme that its `stages::row` chose.
/// A slice of a row gives rows of another width, which have a scheme of their own.
class expander {
 public:
  expander(const module& stages, size_table& sizes, const target& on) : module_(stages), sizes_(sizes), on_(on) {}
  expander(const expander&) = delete;
  expander& operator=(const expander&) = delete;

  // Users go before their operands, so that a long chain needs no recursion.
  ~expander() {
    schemes_.clear();
    while (!values_.empty()) values_.pop_back();
  }

  std::vector<value> roots() {
    for (const module::node& each : module_.nodes) {
      stage_ = &each;
      scheme_of_.push_back(choose_scheme());
      values_.push_back(std::visit([&](const auto& kind) -> value { return expand(kind); }, each.op));
      // `infer_length` trusts that the lengths which the host knows were compared when the stage was built.
      ensure(
          each.row != none || !each.is_dynamic || each.shape != rank::sequence || values_.back()->has_dynamic_length(),
          "a stage with a dynamic length was expanded into a primitive with a fixed one");
    }

    std::vector<value> all;
    for (const node_id root : module_.roots)
      all.push_back(values_[root]->shape == rank::sequence ? compacted_result(values_[root]) : values_[root]);
    for (std::size_t k = 0; k < module_.roots.size(); ++k) {
      if (all[k]->shape == rank::sequence && all[k]->is_counted()) all.push_back(all[k]->count());
    }
    return all;
  }

 private:
  bool in_row() const { return stage_->row != none; }
  row_scheme& rows() const { return *schemes_.at(scheme_of_.back()); }

  /// The stage whose scheme suits this one: that of the row's items that it takes, or else of its single values.
  node_id choose_scheme() const {
    node_id chosen = stage_->shape == rank::scalar ? none : stage_->row;
    for (const auto [id, as] : stage_->inputs) {
      if (module_.nodes[id].row == none) continue;
      if (module_.nodes[id].shape == rank::sequence && !is_table(as)) return scheme_of_[id];
      if (chosen == none || is_table(as)) chosen = scheme_of_[id];
    }
    return chosen;
  }

  value start_rows(std::unique_ptr<row_scheme> scheme) {
    scheme_of_.back() = static_cast<node_id>(values_.size());
    schemes_[scheme_of_.back()] = std::move(scheme);
    return rows().items();
  }

  /// Of a sequence, or of each row of one that is computed from a row.
  size width_of(node_id id) const {
    return module_.nodes[id].row == none ? values_[id]->length : schemes_.at(scheme_of_[id])->width();
  }

  bool reads_row_as_table() const {
    return std::ranges::any_of(
        stage_->inputs, [&](const auto& each) { return is_table(each.as) && module_.nodes[each.to].row != none; });
  }

  /// Starts a row of `width` items for each row of a stage. Each item is the position at which the latter starts.
  value start_rows_from(node_id id, size width) {
    const value positions = over_positions("positions", values_[id]->positions(), [](const auto& i) { return i; });
    return start_rows(schemes_.at(scheme_of_[id])->sliced(positions, strided(0, 0, width)));
  }

  /// A functor that reads a row at any position gives rows of a width of their own.
  value view_of_rows(const functor& given, size width) {
    std::map<std::uint32_t, row_table> tables;
    for (std::uint32_t slot = 0; slot < given.inputs; ++slot) {
      const auto [id, as] = stage_->inputs[given.first_input + slot];
      if (!is_table(as) || module_.nodes[id].row == none) continue;
      row_scheme& from = *schemes_.at(scheme_of_[id]);
      tables[slot] = {start_rows_from(id, width), from.width(), from.stride()};
    }
    return map_in_rows(stage_->name, stage_->element, *bound(given), tables, rows().columns());
  }

  /// Beside a row, a sequence serves every row, and a row's single value each of its items.
  value input(std::size_t slot) const {
    const auto [id, as] = stage_->inputs[slot];
    const module::node& from = module_.nodes[id];
    if (is_table(as)) return compacted(values_[id]);
    if (!in_row()) return values_[id];
    if (from.row == none) return from.shape == rank::sequence ? rows().in_each_row(values_[id]) : values_[id];
    if (from.shape != rank::scalar) return values_[id];
    const value single = scheme_of_[id] == scheme_of_.back()
                             ? values_[id]
                             : rows().as_single(schemes_.at(scheme_of_[id])->one_for_each_row(values_[id]));
    return stage_->shape != rank::scalar ? rows().broadcast(single) : single;
  }

  value input_if(bool exists, std::size_t slot) const { return exists ? input(slot) : nullptr; }

  std::vector<value> inputs_from(std::size_t first) const {
    std::vector<value> all;
    for (std::size_t slot = first; slot < stage_->inputs.size(); ++slot) all.push_back(input(slot));
    return all;
  }

  /// A copy of a stage's functor, whose operands are primitives.
  function_ptr bound(const functor& given) const {
    if (!given.code) return nullptr;
    auto made = std::make_shared<function>(*given.code);
    for (std::uint32_t slot = given.first_input; slot < given.first_input + given.inputs; ++slot) {
      const value operand = input(slot);
      made->operands.push_back({operand, operand->element, stage_->inputs[slot].as});
    }
    return made;
  }

  ordering bound(const stages::order& given) const {
    return {given.key_element, bound(given.key), bound(given.before), given.descends};
  }

  value expand(const stages::input& stage) {
    auto made = new_primitive(primitives::input{inputs_seen_++}, stage_->name, stage_->element);
    if (stage_->shape == rank::scalar) made->make_single();
    made->set_extent({stage.length, input_if(!stage_->inputs.empty(), 0)});
    return made;
  }

  value expand(const stages::known_length& stage) { return single_number(stage.length); }

  value expand(const stages::dynamic_length&) {
    return in_row() ? rows().lengths() : dynamic_count(values_[stage_->inputs[0].to]);
  }

  value expand(const stages::map& stage) {
    if (reads_row_as_table()) {
      const auto is_items = [&](const auto& each) {
        return is_per_item(each.as) && module_.nodes[each.to].shape == rank::sequence;
      };
      return view_of_rows(stage.body, width_of(std::ranges::find_if(stage_->inputs, is_items)->to));
    }
    const function_ptr body = bound(stage.body);
    compact_before_repeating(*body, on_);
    if (!in_row() && is_last_map_[values_.size()]) {
      if (value made = map_before_mirrors(stage_->name, stage_->element, *body)) return made;
    }
    if (!in_row() || stage_->shape == rank::scalar || !body->has(op::index))
      return new_map(stage_->name, stage_->element, body);
    auto made = new_primitive(primitives::map{body}, stage_->name, stage_->element);
    made->add(rows().columns(), use::position);
    infer_length(*made);
    return made;
  }

  value expand(const stages::tabulate& stage) {
    return new_map(stage_->name, stage_->element, bound(stage.body), stage.length);
  }

  value expand(const stages::concat& stage) {
    if (in_row())
      return view_of_rows(stage.body, width_of(stage_->inputs.front().to) + width_of(stage_->inputs.back().to));
    const function_ptr body = bound(stage.body);
    return new_map(stage_->name, stage_->element, body, joined(input(0), input(stage_->inputs.size() - 1)));
  }

  value expand(const stages::grid& stage) {
    auto made =
        new_primitive(primitives::grid{bound(stage.body), stage.threads, stage.shared_bytes}, stage_->name, nullptr);
    made->shape = rank::effect;
    made->length = stage.blocks * stage.threads;
    return made;
  }

  value expand(const stages::shared_array& stage) {
    auto made = new_primitive(primitives::shared_array{static_cast<std::uint32_t>(stage.length)}, stage_->name,
                              stage_->element);
    made->length = stage.length;
    return made;
  }

  value expand(const stages::label& stage) {
    auto made = new_primitive(primitives::alias{stage.text}, stage_->name, stage_->element);
    made->add(input(0), use::item);
    infer_length(*made);
    return made;
  }

  value expand(const stages::slice& stage) {
    return in_row() ? start_rows(rows().sliced(input(0), stage.where)) : sliced(stage_->name, input(0), stage);
  }

  value expand(const stages::reshape& stage) { return reshaped(input(0), stage.items); }
  value expand(const stages::reverse&) { return reversed(input(0)); }
  value expand(const stages::stencil& stage) {
    const function_ptr body = bound(stage.body);
    if (!in_row()) return stencil_of(stage_->element, body, stage);
    const size width = rows().width();
    if (stage.form.edge == edge_kind::valid) start_rows_from(stage_->inputs[0].to, stage.extents[0]);
    return stencil_in_rows(stage_->element, body, stage, width, rows().stride(), rows().items()->positions());
  }

  value expand(const stages::filter&) { return filtered(stage_->name, input(0), input(1)); }

  value expand(const stages::with_previous& stage) {
    return with_previous(stage_->name, stage_->element, input(0), *bound(stage.f));
  }

  value expand(const stages::adjacent& stage) { return adjacent_pairs(stage_->element, input(0), *bound(stage.f)); }

  value expand(const stages::reduce& stage) {
    const function_ptr given = bound(stage.combine);
    const auto fold = [&](value source, value start, const function_ptr& combine) -> value {
      if (in_row()) return rows().reduce({stage_->name, combine, std::move(source), std::move(start)});
      auto made = new_reduction(stage_->name, std::move(source), std::move(start), combine);
      auto& reduction = std::get<primitives::reduce>(made->op);
      reduction.is_partial = stage.is_partial;
      if (combine != given) return made;
      reduction.any_order = bound(stage.any_order);
      if (stage.stops_early) reduction.identity = stage.identity;
      return made;
    };
    return fold_accurately(input(0), input_if(stage.has_start, 1), given, fold);
  }

  value expand(const stages::scan& stage) {
    const auto fold = [&](value source, value start, const function_ptr& combine) -> value {
      if (in_row()) return rows().scan({stage_->name, combine, std::move(source), std::move(start)}, stage.form);
      return new_scan(stage_->name, stage.form, std::move(source), std::move(start),
                      input_if(stage.has_heads, stage.has_start ? 2 : 1), combine);
    };
    return fold_accurately(input(0), input_if(stage.has_start, 1), bound(stage.combine), fold);
  }

  value expand(const stages::reduce_by_key& stage) {
    if (stage.equal_keys_are_identical && !input(1)->has_dynamic_length()) {
      if (const std::optional<size> width = width_of_even_runs(*input(0), sizes_))
        return reduce_even_runs(stage_->element, input(0), input(1), *width, bound(stage.combine), on_);
    }
    return reduce_runs(stage_->element, input(0), input(1), *bound(stage.starts_run), bound(stage.combine),
                       stage.equal_keys_are_identical);
  }

  value expand(const stages::store&) { return store_to(input(0), inputs_from(1)); }
  value expand(const stages::store_prefix& stage) { return store_to_front(input(0), inputs_from(1), stage.room_apart); }

  value expand(const stages::sort& stage) {
    return in_row() ? rows().sort(input(0), bound(stage.by)) : sorted(input(0), bound(stage.by));
  }

  value expand(const stages::top_k& stage) {
    return in_row() ? start_rows(top_of_rows(rows(), input(0), stage.count, bound(stage.by), on_))
                    : top_of(input(0), stage.count, bound(stage.by), on_);
  }

  value expand(const stages::order_statistic& stage) {
    const statistic wanted{stage_->name, stage_->element, input(1), stage.interpolates, bound(stage.by)};
    if (!in_row()) return statistic_of(input(0), wanted, on_);
    const value found = statistic_of_rows(rows(), input(0), wanted, on_);
    return wanted.which->single ? rows().as_single(found)
                                : start_rows(rows().with_rows(found, wanted.which->length, on_));
  }

  value expand(const stages::sliding& stage) {
    return in_row() ? start_rows(slid_in_rows(rows(), input(0), stage.width, bound(stage.combine), on_))
                    : slid(input(0), stage.width, bound(stage.combine));
  }

  value expand(const stages::search& stage) { return searched(stage_->name, input(0), input(1), *bound(stage.passes)); }
  value expand(const stages::merge& stage) { return merged(stage.how, input(0), input(1), bound(stage.by)); }
  value expand(const stages::shuffle& stage) { return shuffled(input(0), stage.round_keys); }
  value expand(const stages::expand&) { return repeated(input(0), input(1)); }

  value expand(const stages::histogram& stage) {
    return histogram_of(input(0), stage_->inputs.size() > 1 ? one_fewer(input(1)->positions()) : stage.bins);
  }

  value expand(const stages::reduce_by_index& stage) {
    return reduce_groups(input(1), input(0), stage.groups, input(2), bound(stage.combine), module_.reproducible);
  }

  value expand(const stages::group_by& stage) {
    return grouped(stage_->element, input(0), input_if(stage.combine.code != nullptr, 1), bound(stage.combine),
                   module_.reproducible, on_);
  }

  value expand(const stages::table_entries& stage) {
    return table_entries(stage_->element, input(0), input(1), stage.key_in_row);
  }
  value expand(const stages::table_buckets&) { return table_buckets(input(0)); }
  value expand(const stages::table_repeats& stage) { return table_repeats({*stage.key, input(0), input(1)}); }

  value expand(const stages::join& stage) {
    return joined_with({*stage.key, input(2), input(3), stage.key_in_row}, stage_->name, stage, stage_->element,
                       input(0), input(1), input_if(stage.kind == join_kind::left, 4));
  }

  value expand(const stages::row& stage) {
    if (stage_->inputs.size() > 1)
      return start_rows(segments(input(0), input(1), rows_with_item_for_each_.contains(stage_->row)));
    return start_rows(stage.stride == 1 ? even_rows(input(0), stage.width, on_)
                                        : columns_of(input(0), stage.width, stage.stride, on_));
  }

  value expand(const stages::all_rows&) {
    const module::node& result = module_.nodes[stage_->inputs[0].to];
    return result.shape == rank::scalar ? rows().one_for_each_row(input(0)) : input(0);
  }

  const module& module_;
  size_table& sizes_;
  const target& on_;
  const std::vector<bool> is_last_map_ = find_last_maps(module_);
  const module::node* stage_ = nullptr;
  std::vector<value> values_;
  input_id inputs_seen_ = 0;
  std::map<node_id, std::unique_ptr<row_scheme>> schemes_;
  std::vector<node_id> scheme_of_;
  const std::set<node_id> rows_with_item_for_each_ = find_rows_with_item_for_each(module_);
};

}  // namespace

dataflow expand_stages(const module& stages, size_table& sizes, const target& on) {
  expander expanded(stages, sizes, on);
  return {expanded.roots(), stages, sizes};
}

}  // namespace fuselage::detail::fusion
