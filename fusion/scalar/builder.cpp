#include "fusion/scalar/builder.hpp"

#include <utility>

#include "fusion/hash.hpp"
#include "fusion/scalar/operations.hpp"
#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {
namespace {

/// Whether two equal statements are sure to give the same value.
bool is_repeatable(const statement& s) {
  switch (s.code) {
    case op::load:
      return s.bits == 0;
    case op::guard:
    case op::check_index:
    case op::load_tile:
    case op::total:
    case op::has_total:
    case op::require:
    case op::neighbour:
    case op::mapped:
    case op::tap:
    case op::is_inside:
      return true;
    default:
      return is_computation(s.code) || is_atom(s.code);
  }
}

bool commutes(op code) { return is_computation(code) && row_of(code).commutes; }

}  // namespace

bool commutes(const code& combine) {
  builder built;
  const auto results = [&](std::uint32_t swapped) {
    leaves given;
    leaves renamed;
    for (statement s : combine) {
      for (value_id* input : {&s.a, &s.b, &s.c, &s.region}) *input = *input == no_value ? no_value : renamed[*input];
      if (s.code == op::parameter) s.slot ^= swapped;
      built.enter(s.region);
      renamed.push_back(s.code == op::result ? given.emplace_back(s.a) : built.add(s));
    }
    return given;
  };
  return results(0) == results(1);
}

std::size_t builder::statement_hash::operator()(const statement& s) const {
  return digest_of({reinterpret_cast<const char*>(&s), sizeof s})[0];
}

value_id builder::add(statement s) {
  s.region = is_atom(s.code) ? no_value : region_;
  if (!is_repeatable(s)) return append(s);
  const value_id simpler = is_computation(s.code) ? fold(s) : no_value;
  return simpler != no_value ? simpler : number(s);
}

bool builder::is_within(value_id region) const {
  value_id at = region_;
  while (at != region && at != no_value) at = statements_[at].region;
  return at == region;
}

value_id builder::number(const statement& s) {
  statement key = s;
  if (commutes(key.code) && key.a > key.b) std::swap(key.a, key.b);
  for (;; key.region = statements_[key.region].region) {
    if (const auto known = numbered_.find(key); known != numbered_.end()) return known->second;
    // A guard from further out would be entered without the conditions in between.
    if (key.region == no_value || s.code == op::guard) break;
  }
  key.region = s.region;
  return numbered_[key] = append(s);
}

value_id builder::append(const statement& s) {
  statements_.push_back(s);
  return static_cast<value_id>(statements_.size() - 1);
}

value_id builder::fold(const statement& s) {
  const statement a = statements_[s.a];
  switch (s.code) {
    case op::select:
      if (a.code == op::constant) return a.bits != 0 ? s.b : s.c;
      return s.b == s.c && a.code != op::check_index ? s.b : no_value;
    case op::logical_not:
      return a.code == op::logical_not ? a.a : no_value;
    case op::cast:
      return fold_cast(s);
    default:
      // x + 0.0 and its like change a zero's sign, so floats are left to the compiler.
      return s.b == no_value || is_float(a.of) ? no_value : fold_integers(s);
  }
}

value_id builder::fold_cast(const statement& s) {
  const statement from = statements_[s.a];
  if (is_float(from.of) || is_float(s.of)) return no_value;
  if (from.code == op::constant) {
    return constant(
        s.of, s.of == type::boolean ? std::uint64_t{from.bits != 0} : truncated(s.of, widened(from.of, from.bits)));
  }
  const bool there_and_back =
      from.code == op::cast && statements_[from.a].of == s.of && size_of(from.of) > size_of(s.of);
  return there_and_back ? from.a : no_value;
}

value_id builder::fold_integers(const statement& s) {
  const operation_row& row = row_of(s.code);
  const statement a = statements_[s.a];
  const statement b = statements_[s.b];
  if (row.fold != nullptr && a.code == op::constant && b.code == op::constant) {
    return constant(s.of, truncated(s.of, row.fold(widened(a.of, a.bits), widened(b.of, b.bits))));
  }
  if (b.code == op::constant && b.bits == row.neutral) return s.a;
  if (row.commutes && a.code == op::constant && a.bits == row.neutral) return s.b;
  return no_value;
}

}  // namespace fuselage::detail::fusion
