#include "fusion/plan/kernel.hpp"

#include <algorithm>

#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {

std::uint32_t argument::bytes() const {
  return functor != nullptr ? functor->size : of == type::none ? sizeof(void*) : size_of(of);
}

std::uint32_t argument::alignment() const { return functor != nullptr ? functor->alignment : bytes(); }

const char* name_of(argument::role is) {
  constexpr std::array names{"buffer",          "size",    "first",       "step",      "k",      "multiplier",
                             "functor",         "width",   "chunk_items", "stride",    "shared", "runs",
                             "threads_per_row", "carries", "scratch",     "alternate", "pass",   "fault"};
  static_assert(names.size() == static_cast<std::size_t>(argument::role::fault) + 1);
  return names[static_cast<std::size_t>(is)];
}

bool section::empty() const {
  return std::all_of(statements.begin(), statements.end(), [](const statement& s) { return s.code == op::nothing; });
}

bool section::has(op what) const {
  return std::any_of(statements.begin(), statements.end(), [what](const statement& s) { return s.code == what; });
}

bool is_inexact(const section& combine, const layout& element) {
  const auto is_short_float = [](const field& leaf) { return is_float(leaf.of) && leaf.of != type::f64; };
  const auto may_round = [](const statement& s) {
    return (is_float(s.of) && (s.code <= op::divide || s.code == op::fma || expands(s.code))) || is_call(s.code);
  };
  return std::any_of(element.fields.begin(), element.fields.end(), is_short_float) &&
         std::any_of(combine.statements.begin(), combine.statements.end(), may_round);
}

argument_id kernel::argument_for(argument::role is) const {
  const auto found = std::find_if(passed.begin(), passed.end(), [&](argument_id id) { return arguments[id].is == is; });
  return found == passed.end() ? none : *found;
}

std::vector<const section*> kernel::sections() const {
  std::vector<const section*> all{&body, &per_chunk, &epilogue};
  for (const helper& each : helpers) all.push_back(&each.body);
  for (const fold& each : folds) {
    if (each.used) all.push_back(&each.combine);
  }
  return all;
}

}  // namespace fuselage::detail::fusion
