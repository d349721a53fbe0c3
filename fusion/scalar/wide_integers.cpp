// 128-bit arithmetic, traced as operations on 64-bit halves. Like all traced arithmetic, it has no undefined case.
#include <fuselage/control.hpp>
#include <fuselage/detail/wide_integer.hpp>
#include <fuselage/math.hpp>
#include <fuselage/operators.hpp>

#include "fusion/scalar/types.hpp"

namespace fuselage::detail {
namespace wide {
namespace {

using word = val<std::uint64_t>;
using signed_word = val<std::int64_t>;

/// The high half, then the low.
using halves = std::pair<word, word>;

constexpr auto zero = literal<std::uint64_t>(0);
constexpr auto ones = literal(~std::uint64_t{0});

template <class T>
val<T> value_at(value_id id) {
  return val<T>(from_id{trace_cast(type_of<T>(), id)});
}

halves halves_of(const traced_number& x) { return {value_at<std::uint64_t>(x.high), value_at<std::uint64_t>(x.low)}; }

traced_number joined(type high, const halves& x) {
  return {high, leaf_access::read(x.second), trace_cast(high, leaf_access::read(x.first))};
}

val<bool> is_negative(const halves& x, bool is_signed) {
  return is_signed ? signed_word(x.first) < literal(0) : val<bool>(literal(false));
}

val<bool> is_equal(const halves& a, const halves& b) { return a.first == b.first && a.second == b.second; }

val<bool> is_less(const halves& a, const halves& b, bool is_signed) {
  const val<bool> by_high = is_signed ? signed_word(a.first) < signed_word(b.first) : a.first < b.first;
  return by_high || (a.first == b.first && a.second < b.second);
}

halves sum(const halves& a, const halves& b) {
  const word low = a.second + b.second;
  return {a.first + b.first + word(low < a.second), low};
}

halves difference(const halves& a, const halves& b) {
  return {a.first - b.first - word(a.second < b.second), a.second - b.second};
}

halves negated_if(const val<bool>& condition, const halves& x) { return select(condition, difference({}, x), x); }

halves product(const halves& a, const halves& b) {
  const word carried(
      from_id{trace_op(op::multiply_high, type::u64, leaf_access::read(a.second), leaf_access::read(b.second))});
  return {carried + a.first * b.second + a.second * b.first, a.second * b.second};
}

// A 64-bit shift by a count outside 0 to 63 gives 0, so the terms that do not apply vanish.
halves shifted_left(const halves& x, const word& count) {
  return {x.first << count | x.second >> (literal(64) - count) | x.second << (count - literal(64)), x.second << count};
}

halves shifted_right(const halves& x, const word& count, bool is_signed = false) {
  const word sign = select(is_negative(x, is_signed), ones, zero);
  const word high = x.first ^ sign;
  const word low = (x.second ^ sign) >> count | high << (literal(64) - count) | high >> (count - literal(64));
  return {high >> count ^ sign, low ^ sign};
}

val<int> bit_width(const halves& x) {
  return select(x.first != zero, literal(128) - fuselage::countl_zero(x.first),
                literal(64) - fuselage::countl_zero(x.second));
}

/// The quotient and the remainder of unsigned numbers, with a step for each bit of the quotient. By 0, both are 0.
std::pair<halves, halves> divided(const halves& a, const halves& b) {
  const val<bool> by_zero = is_equal(b, {});
  const val<int> top = select(by_zero, literal(-1), bit_width(a) - bit_width(b));
  const auto step = [&](const val<int>& bit, const halves& quotient, const halves& rest) {
    const halves multiple = shifted_left(b, bit);
    const val<bool> fits = !is_less(rest, multiple, false);
    const halves doubled = shifted_left(quotient, literal(1));
    return std::tuple{bit - literal(1), halves{doubled.first, doubled.second | word(fits)},
                      select(fits, difference(rest, multiple), rest)};
  };
  const auto last = loop(
      std::tuple{top, halves{}, select(by_zero, halves{}, a)},
      [](const val<int>& bit, const halves&, const halves&) { return bit >= literal(0); }, step);
  return {std::get<1>(last), std::get<2>(last)};
}

halves arithmetic(op code, const halves& a, const halves& b, bool is_signed) {
  const auto count = [&] { return select(b.first == zero, b.second, literal<std::uint64_t>(128)); };
  switch (code) {
    case op::add:
      return sum(a, b);
    case op::subtract:
      return difference(a, b);
    case op::multiply:
      return product(a, b);
    case op::negate:
      return difference({}, a);
    case op::abs:
      return negated_if(is_negative(a, is_signed), a);
    case op::bit_and:
      return {a.first & b.first, a.second & b.second};
    case op::bit_or:
      return {a.first | b.first, a.second | b.second};
    case op::bit_xor:
      return {a.first ^ b.first, a.second ^ b.second};
    case op::bit_not:
      return {~a.first, ~a.second};
    case op::shift_left:
      return shifted_left(a, count());
    case op::shift_right:
      return shifted_right(a, count(), is_signed);
    case op::minimum:
      return select(is_less(b, a, is_signed), b, a);
    case op::maximum:
      return select(is_less(a, b, is_signed), b, a);
    default:
      const val<bool> a_is_negative = is_negative(a, is_signed);
      const val<bool> b_is_negative = is_negative(b, is_signed);
      const auto [quotient, rest] = divided(negated_if(a_is_negative, a), negated_if(b_is_negative, b));
      return code == op::divide ? negated_if(a_is_negative != b_is_negative, quotient)
                                : negated_if(a_is_negative, rest);
  }
}

val<bool> comparison(op code, const halves& a, const halves& b, bool is_signed) {
  if (code == op::equal || code == op::not_equal) return is_equal(a, b) == literal(code == op::equal);
  const bool swaps = code == op::greater || code == op::less_equal;
  const val<bool> is_before = swaps ? is_less(b, a, is_signed) : is_less(a, b, is_signed);
  return code == op::less || code == op::greater ? is_before : !is_before;
}

/// The top 64 bits are converted. Their last also tells whether any below are set, so that there is one rounding.
template <class Float>
val<Float> to_float(const halves& x, bool is_signed) {
  const val<bool> sign = is_negative(x, is_signed);
  const halves size = negated_if(sign, x);
  const val<int> dropped = literal(64) - fuselage::countl_zero(size.first);
  const word top = shifted_right(size, dropped).second | word((size.second << (literal(64) - dropped)) != zero);
  const val<Float> rounded = fuselage::ldexp(val<Float>(top), dropped);
  return select(sign, -rounded, rounded);
}

halves from_float(const val<double>& x, bool is_signed) {
  const val<double> size = is_signed ? fuselage::abs(x) : fuselage::fmax(x, literal(0.0));
  const word high = size * literal(0x1p-64);
  const halves whole{high, size - val<double>(high) * literal(0x1p64)};
  if (!is_signed) return select(size >= literal(0x1p128), halves{ones, ones}, whole);
  const val<bool> sign = x < literal(0.0);
  const word flip = select(sign, ones, zero);
  return select(size >= literal(0x1p127), halves{literal<std::uint64_t>(INT64_MAX) ^ flip, ~flip},
                negated_if(sign, whole));
}

}  // namespace
}  // namespace wide

traced_number trace_to_wide(type high, const traced_number& from) {
  using namespace wide;
  if (from.high != no_value) return {high, from.low, trace_cast(high, from.high)};
  if (fusion::is_float(from.of)) return joined(high, from_float(value_at<double>(from.low), high == type::i64));
  const word low = value_at<std::uint64_t>(from.low);
  return joined(high, {fusion::is_signed(from.of) ? word(signed_word(low) >> literal(63)) : word(), low});
}

value_id trace_from_wide(type to, const traced_number& from) {
  using namespace wide;
  const bool is_signed = from.of == type::i64;
  if (to == type::boolean) return leaf_access::read(!is_equal(halves_of(from), {}));
  if (to == type::f32) return leaf_access::read(to_float<float>(halves_of(from), is_signed));
  return trace_cast(to,
                    fusion::is_float(to) ? leaf_access::read(to_float<double>(halves_of(from), is_signed)) : from.low);
}

traced_number trace_wide_op(op code, const traced_number& a, const traced_number& b) {
  using namespace wide;
  const halves left = halves_of(a);
  const halves right = b.high != no_value ? halves_of(b) : halves{};
  if (code >= op::equal && code <= op::greater_equal)
    return {type::boolean, leaf_access::read(comparison(code, left, right, a.of == type::i64))};
  return joined(a.of, arithmetic(code, left, right, a.of == type::i64));
}

}  // namespace fuselage::detail
