#include "fusion/scalar/natural_order.hpp"

#include "fusion/scalar/types.hpp"

namespace fuselage::detail {
namespace fusion {
namespace {

/// A float counts up or down from the middle by its magnitude. So both zeros meet, and low bits that are zero stay so.
template <class Word>
val<Word> ordered_bits(type of, value_id leaf, bool descends) {
  const auto all = literal(static_cast<Word>(truncated(of, ~std::uint64_t{0})));
  const auto top = literal<Word>(Word{1} << (8 * size_of(of) - 1));
  const value_id same_size =
      is_float(of) ? trace_op(op::bit_cast, unsigned_like(of), leaf) : trace_cast(unsigned_like(of), leaf);
  const val<Word> bits(from_id{trace_cast(type_of<Word>(), same_size)});
  if (!is_float(of)) return bits ^ literal<Word>((is_signed(of) ? top.value : 0) ^ (descends ? all.value : 0));

  const val<Word> magnitude = bits & literal<Word>(top.value - 1);
  const val<bool> goes_down = descends ? bits < top : bits >= top;
  return select(magnitude > literal(static_cast<Word>(infinity_bits(of))), all,
                select(goes_down, top - magnitude, top + magnitude));
}

val<bool> leaf_before(type of, value_id a, value_id b, bool descends) {
  const auto compare = [](op code, value_id x, value_id y) {
    return val<bool>(from_id{trace_op(code, type::boolean, trace_widened(x), trace_widened(y))});
  };
  if (!is_float(of)) return compare(descends ? op::greater : op::less, a, b);
  return !compare(descends ? op::less_equal : op::greater_equal, a, b) && compare(op::equal, a, a);
}

}  // namespace

std::uint32_t digits_of(const layout& key) {
  std::uint32_t digits = 0;
  for (const field& leaf : key.fields) digits += size_of(leaf.of);
  return digits;
}

leaves radix_words(const layout& element, const leaves& key, bool descends, std::size_t rising) {
  using word = val<std::uint32_t>;
  std::vector<word> words((digits_of(element) + 3) / 4);
  std::uint32_t filled = 0;
  const auto append = [&](const word& bits, std::uint32_t bytes) {
    const std::uint32_t within = filled % 4;
    words[filled / 4] |= bits << literal(8 * within);
    if (within + bytes > 4) words[filled / 4 + 1] |= bits >> literal(32 - 8 * within);
    filled += bytes;
  };
  for (std::size_t k = key.size(); k-- > 0;) {
    const type of = element.fields[k].of;
    if (size_of(of) < 8) {
      append(ordered_bits<std::uint32_t>(of, key[k], descends && k >= rising), size_of(of));
    } else {
      const auto bits = ordered_bits<std::uint64_t>(of, key[k], descends && k >= rising);
      append(bits, 4);
      append(bits >> literal(32), 4);
    }
  }
  leaves ids;
  for (const word& each : words) ids.push_back(leaf_access::read(each));
  return ids;
}

}  // namespace fusion

value_id trace_naturally_before(const layout& element, std::span<const value_id> a, std::span<const value_id> b,
                                bool descends) {
  val<bool> before = fusion::leaf_before(element.fields.back().of, a.back(), b.back(), descends);
  for (std::size_t k = a.size() - 1; k-- > 0;) {
    const type of = element.fields[k].of;
    before =
        fusion::leaf_before(of, a[k], b[k], descends) || (!fusion::leaf_before(of, b[k], a[k], descends) && before);
  }
  return leaf_access::read(before);
}

}  // namespace fuselage::detail
