#include "fusion/algorithms/selections.hpp"

#include <array>
#include <utility>

#include "fusion/algorithms/folds.hpp"
#include "fusion/algorithms/lengths.hpp"

namespace fuselage::detail {
namespace fusion {
namespace {

/// A shuffle of `length` items: a Feistel network, whose halves may differ by a bit. Its rounds add, as exclusive or
/// would give only even permutations. `Value` is `val` in a functor, and leaves a type as it is on the host.
template <template <class> class Value>
class feistel_network {
 public:
  using word = Value<std::uint32_t>;

  feistel_network(const Value<std::int64_t>& length, std::vector<word> keys)
      : length_(length),
        bits_(fuselage::maximum(literal(64) - fuselage::countl_zero(Value<std::uint64_t>(length - literal(1))),
                                least_bits)),
        keys_(std::move(keys)) {}

  /// Scrambling again until a number falls within the length keeps it one to one.
  Value<std::int64_t> source_of(const Value<std::int64_t>& position) const {
    const auto again = [&](const auto& number, const auto&) {
      const Value<std::int64_t> next = scrambled(number);
      return std::tuple{next, next >= length_};
    };
    const auto is_outside = [](const auto&, const auto& outside) { return outside; };
    return std::get<0>(loop(std::tuple{position, Value<bool>(literal(true))}, is_outside, again));
  }

 private:
  static constexpr auto least_bits = literal(8);  // Narrower halves mix badly.

  Value<std::int64_t> scrambled(const Value<std::int64_t>& number) const {
    const std::array<Value<int>, 2> widths{bits_ >> literal(1), bits_ - (bits_ >> literal(1))};
    std::array<word, 2> halves{word(number & ((literal<std::int64_t>(1) << widths[0]) - literal(1))),
                               word(number >> widths[0])};
    for (std::size_t round = 0; round < keys_.size(); ++round) {
      word mixed = (halves[1 - round % 2] + keys_[round]) * literal(0x9e3779b1U);
      mixed = (mixed ^ (mixed >> literal(15))) * literal(0x85ebca77U);
      const Value<int> unused_bits = literal(32) - widths[round % 2];
      halves[round % 2] = ((halves[round % 2] << unused_bits) + mixed) >> unused_bits;
    }
    return Value<std::int64_t>(halves[1]) << widths[0] | Value<std::int64_t>(halves[0]);
  }

  Value<std::int64_t> length_;
  Value<int> bits_;
  std::vector<word> keys_;
};

}  // namespace

value shuffled(value items, std::span<const size> round_keys) {
  items = compacted(std::move(items));
  const value positions = over_positions("shuffle", items->positions(), [&](const auto& i) {
    std::vector<val<std::uint32_t>> keys;
    for (const size key : round_keys) keys.push_back(traced<std::uint32_t>(key));
    return feistel_network<val>(item_of(dynamic_count(items)), keys).source_of(i);
  });
  return gather("gather", std::move(items), positions);
}

value repeated(value items, value counts) {
  items = compacted(std::move(items));
  counts = compacted(std::move(counts));
  const value checked = map_of("expand", [&] {
    item_leaves(items);
    const position_value count = item_of(counts);
    require(count >= literal(0), parts::problem::negative_count, current_position(), count);
    return minimum(maximum(count, literal(0)), literal(unbounded));
  });
  const auto [ends, total] = added_up(checked);
  return gather("repeat", items, offsets_passed(ends, {unbounded, total}));
}

running_counts added_up(const value& counts) {
  const function_ptr add = function_of([] {
    const position_value a(from_id{trace_parameters(*layout_of<std::int64_t>())});
    return minimum(a + position_value(from_id{trace_parameters(*layout_of<std::int64_t>())}), literal(unbounded));
  });
  return {new_scan("scan", scan_form::inclusive, counts, nullptr, nullptr, add),
          checked_count(new_reduction("reduce", counts, single_number(0), add), unbounded)};
}

// A search for every 256th position leaves the others few steps. With no bound on the length, the stride grows with it,
// so that there is a bound on those searches.
value offsets_passed(const value& offsets, const extent& over) {
  constexpr int least_shift = 8;
  const bool stride_grows = is_unbounded(over.bound) && !is_unbounded(offsets->length);
  const size most_strides = stride_grows ? offsets->length + 4096 : over.bound / (1 << least_shift);
  const auto shift_for = [&](const position_value& length) -> val<int> {
    if (!stride_grows) return least_shift;
    return maximum(literal(64) - countl_zero(val<std::uint64_t>(length / traced(most_strides))), least_shift);
  };
  const auto shift = [&] { return stride_grows ? shift_for(item_of(over.count)) : val<int>(least_shift); };
  const auto search = [&](const position_value& first, const position_value& last, const position_value& item) {
    return first_failing(first, last, [&](const auto& k) { return number_at(offsets, k) <= item; });
  };

  extent strides{most_strides + 2};
  if (is_unbounded(over.bound) && over.count) {
    strides.count = map_of("strides", [&] {
      const position_value length = item_of(over.count);
      return (length >> shift_for(length)) + literal(2);
    });
  }
  const value coarse = stored(over_positions("find_segments", strides, [&](const auto& k) {
    return search(literal(0), length_of_table(table_of(offsets)), k << shift());
  }));
  return over_positions("find_segment", over, [&](const auto& i) {
    table_of(coarse);
    const position_value stride = i >> shift();
    return search(number_at(coarse, stride), number_at(coarse, stride + literal(1)), i);
  });
}

}  // namespace fusion

std::vector<std::int64_t> shuffled_positions(std::int64_t size, std::uint64_t seed) {
  const auto keys = fusion::shuffle_keys(seed);
  const fusion::feistel_network<std::type_identity_t> network(size, {keys.begin(), keys.end()});
  std::vector<std::int64_t> positions(size);
  for (std::int64_t i = 0; i < size; ++i) positions[i] = network.source_of(i);
  return positions;
}

}  // namespace fuselage::detail
