// The printer and the verifier of primitives.
#include "fusion/scalar/print.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fusion/algorithms/dataflow.hpp"
#include "fusion/verify.hpp"

namespace fuselage::detail::fusion {

std::string text_of(const dataflow& printed) {
  constexpr std::array kinds{
      "input",      "map",         "stencil",        "grid",    "shared_array", "slice",        "strided",
      "mirror",     "neighbour",   "alias",          "reduce",  "scan",         "compact",      "chunk_heads",
      "radix_sort", "merge_sort",  "row_sort",       "row_top", "rank_select",  "segment_sort", "merge",
      "bins",       "hash_groups", "segment_reduce", "sliding", "merged_count", "store"};
  static_assert(kinds.size() == std::variant_size_v<primitive_kind>);
  std::string text;
  for (node_id id = 0; id < printed.node_count(); ++id) {
    const primitive& n = printed[id];
    text += fmt::format("  #{}: {}{} = {} \"{}\"", id, text_of(n.element),
                        n.single ? "" : fmt::format("[{}]", text_of(n.length)), kinds[n.op.index()], n.name);
    for (std::size_t slot = 0; slot < n.operands.size(); ++slot)
      text += text_of(printed.operands(id)[slot], n.operands[slot].as);
    if (n.rows() != nullptr)
      text += fmt::format(" width={} chunk={} stride={}", text_of(n.rows()->width), text_of(n.rows()->chunk),
                          text_of(n.rows()->stride));
    text += n.stored ? " stored\n" : "\n";
  }
  return text;
}

void verify(const dataflow& checked) {
  for (node_id id = 0; id < checked.node_count(); ++id) {
    const primitive& n = checked[id];
    if (n.body() != nullptr) verify(n.body()->statements);
    ensure(!n.is_masked() || !n.mask()->is_masked(), "a mask is masked itself");
    ensure(!n.is_counted() || n.count()->single, "a count is no single value");
    ensure(!(n.reduces_or_compacts() || n.is_multipass()) || n.source_slot < n.operands.size(),
           "a primitive lacks its source");
    for (const auto& [operand, as] : n.operands) {
      ensure(!is_table(as) || !operand->is_masked(), "a masked sequence is read at any position");
      ensure(!is_written(as) || operand->is<primitives::input, primitives::shared_array>(),
             "a computed value is written to");
    }
  }
  for (const node_id root : checked.roots())
    ensure(checked[root].shape == rank::effect || !checked[root].is_masked(), "a result is masked");
}

}  // namespace fuselage::detail::fusion
