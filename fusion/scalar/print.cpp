#include "fusion/scalar/print.hpp"

#include <fmt/format.h>

#include "fusion/scalar/types.hpp"
#include "fusion/verify.hpp"

namespace fuselage::detail::fusion {
namespace {

const char* word_for(op code) {
  // clang-format off
  constexpr std::array others{
      "nothing", "constant", "argument", "parameter", "operand", "index", "table_size", "result",
      "local_index", "block_index", "block_size", "block_count", "barrier",
      "pass", "call", "kept_call", "returned",
      "guard", "loop", "exit_unless", "variable", "read", "assign",
      "load", "store", "check_index",
      "atomic_add", "atomic_min", "atomic_max", "atomic_and", "atomic_or", "atomic_xor", "atomic_exchange",
      "atomic_compare_exchange",
      "require", "neighbour", "mapped", "tap", "is_inside", "chunk", "merged_count",
      "load_tile", "store_tile", "accumulate", "total", "has_total",
      "feed", "restart", "prefix", "has_prefix", "store_shared", "load_shared"};
  // clang-format on
  constexpr auto first = static_cast<std::size_t>(op::nothing);
  static_assert(first + others.size() == static_cast<std::size_t>(op::load_shared) + 1);
  return is_computation(code) ? detail::name_of(code) : others[static_cast<std::size_t>(code) - first];
}

}  // namespace

std::string text_of(const code& statements) {
  std::string text;
  for (value_id id = 0; id < statements.size(); ++id) {
    const statement& s = statements[id];
    if (s.code == op::nothing) continue;
    text += fmt::format("    %{}{} = {}", id, s.of == type::none ? "" : fmt::format(": {}", spelling_of(s.of)),
                        word_for(s.code));
    for (const value_id input : s.inputs()) text += input == no_value ? "" : fmt::format(" %{}", input);
    if (s.slot != 0) text += fmt::format(" slot={}", s.slot);
    if (s.leaf != 0) text += fmt::format(" leaf={}", s.leaf);
    if (s.bits != 0 || s.code == op::constant) text += fmt::format(" {:#x}", s.bits);
    text += s.region == no_value ? "\n" : fmt::format(" in %{}\n", s.region);
  }
  return text;
}

std::string text_of(const layout* element) {
  if (element == nullptr) return "effect";
  std::vector<const char*> types;
  types.reserve(element->fields.size());
  for (const field& leaf : element->fields) types.push_back(spelling_of(leaf.of));
  return is_bare(*element) ? types[0] : fmt::format("{{{}}}", fmt::join(types, ", "));
}

void verify(const code& statements) {
  for (value_id id = 0; id < statements.size(); ++id) {
    const statement& s = statements[id];
    for (const value_id used : {s.a, s.b, s.c, s.region}) {
      ensure(used == no_value || (used < id && statements[used].code != op::nothing),
             "a statement uses a value that is dead or comes later");
    }
    ensure(s.region == no_value || is_region(statements[s.region].code), "a statement lies in what is no region");
  }
}

}  // namespace fuselage::detail::fusion
