#include "fusion/graph/wide_sums.hpp"

#include <algorithm>

#include "fusion/graph/leaves.hpp"
#include "fusion/graph/routines.hpp"
#include "fusion/graph/types.hpp"

namespace fuselage::detail::fusion {
namespace {

/// The float that a value was rounded from, if arithmetic made it; else `no_value`.
value_id unrounded(const code& statements, value_id id) {
  const statement& rounding = statements[id];
  if (rounding.code != op::cast || !is_narrow(rounding.of)) return no_value;
  const statement& made = statements[rounding.a];
  const bool is_arithmetic = made.code <= op::divide || made.code == op::fma || made.code == op::hypot;
  return is_arithmetic && made.of == type::f32 ? rounding.a : no_value;
}

}  // namespace

std::optional<wide_operator> with_float_totals(const function& combine, const layout& element) {
  if (std::none_of(element.fields.begin(), element.fields.end(), [](const field& f) { return is_narrow(f.of); }))
    return {};
  layout wide = element;
  function made = combine;
  bool widens = false;
  auto leaf = wide.fields.begin();
  for (statement& s : made.statements) {
    if (s.code != op::result) continue;
    if (const value_id exact = unrounded(made.statements, s.a); exact != no_value) {
      s.a = exact;
      leaf->of = type::f32;
      widens = true;
    }
    ++leaf;
  }
  if (!widens) return {};

  // A widened parameter goes unrounded to the arithmetic. Whatever else uses it, such as a source functor, is given
  // the 16-bit value. The unrounded ones are passed after the element's own leaves.
  const std::size_t count = element.fields.size();
  for (statement& s : made.statements) {
    if (s.code != op::cast || s.of != type::f32) continue;
    const statement from = combine.statements[s.a];
    if (from.code != op::parameter || wide.fields[from.leaf].of != type::f32) continue;
    s = {.code = op::parameter, .of = s.of, .leaf = static_cast<std::uint16_t>(count + from.leaf), .slot = from.slot};
  }
  const layout* totals = join_layouts({&wide});
  return wide_operator{totals, function_of([&] {
                         const leaves a = parameter_leaves(*totals);
                         const leaves b = parameter_leaves(*totals);
                         const leaves left = join_leaves(converted_leaves(a, element), a);
                         return replay(made, left, join_leaves(converted_leaves(b, element), b));
                       })};
}

wide_operator with_double_totals(const function& combine, const layout& element) {
  const std::vector<op> atomics = atomic_forms(combine, element);
  layout wide = element;
  for (std::size_t leaf = 0; leaf < atomics.size(); ++leaf) {
    if (atomics[leaf] == op::atomic_add && is_float(wide.fields[leaf].of)) wide.fields[leaf].of = type::f64;
  }
  const layout* totals = join_layouts({&wide});
  return {totals, function_of([&] {
            leaves a = parameter_leaves(*totals);
            const leaves b = parameter_leaves(*totals);
            std::size_t leaf = 0;
            for (const statement& s : combine.statements) {
              if (s.code != op::result) continue;
              a[leaf] = trace_op(combine.statements[s.a].code, wide.fields[leaf].of, a[leaf], b[leaf]);
              ++leaf;
            }
            return a;
          })};
}

leaves converted_leaves(leaves values, const layout& element) {
  for (std::size_t leaf = 0; leaf < values.size(); ++leaf)
    values[leaf] = trace_cast(element.fields[leaf].of, values[leaf]);
  return values;
}

node_ptr converted(const node_ptr& items, const layout* element) {
  if (!items) return nullptr;
  return map_of("cast", element, [&] { return converted_leaves(operand_leaves(items), *element); });
}

}  // namespace fuselage::detail::fusion
