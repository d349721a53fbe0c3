// Sorts and merges: what each moves, and by which method.
#pragma once

#include <cstdint>
#include <fuselage/detail/ordering.hpp>

#include "fusion/algorithms/maps.hpp"

namespace fuselage::detail::fusion {

/// The results that a thread takes in a merge of items of this size. Just over a power of two, it spares such lengths a
/// pass.
constexpr std::uint32_t merged_per_thread(std::uint32_t bytes) {
  return bytes <= 4 ? 33 : bytes <= 8 ? 17 : bytes <= 16 ? 9 : 5;
}

/// The threads of a block that sorts whole rows.
constexpr std::uint32_t row_sort_threads = 256;

constexpr std::int64_t widest_sorted_row(std::uint32_t item_bytes) {
  return std::int64_t{merged_per_thread(item_bytes)} * row_sort_threads;
}

/// The longest segment that `sorted_if_short` sorts.
constexpr int short_segment_items = 64;

/// The greatest count that `first_of_sorted_rows` takes.
constexpr int most_top_items = 512;

/// The size of what a sort moves for each item.
std::uint32_t moved_bytes(value items, const ordering& order);

value sorted(value items, const ordering& order);

/// Sorts the items by the number of their group, and then by `order`. With null `groups`, all are in one.
value sorted_within(value items, const ordering& order, value groups);

value sorted_rows(value items, const ordering& order, size width);

/// The first `count` items of the sort of each row of this width. `over` is how many that makes.
value first_of_sorted_rows(value items, const ordering& order, const extent& width, size count, const extent& over);

/// The answers to `queries`, which are `over` items in all. `how` needs no comparator or items per thread.
value selected_by_ranks(value items, const ordering& order, primitives::rank_select how, const value& queries,
                        const extent& over);

/// Sorts only the segments that are short. `segments` is their number, as a single value.
value sorted_if_short(value items, const ordering& order, value segments, value offsets);

/// An order with no key, for the `whole` items whose first leaves are what it compares.
ordering by_front(const ordering& order, const layout& whole);

/// The narrowest integer that holds each position.
const layout* counter_for(size length);

/// `both` is `first` and then another sorted sequence.
value merged(combination how, value both, const value& first, const ordering& order);

/// Inside a functor: whether one key goes before another.
val<bool> key_before(const ordering& order, const leaves& a, const leaves& b);

}  // namespace fuselage::detail::fusion
