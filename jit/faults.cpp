#include "jit/faults.hpp"

#include <fmt/core.h>

#include <fuselage/detail/narrowing.hpp>
#include <fuselage/error.hpp>

#include "fusion/graph/node.hpp"

namespace fuselage::detail::jit {

void throw_if_set(const parts::fault& found) {
  using parts::problem;
  const auto a = found.cause / 16;
  const auto b = found.second;
  switch (static_cast<problem>(found.cause % 16)) {
    case problem::bad_index:
      throw out_of_range(
          fmt::format("a kernel met index {} in a sequence of {} items, and left it out. Keep the indices in range, "
                      "then compute the result again.",
                      b, a));
    case problem::no_items:
      throw error(
          "min, max and reduce have no result for an empty sequence or segment. Check its size first, or give reduce a "
          "start value.");
    case problem::lengths_differ:
      fusion::refuse_unequal_lengths(static_cast<std::int64_t>(a), b);
    case problem::output_too_short:
      throw size_mismatch(fmt::format(
          "store_prefix has {} items for an output of {}, and wrote only those that fit. Give it a longer output.", b,
          a));
    case problem::slice_too_long:
      fusion::refuse_long_slice(static_cast<std::int64_t>(a), b);
    case problem::width_does_not_divide:
      fusion::refuse_partial_row(b, static_cast<std::int64_t>(a));
    case problem::negative_count:
      throw out_of_range(fmt::format("expand's count {} is {}. Give counts of 0 or more.", a, b));
    case problem::outputs_overlap:
      throw error(fmt::format("store_prefix has {} items for outputs that overlap after {}. Keep them apart.", b, a));
    case problem::value_narrows:
      refuse_narrowing(static_cast<narrowing>(a));
    case problem::too_many_items:
      throw out_of_memory(fmt::format(
          "expand, concat, a join or a lookup_table would have 2^{} items or more. Check the counts and the keys.", a));
    case problem::bad_rank:
      fusion::refuse_rank(b, static_cast<std::int64_t>(a));
    case problem::bad_fraction:
      throw out_of_range(fmt::format("fraction {} of quantiles is not from 0 to 1. Keep them in that range.", a));
    case problem::not_run:
      throw error("these items were left unset, as the work of an fl::fuse scope failed to start. Compute them again.");
    case problem::bad_offset:
      throw out_of_range(fmt::format(
          "offset {} is {}, which descends or passes the end. Give offsets that rise from 0 to the length.", a, b));
    case problem::offsets_leave_items:
      throw size_mismatch(
          fmt::format("offset {} is {}, which leaves items outside every segment. Start at 0 and end at the length, or "
                      "slice the items first.",
                      a, b));
  }
}

}  // namespace fuselage::detail::jit
