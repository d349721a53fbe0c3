// `shuffle` and `expand`. Each is a gather, at positions that take some work to find.
#pragma once

#include <fuselage/detail/ordering.hpp>
#include <span>

#include "fusion/algorithms/primitive.hpp"

namespace fuselage::detail::fusion {

value shuffled(value items, std::span<const size> round_keys);
value repeated(value items, value counts);

struct running_counts {
  value ends;   ///< The sum up to each count, and with it.
  value total;  ///< It is an error if this reaches `unbounded`.
};

/// The counts must be from 0 to `unbounded`.
running_counts added_up(const value& counts);

/// For each position of `over`, how many of the rising `offsets` it has reached.
value offsets_passed(const value& offsets, const extent& over);

}  // namespace fuselage::detail::fusion
