#include "fusion/split/columns.hpp"

#include <array>
#include <map>

#include "fusion/graph/axes.hpp"
#include "fusion/scalar/tracer.hpp"
#include "fusion/split/nodes.hpp"

namespace fuselage::detail::fusion::split {
namespace {

/// Whether a stage's operands, but for the first, are single values and tables that all columns share.
bool has_only_first_from_column(const node& stage) {
  return std::ranges::none_of(later_inputs(stage),
                              [](const edge& input) { return input.to->row != nullptr || has_items(input); });
}

/// Gives a column's value for all columns, in row-major order. A single value becomes one row.
class matrix_builder {
 public:
  explicit matrix_builder(std::int64_t width) : width_(width) {}

  node_ptr operator()(const node_ptr& value) {
    const auto [entry, is_new] = done_.try_emplace(value.get());
    if (is_new && !has_own_effects(*value) && !has_dynamic_length(*value))
      entry->second = std::visit([&](const auto& kind) { return build(value, kind); }, value->op);
    return entry->second;
  }

 private:
  std::array<std::int64_t, 2> shape_of(const node& column) const { return {length_of(column), width_}; }

  static node_ptr build(const node_ptr&, const auto&) { return nullptr; }
  static node_ptr build(const node_ptr& value, const stages::row&) { return value->inputs[0].to; }

  node_ptr build(const node_ptr& value, const stages::label& label) {
    const node_ptr all = (*this)(value->inputs[0].to);
    return all ? make_label(all, label.text) : nullptr;
  }

  node_ptr build(const node_ptr& value, const stages::map& map) {
    const auto shape = shape_of(*value);
    operands in;
    for (const edge& input : value->inputs) {
      if (input.to->row == nullptr) {
        in.push_back(has_items(input) ? make_flat(make_broadcast(make_new_axis(input.to, 1), shape)) : input.to);
        continue;
      }
      const node_ptr all = is_per_item(input.as) ? (*this)(input.to) : nullptr;
      if (!all) return nullptr;
      in.push_back(input.to->shape == value->shape ? all : make_flat(make_broadcast(all, shape)));
    }
    const function_ptr body = bound(*value, map.body, in);
    if (!body->has(op::index)) return make_map(value->name, value->element, body);
    const auto with_row_numbers = [&] {
      const statement row{.code = op::add,
                          .of = type::i64,
                          .a = item_of(make_flat(make_coordinates(shape, 0)))[0],
                          .b = trace_constant(type::i64, 0)};
      return replay(*body, {}, {}, [&](statement& s) { s = s.code == op::index ? row : s; });
    };
    return make_map(value->name, value->element, traced(with_row_numbers));
  }

  node_ptr build(const node_ptr& value, const stages::reduce&) { return build_fold(*value); }
  node_ptr build(const node_ptr& value, const stages::scan&) { return build_fold(*value); }

  node_ptr build_fold(const node& fold) {
    operands in = inputs_of(fold);
    const node_ptr all = has_only_first_from_column(fold) ? (*this)(in[0]) : nullptr;
    if (!all || length_of(*all) == 0) return nullptr;
    in[0] = make_column(all, length_of(*in[0]), width_);
    return make_all_rows(in[0], copy_on(fold, in));
  }

  node_ptr build(const node_ptr& value, const stages::stencil& stencil) {
    const node_ptr& column = value->inputs[0].to;
    const node_ptr all = has_only_first_from_column(*value) ? (*this)(column) : nullptr;
    if (!all) return nullptr;
    std::vector<std::int64_t> down;
    for (const statement& s : stencil.body.code->statements) {
      if (s.code == op::tap) down.push_back(offset_of(s)[2]);
    }
    // With valid edges the offsets count from the top of their box, whose last row need not be a tap's.
    const std::int64_t origin =
        std::ranges::max(down) < stencil.form.highest[2] && stencil.form.edge == edge_kind::valid
            ? stencil.form.highest[2]
            : 0;
    std::vector<std::int64_t> steps;
    for (const std::int64_t each : down) steps.insert(steps.end(), {each - origin, 0});
    const node_ptr fill = value->inputs.size() > 1 ? value->inputs[1].to : nullptr;
    return make_stencil(all, value->element, 2, shape_of(*column).data(), stencil.form.edge, fill, steps);
  }

  node_ptr build(const node_ptr& value, const stages::slice& view) {
    const node_ptr& column = value->inputs[0].to;
    const node_ptr all = (*this)(column);
    if (!all) return nullptr;
    strided_view made(make_reshape(all, shape_of(*column)));
    made.where.slice(0, view.where);
    return make_flat(made.node(value->name));
  }

  std::int64_t width_;
  std::map<const node*, node_ptr> done_;
};

}  // namespace

bool crosses_parts(const node& row) {
  const auto& lines = std::get<stages::row>(row.op);
  return lines.stride > 1 && length_of(*row.inputs[0].to) == (lines.width * lines.stride).number();
}

node_ptr as_stages_on_matrix(const node& all_columns) {
  const node_ptr& result = all_columns.inputs[0].to;
  return matrix_builder(std::get<stages::row>(result->row->op).stride.number())(result);
}

const node* fold_of_columns(const node& stage) {
  if (!is_one_of<stages::all_rows>(stage)) return nullptr;
  const node& fold = *stage.inputs[0].to;
  const bool is_plain = is_one_of<stages::reduce, stages::scan>(fold) && fold.inputs[0].to.get() == fold.row &&
                        has_only_first_from_column(fold);
  return is_plain && crosses_parts(*fold.row) ? &fold : nullptr;
}

}  // namespace fuselage::detail::fusion::split
