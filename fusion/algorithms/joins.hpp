// Lookup tables and joins.
//
// A table's entries are sorted by a hash of their keys, so a bucket is a range of them, and the rows of one key lie
// side by side in their order. A probe is a map: it loads its bucket's start, and gallops on from there if the bucket
// has several entries. Keys that collide therefore cost a logarithm, and no key need be kept for an empty slot.
#pragma once

#include "fusion/algorithms/maps.hpp"

namespace fuselage::detail::fusion {

struct lookup {
  const layout& key;
  value entries;
  value buckets;
  std::uint32_t key_in_row = none;
};

value table_entries(const layout* entry, const value& keys, const value& rows, std::uint32_t key_in_row);
value table_buckets(const value& entries);
value table_repeats(const lookup& table);

/// `otherwise` is null, unless it is a left join.
value joined_with(const lookup& table, const char* name, const stages::join& wanted, const layout* element,
                  const value& items, const value& keys, const value& otherwise);

}  // namespace fuselage::detail::fusion
