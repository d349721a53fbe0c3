// Decides which items of each stage a part computes. As far as it can, a stage stays where its inputs are.
#include "fusion/graph/shards.hpp"
#include "fusion/split/rewrite.hpp"

namespace fuselage::detail::fusion::split {

placement& rewrite::place(const placement& made) {
  // Ranks see all of a placement, so they can tell when two are the same.
  if (!is_in_chunks() && !made.parts.empty()) {
    for (auto& [id, known] : placements_) {
      if (!known.counted_by && known.parts == made.parts && known.length == made.length) return known;
    }
  }
  return placements_.try_emplace(made.id, made).first->second;
}

placement& rewrite::evenly(std::int64_t blocks, std::int64_t block_items) {
  const division& by = graph_.by();
  // What fits a chunk goes in the first.
  const std::int64_t parts = blocks * block_items <= by.chunk_items ? 1 : by.parts;
  const auto start = [&](std::int64_t k) {
    return static_cast<std::int64_t>(__int128_t{blocks} * std::min(k, parts) / parts) * block_items;
  };
  placement made{{nullptr, blocks, block_items}, {}, blocks * block_items};
  for (std::int64_t k = is_in_chunks() ? part_ : 0; k < (is_in_chunks() ? part_ + 1 : by.parts); ++k)
    made.parts.push_back({start(k), start(k + 1)});
  return place(made);
}

placement& rewrite::all_of(const node& stage, std::int64_t length) {
  const std::size_t parts = is_in_chunks() ? 1 : graph_.by().parts;
  return place({{&stage, everything}, std::vector(parts, interval{0, length}), length});
}

placement& rewrite::moved(const name& id, const placement& from, std::int64_t length,
                          const std::function<std::int64_t(std::int64_t)>& boundary) {
  placement made{id, {}, length};
  for (const interval each : from.parts) made.parts.push_back({boundary(each.first), boundary(each.last)});
  if (!is_in_chunks() || part_ == 0) made.parts.front().first = 0;
  if (!is_in_chunks() || part_ == graph_.by().parts - 1) made.parts.back().last = length;
  return place(made);
}

placement& rewrite::wanted_for(const name& id, const placement& from, const std::function<interval(interval)>& needs) {
  placement made{id, {}, from.length};
  for (const interval each : from.parts) made.parts.push_back(needs(each));
  return place(made);
}

placement* rewrite::in_whole_rows(const node& stage, placement* from, std::int64_t width) {
  if (from == nullptr || !is_counted(*from)) return nullptr;
  return &moved({&stage, rows}, *from, from->length, [&](std::int64_t at) { return at / width * width; });
}

bool rewrite::is_counted(placement& where) {
  if (!where.parts.empty()) return true;
  ask({{where.id.stage, total, where.id.a}, where.id},
      [&] { return request{.what = request::kind::count, .items = compute(where.counted_by), .have = &where}; });
  return false;
}

std::optional<std::int64_t> rewrite::known_length(const node_ptr& stage) {
  if (const view* memory = memory_of(*stage)) return exact_length(*memory);
  if (!has_dynamic_length(*stage)) return length_of(*stage);
  if (graph_.is_whole(*stage)) {
    const node_ptr all = kept({stage.get()}, [&] { return whole(stage); });
    return all ? std::optional(length_of(*all)) : std::nullopt;
  }
  const placement* at = home(stage);
  return at != nullptr ? std::optional(at->length) : std::nullopt;
}

void rewrite::check_equal(std::int64_t a, std::int64_t b) const {
  if (a != b && !site_.is_dry_run()) refuse_unequal_lengths(a, b);
}

placement* rewrite::home(const node_ptr& stage) {
  return remembered(homes_, stage.get(), [&] { return find_home(stage); });
}

placement* rewrite::find_home(const node_ptr& stage) {
  const view* memory = memory_of(*stage);
  if (memory != nullptr && !graph_.is_whole(*stage) && !is_in_chunks()) {
    const std::vector<std::int64_t>& starts = memory->current().parts->starts;
    placement made{{stage.get()}, {}, memory->length};
    for (std::size_t k = 1; k < starts.size(); ++k)
      made.parts.push_back(interval{starts[k - 1], starts[k]}.shifted(-memory->offset).within({0, memory->length}));
    return &place(made);
  }
  if (memory != nullptr || graph_.is_whole(*stage) || is_one_of<stages::tabulate>(*stage)) {
    const std::optional<std::int64_t> length = known_length(stage);
    return length ? &evenly(*length) : nullptr;
  }
  if (is_window(*stage)) return home_of_window(*stage);
  if (const std::optional<halo>& reach = halo_of(*stage))
    return in_whole_rows(*stage, common_home(*stage), reach->plane_items);
  if (is_one_of<stages::all_rows>(*stage)) return home_of_matrix(*stage);
  if (is_one_of<stages::concat>(*stage)) return home_of_concat(stage);
  const auto* join = std::get_if<stages::join>(&stage->op);
  const bool changes_counts = is_one_of<stages::filter, stages::expand, stages::sort, stages::group_by>(*stage) ||
                              (join != nullptr && (join->kind != join_kind::left || join->most_repeats != 1));
  return changes_counts ? &place({.id = {stage.get()}, .counted_by = stage}) : common_home(*stage);
}

placement* rewrite::common_home(const node& stage) {
  std::vector<placement*> homes;
  std::vector<std::int64_t> lengths;
  bool is_ready = true;
  for (const edge& input : stage.inputs) {
    if (!has_items(input)) continue;
    if (graph_.residence_of(*input.to) == residence::divided) {
      placement* const at = home(input.to);
      if (std::ranges::count(homes, at) == 0) homes.push_back(at);
      is_ready &= at != nullptr;
    } else {
      const std::optional<std::int64_t> length = known_length(input.to);
      lengths.push_back(length.value_or(0));
      is_ready &= length.has_value();
    }
  }
  if (const auto* shape = std::get_if<stages::reshape>(&stage.op)) lengths.push_back(shape->items.number());
  if (!is_ready) return nullptr;
  if (homes.size() == 1 && lengths.empty()) return homes[0];

  for (placement* each : homes) is_ready &= is_counted(*each);
  if (!is_ready) return nullptr;
  for (const placement* each : homes) {
    if (each->length != unknown_length) lengths.push_back(each->length);
  }
  const std::int64_t length = lengths.empty() ? unknown_length : std::ranges::min(lengths);
  for (const std::int64_t each : lengths) check_equal(length, each);
  for (const placement* each : homes) check_equal(length, std::max(length, own(*each).last));
  if (homes.empty()) return &evenly(length);
  if (!site_.is_dry_run() && (!is_in_chunks() || homes.size() == 1)) return homes[0];

  // A chunk goes as far as all its inputs have come. Ranks follow the first.
  const auto shortest = [&](interval range) {
    for (const placement* each : std::span(homes).first(is_in_chunks() ? homes.size() : 0))
      range = {std::min(range.first, own(*each).first), std::min(range.last, own(*each).last)};
    return range.within({0, length});
  };
  if (homes.size() == 1 && homes[0]->length == length) return homes[0];
  placement made{{&stage, other_items, 1}, homes[0]->parts, length};
  for (interval& each : made.parts) each = shortest(each);
  return &place(made);
}

placement* rewrite::home_of_matrix(const node& all_columns) {
  const node& column = *all_columns.inputs[0].to->row;
  const node_ptr& matrix = column.inputs[0].to;
  const std::int64_t width = length_of(*matrix) / length_of(column);
  return graph_.residence_of(*matrix) == residence::divided ? in_whole_rows(all_columns, home(matrix), width)
                                                            : &evenly(length_of(column), width);
}

placement* rewrite::home_of_concat(const node_ptr& stage) {
  const node_ptr& front = stage->inputs.front().to;
  const node_ptr& back = stage->inputs.back().to;
  placement* const of_front = home(front);
  placement* const of_back = home(back);
  if (of_front == nullptr || of_back == nullptr) return nullptr;
  const bool has_counts = is_counted(*of_front);
  if (!is_counted(*of_back) || !has_counts) return nullptr;
  const std::int64_t length = std::min(of_front->length + of_back->length, unknown_length);

  // A whole sequence goes to the part at that end of the other.
  const auto is_divided = [&](const node_ptr& each) { return graph_.residence_of(*each) == residence::divided; };
  if (is_divided(front) && graph_.is_whole(*back))
    return &moved({stage.get()}, *of_front, length, [](std::int64_t at) { return at; });
  if (graph_.is_whole(*front) && is_divided(back))
    return &moved({stage.get()}, *of_back, length, [&](std::int64_t at) { return at + of_front->length; });
  if (is_in_chunks() && (is_divided(front) || is_divided(back))) graph_.refuse("concat of two long computed sequences");
  return &evenly(length);
}

}  // namespace fuselage::detail::fusion::split
