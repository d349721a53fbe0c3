// The rules of the stages that send each item to the rank that owns its key: sorts, groups, and joins of two sharded
// sides. The ranks' ranges of keys come from a sample, so they are balanced whatever the keys' distribution.
#include <fuselage/math.hpp>
#include <fuselage/operators.hpp>

#include "fusion/scalar/tracer.hpp"
#include "fusion/split/rewrite.hpp"

namespace fuselage::detail::fusion::split {
namespace {

/// For each rank. Its share of the items is then off by about 3%, as one standard deviation.
constexpr std::int64_t sample_items = 1024;

/// So few are all compared with each item, which needs no branch and so is vectorised.
constexpr std::int64_t most_counted_splitters = 15;

using position = val<std::int64_t>;
using item_comparison = std::function<value_id(const leaves&, const leaves&)>;

position item_position() { return position(from_id{trace_op(op::index, type::i64)}); }

/// By the key with which each item starts.
item_comparison by_key(const layout& key) {
  return [&key](const leaves& a, const leaves& b) {
    const std::size_t count = key.fields.size();
    return trace_naturally_before(key, some_leaves(a, 0, count), some_leaves(b, 0, count), false);
  };
}

item_comparison by_order(const ordering& order, const layout& element) {
  return [order, &element](const leaves& a, const leaves& b) {
    const auto key_of = [&](const leaves& item) {
      return order.key ? replay(*order.key, item) : some_leaves(item, 0, element.fields.size());
    };
    const leaves left = key_of(a);
    const leaves right = key_of(b);
    return order.before ? replay(*order.before, left, right)[0]
                        : trace_naturally_before(*order.key_element, left, right, order.descends);
  };
}

/// Each item, followed by its position in the whole sequence.
node_ptr with_positions(const node_ptr& items, std::int64_t first) {
  return make_map("enumerate", join_layouts({items->element, layout_of<std::int64_t>()}), traced([&] {
                    const leaves item = item_of(items);
                    return join_leaves(item, {leaf_access::read(item_position() + first)});
                  }));
}

/// A short key takes one pass of a radix sort.
const layout* rank_number(std::int64_t ranks) {
  return ranks <= 256 ? layout_of<std::uint8_t>() : layout_of<std::uint32_t>();
}

/// For each item, the number of splitters that do not go after it.
node_ptr owners_of(const node_ptr& items, const node_ptr& splitters, const item_comparison& before) {
  const auto passes = [&](const leaves& splitter, const leaves& item) {
    return trace_op(op::logical_not, type::boolean, before(item, splitter));
  };
  const layout* const number = rank_number(length_of(*splitters) + 1);
  if (length_of(*splitters) > most_counted_splitters) {
    const node_ptr found = make_search("owner", items, splitters, traced([&] {
                                         const leaves splitter = parameter_leaves(*splitters->element);
                                         return leaves{passes(splitter, parameter_leaves(*items->element))};
                                       }));
    return make_map("owner", number, traced([&] { return converted_leaves(item_of(found), *number); }));
  }
  const auto count_passed = [&] {
    const leaves item = item_of(items);
    val<int> passed = literal(0);
    for (std::int64_t k = 0; k < length_of(*splitters); ++k) {
      const node_ptr splitter = with_rank(items_within(splitters, {k, k + 1}), rank::scalar);
      passed += val<int>(val<bool>(from_id{passes(item_of(splitter), item)}));
    }
    return converted_leaves({leaf_access::read(passed)}, *number);
  };
  return make_map("owner", number, traced(count_passed));
}

}  // namespace

/// Each is followed by its position. `before` is given items in that form.
node_ptr rewrite::splitters(const name& id, const node_ptr& own_items, const comparison& before) {
  placement& at = place({.id = id, .counted_by = own_items});
  if (at.parts.empty()) {
    ask({id, id}, [&] { return request{.what = request::kind::count, .items = own_items, .have = &at}; });
    return nullptr;
  }
  const std::int64_t ranks = graph_.by().parts;
  node_ptr sample = ask({id, {}}, [&] {
    // One item from each stride, at a place that no period in the data can follow.
    const std::int64_t stride = std::max<std::int64_t>(at.length / (sample_items * ranks), 1);
    const node_ptr all = with_positions(own_items, own(at).first);
    const auto pick = [&] {
      const val<std::uint64_t> scrambled = val<std::uint64_t>(item_position()) * literal(0x9e3779b97f4a7c15U);
      return item_at(all, leaf_access::read(item_position() * stride + position(scrambled >> literal(24)) % stride));
    };
    return request{request::kind::all, make_source("sample", all->element, traced(pick), own(at).length() / stride)};
  });
  if (!sample || length_of(*sample) == 0) return sample;
  return kept(id, [&] {
    const layout* element = sample->element;
    const function_ptr compare = traced([&] {
      const leaves a = parameter_leaves(*element);
      return leaves{before(a, parameter_leaves(*element))};
    });
    const node_ptr sorted = make_sort(sample, {element, nullptr, compare, false});
    const auto pick = [&] {
      return item_at(sorted, leaf_access::read((item_position() + literal(1)) * length_of(*sorted) / ranks));
    };
    return make_source("splitters", element, traced(pick), ranks - 1);
  });
}

/// `with_ranks` gives items of the `element`, each followed by the number of the rank that it is to go to.
node_ptr rewrite::route(const name& id, const std::function<node_ptr()>& with_ranks, const layout& element) {
  return ask({id, {nullptr, replies}}, [&] {
    const node_ptr given = with_ranks();
    if (!given) return request{};
    const std::int64_t ranks = graph_.by().parts;
    const layout* const number = rank_number(ranks);
    const layout* const pair = join_layouts({&element, number});
    const node_ptr pairs = make_map("owner", pair, traced([&] { return converted_leaves(item_of(given), *pair); }));
    const auto last_leaf = [](const leaves& item) { return leaves{item.back()}; };
    const node_ptr sorted =
        make_sort(pairs, {number, traced([&] { return last_leaf(parameter_leaves(*pair)); }), nullptr, false});
    const node_ptr bins =
        make_map("bin", layout_of<int>(),
                 traced([&] { return converted_leaves(last_leaf(item_of(pairs)), *layout_of<int>()); }));
    return request{request::kind::route, member_of(sorted, element, 0), make_histogram(bins, ranks)};
  });
}

// Equal items are told apart by their positions, so that even one key is spread over the ranks, and the sort is stable.
node_ptr rewrite::sort(const node_ptr& stage, const stages::sort& sorting) {
  placement* const at = common_home(*stage);
  const operands in = at != nullptr ? operands_of(*stage, at) : operands(1);
  if (!are_ready(in)) return nullptr;
  const node_ptr own_items = kept({stage.get(), items}, [&] { return in[0]; });
  const comparison before = [by = by_order(bound(*stage, sorting.by, in), *stage->element)](const leaves& a,
                                                                                            const leaves& b) {
    const auto truth = [](value_id id) { return val<bool>(from_id{id}); };
    const val<bool> is_earlier = position(from_id{a.back()}) < position(from_id{b.back()});
    const val<bool> goes_before = truth(by(a, b));
    return leaf_access::read(goes_before || (!truth(by(b, a)) && is_earlier));
  };
  const name sampled{stage.get(), samples};
  const node_ptr ends = splitters(sampled, own_items, before);
  if (!ends) return nullptr;
  const auto with_ranks = [&] {
    const std::int64_t first = own(placements_.at(sampled)).first;
    return side_by_side(own_items, site_.keep(owners_of(with_positions(own_items, first), ends, before)));
  };
  const node_ptr received = route({stage.get(), items}, with_ranks, *stage->element);
  return received ? site_.keep(make_sort(received, bound(*stage, sorting.by, in))) : nullptr;
}

// Each rank groups its own items first, so it sends a key once however often that occurs.
node_ptr rewrite::group_by(const node_ptr& stage, const stages::group_by& fold) {
  placement* const at = common_home(*stage);
  const operands in = at != nullptr ? operands_of(*stage, at) : operands(1);
  if (!are_ready(in)) return nullptr;
  const node_ptr groups = kept({stage.get(), items}, [&] {
    return make_group_by(stage->element, in[0], fold.combine.code ? in[1] : nullptr, bound(*stage, fold.combine, in));
  });
  const comparison before = by_key(*in[0]->element);
  const node_ptr ends = splitters({stage.get(), samples}, groups, before);
  if (!ends) return nullptr;
  const node_ptr received = route(
      {stage.get(), items}, [&] { return side_by_side(groups, owners_of(groups, ends, before)); }, *stage->element);
  return received ? site_.keep(regrouped(*stage, fold, received, in)) : nullptr;
}

/// The keys and rows of a join's sharded table that this rank's items match. The items stay where they are, and so keep
/// their order. Each rank asks the owners once for each distinct key, however often it occurs.
node_ptr rewrite::matching_rows(const node_ptr& stage, const node_ptr& probes) {
  const node& entries = *stage->inputs[2].to;
  const layout& key = *entries.inputs[0].to->element;
  const node_ptr own_rows = kept({stage.get(), rows}, [&] {
    placement* const at = common_home(entries);
    const operands in = at != nullptr ? operands_of(entries, at) : operands(1);
    return are_ready(in) ? side_by_side(in[0], in[1]) : nullptr;
  });
  if (!own_rows) return nullptr;
  const comparison before = by_key(key);
  const node_ptr ends = splitters({stage.get(), samples}, own_rows, before);
  if (!ends) return nullptr;
  const auto to_owners = [&](const node_ptr& some) { return side_by_side(some, owners_of(some, ends, before)); };
  const layout& row = *own_rows->element;
  const node_ptr owned = route(
      {stage.get(), rows}, [&] { return to_owners(own_rows); }, row);

  // A key that the table's type cannot hold may fetch rows of another, which the join then passes over.
  const layout& question = *join_layouts({&key, layout_of<std::int64_t>()});
  const auto questions = [&]() -> node_ptr {
    if (!probes) return nullptr;
    const node_ptr as_keys = make_map("cast", &key, traced([&] { return converted_leaves(item_of(probes), key); }));
    return to_owners(side_by_side(make_group_by(&key, as_keys, nullptr, nullptr), node_as<std::int64_t>(part_)));
  };
  const node_ptr asked = route({stage.get(), keys}, questions, question);
  if (!owned || !asked) return nullptr;
  const auto with_askers = [&] {
    const table_nodes table = make_lookup_table(member_of(owned, key, 0), owned);
    const node_ptr askers = member_after(key, asked, *layout_of<std::int64_t>());
    const node_ptr found = make_join(join_kind::inner, join_layouts({askers->element, &row}), askers,
                                     member_of(asked, key, 0), table, nullptr);
    return side_by_side(member_after(*askers->element, found, row), member_of(found, *askers->element, 0));
  };
  return route({stage.get(), replies}, with_askers, row);
}

}  // namespace fuselage::detail::fusion::split
