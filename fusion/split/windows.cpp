// The rules of the stages that read ranges of their input: views, stencils, neighbours, sliding windows and rows.
// A part takes the range that its results need, halo included, runs the stage on that, and drops the rim.
#include <fmt/core.h>

#include <fuselage/error.hpp>

#include "fusion/graph/axes.hpp"
#include "fusion/graph/shards.hpp"
#include "fusion/scalar/tracer.hpp"
#include "fusion/split/columns.hpp"
#include "fusion/split/rewrite.hpp"
#include "fusion/split/views.hpp"

namespace fuselage::detail::fusion::split {

/// The result comes in blocks: items, rows or planes. Block j reads `span` items of the input from `offset + j * step`.
struct rewrite::window {
  node_ptr input;
  placement* from;  ///< The input's home.
  std::int64_t blocks = 0;
  std::int64_t block_items = 1;
  std::int64_t offset = 0;
  std::int64_t step = 1;
  std::int64_t span = 1;
  std::int64_t centre = 0;  ///< Within the span: the rank that has this item computes the block.
  bool keeps_rim = false;   ///< Whether the stage gives a block for each that it reads, the halo's too.
  bool wraps = false;

  interval blocks_of(interval range) const { return {range.first / block_items, range.last / block_items}; }

  /// It may reach past the input's ends. An empty range lies where the next items are to be read.
  interval reads(interval range) const {
    const auto [first, last] = blocks_of(range);
    const std::int64_t start = first < blocks ? offset + first * step : from->length;
    if (first == last) return {start, start};
    const std::int64_t end = offset + (last - 1) * step;
    return {std::min(start, end), std::max(start, end) + span};
  }
};

bool is_window(const node& stage) {
  return is_one_of<stages::slice, stages::reverse, stages::stencil, stages::with_previous, stages::adjacent,
                   stages::sliding, stages::all_rows>(stage) &&
         fold_of_columns(stage) == nullptr;
}

std::optional<rewrite::window> rewrite::window_of(const node& stage) {
  const node* const row = stage.inputs[0].to->row;
  const node_ptr& input = (row != nullptr ? *row : stage).inputs[0].to;
  window made{input, home(input)};
  if (made.from == nullptr) return {};
  // This starts on the input's own requests, and its uploads, in the same round as its count.
  if (made.from->parts.empty()) take(input, *made.from);
  if (!is_counted(*made.from)) return {};
  const std::int64_t length = made.from->length;
  const bool checks_length = length != unknown_length && !site_.is_dry_run();
  const auto slide = [&](std::int64_t width) { made.span = width, made.blocks = length - (width - 1); };

  const auto rules = cases{
      [&](const stages::slice& view) {
        if (checks_length && length < view.needed.number()) refuse_long_slice(view.needed.number(), length);
        const view_blocks blocks(stage);
        made = {input, made.from, blocks.count, blocks.items, blocks.first, blocks.step, blocks.span};
        // Each chunk can read a broadcast row from the host, however long it is.
        const bool is_repeated_row = blocks.step == 0 && graph_.residence_of(*input) == residence::addressable;
        if (!blocks.are_separate() && !graph_.is_whole(*input) && !is_repeated_row)
          graph_.refuse(fmt::format("{}, which moves or repeats the first axis,", stage.name));
      },
      [&](const stages::reverse&) { made.blocks = length, made.offset = length - 1, made.step = -1; },
      [&](const stages::stencil& stencil) {
        if (stencil.has_shape && checks_length) check_equal(stencil.shape_items.number(), length);
        const stencil_form& form = stencil.form;
        const std::size_t outermost = form.dimensions - 1;
        const bool is_valid = form.edge == edge_kind::valid;
        for (std::size_t k = 0; k < outermost; ++k) {
          made.block_items *= stencil.extents[k].number();
          made.step *= stencil.extents[k].number() + (is_valid ? form.highest[2 - k] : 0);
        }
        const std::int64_t before = -form.lowest[2 - outermost];
        const std::int64_t after = form.highest[2 - outermost];
        made.blocks = stencil.has_shape ? stencil.extents[outermost].number() : length - (is_valid ? after : 0);
        made.keeps_rim = !is_valid;
        // A tap that is more than the length away wraps as one that is just that far, if all the input is at hand.
        const bool laps = form.edge == edge_kind::wrap && std::max(before, after) > made.blocks;
        made.wraps = form.edge == edge_kind::wrap && before + after > 0 && !laps;
        made.centre = (laps ? made.blocks : before) * made.step;
        made.offset = -made.centre;
        made.span = made.centre + (1 + (laps ? made.blocks : after)) * made.step;
        if (form.edge == edge_kind::wrap && before + after > 0 && is_in_chunks() &&
            graph_.residence_of(*input) == residence::divided)
          graph_.refuse("a stencil that wraps round a computed sequence");
      },
      [&](const stages::with_previous&) { made.blocks = length, made.offset = -1, made.span = 2, made.centre = 1; },
      [&](const stages::adjacent&) { slide(2), made.centre = 1; },
      [&](const stages::sliding& sliding) { slide(sliding.width.number()); },
      [&](const auto&) {
        const auto& lines = std::get<stages::row>(row->op);
        made.step = made.span = (lines.width * lines.stride).number();
        made.block_items = length_of(*stage.inputs[0].to) * lines.stride.number();
        made.blocks = length / made.step;
        if (checks_length && length % made.step != 0) refuse_partial_row(length, made.step);
      }};
  std::visit(rules, stage.op);
  made.blocks = made.block_items == 0 ? 0 : std::max<std::int64_t>(made.blocks, 0);
  made.block_items = std::max<std::int64_t>(made.block_items, 1);
  if (made.blocks <= 1 && (made.step == 0 || is_one_of<stages::slice>(stage))) made.step = made.span;
  return made;
}

placement* rewrite::home_of_window(const node& stage) {
  const std::optional<window> shape = window_of(stage);
  if (!shape) return nullptr;
  const bool is_divided = graph_.residence_of(*shape->input) == residence::divided;
  if (is_divided && is_in_chunks() && shape->step < 0) graph_.refuse("the reversal of a computed sequence");
  if (!is_divided || shape->step < 0) return &evenly(shape->blocks, shape->block_items);

  // A chunk cannot look ahead, so it leaves to the next the blocks whose last item it lacks.
  const std::int64_t decides = shape->offset + (is_in_chunks() ? shape->span - 1 : shape->centre);
  const auto blocks_before = [&](std::int64_t at) {
    return std::min((std::max(at, decides) - decides + shape->step - 1) / shape->step, shape->blocks) *
           shape->block_items;
  };
  const bool has_length = shape->from->length != unknown_length || !has_dynamic_length(stage);
  return &moved({&stage}, *shape->from, has_length ? shape->blocks * shape->block_items : unknown_length,
                blocks_before);
}

node_ptr rewrite::in_laps(const node_ptr& stage, const name& id, const placement& want) {
  const std::int64_t length = want.length;
  operands laps;
  for (const std::int64_t lap : {-1, 0, 1}) {
    placement& part = wanted_for({id.stage, id.a, id.b + 2 + lap}, want, [&](interval each) {
      return each.shifted(-lap * length).within({0, length});
    });
    if (lap != 0 && std::ranges::all_of(part.parts, [](interval each) { return each.length() == 0; })) continue;
    const node_ptr some = take(stage, part);
    laps.push_back(some ? items_within(some, {0, own(part).length()}) : nullptr);
  }
  if (!are_ready(laps)) return nullptr;
  if (laps.size() == 1) return laps[0];
  return remembered(taken_, request_id{{stage.get(), halos}, id}, [&] { return site_.join(laps); });
}

/// The functor is handed the item before the part's first, so the part's own items are read where they lie.
node_ptr rewrite::neighbours(const node_ptr& stage, const functor& f, placement& at) {
  const node_ptr& input = stage->inputs[0].to;
  const bool has_flag = is_one_of<stages::with_previous>(*stage);
  placement& later = has_flag ? at : wanted_for({stage.get(), items, 1}, at, [](interval each) {
    return each.length() > 0 ? each.shifted(1) : each;
  });
  placement& before = wanted_for({stage.get(), halos}, later, [](interval each) {
    return interval{std::max<std::int64_t>(each.first - 1, 0),
                    each.length() > 0 ? each.first : std::max<std::int64_t>(each.first - 1, 0)};
  });
  const node_ptr carried = take(input, before);
  operands in = operands_of(*stage, nullptr);
  in[0] = take(input, later);
  if (!carried || !are_ready(in)) return nullptr;
  if (own(at).length() == 0) return no_items_like(*stage);
  const function_ptr given = bound(*stage, f, in);
  if (own(before).length() == 0) return make_with_previous(stage->name, stage->element, in[0], given);

  const layout& element = *input->element;
  const auto with_carried = [&] {
    leaves previous = parameter_leaves(*join_layouts({layout_of<bool>(), &element}));
    const leaves item = parameter_leaves(element);
    const leaves first = item_of(with_rank(carried, rank::scalar));
    for (std::size_t k = 0; k < first.size(); ++k)
      previous[k + 1] = trace_op(op::select, element.fields[k].of, previous[0], previous[k + 1], first[k]);
    previous[0] = trace_constant(type::boolean, 1);
    return replay(*given, has_flag ? previous : some_leaves(previous, 1, first.size()), item);
  };
  return make_with_previous(stage->name, stage->element, in[0], traced(with_carried));
}

node_ptr rewrite::in_rows(const node_ptr& stage, const node_ptr& row, std::map<const node*, node_ptr>& copies) {
  if (stage.get() == stage->row) return row;
  if (const auto known = copies.find(stage.get()); known != copies.end()) return known->second;
  operands in;
  for (const edge& input : stage->inputs)
    in.push_back(input.to->row != nullptr ? in_rows(input.to, row, copies) : table_of(*stage, input));
  return copies[stage.get()] = are_ready(in) ? copy_on(*stage, in) : nullptr;
}

node_ptr rewrite::compute_window(const node_ptr& stage, placement& at) {
  if (const auto* each = std::get_if<stages::with_previous>(&stage->op)) return neighbours(stage, each->f, at);
  if (const auto* each = std::get_if<stages::adjacent>(&stage->op)) return neighbours(stage, each->f, at);
  const window shape = *window_of(*stage);
  const node* const row = stage->inputs[0].to->row;
  placement reads{{}, {}, shape.from->length};
  for (const interval each : at.parts)
    reads.parts.push_back(shape.wraps ? shape.reads(each) : shape.reads(each).within({0, reads.length}));
  operands in{in_laps(shape.input, {stage.get(), halos}, reads)};
  for (const edge& input : later_inputs(*stage)) in.push_back(table_of(*stage, input));
  node_ptr own_row;
  if (row != nullptr) {
    own_row = copy_on(*row, operands{in[0] ? in[0] : no_items_like(*row)});
    std::map<const node*, node_ptr> copies;
    in.push_back(in_rows(stage->inputs[0].to, own_row, copies));
  }
  if (!are_ready(in)) return nullptr;
  const interval blocks = shape.blocks_of(own(at));
  if (blocks.length() == 0) return no_items_like(*stage);

  const std::int64_t first_read = own(reads).first;
  const auto rules = cases{
      [&](const stages::slice&) { return make_flat(view_blocks(*stage).on(in[0], first_read, blocks)); },
      [&](const stages::reverse&) { return make_reverse(in[0]); },
      [&](const stages::stencil&) { return stencil_on(*stage, in, shape.step, shape.block_items); },
      [&](const stages::sliding& each) { return make_sliding(in[0], shape.span, bound(*stage, each.combine, in)); },
      [&](const auto&) { return make_all_rows(own_row, in.back()); }};
  const node_ptr made = std::visit([&](const auto& kind) -> node_ptr { return rules(kind); }, stage->op);
  return shape.keeps_rim ? items_within(made, own(at).shifted(-first_read)) : made;
}

node_ptr rewrite::concat(const node_ptr& stage, placement& at) {
  const node_ptr& front = stage->inputs.front().to;
  const node_ptr& back = stage->inputs.back().to;
  const std::int64_t split_point = home(front)->length;
  const auto part_of_one = [&](const node_ptr& input, tag which, std::int64_t first) {
    const interval all{0, home(input)->length};
    return take(input, wanted_for({stage.get(), which, 2}, at,
                                  [&](interval each) { return each.shifted(-first).within(all); }));
  };
  const operands in{part_of_one(front, items, 0), part_of_one(back, other_items, split_point)};
  if (!are_ready(in)) return nullptr;
  // A sequence that is joined to itself is one operand, and needs no conversion.
  if (stage->inputs.size() == 1) return end_to_end(in[0], in[1]);
  return make_concat(stage->element, bound(*stage, std::get<stages::concat>(stage->op).body, in));
}

}  // namespace fuselage::detail::fusion::split
