#include "fusion/algorithms/windows.hpp"

#include "fusion/algorithms/folds.hpp"
#include "fusion/algorithms/lengths.hpp"
#include "fusion/algorithms/multipass.hpp"
#include "fusion/algorithms/views.hpp"
#include "fusion/algorithms/wide_sums.hpp"
#include "fusion/skeletons/multipass/device/launch.hpp"

namespace fuselage::detail::fusion {
namespace {

/// After van Herk, and Gil and Werman: cut into blocks of its own width, a window is the end of one block and the start
/// of the next. A scan backwards gives the former, and one forwards the latter.
value slid_by_scans(const value& items, size width, const function_ptr& combine, const extent& windows) {
  const extent all = items->positions();
  const auto opposite = [&](const position_value& i) { return item_of(dynamic_count(items)) - literal(1) - i; };
  const auto starts_block = [&](const position_value& i) { return i % traced(width) == literal(0); };
  const auto swapped = std::make_shared<function>(*combine);
  for (statement& s : swapped->statements) s.slot ^= s.code == op::parameter ? 1 : 0;

  const value fronts =
      new_scan("sliding", scan_form::inclusive, items, nullptr, over_positions("heads", all, starts_block), combine);
  const value backs = new_scan(
      "sliding", scan_form::inclusive, gather("reverse", items, over_positions("positions", all, opposite)), nullptr,
      over_positions("heads", all, [&](const auto& i) { return starts_block(opposite(i) + literal(1)); }), swapped);
  return over_positions("sliding", items->element, windows, [&](const position_value& i) {
    const leaves back = loaded_leaves(backs, leaf_access::read(opposite(i)));
    const val<bool> spans_two = !starts_block(i);
    const leaves both = guarded_leaves(spans_two, [&] {
      return replay(*combine, back, loaded_leaves(fronts, leaf_access::read(i + traced(width - 1))));
    });
    return either_leaves(spans_two, both, back);
  });
}

}  // namespace

value slid(value items, size width, const function_ptr& combine) {
  items = compacted(std::move(items));
  const extent windows = derived(items->positions(), larger(items->length - (width - 1), 0),
                                 [&](const auto& count) { return maximum(count - traced(width - 1), literal(0)); });
  return fold_accurately(items, nullptr, combine, [&](const value& source, const value&, const function_ptr& wide) {
    const std::uint32_t bytes = source->element->size;
    // Tiles overlap by a window, so one may take half a tile.
    if (bytes > most_folded_bytes || width > folded_per_thread(bytes) * parts::pass_threads / 2)
      return slid_by_scans(source, width, wide, windows);
    return new_multipass(primitives::sliding{wide, width}, "sliding", source->element, source, windows,
                         single_number(width));
  });
}

// The windows that reach into the next row are computed too, and left out.
std::unique_ptr<row_scheme> slid_in_rows(row_scheme& rows, const value& source, size width, const function_ptr& combine,
                                         const target& on) {
  const std::unique_ptr<row_scheme> lines = rows.contiguous(source);
  const extent count = lines->bounds().rows;
  const size kept = rows.width() - (width - 1);
  const extent over = derived(count, count.bound * kept, [&](const auto& all) { return all * traced(kept); });
  const index_map where{0, {{count.bound, rows.width()}, {kept, 1}}};
  return rows.with_rows(viewed("windows", slid(lines->items(), width, combine), where, over), kept, on);
}

}  // namespace fuselage::detail::fusion
