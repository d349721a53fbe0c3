// top_k, shuffle and expand. Each is a gather, at positions that take some work to find.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <fuselage/error.hpp>
#include <fuselage/math.hpp>
#include <fuselage/scans.hpp>
#include <random>

#include "fusion/graph/leaves.hpp"
#include "fusion/graph/lengths.hpp"
#include "fusion/graph/routines.hpp"
#include "fusion/graph/row_schemes.hpp"

namespace fuselage::detail {
namespace fusion {
namespace {

node_ptr front_of(node_ptr items, const extent& size) {
  return pick("top_k", std::move(items), over_positions("positions", size, [](const auto& i) { return i; }));
}

node_ptr at_most(const node_ptr& items, std::int64_t count) {
  return front_of(items,
                  derived(extent_of(*items), [count](const auto& size) { return fuselage::minimum(size, count); }));
}

/// The numbers, in rising order, of the `count` whole chunks whose best items are best.
node_ptr best_chunks(const node_ptr& items, std::int64_t width, std::int64_t count, const ordering& order) {
  const layout* element = items->element;
  const node_ptr whole =
      front_of(items, derived(extent_of(*items), [width](const auto& size) { return size / width * width; }));
  const function_ptr better = function_of([&] {
    const leaves a = parameter_leaves(*element);
    leaves b = parameter_leaves(*element);
    const value_id takes_b = leaf_access::read(key_before(order, b, a));
    for (std::size_t k = 0; k < b.size(); ++k) b[k] = trace_op(op::select, element->fields[k].of, takes_b, b[k], a[k]);
    return b;
  });
  const auto chunks = even_rows(whole, width);
  const node_ptr like = make_reduction("best", whole, nullptr, better, nullptr);
  const node_ptr bests = chunks->one_for_each_row(chunks->reduce({like.get(), chunks->items(), nullptr}));

  const layout* number = layout_of<std::int64_t>();
  const layout* numbered = join_layouts({element, number});
  ordering by_best = order;
  by_best.key = function_of([&] { return some_leaves(parameter_leaves(*numbered), 0, element->fields.size()); });
  const auto with_number = [&] { return join_leaves(operand_leaves(bests), {trace_op(op::index, type::i64)}); };
  const node_ptr ranked = make_sort(map_of("number", numbered, with_number), by_best);
  return make_sort(at_most(part_of("number", ranked, element->fields.size(), number), count),
                   {number, nullptr, nullptr, false});
}

/// A shuffle of `size` items: a Feistel network, whose halves may differ by a bit. Its rounds add, as exclusive or
/// would give only even permutations. `Value` is `val` in a functor, and leaves a type as it is on the host.
template <template <class> class Value>
class feistel_network {
 public:
  feistel_network(const Value<std::int64_t>& size, std::uint64_t seed)
      : size_(size),
        bits_(fuselage::maximum(literal(64) - fuselage::countl_zero(Value<std::uint64_t>(size - literal(1))),
                                least_bits)) {
    std::generate(keys_.begin(), keys_.end(), std::mt19937_64(seed));
  }

  /// Scrambling again until a number falls within the size keeps it one to one.
  Value<std::int64_t> source_of(const Value<std::int64_t>& position) const {
    const auto again = [&](const auto& number, const auto&) {
      const Value<std::int64_t> next = scrambled(number);
      return std::tuple{next, next >= size_};
    };
    const auto is_outside = [](const auto&, const auto& outside) { return outside; };
    return std::get<0>(loop(std::tuple{position, Value<bool>(literal(true))}, is_outside, again));
  }

 private:
  using word = Value<std::uint32_t>;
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

  Value<std::int64_t> size_;
  Value<int> bits_;
  std::array<std::uint32_t, 12> keys_{};
};

}  // namespace
}  // namespace fusion

// An item outside the best chunks has a better one in each of them. So only those, and the last few items, are sorted.
node_ptr make_top(node_ptr items, std::int64_t count, const ordering& order) {
  using namespace fusion;
  refuse_row("top_k", *items);
  if (count < 0) throw error(fmt::format("top_k is asked for {} items. Ask for 0 or more.", count));
  items = packed(std::move(items));
  const auto for_each_wanted = static_cast<std::uint64_t>(items->length / std::max<std::int64_t>(count, 1));
  const std::int64_t width = std::min<std::int64_t>(std::int64_t{1} << std::bit_width(for_each_wanted) / 2, 1024);
  constexpr std::int64_t sorted_in_one_step = 2048;
  if (width < 4 || items->length <= sorted_in_one_step) return at_most(make_sort(items, order), count);

  const node_ptr chunks = best_chunks(items, width, count, order);
  const auto length = as_number(count_of(items));
  const auto candidates = [=](const auto& size) { return fuselage::minimum(size, count * width + size % width); };
  extent size = derived(extent_of(*items), candidates);
  if (size.count) size.bound = std::min(items->length, (count + 1) * width);
  const node_ptr positions = over_positions("candidates", size, [&](const auto& i) {
    const table_id chosen = trace_table(chunks);
    const position_value all = trace_input(length);
    const auto chunk = branch(
        i / width < size_of_table(chosen), [&] { return load<std::int64_t>(chosen, i / width, false); },
        [&] { return all / width; });
    return chunk * width + i % width;
  });
  return at_most(make_sort(pick("candidates", items, positions), order), count);
}

node_ptr make_shuffle(node_ptr items, std::uint64_t seed) {
  using namespace fusion;
  refuse_row("shuffle", *items);
  items = packed(std::move(items));
  const auto length = as_number(count_of(items));
  const node_ptr positions = over_positions("shuffle", extent_of(*items), [&](const auto& i) {
    return feistel_network<val>(trace_input(length), seed).source_of(i);
  });
  return pick("gather", std::move(items), positions);
}

std::vector<std::int64_t> shuffled_positions(std::int64_t size, std::uint64_t seed) {
  const fusion::feistel_network<std::type_identity_t> network(size, seed);
  std::vector<std::int64_t> positions(size);
  for (std::int64_t i = 0; i < size; ++i) positions[i] = network.source_of(i);
  return positions;
}

node_ptr make_expansion(node_ptr items, node_ptr counts) {
  using namespace fusion;
  refuse_row("expand", items->in_row ? *items : *counts);
  items = packed(std::move(items));
  counts = packed(std::move(counts));
  const auto checked = access::wrap<expr<std::int64_t>>(map_of("expand", layout_of<std::int64_t>(), [&] {
    trace_operand(items);
    const position_value count(from_id{trace_operand(counts)});
    require(count >= literal(0), parts::problem::negative_count,
            position_value(from_id{trace_op(op::index, type::i64)}), count);
    return leaves{leaf_access::read(minimum(maximum(count, literal(0)), literal(unbounded)))};
  }));
  const auto add = [](const auto& a, const auto& b) { return minimum(a + b, literal(unbounded)); };
  const node_ptr ends = access::node(checked | scan(add));
  const extent size{unbounded, checked_count(access::node(checked | reduce(literal(0), add)), unbounded)};
  return pick("repeat", items, offsets_passed(ends, size));
}

}  // namespace fuselage::detail
