#include "fusion/scalar/key_words.hpp"

#include <fuselage/control.hpp>
#include <fuselage/operators.hpp>

#include "fusion/scalar/natural_order.hpp"
#include "fusion/scalar/types.hpp"

namespace fuselage::detail::fusion {
namespace {

using key_word = val<std::uint64_t>;

/// 2^64 over the golden ratio. Its multiples spread successive keys evenly.
constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;

key_word scrambled(const key_word& word) { return (word ^ (word >> literal(32))) * literal(golden); }

/// Where each leaf's bits start among the words. The widest go first, so none lies in two.
const layout& packed(const layout& key) { return *join_layouts({&key}); }

}  // namespace

const layout* words_layout(const layout& key) {
  layout made{0, 8, {}};
  for (; made.size < digits_of(key); made.size += 8) made.fields.push_back({type::u64, made.size});
  return intern(made);
}

const layout* code_layout(const layout& key) {
  return digits_of(key) <= 4 ? layout_of<std::uint32_t>() : words_layout(key);
}

// It goes by the bits, so that `fast_math` does not take the smallest numbers for zero.
leaves canonical_key(const layout& key, leaves given) {
  for (std::size_t leaf = 0; leaf < given.size(); ++leaf) {
    const type of = key.fields[leaf].of;
    if (!is_float(of)) continue;
    const std::uint64_t infinity = infinity_bits(of);
    const std::uint64_t quiet_nan = infinity | (infinity & -infinity) >> 1;
    const key_word bits(from_id{trace_cast(type::u64, trace_op(op::bit_cast, unsigned_like(of), given[leaf]))});
    const key_word magnitude = bits & literal(truncated(of, ~std::uint64_t{0}) >> 1);
    const key_word chosen =
        select(magnitude > literal(infinity), literal(quiet_nan), select(magnitude == literal(0U), magnitude, bits));
    given[leaf] = trace_op(op::bit_cast, of, trace_cast(unsigned_like(of), leaf_access::read(chosen)));
  }
  return given;
}

leaves words_of_key(const layout& key, const leaves& given) {
  leaves words(words_layout(key)->fields.size(), no_value);
  const layout& places = packed(key);
  for (std::size_t leaf = 0; leaf < given.size(); ++leaf) {
    const auto [of, offset] = places.fields[leaf];
    const value_id bits = is_float(of) ? trace_op(op::bit_cast, unsigned_like(of), given[leaf])
                                       : trace_cast(unsigned_like(of), given[leaf]);
    key_word moved(from_id{trace_cast(type::u64, bits)});
    if (offset % 8 != 0) moved = moved << literal(offset % 8 * 8);
    value_id& word = words[offset / 8];
    word = leaf_access::read(word == no_value ? moved : key_word(from_id{word}) | moved);
  }
  return words;
}

leaves key_of_words(const layout& key, const leaves& words) {
  leaves found;
  for (const auto [of, offset] : packed(key).fields) {
    key_word moved(from_id{words[offset / 8]});
    if (offset % 8 != 0) moved = moved >> literal(offset % 8 * 8);
    const value_id bits = trace_cast(unsigned_like(of), leaf_access::read(moved));
    found.push_back(is_float(of) ? trace_op(op::bit_cast, of, bits) : trace_cast(of, bits));
  }
  return found;
}

// Each step can be undone, given the later words.
leaves code_of_key(const layout& key, const leaves& given) {
  leaves words = words_of_key(key, canonical_key(key, given));
  if (digits_of(key) <= 4) {
    const val<std::uint32_t> bits(from_id{trace_cast(type::u32, words[0])});
    return {leaf_access::read(bits * literal(static_cast<std::uint32_t>(golden >> 32)))};
  }
  // The words are scrambled side by side. NVRTC takes a minute over a chain of twenty.
  key_word sum(from_id{words[0]});
  for (std::size_t k = 1; k < words.size(); ++k)
    sum += scrambled(key_word(from_id{words[k]}) * literal(golden + 2 * k));
  words[0] = leaf_access::read(scrambled(sum));
  return words;
}

value_id trace_all_equal(const leaves& a, const leaves& b) {
  value_id all = trace_op(op::equal, type::boolean, a[0], b[0]);
  for (std::size_t leaf = 1; leaf < a.size(); ++leaf)
    all = trace_op(op::logical_and, type::boolean, all, trace_op(op::equal, type::boolean, a[leaf], b[leaf]));
  return all;
}

}  // namespace fuselage::detail::fusion
