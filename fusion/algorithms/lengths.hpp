// Filters, and lengths that only the device knows. The checks on those are ordinary maps, which report like a bad
// index.
#pragma once

#include <span>

#include "fusion/algorithms/maps.hpp"
#include "fusion/target.hpp"

namespace fuselage::detail::fusion {

/// Gives a primitive the one length of the sequences that it takes item by item. Those that are masked differently are
/// compacted.
void infer_length(primitive& made);

/// The items of `operand` whose flags are true.
value filtered(const char* name, value operand, value flags);

/// Each item's place among the survivors of a mask.
value ranks_under(const value& mask);

/// The length of any sequence, as a single value.
value dynamic_count(const value& sequence);

/// A compaction of `source`, with no length and no destination yet.
std::shared_ptr<primitive> new_compaction(const char* name, const layout* element, const value& source,
                                          primitives::compact how = {});

/// How many items a compaction takes.
value count_of_compaction(const primitive& compaction);

/// The same sequence with its items side by side. That takes memory only if it is masked.
value compacted(value sequence);

/// Compacts the filtered operands of a map that also takes a reduction of them, where that is estimated to be faster
/// than computing them again in the map's kernel, which follows the reduction's. This choice cannot wait for the
/// planner's other cuts, since it changes the positions that the map runs over.
void compact_before_repeating(function& body, const target& on);

/// The same as `compacted`, for the result of an evaluation. If room for the whole source would be huge, the survivors
/// are counted in an earlier kernel, so that the host can wait for that and allocate no more.
value compacted_result(value sequence);

/// The same count, which the host may wait for rather than allocate `least_counted_bytes` for its bound.
value as_loose_count(const value& count);

/// An item at each of a masked sequence's positions. Those that are dropped have no meaning.
value without_mask(const value& sequence);

/// The same positions if the single value `flag` is true, and else none.
extent positions_if(const value& flag, const value& sequence);

/// The items of `a` if the single value `flag` is true, and else those of `b`. The other costs nothing for each item.
/// `a` is dense, and no longer than `b`.
value chosen(const char* name, const value& flag, const value& a, value b);

/// A length that is `f` of another. `bound` is what that makes of the other's bound.
template <class F>
extent derived(const extent& from, size bound, const F& f) {
  return {bound, from.count ? map_of("length", [&] { return f(item_of(from.count)); }) : nullptr};
}

/// The number of ranges between so many offsets or edges.
extent one_fewer(const extent& ends);

/// The sum of two dense sequences' lengths. It is an error if that is too large.
extent joined(const value& a, const value& b);

/// A count that must be below `limit`, a power of two. If it is not, that is reported, and it is 0.
value checked_count(const value& count, std::int64_t limit);

/// The first `length` items of a sequence with a count, which is checked.
value checked_prefix(const value& operand, size length);

/// Room of this size is worth a wait for a count, if that is likely to save most of it.
constexpr std::int64_t least_counted_bytes = 64 << 20;

/// Room for a sequence of more items than this passes 8 GiB.
inline std::int64_t most_roomy_length(const layout& element) { return (std::int64_t{8} << 30) / element.size; }

inline bool is_huge(size length, const layout& element) { return length > most_roomy_length(element); }

/// Time is not worth a temporary that the device may have no room for.
inline bool may_store_for_speed(const primitive& items) {
  return !choose_if_less(most_roomy_length(*items.element), items.length);
}

}  // namespace fuselage::detail::fusion
