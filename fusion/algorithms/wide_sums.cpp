#include "fusion/algorithms/wide_sums.hpp"

#include <algorithm>

#include "fusion/algorithms/bins.hpp"
#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {
namespace {

/// For each statement, whether it is a 16-bit float that was rounded from arithmetic, or may choose such a one.
std::vector<bool> find_rounded(const code& statements) {
  std::vector<bool> rounded;
  for (const statement& s : statements) {
    if (s.code == op::cast && is_narrow(s.of)) {
      const statement& made = statements[s.a];
      rounded.push_back(made.of == type::f32 &&
                        (made.code <= op::divide || made.code == op::fma || made.code == op::hypot));
    } else {
      rounded.push_back(s.code == op::select && (rounded[s.b] || rounded[s.c]));
    }
  }
  return rounded;
}

/// The operator, with no rounding on the way from the parameters to the results that are floats in `wide`. It takes
/// each parameter twice: as the leaves of its own element, which a source functor needs, and then as those of `wide`.
function without_rounding(const function& combine, const layout& wide) {
  function made = combine;
  made.statements.clear();
  const auto append = [&](const statement& s) {
    made.statements.push_back(s);
    return static_cast<value_id>(made.statements.size() - 1);
  };
  leaves renamed;
  leaves unrounded;  // For each 16-bit value, the float that stands for it.
  auto result = wide.fields.begin();
  for (const statement& given : combine.statements) {
    statement s = given;
    for (value_id* id : {&s.a, &s.b, &s.c, &s.region}) *id = *id == no_value ? no_value : renamed[*id];
    const bool reads_narrow = given.a != no_value && unrounded[given.a] != no_value;
    const bool widens = s.code == op::cast && reads_narrow;
    if (s.code == op::result && (result++)->of == type::f32 && reads_narrow) s.a = unrounded[given.a];
    renamed.push_back(widens ? unrounded[given.a] : append(s));

    statement as_float{.code = op::cast, .of = type::f32, .region = s.region, .a = renamed.back()};
    if (!is_narrow(s.of)) {
      unrounded.push_back(no_value);
    } else if (s.code == op::cast && combine.statements[given.a].of == type::f32) {
      unrounded.push_back(s.a);
    } else {
      if (s.code == op::select) {
        as_float = {.code = s.code,
                    .of = type::f32,
                    .region = s.region,
                    .a = s.a,
                    .b = unrounded[given.b],
                    .c = unrounded[given.c]};
      } else if (s.code == op::parameter && wide.fields[s.leaf].of == type::f32) {
        as_float = {.code = s.code,
                    .of = type::f32,
                    .leaf = static_cast<std::uint16_t>(wide.fields.size() + s.leaf),
                    .slot = s.slot};
      }
      unrounded.push_back(append(as_float));
    }
  }
  return made;
}

}  // namespace

std::optional<wide_operator> with_float_totals(const function& combine, const layout& element) {
  if (std::none_of(element.fields.begin(), element.fields.end(), [](const field& f) { return is_narrow(f.of); }))
    return {};
  const std::vector<bool> rounded = find_rounded(combine.statements);
  layout wide = element;
  bool widens = false;
  auto leaf = wide.fields.begin();
  for (const statement& s : combine.statements) {
    if (s.code != op::result) continue;
    if (rounded[s.a]) leaf->of = type::f32;
    widens |= rounded[s.a];
    ++leaf;
  }
  if (!widens) return {};

  const function made = without_rounding(combine, wide);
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

}  // namespace fuselage::detail::fusion
