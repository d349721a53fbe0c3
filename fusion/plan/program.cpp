#include "fusion/plan/program.hpp"

#include <algorithm>

#include "fusion/graph/types.hpp"

namespace fuselage::detail::fusion {

std::uint32_t argument::size() const {
  return functor != nullptr ? functor->size : of == type::none ? sizeof(void*) : size_of(of);
}

std::uint32_t argument::alignment() const { return functor != nullptr ? functor->alignment : size(); }

bool section::empty() const {
  return std::all_of(statements.begin(), statements.end(), [](const statement& s) { return s.code == op::nothing; });
}

bool section::has(op what) const {
  return std::any_of(statements.begin(), statements.end(), [what](const statement& s) { return s.code == what; });
}

bool fold::is_inexact() const {
  const auto is_short_float = [](const field& leaf) { return is_float(leaf.of) && leaf.of != type::f64; };
  const auto may_round = [](const statement& s) {
    return (is_float(s.of) && (s.code <= op::divide || s.code == op::fma || expands(s.code))) || is_call(s.code);
  };
  return std::any_of(element->fields.begin(), element->fields.end(), is_short_float) &&
         std::any_of(combine.statements.begin(), combine.statements.end(), may_round);
}

std::uint32_t phasing::run_bytes(std::uint32_t run, std::uint32_t end) const {
  std::uint32_t bytes = 0;
  for (std::uint32_t i = 0; i < arrays.size() && i < end; ++i) {
    if (arrays[i].place == i) bytes += arrays[i].is_flags ? (run + 7) / 8 : run * size_of(arrays[i].of);
  }
  return bytes;
}

std::vector<const section*> kernel::sections() const {
  std::vector<const section*> all{&body, &per_piece, &epilogue, &routine.produce, &routine.work, &routine.figure};
  for (const fold& each : folds) {
    if (each.used) all.push_back(&each.combine);
  }
  return all;
}

}  // namespace fuselage::detail::fusion
