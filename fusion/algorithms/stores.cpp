#include "fusion/algorithms/stores.hpp"

#include "fusion/algorithms/lengths.hpp"

namespace fuselage::detail::fusion {
namespace {

size shortest(std::span<const value> destinations) {
  size least = destinations[0]->length;
  for (const value& destination : destinations) least = smaller(least, destination->length);
  return least;
}

/// A single value that is done once the survivors are at the front of the destinations, as far as they fit.
value compacted_store(const value& source, std::span<const value> destinations, bool fills) {
  auto made = new_compaction(fills ? "store" : "store_prefix", layout_of<bool>(), source,
                             {.fits = shortest(destinations) >= source->length, .fills = fills});
  for (const value& destination : destinations) made->add(destination, use::written_table);
  made->make_single();
  return made;
}

}  // namespace

value store_to(value operand, std::span<const value> destinations) {
  if (!operand->is_masked()) {
    auto made = new_primitive(primitives::store{}, "store", nullptr);
    made->add(std::move(operand), use::item);
    for (const value& destination : destinations) made->add(destination, use::destination);
    infer_length(*made);
    return made;
  }
  const value done = compacted_store(operand, destinations, /*fills=*/true);
  return map_of("check_lengths", nullptr, [&] {
    item_leaves(done);
    const position_value survivors = item_of(dynamic_count(operand));
    for (const value& destination : destinations) {
      const position_value length = item_of(dynamic_count(destination));
      require(survivors == length, parts::problem::lengths_differ, survivors, length);
    }
    return leaves{};
  });
}

value store_to_front(value operand, std::span<const value> destinations, size room_apart) {
  // A sort or merge hands each item on with its place. Any other kernel stores faster as a compaction.
  if (!operand->is_masked() && !operand->from_multipass) {
    const auto always = [](const auto&) { return val<bool>(true); };
    operand = filtered("all", operand, over_positions("all", operand->positions(), always));
  }
  const value done = compacted_store(operand, destinations, /*fills=*/false);
  return map_of("check_room", [&] {
    item_leaves(done);
    position_value count = item_of(count_of_compaction(*done));
    const auto require_room = [&](size items, parts::problem otherwise) {
      const position_value room = traced(items);
      require(count <= room, otherwise, room, count);
    };
    if (!done->as<primitives::compact>().fits) require_room(shortest(destinations), parts::problem::output_too_short);
    // Checked however far apart the outputs are, so that the kernel does not depend on where an allocator put them.
    if (destinations.size() > 1) require_room(room_apart, parts::problem::outputs_overlap);
    return count;
  });
}

}  // namespace fuselage::detail::fusion
