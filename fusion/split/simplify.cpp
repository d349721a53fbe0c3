#include "fusion/split/simplify.hpp"

#include <fmt/core.h>

#include <array>
#include <fuselage/error.hpp>
#include <unordered_map>
#include <utility>

#include "fusion/algorithms/wide_sums.hpp"
#include "fusion/split/columns.hpp"
#include "fusion/split/nodes.hpp"

namespace fuselage::detail::fusion::split {
namespace {

node_ptr in_element(const node_ptr& items, const layout* element) {
  return items ? make_map("cast", element, traced([&] { return converted_leaves(item_of(items), *element); }))
               : nullptr;
}

/// 16-bit floats add as floats, and so must the totals that pass between the parts.
template <class Fold>
node_ptr with_wide_totals(const node_ptr& stage, const functor& combine, const layout& element, const Fold& fold) {
  if (!combine.code) return stage;
  const std::optional<wide_operator> wide = with_float_totals(*bound(*stage, combine, inputs_of(*stage)), element);
  return wide ? in_element(fold(*wide), stage->element) : stage;
}

node_ptr simpler(const node_ptr& stage);

node_ptr simpler(const node_ptr& stage, const stages::reduce& fold, const operands& in) {
  return with_wide_totals(stage, fold.combine, *stage->element, [&](const wide_operator& wide) {
    return make_reduction(stage->name, in_element(in[0], wide.element),
                          fold.has_start ? in_element(in[1], wide.element) : nullptr, wide.combine, nullptr);
  });
}

node_ptr simpler(const node_ptr& stage, const stages::scan& fold, const operands& in) {
  return with_wide_totals(stage, fold.combine, *stage->element, [&](const wide_operator& wide) {
    return make_scan(stage->name, fold.form, in_element(in[0], wide.element),
                     fold.has_start ? in_element(in[1], wide.element) : nullptr,
                     fold.has_heads ? in[fold.has_start ? 2 : 1] : nullptr, wide.combine);
  });
}

node_ptr simpler(const node_ptr& stage, const stages::group_by& fold, const operands& in) {
  return with_wide_totals(stage, fold.combine, *in[fold.combine.code ? 1 : 0]->element, [&](const wide_operator& wide) {
    return make_group_by(join_layouts({in[0]->element, wide.element}), in[0], in_element(in[1], wide.element),
                         wide.combine);
  });
}

/// Two scans that start again at each run, kept where the next item starts one.
node_ptr simpler(const node_ptr& stage, const stages::reduce_by_key& fold, const operands& in) {
  const layout& key = *in[0]->element;
  const node_ptr heads = make_with_previous("heads", layout_of<bool>(), in[0], bound(*stage, fold.starts_run, in));
  const node_ptr tails = make_stencil(heads, layout_of<bool>(), 1, nullptr, edge_kind::constant,
                                      node_as<bool>(literal(true)), std::array<std::int64_t, 1>{1});
  const auto keep_left = [&] {
    leaves left = parameter_leaves(key);
    parameter_leaves(key);
    return left;
  };
  const node_ptr firsts = fold.equal_keys_are_identical
                              ? in[0]
                              : make_scan("first_key", scan_form::inclusive, in[0], nullptr, heads, traced(keep_left));
  const node_ptr totals =
      simpler(make_scan(stage->name, scan_form::inclusive, in[1], nullptr, heads, bound(*stage, fold.combine, in)));
  return make_filter("run_ends", member_of(side_by_side(firsts, totals), *stage->element, 0), tails);
}

node_ptr simpler(const node_ptr& stage, const stages::all_rows&, const operands& in) {
  const node_ptr apart = crosses_parts(*in[0]->row) ? as_stages_on_matrix(*stage) : nullptr;
  return apart ? apart : stage;
}

node_ptr simpler(const node_ptr& stage, const auto&, const operands&) { return stage; }

node_ptr simpler(const node_ptr& stage) {
  return std::visit([&](const auto& kind) { return simpler(stage, kind, inputs_of(*stage)); }, stage->op);
}

/// Chunks write only sequences.
node_ptr as_store_of_sequence(const node& store) {
  operands to = inputs_of(store);
  const node_ptr value = with_rank(to[0], rank::sequence);
  to.erase(to.begin());
  for (node_ptr& each : to) each = make_input(each->element, *memory_of(*each), rank::sequence);
  return store_in_order(value, to);
}

class simplifier {
 public:
  explicit simplifier(bool is_in_chunks) : is_in_chunks_(is_in_chunks) {}

  node_ptr operator()(const node_ptr& stage) {
    if (!is_in_chunks_ && !stage->is_sharded) return stage;
    if (const auto known = done_.find(stage.get()); known != done_.end()) return known->second;
    operands in = inputs_of(*stage);
    for (node_ptr& each : in) each = (*this)(each);
    node_ptr made = in == inputs_of(*stage) ? stage : copy_on(*stage, in);
    const bool stores_single = is_one_of<stages::store>(*made) && in[0]->shape == rank::scalar;
    return done_[stage.get()] = stores_single && is_in_chunks_ ? as_store_of_sequence(*made) : simpler(made);
  }

 private:
  bool is_in_chunks_;
  std::unordered_map<const node*, node_ptr> done_;
};

}  // namespace

std::vector<node_ptr> simplified(std::span<const node_ptr> roots, bool is_in_chunks) {
  simplifier simplify(is_in_chunks);
  std::vector<node_ptr> all;
  for (const node_ptr& root : roots) {
    if (root->row != nullptr) refuse_row_as_root();
    if (root->depth > max_depth) {
      throw error(fmt::format(
          "a pipeline on shards or in chunks is more than {} stages deep. Evaluate part of it, and go on from that.",
          max_depth));
    }
    all.push_back(simplify(root));
  }
  return all;
}

}  // namespace fuselage::detail::fusion::split
